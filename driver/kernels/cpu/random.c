/*
 * Random numbers on the AI CPU. They follow from the seed alone, and need only
 * operations that IEEE 754 fixes, so every host gives the same bits.
 */
#include <math.h>

#include "driver/kernels/cpu/element.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/list.h"

#define UNIFORM_OPERATIONS 10
#define NORMAL_OPERATIONS 60
#define LOGARITHM_TERMS 18

typedef struct distribution {
    bool normal;
    uint64_t seed;
    double offset, scale;
} distribution;

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* From 0 to just below 1, in steps that a significand of so many bits holds exactly. */
static double next_uniform(uint64_t *state, int bits)
{
    return ldexp((double)(next_bits(state) >> (64 - bits)), -bits);
}

static double logarithm(double x)
{
    int exponent;
    double fraction = frexp(x, &exponent), ratio = (fraction - 1) / (fraction + 1), sum = 0;
    for (int term = LOGARITHM_TERMS - 1; term >= 0; term--)
        sum = sum * ratio * ratio + 1.0 / (2 * term + 1);
    return 2 * ratio * sum + exponent * M_LN2;
}

/* Marsaglia's polar method. */
static double next_normal(uint64_t *state)
{
    for (;;) {
        double u = 2 * next_uniform(state, 53) - 1, v = 2 * next_uniform(state, 53) - 1;
        double square = u * u + v * v;
        if (square > 0 && square < 1)
            return u * sqrt(-2 * logarithm(square) / square);
    }
}

static aclsim_status draw(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                          aclsim_error *error)
{
    (void)work, (void)error;
    const distribution *d = params;
    aclsim_dtype type = tensors[0].view.type;
    int bits = type == ACLSIM_F64 ? 53 : type == ACLSIM_F32 ? 24 : type == ACLSIM_F16 ? 11 : 8;
    uint64_t state = d->seed;
    state = next_bits(&state); /* so that no seed's numbers are another's, shifted */
    for (int64_t i = 0, count = shape_elements(&tensors[0].view.shape); i < count; i++) {
        double value = d->normal ? next_normal(&state) : next_uniform(&state, bits);
        cpu_set_value(&tensors[0], i, d->offset + d->scale * value);
    }
    return ACLSIM_OK;
}

static aclsim_status plan_draw(planner *p, const op_call *call, distribution d,
                               const plan_tensor *y, aclsim_error *error)
{
    d.seed = (uint64_t)op_attr_int(call, "seed", 0);
    int64_t operations =
        shape_elements(&y->view.shape) * (d.normal ? NORMAL_OPERATIONS : UNIFORM_OPERATIONS);
    return plan_cpu(p, &(plan_cpu_step){draw, &d, sizeof d, NULL, y, 0, 1, operations}, error);
}

static aclsim_status random_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    (void)def;
    TRY(read_dtype(call, ACLSIM_F32, &outputs[0].type, error));
    if (!dtype_is_float(outputs[0].type))
        return set_error(error, ACLSIM_UNSUPPORTED, "dtype must be a float type, not %s",
                         dtype_name(outputs[0].type));
    return list_shape(call, 0, "shape", &outputs[0].shape, error);
}

static aclsim_status uniform_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    double low = op_attr_float(c->call, "low", 0), high = op_attr_float(c->call, "high", 1);
    return plan_draw(p, c->call, (distribution){false, 0, low, high - low}, c->outputs, error);
}

static aclsim_status normal_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    distribution d = {true, 0, op_attr_float(c->call, "mean", 0),
                      op_attr_float(c->call, "scale", 1)};
    return plan_draw(p, c->call, d, c->outputs, error);
}

/* ---- Dropout ---- */

/* The share of elements to drop: 0 outside training. */
static aclsim_status read_ratio(const op_call *call, double *ratio, aclsim_error *error)
{
    double values[] = {op_attr_float(call, "ratio", 0.5F), op_attr_float(call, "training_mode", 0)};
    for (size_t i = 1; i <= 2; i++) {
        if (op_input(call, i)) {
            TRY(check_scalar(call, i, ACLSIM_NO_TYPE, error));
            values[i - 1] = op_constant_float(&call->inputs[i], 0);
        }
    }
    *ratio = values[1] != 0 ? values[0] : 0;
    if (!(*ratio >= 0 && *ratio < 1))
        return set_error(error, ACLSIM_INVALID, "ratio must be from 0 to below 1, not %g", *ratio);
    return ACLSIM_OK;
}

static aclsim_status dropout_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    double ratio;
    outputs[0] = call->inputs[0];
    if (call->output_count > 1)
        outputs[1] = (op_tensor){.type = ACLSIM_BOOL, .shape = outputs[0].shape};
    TRY(check_type(&outputs[0], 0, TYPES_FLOAT, error));
    return read_ratio(call, &ratio, error);
}

static aclsim_status dropout_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    plan_tensor mask = cpu_output(c, 1);
    double ratio;
    TRY(read_ratio(c->call, &ratio, error));
    expr e;
    expr_init(&e, &c->outputs[0].view.shape, 0);
    ex value = ex_input(&e, &c->inputs[0]), kept = ex_constant(&e, ACLSIM_BOOL, 1);
    if (ratio > 0) {
        plan_tensor numbers = plan_temporary(p, ACLSIM_F32, &e.shape);
        TRY(plan_draw(p, c->call, (distribution){.scale = 1}, &numbers, error));
        kept = ex_is(ex_input(&e, &numbers), GE, ratio);
        value = ex_select(kept, ex_mul(ex_widen(value), 1 / (1 - ratio)), 0);
    }
    expr_output(&c->outputs[0], value);
    if (mask.view.type != ACLSIM_NO_TYPE)
        expr_output(&mask, kept);
    return expr_plan(p, &e, error);
}

const op_def op_random_defs[] = {
    {"RandomUniform", 0, 1, 1, 1, 1, random_infer, uniform_plan, NULL},
    {"RandomStandardNormal", 0, 1, 1, 1, 1, random_infer, normal_plan, NULL},
    {"Dropout", 1, 3, 1, 2, 6, dropout_infer, dropout_plan, NULL},
    {0},
};
