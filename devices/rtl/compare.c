#include "devices/rtl/compare.h"

#include <stdio.h>

#include "isa/numbers/formats.h"

static int64_t lane_address(const vector_stream *stream, int64_t repeat, int64_t lane)
{
    int64_t offset = lane * stream->element;
    return stream->address + repeat * stream->repeat_stride +
           offset / VECTOR_BLOCK * stream->block_stride + offset % VECTOR_BLOCK;
}

typedef struct element_text {
    char text[48];
} element_text;

static element_text describe(aclsim_dtype type, const uint8_t *element)
{
    element_text out;
    uint64_t bits = num_load(type, element);
    snprintf(out.text, sizeof out.text,
             dtype_is_float(type) ? "0x%0*llx (%.9g)" : "0x%0*llx (%.0f)",
             2 * dtype_table[type].bytes, (unsigned long long)bits, num_to_double(type, bits));
    return out;
}

static bool raise_lane(sim_core *core, const vector_plan *plan, const uint8_t *before,
                       const uint8_t *rtl, int64_t repeat, int64_t lane)
{
    element_text operands[2] = {{"nothing"}, {""}};
    for (int i = 0; i < plan->sources && i < 2; i++)
        operands[i] =
            describe(plan->function.src_type, before + lane_address(&plan->src[i], repeat, lane));
    if (plan->has_scalar) {
        uint8_t scalar[sizeof(uint64_t)];
        aclsim_dtype type = dtype_is_float(plan->function.type) ? ACLSIM_F32 : plan->function.type;
        num_store(type, scalar, (uint64_t)plan->scalar);
        operands[1] = describe(type, scalar);
    }
    int64_t at = lane_address(&plan->dst, repeat, lane);
    return sim_raise(core, SIM_FAULT_VECTOR_UNIT,
                     "lockstep: repeat %lld, lane %lld: from %s%s%s the RTL gives %s and the fast "
                     "model %s",
                     (long long)repeat, (long long)lane, operands[0].text,
                     *operands[1].text ? " and " : "", operands[1].text,
                     describe(plan->function.type, rtl + at).text,
                     describe(plan->function.type, core->buffer[SIM_UB] + at).text);
}

bool rtl_raise_difference(sim_core *core, const vector_plan *plan, const uint8_t *before,
                          const uint8_t *rtl, int64_t at)
{
    const uint8_t *fast = core->buffer[SIM_UB];
    for (int64_t repeat = 0; repeat < plan->repeats; repeat++) {
        int64_t width = repeat == plan->repeats - 1 ? plan->last_width : plan->width;
        for (int64_t lane = 0; lane < width; lane++) {
            int64_t address = lane_address(&plan->dst, repeat, lane);
            if (vector_lane_is_active(plan, lane) &&
                memcmp(rtl + address, fast + address, (size_t)plan->dst.element) != 0)
                return raise_lane(core, plan, before, rtl, repeat, lane);
        }
    }
    return sim_raise(core, SIM_FAULT_VECTOR_UNIT,
                     "lockstep: UB+%#llx is in no active lane, yet the RTL leaves 0x%02x there and "
                     "the fast model 0x%02x",
                     (long long)at, rtl[at], fast[at]);
}
