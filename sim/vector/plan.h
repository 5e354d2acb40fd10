/* A vector instruction that has repeats, masks and strides, decoded and checked. */
#ifndef SIM_VECTOR_PLAN_H
#define SIM_VECTOR_PLAN_H

#include "sim/core.h"

#define VECTOR_BLOCK ACLSIM_BLOCK_BYTES
#define VECTOR_BLOCKS (ACLSIM_REPEAT_BYTES / ACLSIM_BLOCK_BYTES)
#define VECTOR_MAX_SOURCES 3
#define VECTOR_MAX_STRIDE 65535  /* blocks */
#define VECTOR_MAX_REPEATS 65535 /* in counter mode */

/* What happens in each lane. */
typedef struct vector_function {
    aclsim_opcode opcode;
    aclsim_dtype type, src_type; /* they differ only in a cast */
    aclsim_cond cond;
    aclsim_round round;
    bool wrap;
} vector_function;

/* Where an operand's lanes are in the unified buffer. All are in bytes. */
typedef struct vector_stream {
    int64_t address, element, block_stride, repeat_stride;
} vector_stream;

typedef struct vector_plan {
    vector_function function;
    vector_stream dst; /* of a reduction: block_stride is the element's size */
    vector_stream src[VECTOR_MAX_SOURCES];
    int sources;
    bool reads_dst, has_scalar;
    int64_t scalar; /* as the operand holds it */

    int64_t lanes; /* in a repeat: 256 bytes of the widest operand */
    int64_t repeats;
    int64_t width, last_width; /* lanes up to the last active one; the same in the last repeat */
    bool sparse;               /* some lane below `width` is switched off */
    uint64_t mask[2];          /* only if sparse */
    int64_t elements;          /* active lanes in all repeats */
} vector_plan;

/* The other vector instructions have no repeats. */
static inline bool vector_has_plan(aclsim_opcode opcode)
{
    isa_format_id format = isa_table[opcode].format;
    return format != ISA_FORMAT_vspread && format != ISA_FORMAT_vindexed &&
           format != ISA_FORMAT_vtranspose;
}

/* Checks the operands and shows the observer their ranges. False after raising a fault. */
bool vector_plan_make(sim_core *core, aclsim_opcode opcode, const isa_operands *operands,
                      vector_plan *plan);

/* False after raising a fault, unless least <= value <= most. */
static inline bool vector_check(sim_core *core, const char *name, int64_t value, int64_t least,
                                int64_t most)
{
    if (value >= least && value <= most)
        return true;
    sim_raise(core, SIM_FAULT_OPERAND, "`%s` is %lld, and must be from %lld to %lld", name,
              (long long)value, (long long)least, (long long)most);
    return false;
}

static inline bool vector_lane_is_active(const vector_plan *plan, int64_t lane)
{
    return !plan->sparse || (plan->mask[lane >> 6 & 1] >> (lane & 63) & 1);
}

/* Moves [*first, *end) on to the next run of active lanes below `width`. Start with *end = 0. */
static inline bool vector_next_run(const vector_plan *plan, int64_t width, int64_t *first,
                                   int64_t *end)
{
    int64_t lane = *end;
    while (lane < width && !vector_lane_is_active(plan, lane))
        lane++;
    *first = lane;
    while (plan->sparse && lane < width && vector_lane_is_active(plan, lane))
        lane++;
    *end = plan->sparse ? lane : width;
    return *first < width;
}

/* Whether any lane of a block of a reduction's source is active, in a repeat that reaches it. */
static inline bool vector_block_is_active(const vector_plan *plan, int64_t block)
{
    int64_t lanes = plan->lanes / VECTOR_BLOCKS, first = block * lanes;
    return !plan->sparse || (plan->mask[first >> 6] >> (first & 63) & ((1U << lanes) - 1));
}

static inline bool vector_reduces_blocks(aclsim_opcode opcode)
{
    return opcode == ACLSIM_OP_vcgadd || opcode == ACLSIM_OP_vcgmax || opcode == ACLSIM_OP_vcgmin;
}

/* The repeats that are `width` lanes wide; one more may follow. */
static inline int64_t vector_whole_repeats(const vector_plan *plan)
{
    return plan->repeats - (plan->last_width != plan->width);
}

static inline int64_t vector_blocks_of(const vector_stream *stream, int64_t lanes)
{
    return (lanes * stream->element + VECTOR_BLOCK - 1) >> 5;
}

/* Whether the operand's active lanes follow each other without a gap. */
static inline bool vector_is_packed(const vector_plan *plan, const vector_stream *stream)
{
    return stream->block_stride == VECTOR_BLOCK && !plan->sparse &&
           (plan->repeats == 1 ||
            (plan->width == plan->lanes && stream->repeat_stride == plan->lanes * stream->element));
}

/* An address that all of the operand's blocks lie below. */
static inline int64_t vector_end_of(const vector_plan *plan, const vector_stream *stream)
{
    if (vector_is_packed(plan, stream))
        return stream->address + vector_blocks_of(stream, plan->elements) * VECTOR_BLOCK;
    return stream->address + (plan->repeats - 1) * stream->repeat_stride +
           (vector_blocks_of(stream, plan->width) - 1) * stream->block_stride + VECTOR_BLOCK;
}

#endif
