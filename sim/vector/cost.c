/*
 * The groups that an operand touches form a bit set, which rotates from repeat to repeat. So costs
 * are periodic until an operand enters another slice, and only one period is worked out.
 */
#include "sim/vector/cost.h"

#include "isa/base/shape.h"

/* One operand's use of the banks; positions are in blocks. */
typedef struct port {
    int64_t first, step;
    uint64_t groups; /* for a repeat that starts in group 0 */
    int64_t depth;   /* blocks in each of them: the same in all, as sizes are powers of two */
} port;

typedef struct banks {
    int64_t groups;
    int slice_shift;
    int64_t least; /* the class's cycles, or those of the writes */
    int count;     /* of ports: the write first, which may be empty, then the reads */
    port ports[1 + VECTOR_MAX_SOURCES];
} banks;

static int floor_log2(int64_t value)
{
    return 63 - __builtin_clzll((uint64_t)max_i64(value, 1));
}

static inline port port_of(const vector_stream *stream, int64_t lanes, int64_t groups)
{
    int64_t stride = stream->block_stride >> 5, blocks = vector_blocks_of(stream, lanes);
    port made = {stream->address >> 5, stream->repeat_stride >> 5, 1, 1};
    if (stride == 1 && blocks <= groups) {
        made.groups = (1U << blocks) - 1;
    } else if (stride) {
        for (int64_t block = 1; block < blocks; block++) {
            int64_t group = block * stride & (groups - 1);
            made.groups |= UINT64_C(1) << group;
            made.depth += group == 0;
        }
    }
    return made;
}

static inline uint64_t groups_at(const banks *ub, const port *p, int64_t repeat)
{
    int64_t turn = (p->first + repeat * p->step) & (ub->groups - 1);
    uint64_t turned = p->groups << turn | p->groups >> 1 >> (ub->groups - 1 - turn);
    return turned & UINT64_MAX >> (64 - ub->groups);
}

static inline int64_t slice_at(const banks *ub, const port *p, int64_t repeat)
{
    return (p->first + repeat * p->step) >> ub->slice_shift;
}

static inline int64_t repeat_cycles(const banks *ub, int64_t repeat)
{
    const port *ports = ub->ports;
    uint64_t used[1 + VECTOR_MAX_SOURCES] = {groups_at(ub, ports, repeat)};
    int64_t cycles = ub->least, slice = slice_at(ub, ports, repeat);
    for (int i = 1; i < ub->count; i++) {
        used[i] = groups_at(ub, &ports[i], repeat);
        bool same_bank = (used[i] & used[0]) && slice_at(ub, &ports[i], repeat) == slice;
        cycles = max_i64(cycles, max_i64(ports[i].depth, same_bank ? 2 : 1));
        for (int j = 1; j < i; j++)
            if (used[i] & used[j])
                cycles = max_i64(cycles, ports[i].depth + ports[j].depth);
    }
    if (used[1] & used[2] & used[3])
        cycles = max_i64(cycles, ports[1].depth + ports[2].depth + ports[3].depth);
    return cycles;
}

/* The first repeat after `repeat` in which some operand is in another slice, or `end`. */
static inline int64_t next_slice(const banks *ub, int64_t repeat, int64_t end)
{
    for (const port *p = ub->ports; p < ub->ports + ub->count; p++) {
        int64_t slice = slice_at(ub, p, repeat);
        if (slice_at(ub, p, end - 1) != slice)
            end = ceil_div(((slice + 1) << ub->slice_shift) - p->first, p->step);
    }
    return end;
}

static int64_t total_cycles(const banks *ub, int64_t repeats)
{
    int64_t drift = ub->groups, total = 0;
    for (int i = 1; i < ub->count; i++)
        drift |= ub->ports[i].step - ub->ports[0].step;
    int period_shift = floor_log2(ub->groups) - __builtin_ctzll((uint64_t)drift);
    int64_t period = INT64_C(1) << period_shift;
    for (int64_t first = 0, end; first < repeats; first = end) {
        end = next_slice(ub, first, repeats);
        for (int64_t r = first; r < min_i64(end, first + period); r++)
            total += repeat_cycles(ub, r) * ((end - r + period - 1) >> period_shift);
    }
    return total;
}

static void charge(const sim_params *params, sim_vector_class kind, int64_t cycles,
                   int64_t conflicts, sim_event *event)
{
    event->work.cycles = (uint32_t)min_i64(cycles, UINT32_MAX);
    event->work.conflict_cycles = (uint32_t)conflicts;
    event->work.start_cycles = (uint32_t)params->vector_start_cycles;
    event->work.drain_cycles = (uint32_t)params->vector[kind].drain_cycles;
}

void vector_cost_plain(const sim_params *params, sim_vector_class kind, int64_t element,
                       int64_t repeats, sim_event *event)
{
    charge(params, kind, repeats * params->vector[kind].repeat_cycles[element > 2], 0, event);
}

static inline bool same_stream(const vector_stream *a, const vector_stream *b)
{
    return a->address == b->address && a->element == b->element &&
           a->block_stride == b->block_stride && a->repeat_stride == b->repeat_stride;
}

void vector_cost(const sim_params *params, sim_vector_class kind, const vector_plan *plan,
                 sim_event *event)
{
    int64_t base = params->vector[kind].repeat_cycles[plan->lanes < ACLSIM_REPEAT_BYTES / 2];
    banks ub;
    ub.groups = INT64_C(1) << min_i64(floor_log2(params->bank_groups), 6);
    ub.slice_shift = floor_log2(params->bank_slice_bytes >> 5);
    if (kind == SIM_VECTOR_REDUCE || kind == SIM_VECTOR_BLOCK_REDUCE)
        ub.ports[0] = (port){plan->src->address >> 5, plan->src->repeat_stride >> 5, 0, 0};
    else
        ub.ports[0] = port_of(&plan->dst, plan->lanes, ub.groups);
    ub.least = max_i64(base, ub.ports[0].depth);
    ub.count = 1;
    if (plan->reads_dst)
        ub.ports[ub.count++] = ub.ports[0];
    for (int i = 0; i < plan->sources; i++) {
        bool fetched = plan->reads_dst && same_stream(&plan->src[i], &plan->dst);
        for (int j = 0; j < i; j++)
            fetched |= same_stream(&plan->src[i], &plan->src[j]);
        if (!fetched)
            ub.ports[ub.count++] = port_of(&plan->src[i], plan->lanes, ub.groups);
    }
    int64_t cycles = total_cycles(&ub, plan->repeats);
    charge(params, kind, cycles, cycles - base * plan->repeats, event);
}
