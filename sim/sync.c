/* Flags between pipes, and counters between cores. Their times are the timing pass's business. */
#include <inttypes.h>

#include "sim/state.h"

#define MAX_PENDING 15

static const char *pipe_name(int64_t pipe)
{
    return isa_enum_name(ISA_KIND_PIPE, pipe);
}

static bool check_pipe(sim_part *part, int64_t pipe, bool may_be_all)
{
    if (pipe == ACLSIM_PIPE_ALL && !may_be_all)
        return sim_raise(&part->core, SIM_FAULT_FLAG, "a flag needs one pipe, not all");
    return sim_core_has_pipe(part->kind, pipe) ||
           sim_raise(&part->core, SIM_FAULT_UNSUPPORTED, "%s has no pipe %s",
                     sim_core_name(part->kind), pipe_name(pipe));
}

static bool check_id(sim_part *part, int64_t id, int64_t ids)
{
    return (id >= 0 && id < ids) ||
           sim_raise(&part->core, SIM_FAULT_FLAG, "`id` is %" PRId64 "; it runs from 0 to %" PRId64,
                     id, ids - 1);
}

static bool flag(sim_part *part, const aclsim_flag_format *o, bool set, sim_event *event)
{
    if (!check_pipe(part, o->from, false) || !check_pipe(part, o->to, false) ||
        !check_id(part, o->id, part->core.params->flag_ids))
        return false;
    uint32_t *pending = &part->flags.pending[o->from][o->to][o->id];
    if (!set && *pending == 0)
        return sim_raise(&part->core, SIM_FAULT_DEADLOCK,
                         "deadlock: %s waits for flag %" PRId64
                         " from %s, which no earlier set_flag raised",
                         pipe_name(o->to), o->id, pipe_name(o->from));
    *pending += set ? 1 : -1;
    part->flags.pending_sum += set ? 1 : -1;
    event->kind = set ? SIM_EVENT_SET_FLAG : SIM_EVENT_WAIT_FLAG;
    event->pipe = set ? o->from : o->to;
    event->peer = set ? o->to : o->from;
    event->id = o->id;
    return true;
}

/* Parts `first` to `end` of each of some blocks. A block that has gone is NULL. */
typedef struct party {
    sim_block *const *blocks;
    uint32_t count, first, end;
} party;

/* Once every sender has set the counter and every receiver has room, raises the receivers'. */
static bool meet(const party *senders, const party *receivers, aclsim_scope scope, unsigned id)
{
    for (uint32_t i = 0; i < senders->count; i++) {
        if (!senders->blocks[i])
            return false;
        for (uint32_t j = senders->first; j < senders->end; j++)
            if (senders->blocks[i]->parts[j].flags.sent[scope][id] == 0)
                return false;
        for (uint32_t j = receivers->first; j < receivers->end; j++)
            if (receivers->blocks[i]->parts[j].flags.raised[id] == MAX_PENDING)
                return false;
    }
    for (uint32_t i = 0; i < senders->count; i++) {
        for (uint32_t j = senders->first; j < senders->end; j++)
            senders->blocks[i]->parts[j].flags.sent[scope][id]--;
        for (uint32_t j = receivers->first; j < receivers->end; j++)
            receivers->blocks[i]->parts[j].flags.raised[id]++;
    }
    return true;
}

static void meet_in_block(sim_block *block, unsigned id)
{
    const party cube = {&block, 1, 0, 1}, vectors = {&block, 1, 1, block->part_count};
    while (block->part_count > 1 && (meet(&cube, &vectors, ACLSIM_SCOPE_GROUP, id) ||
                                     meet(&vectors, &cube, ACLSIM_SCOPE_GROUP, id) ||
                                     meet(&vectors, &vectors, ACLSIM_SCOPE_PAIR, id)))
        continue;
}

