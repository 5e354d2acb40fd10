/*
 * Resizing, one axis at a time: a kernel works out each result's taps and their weights, a gather
 * fetches the taps, and an expression sums them.
 */
#include <math.h>

#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/indexed.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"
#include "driver/kernels/pool/taps.h"

#define LONGEST_AXIS (1 << 24) /* positions are float32 */

enum { HALF_PIXEL, SYMMETRIC, PYTORCH, ALIGN_CORNERS, ASYMMETRIC, HALF_PIXEL_FOR_NN, CROP };
enum { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL };
enum { STRETCH, NOT_LARGER, NOT_SMALLER };

typedef struct resize_axis {
    int64_t length, results;
    float scale, start, end; /* the last two bound the region to crop, from 0 to 1 */
} resize_axis;

typedef struct resize {
    int filter, transform, rounding;
    bool antialias, excludes_outside;
    float cubic, extrapolation;
    resize_axis axes[SHAPE_MAX_RANK];
} resize;

/* ---- Reading a call ---- */

static void start_resize(const tensor_shape *shape, resize *r)
{
    *r = (resize){0};
    for (int d = 0; d < shape->rank; d++)
        r->axes[d] = (resize_axis){shape->dims[d], shape->dims[d], 1, 0, 1};
}

static void set_size(resize_axis *axis, int64_t size)
{
    axis->results = size;
    axis->scale = (float)size / (float)max_i64(axis->length, 1);
}

static aclsim_status set_scale(resize_axis *axis, float scale, float nearness, aclsim_error *error)
{
    float size = floorf(scale * (float)axis->length + nearness);
    if (!(scale > 0 && size <= (float)SHAPE_MAX_ELEMENTS))
        return set_error(error, ACLSIM_INVALID, "a scale cannot be %g", scale);
    axis->results = scale == 1 ? axis->length : (int64_t)size;
    axis->scale = scale;
    return ACLSIM_OK;
}

/* An empty input counts as absent. */
static aclsim_status find_values(const op_call *call, size_t input, int64_t count,
                                 const op_tensor **values, aclsim_error *error)
{
    *values = op_input(call, input);
    if (*values && shape_elements(&(*values)->shape) == 0)
        *values = NULL;
    return *values ? check_input(call, input, (*values)->type, &(tensor_shape){1, {count}}, error)
                   : ACLSIM_OK;
}

static aclsim_status keep_aspect(const op_call *call, resize_axis **axes, int64_t count,
                                 aclsim_error *error)
{
    int policy;
    TRY(read_choice(call, "keep_aspect_ratio_policy",
                    CHOICES("stretch", "not_larger", "not_smaller"), &policy, error));
    float scale = NAN;
    for (int64_t i = 0; i < count; i++)
        scale = (policy == NOT_LARGER ? fminf : fmaxf)(scale, axes[i]->scale);
    for (int64_t i = 0; policy != STRETCH && i < count; i++)
        TRY(set_scale(axes[i], scale, 0.5F, error));
    return ACLSIM_OK;
}

static aclsim_status read_sizes(const op_call *call, resize *r, aclsim_error *error)
{
    int rank = call->inputs[0].shape.rank;
    int_list listed;
    unsigned set;
    TRY(list_find(call, NO_INPUT, "axes", &listed, error));
    TRY(list_axes(&listed, rank, &set, error));
    int64_t count = listed.count ? listed.count : rank;
    const op_tensor *roi = NULL, *scales, *sizes;
    if (r->transform == CROP)
        TRY(find_values(call, 1, 2 * count, &roi, error));
    TRY(find_values(call, 2, count, &scales, error));
    TRY(find_values(call, 3, count, &sizes, error));
    if (!scales == !sizes)
        return set_error(error, ACLSIM_INVALID, "needs either scales or sizes");

    resize_axis *axes[SHAPE_MAX_RANK];
    for (int64_t i = 0; i < count; i++) {
        axes[i] = &r->axes[listed.count ? (list_at(&listed, i) + rank) % rank : i];
        if (roi) {
            axes[i]->start = (float)op_constant_float(roi, i);
            axes[i]->end = (float)op_constant_float(roi, count + i);
        }
        if (scales)
            TRY(set_scale(axes[i], (float)op_constant_float(scales, i), 0, error));
        else
            set_size(axes[i], op_constant_int(sizes, i));
    }
    return sizes ? keep_aspect(call, axes, count, error) : ACLSIM_OK;
}

