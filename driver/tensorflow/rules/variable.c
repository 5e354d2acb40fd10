/* Operators that take a variable's handle, and so can run nowhere but on its device. */
#include <string.h>

#include "driver/tensorflow/rules/rules.h"

#define ADD(x, y) OP(t, "Add", x, y)
#define SUB(x, y) OP(t, "Sub", x, y)
#define MUL(x, y) OP(t, "Mul", x, y)
#define DIV(x, y) OP(t, "RealDiv", x, y)
#define SQRT(x) OP(t, "Sqrt", x)
#define ONE_MINUS(x) SUB(number_like(t, x, 1), x)
#define TOWARDS(old, new, decay) ADD(old, MUL(SUB(new, old), ONE_MINUS(decay)))

static void update(translation *t)
{
    aclsim_tensor_info variable = info_of(t, t->in[0]), value = info_of(t, t->in[1]);
    if (variable.rank != value.rank ||
        memcmp(variable.dims, value.dims, value.rank * sizeof *value.dims) != 0)
        refuse(t, ACLSIM_INVALID, "the variable and the value have different shapes");
    direct(t);
}

static void gather(translation *t)
{
    int64_t batch_dims = node_int(t->node, "batch_dims");
    t->out[0] = emit(
        t, (aclsim_node){"GatherV2", INPUTS(t->in[0], t->in[1]),
                         ATTRS(INT_ATTR("axis", batch_dims), INT_ATTR("batch_dims", batch_dims))});
}

/* The row's `type` is the reduction, or "sub". */
static void scatter_to(translation *t, aclsim_tensor places, aclsim_tensor updates)
{
    bool subtracts = strcmp(t->rule->type, "sub") == 0;
    t->out[0] =
        emit(t, (aclsim_node){"TensorScatterUpdate",
                              INPUTS(t->in[0], places, subtracts ? OP(t, "Neg", updates) : updates),
                              ATTRS({"reduction", .string = subtracts ? "add" : t->rule->type})});
}

static void scatter_rows(translation *t)
{
    aclsim_tensor_info rows = info_of(t, t->in[0]), indices = info_of(t, t->in[1]);
    rows.dims[0] = element_count(&indices);
    aclsim_tensor updates =
        info_of(t, t->in[2]).rank
            ? reshape(t, t->in[2], rows.dims, rows.rank)
            : OP(t, "BroadcastTo", t->in[2], integer_list(t, ACLSIM_I64, rows.dims, rows.rank));
    scatter_to(t, reshape(t, t->in[1], (int64_t[]){rows.dims[0], 1}, 2), updates);
}

static void scatter_elements(translation *t)
{
    scatter_to(t, t->in[1], t->in[2]);
}

/* ---- The legacy optimizers ---- */

static void descend(translation *t)
{
    enum { VARIABLE, RATE, GRADIENT };
    t->out[0] = SUB(t->in[VARIABLE], MUL(t->in[GRADIENT], t->in[RATE]));
}

static void keras_momentum(translation *t)
{
    enum { VARIABLE, VELOCITY, RATE, GRADIENT, MOMENTUM };
    const aclsim_tensor *in = t->in, step = MUL(in[GRADIENT], in[RATE]);
    aclsim_tensor velocity = t->out[VELOCITY] = SUB(MUL(in[VELOCITY], in[MOMENTUM]), step);
    bool nesterov = node_int(t->node, "use_nesterov");
    t->out[VARIABLE] =
        ADD(in[VARIABLE], nesterov ? SUB(MUL(velocity, in[MOMENTUM]), step) : velocity);
}

static void momentum(translation *t)
{
    enum { VARIABLE, SUM, RATE, GRADIENT, MOMENTUM };
    const aclsim_tensor *in = t->in;
    aclsim_tensor sum = t->out[SUM] = ADD(MUL(in[SUM], in[MOMENTUM]), in[GRADIENT]);
    if (node_int(t->node, "use_nesterov"))
        sum = ADD(in[GRADIENT], MUL(sum, in[MOMENTUM]));
    t->out[VARIABLE] = SUB(in[VARIABLE], MUL(sum, in[RATE]));
}

