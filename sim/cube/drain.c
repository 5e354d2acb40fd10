/* The ways out of L0C. ReLU, rounding and the overflow mode all act here. */
#include "isa/numbers/formats.h"
#include "sim/cube/host.h"

#define SLOW_RUN 8 /* elements to take one by one before trying the fast way again */

typedef struct drain {
    aclsim_dtype type;
    const uint8_t *src;
    int64_t rows, cols, row_bytes;
    bool relu;
} drain;

static uint32_t finish_sum(const drain *d, uint32_t bits, num_env *env)
{
    if (d->type == ACLSIM_I32)
        return d->relu && (int32_t)bits < 0 ? 0 : bits;
    float sum = num_f32_from_bits(bits);
    return num_float_result(d->type, d->relu && sum <= 0 ? 0 : sum, false, env);
}

static void drain_rows(sim_core *core, const drain *d, uint8_t *dst, int64_t dst_stride)
{
    const cube_host *host = cube_host_for(core->simd);
    num_env env = {.saturate = core->saturate, .saturate_fp32 = core->params->saturate_fp32};
    int64_t size = (int64_t)dtype_bytes(d->type);
    bool fast = host->narrow && d->type != ACLSIM_I32;
    for (int64_t row = 0; row < d->rows; row++) {
        const uint8_t *from = d->src + row * cube_sum_stride(d->cols);
        uint8_t *to = dst + row * dst_stride;
        for (int64_t i = 0; i < d->cols;) {
            if (fast)
                i += host->narrow(to + i * size, from + i * CUBE_SUM_BYTES, d->type, d->cols - i,
                                  d->relu);
            for (int64_t end = min_i64(i + SLOW_RUN, d->cols); i < end; i++) {
                uint32_t bits = (uint32_t)num_load(ACLSIM_U32, from + i * CUBE_SUM_BYTES);
                num_store(d->type, to + i * size, finish_sum(d, bits, &env));
            }
        }
    }
    core->overflowed |= env.overflowed;
}

/* Checks what both instructions share, and completes `d`. */
static bool open_drain(sim_core *core, drain *d, int64_t src)
{
    if (!CUBE_CHECK(core, d, rows, 0) || !CUBE_CHECK(core, d, cols, 0))
        return false;
    if (d->type == ACLSIM_BF16 && !dtype_in_set(ACLSIM_BF16, core->params->cube_types)) {
        sim_raise(core, SIM_FAULT_UNSUPPORTED, "this chip's cube unit has no bfloat16");
        return false;
    }
    d->row_bytes = d->cols * (int64_t)dtype_bytes(d->type);
    d->src = cube_span(core, SIM_L0C, src, d->rows * cube_sum_stride(d->cols), SIM_READ, "src");
    return d->src != NULL;
}

bool cube_store_c(sim_core *core, const aclsim_store_c_operands *o, sim_event *event)
{
    if (!core->params->split)
        return sim_raise(core, SIM_FAULT_UNSUPPORTED,
                         "a coupled chip has no path from L0C to global memory; use move_c");
    drain d = {.type = (aclsim_dtype)o->type, .rows = o->rows, .cols = o->cols, .relu = o->relu};
    if (!open_drain(core, &d, o->src))
        return false;
    sim_range to = cube_rows(o->dst, d.row_bytes, o->rows, o->dst_stride);
    bool atomic = o->atomic != ACLSIM_ATOMIC_NONE;
    uint8_t *dst;
    if (atomic ? !sim_global_atomic(core, &to, d.type, (aclsim_atomic)o->atomic,
                                    SIM_ROUTE_L0C_TO_GM, event, &dst)
               : !sim_global(core, &to, SIM_WRITE, SIM_ROUTE_L0C_TO_GM, event, &dst))
        return false;
    if (core->compute && dst && o->cols)
        drain_rows(core, &d, dst, atomic ? d.row_bytes : o->dst_stride);
    return true;
}

bool cube_move_c(sim_core *core, const aclsim_move_c_operands *o, sim_event *event)
{
    if (core->params->split)
        return sim_raise(core, SIM_FAULT_UNSUPPORTED,
                         "a split chip has no path from L0C to UB; use store_c");
    drain d = {.type = (aclsim_dtype)o->type, .rows = o->rows, .cols = o->cols, .relu = o->relu};
    if (!open_drain(core, &d, o->src))
        return false;
    sim_range to = cube_rows(o->dst, d.row_bytes, o->rows, o->dst_stride);
    uint8_t *dst = sim_local(core, SIM_UB, &to, SIM_WRITE, ACLSIM_BLOCK_BYTES, "dst");
    if (!dst)
        return false;
    cube_charge(event, &core->params->l0c_to_ub, o->rows * cube_sum_stride(o->cols));
    if (core->compute && o->cols)
        drain_rows(core, &d, dst, o->dst_stride);
    return true;
}
