/*
 * The groups that an operand touches form a bit set, which rotates from repeat to repeat. So costs
 * are periodic until an operand enters another slice, and only one period is worked out.
 */
#include "sim/vector/cost.h"

#include <string.h>

#include "isa/base/shape.h"

/* One operand's use of the banks; positions are in blocks. */
typedef struct port {
    int64_t first, step, stride, blocks;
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
    port made = {
        stream->address >> 5, stream->repeat_stride >> 5, stride, stride ? blocks : 1, 1, 1};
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

static inline int64_t slice_at(const banks *ub, const port *p, int64_t repeat, int64_t block)
{
    return (p->first + repeat * p->step + block * p->stride) >> ub->slice_shift;
}

/* The most blocks that share a group, of the reads that touch the groups in `used`. */
static inline int64_t deepest(const port *ports, const uint64_t *used)
{
    int64_t most = 0;
    for (int i = 1; i <= VECTOR_MAX_SOURCES; i++)
        for (int j = 1; j <= i; j++)
            if (used[i] & used[j])
                most = max_i64(most, ports[i].depth + (j < i ? ports[j].depth : 0));
    if (used[1] & used[2] & used[3])
        most = ports[1].depth + ports[2].depth + ports[3].depth;
    return most;
}

/* For a repeat in which each operand keeps to one slice. */
static inline int64_t repeat_cycles(const banks *ub, int64_t repeat)
{
    const port *ports = ub->ports;
    uint64_t used[1 + VECTOR_MAX_SOURCES] = {0}, written[1 + VECTOR_MAX_SOURCES] = {0};
    uint64_t writes = groups_at(ub, ports, repeat), shared = 0;
    for (int i = 1; i < ub->count; i++) {
        used[i] = groups_at(ub, &ports[i], repeat);
        if (slice_at(ub, &ports[i], repeat, 0) == slice_at(ub, ports, repeat, 0))
            shared |= written[i] = used[i] & writes;
    }
    int64_t cycles = max_i64(ub->least, deepest(ports, used));
    return shared ? max_i64(cycles, ports->depth + deepest(ports, written)) : cycles;
}

/* For any repeat, block by block. */
static int64_t straddling_cycles(const banks *ub, int64_t repeat)
{
    const port *dst = ub->ports;
    int64_t bank_bits = -(INT64_C(1) << ub->slice_shift) | (ub->groups - 1), cycles = ub->least;
    int64_t banks_used[(1 + VECTOR_MAX_SOURCES) * VECTOR_BLOCKS], count = 0;
    uint8_t reads[64] = {0};
    for (const port *p = dst; p < dst + ub->count; p++)
        for (int64_t block = 0; block < p->blocks; block++) {
            int64_t at = p->first + repeat * p->step + block * p->stride;
            banks_used[count++] = at & bank_bits;
            if (p != dst)
                cycles = max_i64(cycles, ++reads[at & (ub->groups - 1)]);
        }
    for (int64_t write = 0; write < min_i64(dst->blocks, count); write++) {
        int64_t visits = 0;
        for (int64_t other = write; other < count; other++)
            visits += banks_used[other] == banks_used[write];
        cycles = max_i64(cycles, visits);
    }
    return cycles;
}

/*
 * The first repeat, from `repeat` to `end`, in which an operand has left the slice where it began
 * that repeat. Slices do not matter if nothing is written.
 */
static inline int64_t next_slice(const banks *ub, int64_t repeat, int64_t end)
{
    for (const port *p = ub->ports; ub->ports->blocks && p < ub->ports + ub->count; p++) {
        int64_t slice = slice_at(ub, p, repeat, 0), last = p->blocks - 1;
        if (slice_at(ub, p, repeat, last) != slice)
            return repeat;
        if (slice_at(ub, p, end - 1, last) != slice)
            end = ceil_div(((slice + 1) << ub->slice_shift) - p->first - last * p->stride, p->step);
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
        if (end == first) {
            total += straddling_cycles(ub, end++);
            continue;
        }
        for (int64_t r = first; r < min_i64(end, first + period); r++)
            total += repeat_cycles(ub, r) * ((end - r + period - 1) >> period_shift);
    }
    return total;
}

/* total_cycles, unless the core knows them. A pattern holds all that they depend on. */
static int64_t known_cycles(sim_core *core, const banks *ub, int64_t repeats)
{
    uint64_t pattern[COUNT_OF(core->known_costs->pattern)] = {
        (uint64_t)(ub->least << 32 | repeats)};
    uint64_t hash = pattern[0];
    for (int i = 0; i < ub->count; i++) {
        const port *p = &ub->ports[i];
        pattern[1 + i] =
            (uint64_t)p->first << 39 | (uint64_t)(p->step << 20 | p->stride << 4 | p->blocks);
        hash = (hash ^ pattern[1 + i] ^ (uint64_t)p->first) * UINT64_C(0x9e3779b97f4a7c15);
    }
    sim_known_cost *known = &core->known_costs[(hash >> 56) % SIM_KNOWN_COSTS];
    uint64_t differs = 0; /* word by word: wider loads would wait for the stores above */
#pragma GCC unroll 8
    for (size_t i = 0; i < COUNT_OF(pattern); i++)
        differs |= known->pattern[i] ^ pattern[i];
    if (differs) {
        memcpy(known->pattern, pattern, sizeof pattern);
        known->cycles = total_cycles(ub, repeats);
    }
    return known->cycles;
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

void vector_cost(sim_core *core, sim_vector_class kind, const vector_plan *plan, sim_event *event)
{
    const sim_params *params = core->params;
    int64_t base = params->vector[kind].repeat_cycles[plan->lanes < ACLSIM_REPEAT_BYTES / 2];
    banks ub;
    ub.groups = INT64_C(1) << min_i64(floor_log2(params->bank_groups), 6);
    ub.slice_shift = floor_log2(params->bank_slice_bytes >> 5);
    if (kind == SIM_VECTOR_REDUCE || kind == SIM_VECTOR_BLOCK_REDUCE)
        ub.ports[0] =
            (port){.first = plan->src->address >> 5, .step = plan->src->repeat_stride >> 5};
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
    int64_t cycles = known_cycles(core, &ub, plan->repeats);
    charge(params, kind, cycles, cycles - base * plan->repeats, event);
}
