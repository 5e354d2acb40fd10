#include "sim/timing/cross.h"

#include <stdlib.h>

#include "isa/base/shape.h"
#include "sim/timing/stamps.h"

enum { IDS = 16, SCOPES = ACLSIM_SCOPE_GROUP + 1 };

typedef struct part_flags {
    stamp_queue sets[SCOPES][IDS]; /* its own, until the rest of its side has set too */
    stamp_queue counters[IDS];
} part_flags;

struct sim_cross {
    uint32_t blocks, parts_per_block;
    stamp_pool pool;
    part_flags parts[];
};

/* In each of some blocks, some of the parts. */
typedef struct side {
    uint32_t first_block, blocks, first_sub, subs;
} side;

sim_cross *sim_cross_new(uint32_t blocks, uint32_t parts_per_block)
{
    sim_cross *cross = calloc(1, sizeof *cross + sizeof(part_flags) * blocks * parts_per_block);
    if (cross)
        *cross = (sim_cross){blocks, parts_per_block, {0}};
    return cross;
}

void sim_cross_free(sim_cross *cross)
{
    if (cross)
        free(cross->pool.stamps);
    free(cross);
}

static side side_in_block(const sim_cross *cross, uint32_t block, bool first_part)
{
    return first_part ? (side){block, 1, 0, 1} : (side){block, 1, 1, cross->parts_per_block - 1};
}

static uint32_t member(const sim_cross *cross, const side *cores, uint32_t index)
{
    return (cores->first_block + index / cores->subs) * cross->parts_per_block + cores->first_sub +
           index % cores->subs;
}

bool sim_cross_set(sim_cross *cross, uint32_t part, aclsim_scope scope, unsigned id, int64_t cycle,
                   void (*raised)(void *context, uint32_t part), void *context)
{
    uint32_t block = part / cross->parts_per_block;
    bool first_part = part % cross->parts_per_block == 0;
    side setters = side_in_block(cross, block, first_part);
    if (scope == ACLSIM_SCOPE_ALL) {
        setters.first_block = 0;
        setters.blocks = cross->blocks;
    }
    side waiters = scope == ACLSIM_SCOPE_GROUP ? side_in_block(cross, block, !first_part) : setters;

    if (!stamp_push(&cross->pool, &cross->parts[part].sets[scope][id], cycle))
        return false;
    for (uint32_t i = setters.blocks * setters.subs; i-- > 0;)
        if (!cross->parts[member(cross, &setters, i)].sets[scope][id].first)
            return true;
    int64_t latest = 0;
    for (uint32_t i = 0; i < setters.blocks * setters.subs; i++) {
        stamp_pop(&cross->pool, &cross->parts[member(cross, &setters, i)].sets[scope][id], &cycle);
        latest = max_i64(latest, cycle);
    }
    for (uint32_t i = 0; i < waiters.blocks * waiters.subs; i++) {
        uint32_t waiter = member(cross, &waiters, i);
        if (!stamp_push(&cross->pool, &cross->parts[waiter].counters[id], latest))
            return false;
        raised(context, waiter);
    }
    return true;
}

bool sim_cross_wait(sim_cross *cross, uint32_t part, unsigned id, int64_t *cycle)
{
    return stamp_pop(&cross->pool, &cross->parts[part].counters[id], cycle);
}
