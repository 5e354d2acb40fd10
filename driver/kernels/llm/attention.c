/* FusedInferAttentionScore: checks the call, and brings its views into the kernel's form. */
#include "driver/kernels/llm/attention.h"

#include "driver/kernels/product/views.h"

enum { BATCH, HEAD, ROW, COLUMN, RANK };

static const char *const names[ATT_RESULT] = {"query", "key", "value", "pse_shift", "atten_mask"};

static tensor_shape scores_shape(const op_call *call)
{
    tensor_shape shape = call->inputs[ATT_QUERY].shape;
    shape.dims[COLUMN] = call->inputs[ATT_KEY].shape.dims[ROW];
    return shape;
}

static aclsim_status check_types(const op_call *call, aclsim_error *error)
{
    aclsim_dtype type = call->inputs[ATT_QUERY].type;
    if (type != ACLSIM_F16 && type != ACLSIM_BF16)
        return set_error(error, ACLSIM_INVALID, "query must be float16 or bfloat16, not %s",
                         dtype_name(type));
    for (int i = ATT_KEY; i < ATT_RESULT; i++) {
        const op_tensor *input = op_input(call, i);
        if (input && (i == ATT_MASK ? dtype_bytes(input->type) != 1 : input->type != type))
            return set_error(error, ACLSIM_INVALID, "%s must be %s, not %s", names[i],
                             i == ATT_MASK ? "bool, int8 or uint8" : dtype_name(type),
                             dtype_name(input->type));
    }
    return ACLSIM_OK;
}

static aclsim_status infer(const op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error)
{
    (void)def;
    TRY(check_types(call, error));
    const tensor_shape *query = &call->inputs[ATT_QUERY].shape, *key = &call->inputs[ATT_KEY].shape,
                       *value = &call->inputs[ATT_VALUE].shape;
    for (int i = ATT_QUERY; i <= ATT_VALUE; i++)
        if (call->inputs[i].shape.rank != RANK || call->inputs[i].shape.dims[COLUMN] == 0)
            return set_error(error, ACLSIM_INVALID,
                             "%s must be [batch, heads, positions, depth above 0], not %s",
                             names[i], shape_format(&call->inputs[i].shape).text);
    if (key->dims[BATCH] != query->dims[BATCH] || key->dims[COLUMN] != query->dims[COLUMN] ||
        key->dims[HEAD] == 0 || query->dims[HEAD] % key->dims[HEAD])
        return set_error(error, ACLSIM_INVALID,
                         "key is %s, but needs the batch and depth of query, %s, and a divisor of "
                         "its heads",
                         shape_format(key).text, shape_format(query).text);
    for (int d = BATCH; d < COLUMN; d++)
        if (value->dims[d] != key->dims[d])
            return set_error(error, ACLSIM_INVALID, "value is %s, but key is %s",
                             shape_format(value).text, shape_format(key).text);
    tensor_shape scores = scores_shape(call), both;
    for (int i = ATT_SHIFT; i <= ATT_MASK; i++) {
        const op_tensor *input = op_input(call, i);
        if (input &&
            (shape_broadcast(&input->shape, &scores, &both, error) || !shape_equal(&both, &scores)))
            return set_error(error, ACLSIM_INVALID, "%s is %s, which does not broadcast to %s",
                             names[i], shape_format(&input->shape).text,
                             shape_format(&scores).text);
    }
    scores.dims[COLUMN] = value->dims[COLUMN];
    outputs[0] = op_packed(call->inputs[ATT_QUERY].type, &scores);
    return ACLSIM_OK;
}

/* Gives an input dense rows of full length, before it is broadcast along the other axes. */
static aclsim_status prepare(planner *p, plan_tensor *t, const tensor_shape *shape,
                             aclsim_error *error)
{
    while (t->view.shape.rank < RANK)
        *t = view_insert(*t, 0);
    tensor_shape own = t->view.shape;
    own.dims[COLUMN] = shape->dims[COLUMN];
    *t = view_broadcast(*t, &own);
    if (!view_is_dense(t, -1))
        TRY(plan_repack(p, t, t->view.type, error));
    *t = view_broadcast(*t, shape);
    return ACLSIM_OK;
}

/*
 * To [batch, key heads, group, positions, columns]. When generating, a tile's rows are better taken
 * from the heads of a group, which share their keys, than from the few positions.
 */
static plan_tensor grouped(plan_tensor t, int tensor, int64_t key_heads, bool rows_are_heads)
{
    t = view_split(t, HEAD, key_heads);
    return rows_are_heads && tensor != ATT_KEY && tensor != ATT_VALUE ? view_move(t, -2, -3) : t;
}

static aclsim_status plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const plan_tensor *y = call->outputs;
    const tensor_shape scores = scores_shape(call->call);
    int64_t key_heads = view_dim(&call->inputs[ATT_KEY], HEAD);
    attention_job job = {.type = y->view.type,
                         .scale = op_attr_float(call->call, "scale", 1),
                         .keys = scores.dims[COLUMN],
                         .depth = view_dim(&call->inputs[ATT_QUERY], COLUMN),
                         .value_depth = view_dim(y, COLUMN)};
    if (!dtype_in_set(job.type, plan_chip(p)->cube_types))
        return set_error(error, ACLSIM_UNSUPPORTED, "%s has no bfloat16", plan_chip(p)->name);
    if (job.keys == 0)
        return plan_fill(p, y, 0, error);

    bool direct = view_is_dense(y, COLUMN);
    bool rows_are_heads = scores.dims[HEAD] / key_heads > scores.dims[ROW];
    plan_tensor result = direct ? *y : plan_temporary(p, job.type, &y->view.shape);
    for (int i = 0; i < ATT_TENSORS; i++) {
        job.has[i] = i == ATT_RESULT || op_input(call->call, i);
        if (!job.has[i])
            continue;
        plan_tensor t = i == ATT_RESULT ? result : call->inputs[i];
        tensor_shape shape = i == ATT_SHIFT || i == ATT_MASK ? scores : t.view.shape;
        TRY(prepare(p, &t, &shape, error));
        job.tensors[i] = grouped(t, i, key_heads, rows_are_heads);
    }
    job.queries = view_dim(&job.tensors[ATT_QUERY], -2);
    TRY(attention_plan_kernel(p, &job, error));
    return direct ? ACLSIM_OK : plan_copy(p, y, &result, error);
}

const op_def op_attention_defs[] = {
    {"FusedInferAttentionScore", 3, ATT_RESULT, 1, 1, 0, infer, plan, NULL},
    {0},
};