static void adam(translation *t)
{
    enum { VARIABLE, M, V, POWER1, POWER2, RATE, BETA1, BETA2, EPSILON, GRADIENT };
    const aclsim_tensor *in = t->in, gradient = in[GRADIENT];
    aclsim_tensor rate = DIV(MUL(in[RATE], SQRT(ONE_MINUS(in[POWER2]))), ONE_MINUS(in[POWER1]));
    aclsim_tensor m = t->out[M] = TOWARDS(in[M], gradient, in[BETA1]);
    t->out[V] = TOWARDS(in[V], MUL(gradient, gradient), in[BETA2]);
    if (node_int(t->node, "use_nesterov"))
        m = TOWARDS(m, gradient, in[BETA1]);
    t->out[VARIABLE] = SUB(in[VARIABLE], DIV(MUL(m, rate), ADD(SQRT(t->out[V]), in[EPSILON])));
}

static void rms_prop(translation *t)
{
    enum { VARIABLE, SQUARES, VELOCITY, RATE, RHO, MOMENTUM, EPSILON, GRADIENT };
    const aclsim_tensor *in = t->in, gradient = in[GRADIENT];
    t->out[SQUARES] = TOWARDS(in[SQUARES], MUL(gradient, gradient), in[RHO]);
    t->out[VELOCITY] = ADD(MUL(in[VELOCITY], in[MOMENTUM]),
                           DIV(MUL(gradient, in[RATE]), SQRT(ADD(t->out[SQUARES], in[EPSILON]))));
    t->out[VARIABLE] = SUB(in[VARIABLE], t->out[VELOCITY]);
}

static void adagrad(translation *t)
{
    enum { VARIABLE, SQUARES, RATE, EPSILON, GRADIENT };
    const aclsim_tensor *in = t->in, gradient = in[GRADIENT];
    t->out[SQUARES] =
        node_int(t->node, "update_slots") ? ADD(in[SQUARES], MUL(gradient, gradient)) : in[SQUARES];
    t->out[VARIABLE] =
        SUB(in[VARIABLE], DIV(MUL(gradient, in[RATE]), ADD(SQRT(t->out[SQUARES]), in[EPSILON])));
}

/* clang-format off */
const rule variable_rules[] = {
    /* TensorFlow's own kernels for these two would do arithmetic on the device's pointers. */
    {"AssignAddVariableOp", NUMBERS, update, "Add", .flags = IN_PLACE},
    {"AssignSubVariableOp", NUMBERS, update, "Sub", .flags = IN_PLACE},

    {"ResourceGather", ANY_TYPE, gather, .flags = READS_VARIABLE},
    {"ResourceGatherNd", ANY_TYPE, NULL, "GatherNd", .flags = READS_VARIABLE},
    {"ResourceScatterUpdate", ANY_TYPE, scatter_rows, "none", .flags = UPDATES},
    {"ResourceScatterAdd", NUMBERS, scatter_rows, "add", .flags = UPDATES},
    {"ResourceScatterSub", NUMBERS, scatter_rows, "sub", .flags = UPDATES},
    {"ResourceScatterMul", NUMBERS, scatter_rows, "mul", .flags = UPDATES},
    {"ResourceScatterMin", NUMBERS, scatter_rows, "min", .flags = UPDATES},
    {"ResourceScatterMax", NUMBERS, scatter_rows, "max", .flags = UPDATES},
    {"ResourceScatterNdUpdate", ANY_TYPE, scatter_elements, "none", .flags = UPDATES},
    {"ResourceScatterNdAdd", NUMBERS, scatter_elements, "add", .flags = UPDATES},
    {"ResourceScatterNdSub", NUMBERS, scatter_elements, "sub", .flags = UPDATES},
    {"ResourceStridedSliceAssign", ANY_TYPE, NULL, "StridedSliceAssign",
     "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask", ARG(1) | ARG(2) | ARG(3), UPDATES},

    {"ResourceApplyGradientDescent", FLOATS, descend, .flags = UPDATES},
    {"ResourceApplyKerasMomentum", FLOATS, keras_momentum, .flags = UPDATES},
    {"ResourceApplyMomentum", FLOATS, momentum, .flags = UPDATES},
    {"ResourceApplyAdam", FLOATS, adam, .flags = UPDATES},
    {"ResourceApplyRMSProp", FLOATS, rms_prop, .flags = UPDATES},
    {"ResourceApplyAdagradV2", FLOATS, adagrad, .flags = UPDATES},
    {0},
};
/* clang-format on */
