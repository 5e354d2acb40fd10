/* The pooling operators: three dialects of attributes for one kind of window. */
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/indexed.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"
#include "driver/kernels/pool/pool.h"

#define LARGEST_SETTING (1 << 24)

typedef enum dialect { ONNX, TENSORFLOW, ACL } dialect;
typedef enum pad_rule { EXPLICIT, VALID, SAME_UPPER, SAME_LOWER } pad_rule;

typedef struct pool_row {
    pool_kind kind;
    dialect dialect;
} pool_row;

/* A call, as the templates see it. */
typedef struct pool_call {
    pooling pool;
    bool channels_first;
} pool_call;

/* ---- Attributes ---- */

static aclsim_status read_format(const op_call *call, dialect d, bool *channels_first,
                                 aclsim_error *error)
{
    int format = d != TENSORFLOW;
    if (d != ONNX && op_attr_find(call, "data_format"))
        TRY(read_choice(call, "data_format", CHOICES("NHWC", "NCHW", "NDHWC", "NCDHW"), &format,
                        error));
    *channels_first = format % 2;
    return ACLSIM_OK;
}

/* A list with a value for each spatial axis, or for every axis. Without it they are all 1. */
static aclsim_status read_steps(const op_call *call, const char *name, const pool_call *c,
                                int64_t *values, aclsim_error *error)
{
    int count = c->pool.axis_count;
    int_list list;
    TRY(list_find(call, NO_INPUT, name, &list, error));
    int first = list.count == count + 2 ? 1 + c->channels_first : 0;
    if (list.count && !first)
        TRY(list_need(call, NO_INPUT, name, count, &list, error));
    for (int i = 0; i < list.count; i++) {
        int64_t value = list_at(&list, i);
        if (value < 1 || value > LARGEST_SETTING)
            return set_error(error, ACLSIM_INVALID, "%s cannot be %lld", name, (long long)value);
        if (value != 1 && (i < first || i >= first + count))
            return set_error(error, ACLSIM_UNSUPPORTED, "%s must be 1 for batches and channels",
                             name);
    }
    for (int a = 0; a < count; a++)
        values[a] = list.count ? list_at(&list, first + a) : 1;
    return ACLSIM_OK;
}

static aclsim_status read_rule(const op_call *call, dialect d, pad_rule *rule, aclsim_error *error)
{
    static const char *const names[] = {"auto_pad", "padding", "padding_mode"};
    static const pad_rule rules[] = {EXPLICIT, EXPLICIT, VALID, SAME_UPPER, SAME_UPPER, SAME_LOWER};
    int choice;
    TRY(read_choice(call, names[d],
                    CHOICES("NOTSET", "CALCULATED", "VALID", "SAME", "SAME_UPPER", "SAME_LOWER"),
                    &choice, error));
    *rule = rules[choice];
    return ACLSIM_OK;
}

static aclsim_status read_pads(const op_call *call, pooling *pool, aclsim_error *error)
{
    int_list pads;
    TRY(list_find(call, NO_INPUT, "pads", &pads, error));
    if (pads.count)
        TRY(list_need(call, NO_INPUT, "pads", 2 * (int64_t)pool->axis_count, &pads, error));
    for (int i = 0; i < pads.count; i++) {
        int64_t pad = list_at(&pads, i);
        if (pad < 0 || pad > LARGEST_SETTING)
            return set_error(error, ACLSIM_INVALID, "pads cannot be %lld", (long long)pad);
        *(i % 2 ? &pool->axes[i / 2].after : &pool->axes[i / 2].before) = pad;
    }
    return ACLSIM_OK;
}

static aclsim_status count_results(pool_axis *axis, pad_rule rule, bool round_up_count,
                                   aclsim_error *error)
{
    if (rule == SAME_UPPER || rule == SAME_LOWER) {
        axis->results = ceil_div(axis->length, axis->stride);
        int64_t total = max_i64(pool_reach(axis, axis->results) - axis->length, 0);
        axis->before = (total + (rule == SAME_LOWER)) / 2;
        axis->after = total - axis->before;
        return ACLSIM_OK;
    }
    int64_t padded = axis->before + axis->length + axis->after;
    int64_t room = padded - pool_reach(axis, 1) + (round_up_count ? axis->stride - 1 : 0);
    if (room < -axis->stride)
        return set_error(error, ACLSIM_INVALID, "a window of %lld does not fit a length of %lld",
                         (long long)pool_reach(axis, 1), (long long)padded);
    axis->results = (room + axis->stride) / axis->stride;
    /* Rounding up adds no window that starts after the image. */
    if (round_up_count && axis->results &&
        (axis->results - 1) * axis->stride >= axis->before + axis->length)
        axis->results--;
    return ACLSIM_OK;
}

