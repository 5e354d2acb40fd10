/* Picking elements by their values, on the AI CPU: NonZero, Compress and NonMaxSuppression. */
#include <math.h>
#include <stdlib.h>

#include "driver/kernels/cpu/element.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

/* ---- NonZero and Compress ---- */

static int64_t count_set(const cpu_tensor *x)
{
    int64_t count = 0;
    for (int64_t i = shape_elements(&x->view.shape) - 1; i >= 0; i--)
        count += cpu_value(x, i) != 0;
    return count;
}

static aclsim_status nonzero_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def, (void)error;
    cpu_tensor x = cpu_constant(&call->inputs[0]);
    outputs[0] = (op_tensor){.type = index_output_type(call, 0, ACLSIM_I64),
                             .shape = {2, {x.view.shape.rank, count_set(&x)}}};
    return ACLSIM_OK;
}

static aclsim_status nonzero(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                             aclsim_error *error)
{
    (void)params, (void)work, (void)error;
    const tensor_shape *shape = &tensors[0].view.shape;
    int64_t count = tensors[1].view.shape.dims[1];
    for (int64_t i = 0, found = 0; found < count; i++) {
        if (cpu_value(&tensors[0], i) == 0)
            continue;
        for (int64_t d = shape->rank - 1, rest = i; d >= 0; rest /= shape->dims[d--])
            cpu_set_bits(&tensors[1], d * count + found, (uint64_t)(rest % shape->dims[d]));
        found++;
    }
    return ACLSIM_OK;
}

static aclsim_status nonzero_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int64_t operations = shape_elements(&c->inputs[0].view.shape);
    plan_tensor x = cpu_packed(&c->inputs[0]);
    return plan_cpu_on_constants(
        p, &(plan_cpu_step){nonzero, NULL, 0, &x, c->outputs, 1, 1, operations}, error);
}

/* Gives x's shape, flat if the call has no axis. */
static aclsim_status read_compress(const op_call *call, tensor_shape *shape, int *axis,
                                   aclsim_error *error)
{
    *shape = call->inputs[0].shape;
    if (!op_attr_find(call, "axis"))
        *shape = (tensor_shape){1, {shape_elements(shape)}};
    return list_axis(call, NO_INPUT, "axis", 0, shape->rank, axis, error);
}

static aclsim_status compress_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def;
    int axis;
    cpu_tensor condition = cpu_constant(&call->inputs[1]);
    outputs[0].type = call->inputs[0].type;
    TRY(check_rank(call, 1, 1, 1, error));
    TRY(read_compress(call, &outputs[0].shape, &axis, error));
    for (int64_t i = outputs[0].shape.dims[axis]; i < condition.view.shape.dims[0]; i++)
        if (cpu_value(&condition, i) != 0)
            return set_error(error, ACLSIM_INVALID, "the condition picks %lld, beyond the axis",
                             (long long)i);
    outputs[0].shape.dims[axis] = count_set(&condition);
    return ACLSIM_OK;
}

/* Only the positions come from the AI CPU. */
static aclsim_status compress_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    tensor_shape shape;
    int axis;
    TRY(read_compress(c->call, &shape, &axis, error));
    tensor_shape row = {2, {1, c->outputs[0].view.shape.dims[axis]}};
    plan_tensor inputs[] = {c->inputs[0], plan_temporary(p, ACLSIM_I64, &row)};
    TRY(plan_reshaped(p, &inputs[0], &shape, error));
    TRY(plan_op(p, "NonZero", &c->inputs[1], 1, &inputs[1], 1, NULL, 0, error));
    view_remove_axis(&inputs[1].view, 0);
    op_attr attr = {"axis", OP_ATTR_INTS, 1, {.ints = &(int64_t){axis}}};
    return plan_op(p, "Gather", inputs, 2, c->outputs, 1, &attr, 1, error);
}

/* ---- NonMaxSuppression ---- */

#define OVERLAP_OPERATIONS 12

typedef struct suppression {
    int64_t most; /* for each class */
    float overlap, least_score;
    bool centred;
} suppression;

typedef struct box {
    float score, low[2], high[2];
    int64_t index;
} box;

static aclsim_status read_suppression(const op_call *call, suppression *s, aclsim_error *error)
{
    for (size_t i = 2; i < call->input_count; i++)
        if (op_input(call, i))
            TRY(check_scalar(call, i, ACLSIM_NO_TYPE, error));
    *s = (suppression){0, 0, -INFINITY, op_attr_int(call, "center_point_box", 0)};
    if (op_input(call, 3))
        s->overlap = (float)op_constant_float(&call->inputs[3], 0);
    if (op_input(call, 4))
        s->least_score = (float)op_constant_float(&call->inputs[4], 0);
    return list_scalar(call, 2, "max_output", &s->most, error);
}

