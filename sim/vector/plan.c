#include "sim/vector/plan.h"

#include "isa/base/dtype.h"
#include "isa/base/shape.h"

static void read_mask(const sim_core *core, vector_plan *plan)
{
    uint64_t low = core->mask[0], high = core->mask[1];
    plan->width = plan->lanes;
    if ((low & high) == UINT64_MAX)
        return;
    if (plan->lanes <= 64) {
        low &= UINT64_MAX >> (64 - plan->lanes);
        high = 0;
    }
    int64_t active = __builtin_popcountll(low) + __builtin_popcountll(high);
    plan->width = high ? 128 - __builtin_clzll(high) : (low ? 64 - __builtin_clzll(low) : 0);
    if (plan->lanes > 128 && active) { /* 8-bit lanes use the mask twice */
        plan->width += 128;
        active *= 2;
    }
    plan->sparse = active != plan->width;
    plan->mask[0] = low;
    plan->mask[1] = high;
    plan->elements = active * plan->repeats;
}

static inline bool read_extent(sim_core *core, vector_plan *plan, int64_t widest, int64_t count,
                               int64_t repeat, int64_t lanes)
{
    int shift = 8 - __builtin_ctzll((uint64_t)widest);
    plan->lanes = INT64_C(1) << shift;
    plan->sparse = false;
    if (count != -1) {
        if (!vector_check(core, "count", count, -1, VECTOR_MAX_REPEATS * plan->lanes))
            return false;
        plan->repeats = (count + plan->lanes - 1) >> shift;
        plan->width = min_i64(count, plan->lanes);
        plan->last_width = count - (plan->repeats - 1) * plan->lanes;
        plan->elements = count;
        return true;
    }
    if (!vector_check(core, "repeat", repeat, 0, ACLSIM_MAX_REPEAT) ||
        !vector_check(core, "lanes", lanes, -1, plan->lanes))
        return false;
    plan->repeats = repeat;
    plan->width = lanes;
    if (lanes == -1)
        read_mask(core, plan);
    if (!plan->sparse)
        plan->elements = plan->width * repeat;
    plan->last_width = plan->width;
    return true;
}

/* The bytes [from, to) of each of some repeats, counted as if their blocks were packed. */
static bool claim_bytes(sim_core *core, const vector_stream *stream, int64_t first_repeat,
                        int64_t repeats, int64_t from, int64_t to, sim_access access,
                        const char *name)
{
    int64_t base = stream->address + first_repeat * stream->repeat_stride;
    while (from < to && repeats > 0) {
        int64_t inside = from % VECTOR_BLOCK;
        int64_t address = base + from / VECTOR_BLOCK * stream->block_stride + inside;
        sim_range range = {(uint64_t)address, to - from, repeats, stream->repeat_stride, 1, 0};
        if (stream->block_stride != VECTOR_BLOCK) {
            range.bytes = min_i64(range.bytes, VECTOR_BLOCK - inside);
            range.planes = range.bytes == VECTOR_BLOCK ? (to - from) / VECTOR_BLOCK : 1;
            range.plane_stride = stream->block_stride;
        }
        if (!sim_local(core, SIM_UB, &range, access, 1, name))
            return false;
        from += range.bytes * range.planes;
    }
    return true;
}

/* The operand's own address must be sound even if the mask leaves out its first lanes. */
static bool check_base(sim_core *core, int64_t address, int64_t alignment, const char *name)
{
    if (address & (alignment - 1))
        return sim_raise(core, SIM_FAULT_ALIGNMENT, "`%s` is at UB+%#llx, not aligned to %d bytes",
                         name, (long long)address, (int)alignment);
    if (address < 0 || address >= core->bytes[SIM_UB])
        return sim_raise(core, SIM_FAULT_RANGE,
                         "`%s` is at UB%+lld, out of bounds: UB holds %lld bytes", name,
                         (long long)address, (long long)core->bytes[SIM_UB]);
    return true;
}