static op_tensor channels_last(const pool_call *c, op_tensor view)
{
    if (c->channels_first)
        view_move_axis(&view, 1, view.shape.rank - 1);
    return view;
}

static plan_tensor placed_channels_last(const pool_call *c, const plan_tensor *tensor)
{
    return (plan_tensor){channels_last(c, tensor->view), tensor->ref};
}

static void choose_index_steps(const op_call *call, dialect d, const tensor_shape *image,
                               pooling *pool)
{
    int count = pool->axis_count;
    bool column_major = d == ONNX && op_attr_int(call, "storage_order", 0);
    int64_t channels = image->dims[count + 1], step = d == ONNX ? 1 : channels;
    for (int i = 0; i < count; i++) {
        int a = column_major ? i : count - 1 - i;
        pool->index_steps[a + 1] = step;
        step *= pool->axes[a].length;
    }
    pool->index_steps[count + 1] = d == ONNX ? step : 1;
    pool->index_steps[0] =
        d == ONNX ? step * channels : step * (op_attr_int(call, "include_batch_in_index", 0) != 0);
}

/* Sets all but each axis's `results`. */
static aclsim_status read_window(const pool_row *row, const op_call *call, const op_tensor *x,
                                 pool_call *c, aclsim_error *error)
{
    pooling *pool = &c->pool;
    int64_t sizes[POOL_MAX_AXES], strides[POOL_MAX_AXES], dilations[POOL_MAX_AXES];
    if (x->shape.rank < 3 || x->shape.rank > POOL_MAX_AXES + 2)
        return set_error(error, ACLSIM_INVALID, "the image must have a rank from 3 to 5, not %d",
                         x->shape.rank);
    *c = (pool_call){.pool = {.kind = row->kind, .axis_count = x->shape.rank - 2}};
    bool global = op_attr_int(call, "global_pooling", 0);
    if (!global && !op_attr_find(call, "ksize"))
        return set_error(error, ACLSIM_INVALID, "ksize is missing");
    TRY(read_format(call, row->dialect, &c->channels_first, error));
    TRY(read_steps(call, "ksize", c, sizes, error));
    TRY(read_steps(call, "strides", c, strides, error));
    TRY(read_steps(call, "dilations", c, dilations, error));
    tensor_shape image = channels_last(c, *x).shape;
    for (int a = 0; a < pool->axis_count; a++) {
        int64_t length = image.dims[a + 1];
        pool->axes[a] = global ? (pool_axis){length, 0, max_i64(length, 1), 1, 1, 0, 0}
                               : (pool_axis){length, 0, sizes[a], strides[a], dilations[a], 0, 0};
    }
    choose_index_steps(call, row->dialect, &image, pool);
    pool->counts_padding = row->dialect == ACL ? !op_attr_int(call, "exclusive", 1)
                                               : op_attr_int(call, "count_include_pad", 0);
    pool->power = op_attr_float(call, "p", 2);
    if (!(pool->power > 0))
        return set_error(error, ACLSIM_INVALID, "p must be positive");
    return ACLSIM_OK;
}

static aclsim_status read_pool(const op_def *def, const op_call *call, const op_tensor *x,
                               pool_call *c, aclsim_error *error)
{
    const pool_row *row = def->data;
    pad_rule rule = VALID;
    TRY(read_window(row, call, x, c, error));
    if (!op_attr_int(call, "global_pooling", 0))
        TRY(read_rule(call, row->dialect, &rule, error));
    if (rule == EXPLICIT)
        TRY(read_pads(call, &c->pool, error));
    for (int a = 0; a < c->pool.axis_count; a++)
        TRY(count_results(&c->pool.axes[a], rule, op_attr_int(call, "ceil_mode", 0), error));
    return ACLSIM_OK;
}

static op_tensor pooled(const pool_call *c, op_tensor x)
{
    for (int a = 0; a < c->pool.axis_count; a++)
        x.shape.dims[a + 1 + c->channels_first] = c->pool.axes[a].results;
    return x;
}

/* ---- Pooling ---- */

static aclsim_status pool_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    const op_tensor *x = &call->inputs[0];
    pool_call c;
    TRY(read_pool(def, call, x, &c, error));
    TRY(check_type(x, 0, c.pool.kind == POOL_MAX ? TYPES_NUMBER : TYPES_FLOAT, error));
    outputs[0] = pooled(&c, *x);
    if (call->output_count > 1)
        outputs[1] =
            (op_tensor){.type = index_output_type(call, 1, ACLSIM_I64), .shape = outputs[0].shape};
    return ACLSIM_OK;
}