bool sim_sync_meet(sim_launch *launch)
{
    const party firsts = {launch->kept, launch->spec.blocks, 0, 1};
    const party others = {launch->kept, launch->spec.blocks, 1, launch->block_parts};
    bool met = false;
    for (unsigned id = 0; id < SIM_CROSS_IDS; id++)
        while (meet(&firsts, &firsts, ACLSIM_SCOPE_ALL, id) ||
               (launch->block_parts > 1 && meet(&others, &others, ACLSIM_SCOPE_ALL, id)))
            met = true;
    return met;
}

bool sim_sync_has_signalled(const sim_block *block)
{
    static const uint8_t none[SIM_CROSS_IDS];
    for (uint32_t i = 0; i < block->part_count; i++)
        if (memcmp(block->parts[i].flags.sent[ACLSIM_SCOPE_ALL], none, sizeof none) != 0)
            return true;
    return false;
}

void sim_sync_raise_stall(sim_block *block)
{
    const sim_launch *launch = block->launch;
    sim_part *part = block->parts;
    while (part->ended)
        part++;
    if (launch->spec.blocks > launch->resident_blocks && sim_sync_has_signalled(block))
        sim_raise(&part->core, SIM_FAULT_DEADLOCK,
                  "deadlock: all %u blocks must meet, but the chip runs only %u at once",
                  launch->spec.blocks, launch->resident_blocks);
    else if (isa_opcode(isa_instruction(launch->spec.kernel, part->pc)) == ACLSIM_OP_set_cross)
        sim_raise(&part->core, SIM_FAULT_FLAG,
                  "the counter has %d sets pending already, and no core takes them", MAX_PENDING);
    else
        sim_raise(&part->core, SIM_FAULT_DEADLOCK,
                  "deadlock: the counter stays 0, since a core that must set it has ended or "
                  "waits too");
}

static sim_stop set_cross(sim_part *part, const aclsim_cross_set_format *o, sim_event *event)
{
    if (!check_pipe(part, o->pipe, true) || !check_id(part, o->id, SIM_CROSS_IDS))
        return SIM_FAULTED;
    if ((o->scope != ACLSIM_SCOPE_ALL && part->block->part_count == 1) ||
        (o->scope == ACLSIM_SCOPE_PAIR && part->kind != SIM_VECTOR_CORE)) {
        sim_raise(&part->core, SIM_FAULT_UNSUPPORTED, "this scope is only for %s of a mixed kernel",
                  o->scope == ACLSIM_SCOPE_PAIR ? "the vector cores" : "the cores");
        return SIM_FAULTED;
    }
    uint8_t *sent = &part->flags.sent[o->scope][o->id];
    if (*sent == MAX_PENDING)
        return SIM_STALLED;
    ++*sent;
    meet_in_block(part->block, o->id);
    event->kind = SIM_EVENT_SET_CROSS;
    event->pipe = o->pipe;
    event->peer = o->scope;
    event->id = o->id;
    return SIM_RUNNING;
}

static sim_stop wait_cross(sim_part *part, int64_t id, sim_event *event)
{
    if (!check_id(part, id, SIM_CROSS_IDS))
        return SIM_FAULTED;
    if (part->flags.raised[id] == 0)
        return SIM_STALLED;
    part->flags.raised[id]--;
    meet_in_block(part->block, id);
    event->kind = SIM_EVENT_WAIT_CROSS;
    event->id = id;
    return SIM_RUNNING;
}

sim_stop sim_sync_execute(sim_part *part, aclsim_opcode opcode, const isa_operands *operands,
                          sim_event *event)
{
    switch (opcode) {
    case ACLSIM_OP_set_cross:
        return set_cross(part, &operands->cross_set, event);
    case ACLSIM_OP_wait_cross:
        return wait_cross(part, operands->cross_wait.id, event);
    case ACLSIM_OP_barrier:
        event->kind = SIM_EVENT_BARRIER;
        event->pipe = operands->barrier.pipe;
        return check_pipe(part, operands->barrier.pipe, true) ? SIM_RUNNING : SIM_FAULTED;
    default:
        return flag(part, &operands->flag, opcode == ACLSIM_OP_set_flag, event) ? SIM_RUNNING
                                                                                : SIM_FAULTED;
    }
}