static aclsim_status read_onnx(const op_call *call, resize *r, aclsim_error *error)
{
    TRY(read_choice(call, "mode", CHOICES("nearest", "linear", "cubic"), &r->filter, error));
    TRY(read_choice(call, "coordinate_transformation_mode",
                    CHOICES("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                            "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                            "tf_crop_and_resize"),
                    &r->transform, error));
    TRY(read_choice(call, "nearest_mode",
                    CHOICES("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
                    &r->rounding, error));
    r->antialias = op_attr_int(call, "antialias", 0);
    r->excludes_outside = op_attr_int(call, "exclude_outside", 0);
    r->cubic = op_attr_float(call, "cubic_coeff_a", CUBIC_COEFFICIENT);
    r->extrapolation = op_attr_float(call, "extrapolation_value", 0);
    return read_sizes(call, r, error);
}

static aclsim_status read_tensorflow(const op_call *call, resize *r, aclsim_error *error)
{
    int channels_last;
    int_list size;
    TRY(check_rank(call, 0, 4, 4, error));
    TRY(read_choice(call, "data_format", CHOICES("NCHW", "NHWC"), &channels_last, error));
    TRY(list_need(call, 1, "size", 2, &size, error));
    for (int i = 0; i < 2; i++)
        set_size(&r->axes[2 - channels_last + i], list_at(&size, i));
    bool corners = op_attr_int(call, "align_corners", 0);
    r->transform = corners ? ALIGN_CORNERS : ASYMMETRIC;
    r->rounding = corners ? PREFER_CEIL : FLOOR;
    if (!op_attr_int(call, "half_pixel_centers", 0))
        return ACLSIM_OK;
    r->transform = r->filter == FILTER_NEAREST ? HALF_PIXEL_FOR_NN : HALF_PIXEL;
    return corners ? set_error(error, ACLSIM_INVALID, "half_pixel_centers excludes align_corners")
                   : ACLSIM_OK;
}

/* A row with a filter as its data has TensorFlow's attributes. */
static aclsim_status read_resize(const op_def *def, const op_call *call, resize *r,
                                 aclsim_error *error)
{
    start_resize(&call->inputs[0].shape, r);
    if (!def->data)
        return read_onnx(call, r, error);
    r->filter = *(const filter *)def->data;
    return read_tensorflow(call, r, error);
}

static bool changes(const resize *r, const resize_axis *axis)
{
    return axis->results != axis->length || axis->scale != 1 ||
           (r->transform == CROP && (axis->start != 0 || axis->end != 1));
}

static aclsim_status resize_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    op_tensor y = call->inputs[0];
    resize r;
    TRY(read_resize(def, call, &r, error));
    TRY(check_type(&y, 0, r.filter == FILTER_NEAREST ? TYPES_ALL : TYPES_NUMBER, error));
    for (int d = 0; d < y.shape.rank; d++) {
        const resize_axis *axis = &r.axes[d];
        y.shape.dims[d] = axis->results;
        if (changes(&r, axis) && axis->results &&
            (!axis->length || max_i64(axis->length, axis->results) > LONGEST_AXIS))
            return set_error(error, ACLSIM_INVALID, "cannot resize a length of %lld to %lld",
                             (long long)axis->length, (long long)axis->results);
    }
    outputs[0] = y;
    return ACLSIM_OK;
}

/* ---- Planning ---- */