static box read_box(const suppression *s, const cpu_tensor *boxes, int64_t number)
{
    box b = {0};
    for (int i = 0; i < 2; i++) {
        float first = (float)cpu_value(boxes, 4 * number + i);
        float second = (float)cpu_value(boxes, 4 * number + 2 + i);
        b.low[i] = s->centred ? first - second / 2 : fminf(first, second);
        b.high[i] = s->centred ? first + second / 2 : fmaxf(first, second);
    }
    return b;
}

static int compare_scores(const void *first, const void *second)
{
    const box *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool overlaps(const box *a, const box *b, float limit)
{
    float shared = 1, area_a = 1, area_b = 1;
    for (int i = 0; i < 2; i++) {
        shared *= fmaxf(fminf(a->high[i], b->high[i]) - fmaxf(a->low[i], b->low[i]), 0);
        area_a *= a->high[i] - a->low[i];
        area_b *= b->high[i] - b->low[i];
    }
    return shared > 0 && shared / (area_a + area_b - shared) > limit;
}

/* Moves the chosen boxes of one class of one batch to the front of `found`, and counts them. */
static int64_t choose_boxes(const suppression *s, const cpu_tensor *tensors, int64_t row,
                            box *found, dev_cpu_work *work)
{
    const int64_t *dims = tensors[1].view.shape.dims;
    int64_t count = 0, kept = 0;
    for (int64_t i = 0; i < dims[2]; i++) {
        found[count] = read_box(s, &tensors[0], row / dims[1] * dims[2] + i);
        found[count].score = (float)cpu_value(&tensors[1], row * dims[2] + i);
        found[count].index = i;
        count += found[count].score > s->least_score;
    }
    qsort(found, (size_t)count, sizeof *found, compare_scores);
    for (int64_t i = 0; i < count && kept < s->most; i++) {
        int64_t other = 0;
        while (other < kept && !overlaps(&found[other], &found[i], s->overlap))
            other++;
        work->operations += other * OVERLAP_OPERATIONS;
        if (other == kept)
            found[kept++] = found[i];
    }
    return kept;
}

/* The tensors are the boxes, the scores and the result, of which it writes what fits. */
static aclsim_status choose_all(const suppression *s, const cpu_tensor *tensors, int64_t *count,
                                dev_cpu_work *work, aclsim_error *error)
{
    const int64_t *dims = tensors[1].view.shape.dims;
    box *found = calloc((size_t)dims[2] + 1, sizeof *found);
    if (!found)
        return out_of_memory(error);
    *count = 0;
    for (int64_t row = 0; dims[2] && row < dims[0] * dims[1]; row++) {
        int64_t kept = choose_boxes(s, tensors, row, found, work);
        for (int64_t i = 0; i < kept; i++, ++*count) {
            const int64_t place[] = {row / dims[1], row % dims[1], found[i].index};
            for (int k = 0; k < 3 && *count < tensors[2].view.shape.dims[0]; k++)
                cpu_set_bits(&tensors[2], 3 * *count + k, (uint64_t)place[k]);
        }
    }
    free(found);
    return ACLSIM_OK;
}

static aclsim_status suppress_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def;
    const op_tensor *scores = &call->inputs[1];
    suppression s;
    TRY(read_suppression(call, &s, error));
    TRY(check_type(scores, 1, TYPES_FLOAT, error));
    TRY(check_rank(call, 1, 3, 3, error));
    TRY(check_input(call, 0, scores->type,
                    &(tensor_shape){3, {scores->shape.dims[0], scores->shape.dims[2], 4}}, error));
    const cpu_tensor tensors[3] = {cpu_constant(&call->inputs[0]), cpu_constant(scores)};
    outputs[0] = (op_tensor){.type = index_output_type(call, 0, ACLSIM_I64), .shape = {2, {0, 3}}};
    return choose_all(&s, tensors, &outputs[0].shape.dims[0], &(dev_cpu_work){0}, error);
}

static aclsim_status suppress(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                              aclsim_error *error)
{
    int64_t count;
    return choose_all(params, tensors, &count, work, error);
}

static aclsim_status suppress_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    suppression s;
    TRY(read_suppression(c->call, &s, error));
    int64_t operations = shape_elements(&c->inputs[1].view.shape);
    plan_tensor inputs[] = {cpu_packed(&c->inputs[0]), cpu_packed(&c->inputs[1])};
    return plan_cpu_on_constants(
        p, &(plan_cpu_step){suppress, &s, sizeof s, inputs, c->outputs, 2, 1, operations}, error);
}

const op_def op_select_defs[] = {
    {"NonZero", 1, 1, 1, 1, 1, nonzero_infer, nonzero_plan, NULL},
    {"Compress", 2, 2, 1, 1, 2, compress_infer, compress_plan, NULL},
    {"NonMaxSuppression", 2, 5, 1, 1, 0x1f, suppress_infer, suppress_plan, NULL},
    {0},
};
