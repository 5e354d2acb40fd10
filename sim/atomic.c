/* Atomic stores. A worker logs them, and applies them once the lower blocks are out of the way. */
#include <inttypes.h>
#include <math.h>

#include "isa/base/shape.h"
#include "isa/numbers/lanes.h"
#include "sim/state.h"

#define LOG_BYTES ((size_t)8 << 20) /* beyond this a block waits for its turn */
#define ENTRY_ALIGNMENT 64
#define ELEMENT_WORK 4

/* The bursts follow, packed. */
typedef struct log_entry {
    uint8_t *target;
    sim_range range;
    uint8_t type, atomic;
} log_entry;

static size_t entry_bytes(const sim_range *range)
{
    return round_up(sizeof(log_entry) + range->bytes * range->rows * range->planes,
                    ENTRY_ALIGNMENT);
}

/* For the integer types that the vector unit has no arithmetic for. Sums wrap. */
static uint64_t combine_integers(aclsim_dtype type, aclsim_atomic atomic, uint64_t a, uint64_t b)
{
    if (atomic == ACLSIM_ATOMIC_ADD)
        return a + b;
    bool less = dtype_is_signed(type) ? num_to_register(type, a) < num_to_register(type, b) : a < b;
    return less == (atomic == ACLSIM_ATOMIC_MAX) ? b : a;
}

static void combine(aclsim_dtype type, aclsim_atomic atomic, uint8_t *dst, const uint8_t *src,
                    int64_t bytes, num_env *env)
{
    static const aclsim_opcode opcodes[] = {[ACLSIM_ATOMIC_ADD] = ACLSIM_OP_vadd,
                                            [ACLSIM_ATOMIC_MAX] = ACLSIM_OP_vmax,
                                            [ACLSIM_ATOMIC_MIN] = ACLSIM_OP_vmin};
    bool as_lane = dtype_is_float(type) || dtype_in_set(type, ACLSIM_TYPES_NUMBER);
    for (int64_t at = 0; at < bytes; at += dtype_table[type].bytes) {
        uint64_t a = num_load(type, dst + at), b = num_load(type, src + at);
        num_store(type, dst + at,
                  as_lane ? num_lane(opcodes[atomic], type, a, b, 0, env)
                          : combine_integers(type, atomic, a, b));
    }
}

/* The common case, a group at a time for as long as the sums are finite. Gives the bytes done. */
static int64_t add_finite_floats(uint8_t *dst, const uint8_t *src, int64_t bytes)
{
    enum { GROUP = 16 };
    int64_t at = 0;
    for (float a[GROUP], b[GROUP]; at + (int64_t)sizeof a <= bytes; at += sizeof a) {
        memcpy(a, dst + at, sizeof a);
        memcpy(b, src + at, sizeof b);
        int special = 0;
        for (int i = 0; i < GROUP; i++) {
            a[i] += b[i];
            special |= !(fabsf(a[i]) < INFINITY);
        }
        if (special)
            break;
        memcpy(dst + at, a, sizeof a);
    }
    return at;
}

static void apply(const log_entry *entry, num_env *env)
{
    const sim_range *range = &entry->range;
    const uint8_t *src = (const uint8_t *)(entry + 1);
    bool float_sum = entry->type == ACLSIM_F32 && entry->atomic == ACLSIM_ATOMIC_ADD;
    for (int64_t plane = 0; plane < range->planes; plane++)
        for (int64_t row = 0; row < range->rows; row++, src += range->bytes) {
            uint8_t *dst = entry->target + plane * range->plane_stride + row * range->row_stride;
            int64_t done = float_sum ? add_finite_floats(dst, src, range->bytes) : 0;
            combine(entry->type, entry->atomic, dst + done, src + done, range->bytes - done, env);
        }
}

void sim_atomic_flush(sim_block *block)
{
    sim_atomic_log *log = &block->worker->atomics;
    num_env env = sim_num_env(&block->parts[0].core);
    sim_sweep_turn(block, true);
    for (size_t at = 0; at < log->size;) {
        const log_entry *entry = (const log_entry *)(log->data + at);
        apply(entry, &env);
        at += entry_bytes(&entry->range);
    }
    log->size = 0;
    block->worker->totals.overflowed |= env.overflowed;
}

static uint8_t *log_store(sim_block *block, const log_entry *entry, const sim_extent *extent)
{
    sim_atomic_log *log = &block->worker->atomics;
    size_t bytes = entry_bytes(&entry->range);
    if (log->size && sim_sweep_turn(block, log->size + bytes > LOG_BYTES))
        sim_atomic_flush(block);
    if (!RESERVE(log->data, log->capacity, log->size + bytes + SIM_BUFFER_SLACK))
        return NULL;
    if (log->size == 0)
        log->targets = SIM_NO_SPAN;
    sim_span_widen(&log->targets, entry->range.address + extent->low,
                   entry->range.address + extent->high);
    uint8_t *start = memcpy(log->data + log->size, entry, sizeof *entry);
    log->size += bytes;
    return start + sizeof *entry;
}

bool sim_global_atomic(sim_core *core, const sim_range *range, aclsim_dtype type,
                       aclsim_atomic atomic, sim_route route, sim_event *event, uint8_t **data)
{
    sim_part *part = sim_part_of(core);
    int64_t size = (int64_t)dtype_bytes(type);
    *data = NULL;
    if (size == 0 || type == ACLSIM_BOOL || type == ACLSIM_F64)
        return sim_raise(core, SIM_FAULT_UNSUPPORTED, "there is no atomic store of %s",
                         dtype_name(type));
    sim_mapping *mapping;
    if (!sim_global_mapping(part, range, SIM_READ_WRITE, &mapping))
        return false;
    if (mapping && (range->bytes % size || !sim_range_is_aligned(range, size)))
        return sim_raise(core, SIM_FAULT_ALIGNMENT,
                         "an atomic store is misaligned: its address, length and strides must be "
                         "multiples of %" PRId64 " bytes",
                         size);
    sim_global_event(part, range, mapping, SIM_WRITE, route, event);
    event->atomic = atomic;
    if (!mapping || !core->compute)
        return true;
    sim_extent extent;
    sim_range_measure(range, &extent);
    bool float_sum = type == ACLSIM_F32 && atomic == ACLSIM_ATOMIC_ADD;
    part->block->work +=
        float_sum ? extent.bytes / SIM_BYTES_PER_UNIT : extent.bytes / size * ELEMENT_WORK;
    const log_entry entry = {mapping->data + (range->address - mapping->begin), *range, type,
                             atomic};
    *data = log_store(part->block, &entry, &extent);
    return *data || sim_raise(core, SIM_FAULT_HOST_MEMORY, "the host is out of memory");
}