/* Where each result lies in the input. */
static ex source_position(const resize *r, const resize_axis *axis, ex result)
{
    double last = (double)axis->length - 1, steps = (double)axis->results - 1;
    ex centre = ex_div(ex_add(result, 0.5), axis->scale);
    switch (r->transform) {
    case SYMMETRIC:
        return ex_add(centre, (last - (steps + 1) / axis->scale) / 2);
    case PYTORCH:
        return steps > 0 ? ex_sub(centre, 0.5) : result;
    case ALIGN_CORNERS:
        return steps > 0 ? ex_div(ex_mul(result, last), steps) : result;
    case ASYMMETRIC:
        return ex_div(result, axis->scale);
    case HALF_PIXEL_FOR_NN:
        return centre;
    case CROP:
        if (steps == 0)
            return ex_add(result, (axis->start + axis->end) * last / 2);
        return ex_add(ex_div(ex_mul(result, (axis->end - axis->start) * last), steps),
                      axis->start * last);
    default:
        return ex_sub(centre, 0.5);
    }
}

static ex nearest(int rounding, ex position)
{
    if (rounding == PREFER_FLOOR || rounding == PREFER_CEIL)
        position = ex_add(position, rounding == PREFER_FLOOR ? -0.5 : 0.5);
    bool up = rounding == PREFER_FLOOR || rounding == CEIL;
    return ex_convert(ACLSIM_F32, position, up ? ACLSIM_ROUND_CEIL : ACLSIM_ROUND_FLOOR);
}

/* A tensor with only axis `d` and the taps' axis 0, as the expression over `shape` sees it. */
static plan_tensor tap_table(planner *p, aclsim_dtype type, tensor_shape shape, int d)
{
    for (int other = 1; other < shape.rank; other++)
        shape.dims[other] = other == d ? shape.dims[d] : 1;
    return plan_temporary(p, type, &shape);
}

/* `weights` is NULL for the nearest pixel. */
static aclsim_status plan_taps(planner *p, const resize *r, int d, double squeeze,
                               const plan_tensor *indices, const plan_tensor *weights,
                               aclsim_error *error)
{
    const resize_axis *axis = &r->axes[d];
    expr e;
    expr_init(&e, &indices->view.shape, 1);
    ex position = source_position(r, axis, ex_position(&e, d + 1));
    if (!weights) {
        expr_output(indices, tap_index(nearest(r->rounding, position), axis->length));
        return expr_plan(p, &e, error);
    }
    ex tap =
        ex_add(ex_floor(position), ex_add(ex_position(&e, 0), 1 - (double)e.shape.dims[0] / 2));
    ex weight = tap_weight(r->filter, r->cubic, ex_mul(ex_sub(tap, position), squeeze));
    if (r->excludes_outside)
        weight = ex_select(ex_within(tap, 0, (double)axis->length - 1), weight, 0);
    if (r->excludes_outside || squeeze < 1)
        weight = ex_div(weight, ex_sum(weight));
    expr_output(indices, tap_index(tap, axis->length));
    expr_output(weights, weight);
    return expr_plan(p, &e, error);
}

static ex as_result(aclsim_dtype type, ex value)
{
    bool rounds = dtype_is_float(ex_type(value)) && !dtype_is_float(type);
    return rounds ? ex_convert(type, value, ACLSIM_ROUND_RINT) : ex_cast(type, value);
}

static aclsim_dtype sum_type(aclsim_dtype type)
{
    return type == ACLSIM_F64 ? type : ACLSIM_F32;
}