static bool claim_scattered(sim_core *core, const vector_plan *plan, const vector_stream *stream,
                            sim_access access, const char *name)
{
    if (!check_base(core, stream->address, VECTOR_BLOCK, name))
        return false;
    int64_t whole = vector_whole_repeats(plan), first, end = 0;
    while (vector_next_run(plan, plan->width, &first, &end))
        if (!claim_bytes(core, stream, 0, whole, first * stream->element, end * stream->element,
                         access, name))
            return false;
    return claim_bytes(core, stream, whole, plan->repeats - whole, 0,
                       plan->last_width * stream->element, access, name);
}

typedef struct stream_operands {
    int64_t address, block, repeat;
    const char *name, *block_name, *repeat_name;
} stream_operands;

#define STREAM(format, name)                                                                       \
    ((stream_operands){(format)->name, (format)->name##_block, (format)->name##_repeat, #name,     \
                       #name "_block", #name "_repeat"})
#define EXTENT(format) (format)->count, (format)->repeat, (format)->lanes

static inline __attribute__((always_inline)) bool
read_stream(sim_core *core, const vector_plan *plan, vector_stream *stream, stream_operands given,
            int64_t element, sim_access access)
{
    if (!vector_check(core, given.block_name, given.block, access != SIM_READ, VECTOR_MAX_STRIDE) ||
        !vector_check(core, given.repeat_name, given.repeat, -1, VECTOR_MAX_STRIDE))
        return false;
    *stream = (vector_stream){given.address, element, given.block * VECTOR_BLOCK,
                              given.repeat == -1 ? given.block * plan->lanes * element
                                                 : given.repeat * VECTOR_BLOCK};
    if (plan->elements == 0)
        return true;
    if (!vector_is_packed(plan, stream))
        return claim_scattered(core, plan, stream, access, given.name);
    sim_range range = {(uint64_t)given.address, plan->elements * element, 1, 0, 1, 0};
    return sim_local(core, SIM_UB, &range, access, VECTOR_BLOCK, given.name) != NULL;
}

static inline __attribute__((always_inline)) bool add_source(sim_core *core, vector_plan *plan,
                                                             stream_operands given, int64_t element)
{
    return read_stream(core, plan, &plan->src[plan->sources++], given, element, SIM_READ);
}

static inline __attribute__((always_inline)) bool set_dst(sim_core *core, vector_plan *plan,
                                                          stream_operands given, int64_t element)
{
    return read_stream(core, plan, &plan->dst, given, element,
                       plan->reads_dst ? SIM_READ_WRITE : SIM_WRITE);
}

static bool claim_results(sim_core *core, const vector_plan *plan, int64_t first_repeat,
                          int64_t repeats, int64_t first, int64_t count)
{
    const vector_stream *dst = &plan->dst;
    int64_t address = dst->address + first_repeat * dst->repeat_stride + first * dst->element;
    sim_range range = {(uint64_t)address, count * dst->element, repeats, dst->repeat_stride, 1, 0};
    return repeats == 0 || sim_local(core, SIM_UB, &range, SIM_WRITE, dst->element, "dst");
}

static bool set_results(sim_core *core, vector_plan *plan, const aclsim_vreduce_format *given,
                        int64_t element)
{
    bool each_block = vector_reduces_blocks(plan->function.opcode);
    if (!vector_check(core, "dst_stride", given->dst_stride, -1,
                      VECTOR_MAX_STRIDE * VECTOR_BLOCK / element))
        return false;
    int64_t stride = given->dst_stride != -1 ? given->dst_stride : (each_block ? VECTOR_BLOCKS : 1);
    plan->dst = (vector_stream){given->dst, element, element, stride * element};
    if (plan->elements == 0)
        return true;
    if (!check_base(core, given->dst, element, "dst"))
        return false;
    if (!each_block)
        return claim_results(core, plan, 0, plan->repeats, 0, 1);

    int64_t whole = vector_whole_repeats(plan), blocks = vector_blocks_of(plan->src, plan->width);
    if (!plan->sparse)
        return claim_results(core, plan, 0, whole, 0, blocks) &&
               claim_results(core, plan, whole, plan->repeats - whole, 0,
                             vector_blocks_of(plan->src, plan->last_width));
    for (int64_t block = 0; block < blocks; block++)
        if (vector_block_is_active(plan, block) && !claim_results(core, plan, 0, whole, block, 1))
            return false;
    return true;
}

static bool read_conversion(sim_core *core, vector_plan *plan, const aclsim_vconvert_format *given)
{
    if (!dtype_in_set(given->src_type, ACLSIM_TYPES_CAST))
        return sim_raise(core, SIM_FAULT_UNSUPPORTED, "there is no cast from %s",
                         dtype_name(given->src_type));
    int64_t to = dtype_table[given->type].bytes, from = dtype_table[given->src_type].bytes;
    plan->function.src_type = (aclsim_dtype)given->src_type;
    plan->function.round = (aclsim_round)given->round;
    plan->function.wrap = given->wrap;
    return vector_check(core, "wrap", given->wrap, 0, 1) &&
           read_extent(core, plan, max_i64(to, from), EXTENT(given)) &&
           add_source(core, plan, STREAM(given, src), from) &&
           set_dst(core, plan, STREAM(given, dst), to);
}

/* vcompare and vselect begin as vbinary does, and vcompare_scalar as vscalar. */
bool vector_plan_make(sim_core *core, aclsim_opcode opcode, const isa_operands *operands,
                      vector_plan *plan)
{
    aclsim_dtype type = (aclsim_dtype)operands->vunary.type;
    int64_t element = dtype_table[type].bytes;
    isa_format_id format = isa_table[opcode].format;
    plan->function = (vector_function){.opcode = opcode, .type = type, .src_type = type};
    plan->sources = 0;
    plan->has_scalar = false;
    plan->reads_dst = opcode == ACLSIM_OP_vmla || opcode == ACLSIM_OP_vmadd ||
                      opcode == ACLSIM_OP_vaxpy || opcode == ACLSIM_OP_vhorner;
    switch (format) {
    case ISA_FORMAT_vfill:
        plan->has_scalar = true;
        plan->scalar = operands->vfill.value;
        return read_extent(core, plan, element, EXTENT(&operands->vfill)) &&
               set_dst(core, plan, STREAM(&operands->vfill, dst), element);
    case ISA_FORMAT_vunary:
        return read_extent(core, plan, element, EXTENT(&operands->vunary)) &&
               add_source(core, plan, STREAM(&operands->vunary, src), element) &&
               set_dst(core, plan, STREAM(&operands->vunary, dst), element);
    case ISA_FORMAT_vscalar:
    case ISA_FORMAT_vcompare_scalar:
        plan->has_scalar = true;
        plan->scalar = operands->vscalar.value;
        if (format == ISA_FORMAT_vcompare_scalar)
            plan->function.cond = (aclsim_cond)operands->vcompare_scalar.cond;
        return read_extent(core, plan, element, EXTENT(&operands->vscalar)) &&
               add_source(core, plan, STREAM(&operands->vscalar, src), element) &&
               set_dst(core, plan, STREAM(&operands->vscalar, dst),
                       format == ISA_FORMAT_vscalar ? element : 1);
    case ISA_FORMAT_vconvert:
        return read_conversion(core, plan, &operands->vconvert);
    case ISA_FORMAT_vreduce:
        return read_extent(core, plan, element, EXTENT(&operands->vreduce)) &&
               add_source(core, plan, STREAM(&operands->vreduce, src), element) &&
               set_results(core, plan, &operands->vreduce, element);
    default:
        if (format == ISA_FORMAT_vcompare)
            plan->function.cond = (aclsim_cond)operands->vcompare.cond;
        return read_extent(core, plan, element, EXTENT(&operands->vbinary)) &&
               add_source(core, plan, STREAM(&operands->vbinary, src0), element) &&
               add_source(core, plan, STREAM(&operands->vbinary, src1), element) &&
               (format != ISA_FORMAT_vselect ||
                add_source(core, plan, STREAM(&operands->vselect, pick), 1)) &&
               set_dst(core, plan, STREAM(&operands->vbinary, dst),
                       format == ISA_FORMAT_vcompare ? 1 : element);
    }
}
