/* Rotary position embedding: turns pairs of a head's elements by the angles of their position. */
#include "driver/kernels/expr.h"
#include "driver/kernels/product/views.h"

enum { X, COS, SIN, INPUTS };

/* The last axis is cut into `parts`. In each, partners are neighbours or lie half a part apart. */
static const struct {
    int64_t parts;
    bool reads_neighbours, writes_neighbours;
} modes[] = {{1, false, false}, {1, true, true}, {2, false, false}, {1, true, false}};

static aclsim_status infer(const op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error)
{
    (void)def;
    static const char *const names[INPUTS] = {"x", "cos", "sin"};
    const tensor_shape *shape = &call->inputs[X].shape;
    int64_t mode = op_attr_int(call, "mode", 0);
    if (mode < 0 || mode >= (int64_t)COUNT_OF(modes))
        return set_error(error, ACLSIM_INVALID, "mode must be from 0 to 3, not %lld",
                         (long long)mode);
    if (shape->rank < 1 || shape->rank == SHAPE_MAX_RANK ||
        shape->dims[shape->rank - 1] % (2 * modes[mode].parts))
        return set_error(error, ACLSIM_INVALID,
                         "x is %s, but needs 1 to %d axes, the last a multiple of %d",
                         shape_format(shape).text, SHAPE_MAX_RANK - 1, 2 * (int)modes[mode].parts);
    for (int i = 0; i < INPUTS; i++) {
        const op_tensor *input = &call->inputs[i];
        tensor_shape both;
        if (!dtype_is_float(input->type) || input->type == ACLSIM_F64)
            return set_error(error, ACLSIM_INVALID, "%s cannot be %s", names[i],
                             dtype_name(input->type));
        if (shape_broadcast(&input->shape, shape, &both, error) || !shape_equal(&both, shape))
            return set_error(error, ACLSIM_INVALID, "%s is %s, which does not broadcast to %s",
                             names[i], shape_format(&input->shape).text, shape_format(shape).text);
    }
    outputs[0] = op_packed(call->inputs[X].type, shape);
    return ACLSIM_OK;
}

/* The first or second element of every pair. */
static plan_tensor partner(plan_tensor t, int64_t parts, bool neighbours, int which)
{
    t = view_split(t, -1, parts);
    int64_t pairs = view_dim(&t, -1) / 2;
    return plan_slice(&t, t.view.shape.rank - 1, neighbours ? which : which * pairs, pairs,
                      neighbours ? 2 : 1);
}

/* The result may be x itself: a tile writes where it has read, or else x is copied first. */
static aclsim_status plan(planner *p, const plan_call *call, aclsim_error *error)
{
    int64_t mode = op_attr_int(call->call, "mode", 0), parts = modes[mode].parts;
    bool reads = modes[mode].reads_neighbours, writes = modes[mode].writes_neighbours;
    const plan_tensor *y = call->outputs;
    plan_tensor inputs[INPUTS] = {call->inputs[X], call->inputs[COS], call->inputs[SIN]};
    if (reads != writes)
        TRY(plan_repack(p, &inputs[X], inputs[X].view.type, error));
    plan_tensor first = partner(*y, parts, writes, 0), second = partner(*y, parts, writes, 1);
    expr e;
    expr_init(&e, &first.view.shape, 0);
    ex in[INPUTS][2];
    for (int i = 0; i < INPUTS; i++)
        for (int which = 0; which < 2; which++) {
            plan_tensor half = partner(view_broadcast(inputs[i], &y->view.shape), parts,
                                       i == X ? reads : writes, which);
            in[i][which] = ex_cast(ACLSIM_F32, ex_input(&e, &half));
        }
    ex straight = ex_mul(in[X][0], in[COS][0]);
    expr_output(&first, ex_sub(straight, ex_mul(in[X][1], in[SIN][0])));
    straight = ex_mul(in[X][1], in[COS][1]);
    expr_output(&second, ex_add(straight, ex_mul(in[X][0], in[SIN][1])));
    return expr_plan(p, &e, error);
}

const op_def op_rotary_defs[] = {
    {"RotaryPositionEmbedding", INPUTS, INPUTS, 1, 1, 0, infer, plan, NULL},
    {0},
};