/* Every tensor here has the taps as a new axis 0. */
static aclsim_status resize_along(planner *p, const resize *r, int d, plan_tensor x, plan_tensor y,
                                  aclsim_error *error)
{
    bool weighs = r->filter != FILTER_NEAREST;
    double squeeze = r->antialias ? fmin(r->axes[d].scale, 1) : 1;
    TRY(view_insert_axis(&x.view, 0, 1, 0, error));
    TRY(view_insert_axis(&y.view, 0, 1, 0, error));
    op_tensor all = y.view;
    all.shape.dims[0] = weighs ? 2 * (int64_t)ceil(filter_radius(r->filter) / squeeze) : 1;
    all.strides[0] = INT64_MAX;
    TRY(shape_check(&all.shape, error));

    plan_tensor indices = tap_table(p, ACLSIM_I32, all.shape, d + 1), weights = indices, taps = y;
    if (weighs) {
        weights = tap_table(p, ACLSIM_F32, all.shape, d + 1);
        taps = plan_temporary_like(p, x.view.type, &all.shape, &all);
    }
    TRY(plan_taps(p, r, d, squeeze, &indices, weighs ? &weights : NULL, error));
    indexed job = indexed_along(&taps, &x, d + 1, &indices);
    TRY(plan_gather(p, &job, error));
    if (!weighs)
        return ACLSIM_OK;
    expr e;
    expr_init(&e, &all.shape, 1);
    ex value = ex_cast(sum_type(x.view.type), ex_input(&e, &taps));
    ex sum = ex_sum(ex_mul(value, ex_cast(ex_type(value), ex_input(&e, &weights))));
    expr_output(&y, as_result(y.view.type, sum));
    return expr_plan(p, &e, error);
}

/* Replaces the results whose positions lie outside the input. */
static aclsim_status extrapolate(planner *p, const resize *r, const plan_tensor *x,
                                 const plan_tensor *y, aclsim_error *error)
{
    expr e;
    expr_init(&e, &y->view.shape, 0);
    ex value = as_result(y->view.type, ex_input(&e, x));
    for (int d = 0; d < e.shape.rank; d++) {
        const resize_axis *axis = &r->axes[d];
        if (fminf(axis->start, axis->end) >= 0 && fmaxf(axis->start, axis->end) <= 1)
            continue;
        ex position = source_position(r, axis, ex_position(&e, d));
        value =
            ex_select(ex_within(position, 0, (double)axis->length - 1), value, r->extrapolation);
    }
    expr_output(y, value);
    return expr_plan(p, &e, error);
}

/* Inner axes go first: their gathers are the dearest, and a tensor mostly grows. */
static aclsim_status resize_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *y = &c->outputs[0];
    plan_tensor x = c->inputs[0];
    resize r;
    TRY(read_resize(c->def, c->call, &r, error));
    aclsim_dtype type = r.filter == FILTER_NEAREST ? x.view.type : sum_type(x.view.type);
    int outermost = -1;
    for (int d = x.view.shape.rank - 1; d >= 0; d--)
        outermost = changes(&r, &r.axes[d]) ? d : outermost;
    if (outermost < 0)
        return plan_copy(p, y, &x, error);
    for (int d = x.view.shape.rank - 1; d >= outermost; d--) {
        if (!changes(&r, &r.axes[d]))
            continue;
        tensor_shape shape = x.view.shape;
        shape.dims[d] = r.axes[d].results;
        TRY(shape_check(&shape, error));
        bool ends = d == outermost && r.transform != CROP;
        plan_tensor next = ends ? *y : plan_temporary_like(p, type, &shape, &y->view);
        TRY(resize_along(p, &r, d, x, next, error));
        x = next;
    }
    return r.transform == CROP ? extrapolate(p, &r, &x, y, error) : ACLSIM_OK;
}

const op_def op_resize_defs[] = {
    {"Resize", 1, 4, 1, 1, 0xe, resize_infer, resize_plan, NULL},
    {"ResizeNearestNeighborV2", 1, 2, 1, 1, 2, resize_infer, resize_plan,
     &(const filter){FILTER_NEAREST}},
    {"ResizeBilinearV2", 1, 2, 1, 1, 2, resize_infer, resize_plan, &(const filter){FILTER_LINEAR}},
    {0},
};