static aclsim_status pool_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    pool_call c;
    TRY(read_pool(call->def, call->call, &call->inputs[0].view, &c, error));
    bool indexes = call->call->output_count > 1 && call->outputs[1].view.type != ACLSIM_NO_TYPE;
    plan_tensor x = placed_channels_last(&c, &call->inputs[0]);
    plan_tensor y = placed_channels_last(&c, &call->outputs[0]);
    plan_tensor argmax = placed_channels_last(&c, &call->outputs[indexes]);
    return plan_pool(p, &c.pool, &x, &y, indexes ? &argmax : NULL, error);
}

/* ---- Gradients: the image or its shape comes first, and the results' gradient last ---- */

static aclsim_status gradient_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    size_t last = call->input_count - 1;
    op_tensor x = call->inputs[0];
    pool_call c;
    if (def->constant_inputs) {
        x.type = call->inputs[last].type;
        TRY(list_shape(call, 0, "orig_input_shape", &x.shape, error));
    }
    TRY(check_type(&call->inputs[last], last, TYPES_FLOAT, error));
    TRY(read_pool(def, call, &x, &c, error));
    if (x.shape.rank != 4 || c.pool.axes[0].dilation * c.pool.axes[1].dilation != 1)
        return set_error(error, ACLSIM_UNSUPPORTED, "needs two spatial axes, without dilation");
    op_tensor y = pooled(&c, x);
    for (size_t i = 1; i <= last; i++)
        TRY(check_input(call, i, y.type, &y.shape, error));
    outputs[0] = x;
    return ACLSIM_OK;
}

static aclsim_status gradient_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    pool_call c;
    TRY(read_pool(call->def, call->call, &call->outputs[0].view, &c, error));
    plan_tensor dy = placed_channels_last(&c, &call->inputs[call->call->input_count - 1]);
    plan_tensor dx = placed_channels_last(&c, &call->outputs[0]), x = dx;
    if (c.pool.kind == POOL_MAX)
        x = placed_channels_last(&c, &call->inputs[0]);
    return plan_pool_gradient(p, &c.pool, &x, &dy, &dx, error);
}

/* ---- MaxUnpool ---- */

static aclsim_status unpool_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    op_tensor y = call->inputs[0];
    pool_call c;
    TRY(read_window(def->data, call, &y, &c, error));
    TRY(read_pads(call, &c.pool, error));
    TRY(check_type(&call->inputs[1], 1, TYPES_INTEGER, error));
    TRY(check_input(call, 1, call->inputs[1].type, &y.shape, error));
    for (int a = 0; a < c.pool.axis_count; a++) {
        const pool_axis *axis = &c.pool.axes[a];
        y.shape.dims[a + 2] = pool_reach(axis, axis->length) - axis->before - axis->after;
    }
    if (op_input(call, 2) || op_attr_find(call, "output_shape"))
        TRY(list_shape(call, 2, "output_shape", &y.shape, error));
    outputs[0] = y;
    return ACLSIM_OK;
}

static aclsim_status unpool_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *y = &c->outputs[0];
    bool packed = op_is_packed(&y->view);
    plan_tensor image = packed ? *y : plan_temporary(p, y->view.type, &y->view.shape);
    indexed job = {.dense = c->inputs[0], .table = image, .count = 1, .picks = {{0, c->inputs[1]}}};
    job.table.view = op_packed(y->view.type, &(tensor_shape){1, {shape_elements(&y->view.shape)}});
    TRY(plan_fill(p, &image, 0, error));
    TRY(plan_scatter(p, &job, error));
    return packed ? ACLSIM_OK : plan_copy(p, y, &image, error);
}

#define ROW(kind, dialect) (&(const pool_row){kind, dialect})

const op_def op_pool_defs[] = {
    {"MaxPooling", 1, 1, 1, 2, 0, pool_infer, pool_plan, ROW(POOL_MAX, ONNX)},
    {"AveragePool", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_AVERAGE, ONNX)},
    {"LpPool", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_NORM, ONNX)},
    {"MaxPool", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_MAX, TENSORFLOW)},
    {"MaxPool3D", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_MAX, TENSORFLOW)},
    {"AvgPool", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_AVERAGE, TENSORFLOW)},
    {"MaxPoolWithArgmax", 1, 1, 2, 2, 0, pool_infer, pool_plan, ROW(POOL_MAX, TENSORFLOW)},
    {"MaxPoolV3", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_MAX, ACL)},
    {"AvgPoolV2", 1, 1, 1, 1, 0, pool_infer, pool_plan, ROW(POOL_AVERAGE, ACL)},
    {"MaxPoolGrad", 3, 3, 1, 1, 0, gradient_infer, gradient_plan, ROW(POOL_MAX, TENSORFLOW)},
    {"AvgPoolGrad", 2, 2, 1, 1, 1, gradient_infer, gradient_plan, ROW(POOL_AVERAGE, TENSORFLOW)},
    {"MaxUnpool", 2, 3, 1, 1, 4, unpool_infer, unpool_plan, ROW(POOL_MAX, ONNX)},
    {0},
};
