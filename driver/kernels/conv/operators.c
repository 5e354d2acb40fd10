/* The convolution operators: each reads its formats and attributes into a `conv`. */
#include <string.h>

#include "driver/kernels/conv/conv.h"
#include "driver/kernels/product/product.h"
#include "driver/kernels/product/quantised.h"
#include "driver/kernels/product/views.h"

#define MAX_ATTRIBUTE (INT64_C(1) << 20)
#define RESULT (-1)
#define NONE (-2)

enum { X, FILTER, Y, BIAS, SIZES, X_ZERO, FILTER_ZERO, ROLES };

/* Which input plays each role. SIZES, where there is one, holds the result's shape. */
typedef struct conv_kind {
    int axes; /* 0 for any number */
    int inputs[ROLES];
} conv_kind;

/* Where a tensor has its channels: after the first dimension, last, or (HWCN) both kinds last. */
typedef enum conv_format { CHANNELS_FIRST, CHANNELS_LAST, TAPS_FIRST } conv_format;

typedef struct reading {
    conv conv;
    conv_format formats[Y + 1];
    int64_t pads_after[CONV_MAX_AXES];
    int result; /* X, FILTER or Y */
} reading;

static const op_tensor *input_for(const op_def *def, const op_call *call, int role)
{
    int index = ((const conv_kind *)def->data)->inputs[role];
    return index >= 0 ? op_input(call, (size_t)index) : NULL;
}

static plan_tensor *tensor_for(conv *c, int role)
{
    return role == X ? &c->x : role == Y ? &c->y : &c->filter;
}

static plan_tensor from_format(plan_tensor t, conv_format format)
{
    return format == CHANNELS_LAST ? t
           : format == TAPS_FIRST  ? view_move(t, -1, 0)
                                   : view_move(t, 1, -1);
}

static plan_tensor to_format(plan_tensor t, conv_format format)
{
    return format == CHANNELS_LAST ? t
           : format == TAPS_FIRST  ? view_move(t, 0, -1)
                                   : view_move(t, -1, 1);
}

static aclsim_status read_format(const op_call *call, const char *name, conv_format *format,
                                 conv_format last, aclsim_error *error)
{
    static const char *const names[][4] = {[CHANNELS_FIRST] = {"NCW", "NCHW", "NCDHW", "ND"},
                                           [CHANNELS_LAST] = {"NWC", "NHWC", "NDHWC"},
                                           [TAPS_FIRST] = {"WCN", "HWCN", "DHWCN"}};
    const char *text = op_attr_string(call, name, NULL);
    if (!text)
        return ACLSIM_OK;
    for (*format = CHANNELS_FIRST; *format <= last; ++*format)
        for (size_t i = 0; i < COUNT_OF(names[0]) && names[*format][i]; i++)
            if (strcmp(text, names[*format][i]) == 0)
                return ACLSIM_OK;
    return set_error(error, ACLSIM_UNSUPPORTED, "the %s \"%s\" is not supported", name, text);
}

/* `wanted` numbers. One stands for all, and a list of the tensors' rank may hold them. */
static aclsim_status read_list(const op_call *call, const char *name, const reading *r, int wanted,
                               int64_t least, int64_t *values, aclsim_error *error)
{
    const op_attr *attr = op_attr_find(call, name);
    size_t count = attr ? attr->count : 0, rank = (size_t)r->conv.x.view.shape.rank;
    bool full = attr && count == rank && (size_t)wanted == rank - 2;
    size_t first = !full ? 0 : r->formats[X] == CHANNELS_FIRST ? 2 : 1;
    if (count && (attr->kind != OP_ATTR_INTS || (count != 1 && count != (size_t)wanted && !full)))
        return set_error(error, ACLSIM_INVALID, "`%s` must be a list of %d integers", name, wanted);
    if (full && (attr->ints[0] > 1 || attr->ints[first == 2 ? 1 : rank - 1] > 1))
        return set_error(error, ACLSIM_INVALID, "`%s` must be 1 for the batch and the channels",
                         name);
    for (int i = 0; i < wanted; i++) {
        values[i] = !count ? max_i64(least, 0) : attr->ints[count == 1 ? 0 : first + (size_t)i];
        if (values[i] < least || values[i] > MAX_ATTRIBUTE)
            return set_error(error, ACLSIM_INVALID, "`%s` holds %lld; it must be from %lld to %lld",
                             name, (long long)values[i], (long long)least,
                             (long long)MAX_ATTRIBUTE);
    }
    return ACLSIM_OK;
}

static aclsim_status read_tensors(const op_def *def, const op_call *call, reading *r,
                                  aclsim_error *error)
{
    const conv_kind *kind = def->data;
    TRY(read_format(call, "data_format", &r->formats[X], CHANNELS_LAST, error));
    r->formats[Y] = r->formats[X];
    r->formats[FILTER] = r->formats[X] == CHANNELS_FIRST ? CHANNELS_FIRST : TAPS_FIRST;
    TRY(read_format(call, "filter_format", &r->formats[FILTER], TAPS_FIRST, error));
    int rank = kind->axes ? kind->axes + 2 : call->inputs[0].shape.rank;
    if (rank < 3 || rank > CONV_MAX_AXES + 2)
        return set_error(error, ACLSIM_UNSUPPORTED, "the rank must be 3, 4 or 5, not %d", rank);
    for (int role = X; role <= Y; role++) {
        const op_tensor *input = input_for(def, call, role), *sizes = input_for(def, call, SIZES);
        plan_tensor t = {.view = input ? *input : (op_tensor){.shape.rank = rank}};
        if (kind->inputs[role] == RESULT)
            r->result = role;
        if (!input && sizes) {
            if (shape_elements(&sizes->shape) != rank)
                return set_error(error, ACLSIM_INVALID, "the sizes must be %d numbers", rank);
            for (int d = 0; d < rank; d++)
                t.view.shape.dims[d] = op_constant_int(sizes, d);
            TRY(shape_check(&t.view.shape, error));
        }
        if (t.view.shape.rank != rank)
            return set_error(error, ACLSIM_INVALID, "input %d is %s, but its rank must be %d",
                             kind->inputs[role], shape_format(&t.view.shape).text, rank);
        *tensor_for(&r->conv, role) = from_format(t, r->formats[role]);
    }
    return ACLSIM_OK;
}

/* TensorFlow's "SAME": just enough for ceil(size / stride) results, with the odd one after. */
static void pad_to_same(reading *r, int axis)
{
    conv *c = &r->conv;
    int64_t size = view_dim(&c->x, axis + 1);
    int64_t total = max_i64(conv_reach(c, axis, ceil_div(size, c->axes[axis].stride)) - size, 0);
    c->axes[axis].pad = total / 2;
    r->pads_after[axis] = total - total / 2;
}

static aclsim_status read_call(const op_def *def, const op_call *call, reading *r,
                               aclsim_error *error)
{
    *r = (reading){.conv = {.groups = op_attr_int(call, "groups", 1),
                            .relu = op_attr_int(call, "relu", 0) != 0}};
    TRY(read_tensors(def, call, r, error));
    conv *c = &r->conv;
    int axes = conv_axes(c);
    int64_t strides[CONV_MAX_AXES] = {0}, dilations[CONV_MAX_AXES] = {0},
            pads[2 * CONV_MAX_AXES] = {0};
    TRY(read_list(call, "strides", r, axes, 1, strides, error));
    TRY(read_list(call, "dilations", r, axes, 1, dilations, error));
    TRY(read_list(call, "pads", r, 2 * axes, -MAX_ATTRIBUTE, pads, error));
    bool same = strcmp(op_attr_string(call, "padding", ""), "SAME") == 0;
    for (int axis = 0; axis < axes; axis++) {
        c->axes[axis] = (conv_axis){strides[axis], dilations[axis], pads[2 * axis]};
        r->pads_after[axis] = pads[2 * axis + 1];
        if (view_dim(&c->filter, axis + 1) == 0)
            return set_error(error, ACLSIM_INVALID, "the filter has no taps");
        if (same)
            pad_to_same(r, axis);
    }
    if (c->groups < 1 || c->groups > MAX_ATTRIBUTE || view_dim(&c->filter, 0) % c->groups)
        return set_error(error, ACLSIM_INVALID, "%lld filters cannot form %lld groups",
                         (long long)view_dim(&c->filter, 0), (long long)c->groups);
    if (op_attr_int(call, "offset_x", 0))
        return set_error(error, ACLSIM_UNSUPPORTED, "offsets are not supported; use ConvInteger");
    return ACLSIM_OK;
}

/* The smallest x that gives y, plus `output_padding`. */
static aclsim_status shape_transposed(const op_call *call, reading *r, aclsim_error *error)
{
    conv *c = &r->conv;
    int64_t extra[CONV_MAX_AXES] = {0}, *x = c->x.view.shape.dims;
    TRY(read_list(call, "output_padding", r, conv_axes(c), 0, extra, error));
    x[0] = view_dim(&c->y, 0);
    x[conv_axes(c) + 1] = view_dim(&c->filter, -1) * c->groups;
    for (int axis = 0; axis < conv_axes(c); axis++)
        x[axis + 1] = conv_reach(c, axis, view_dim(&c->y, axis + 1)) + extra[axis] -
                      c->axes[axis].pad - r->pads_after[axis];
    if (view_dim(&c->y, -1) != view_dim(&c->filter, 0))
        return set_error(error, ACLSIM_INVALID,
                         "the input has %lld channels, but the filter takes %lld",
                         (long long)view_dim(&c->y, -1), (long long)view_dim(&c->filter, 0));
    return ACLSIM_OK;
}

/* Gives y its shape, or checks the one that it has. */
static aclsim_status shape_forward(reading *r, aclsim_error *error)
{
    conv *c = &r->conv;
    if (view_dim(&c->x, -1) != view_dim(&c->filter, -1) * c->groups)
        return set_error(
            error, ACLSIM_INVALID,
            "the image has %lld channels, but the filter takes %lld in each of %lld groups",
            (long long)view_dim(&c->x, -1), (long long)view_dim(&c->filter, -1),
            (long long)c->groups);
    tensor_shape y = c->x.view.shape;
    y.dims[y.rank - 1] = view_dim(&c->filter, 0);
    for (int axis = 0; axis < conv_axes(c); axis++) {
        int64_t padded = y.dims[axis + 1] + c->axes[axis].pad + r->pads_after[axis];
        if (padded < conv_reach(c, axis, 1))
            return set_error(error, ACLSIM_INVALID,
                             "the filter spans %lld pixels, but the padded image has only %lld",
                             (long long)conv_reach(c, axis, 1), (long long)padded);
        y.dims[axis + 1] = (padded - conv_reach(c, axis, 1)) / c->axes[axis].stride + 1;
    }
    plan_tensor given = to_format(c->y, r->formats[Y]);
    bool agrees = r->result == Y || shape_equal(&y, &c->y.view.shape);
    c->y.view.shape = y;
    plan_tensor wanted = to_format(c->y, r->formats[Y]);
    return agrees ? ACLSIM_OK
                  : set_error(error, ACLSIM_INVALID,
                              "the gradient is %s, but the convolution gives %s",
                              shape_format(&given.view.shape).text,
                              shape_format(&wanted.view.shape).text);
}

/* One element for each of `count` channels; or, if `or_one`, a single one. */
static aclsim_status check_vector(const op_tensor *t, const char *name, int64_t count, bool or_one,
                                  aclsim_error *error)
{
    if (!t || (or_one && shape_elements(&t->shape) == 1) ||
        (t->shape.rank == 1 && t->shape.dims[0] == count))
        return ACLSIM_OK;
    return set_error(error, ACLSIM_INVALID, "%s must be [%lld], not %s", name, (long long)count,
                     shape_format(&t->shape).text);
}

static bool takes(const op_def *def, int role)
{
    return ((const conv_kind *)def->data)->inputs[role] >= 0;
}

static aclsim_status infer(const op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error)
{
    reading r;
    TRY(read_call(def, call, &r, error));
    conv *c = &r.conv;
    bool unsized = r.result == X && (!takes(def, SIZES) || shape_elements(&c->x.view.shape) == 0);
    TRY(unsized ? shape_transposed(call, &r, error) : shape_forward(&r, error));
    const plan_tensor *result = tensor_for(c, r.result);
    aclsim_dtype type;
    TRY(product_result_type(call, tensor_for(c, (r.result + 1) % 3)->view.type,
                            tensor_for(c, (r.result + 2) % 3)->view.type, &type, error));
    TRY(check_vector(input_for(def, call, BIAS), "the bias", view_dim(result, -1), false, error));
    if (takes(def, X_ZERO)) {
        const op_tensor *x_zero = input_for(def, call, X_ZERO);
        const op_tensor *filter_zero = input_for(def, call, FILTER_ZERO);
        TRY(quantised_check(&c->x.view, x_zero, error));
        TRY(quantised_check(&c->filter.view, filter_zero, error));
        TRY(check_vector(x_zero, "the image's zero point", 1, true, error));
        TRY(check_vector(filter_zero, "the filter's zero point", view_dim(result, -1), true,
                         error));
        type = ACLSIM_I32;
    }
    tensor_shape shape = to_format(*result, r.formats[r.result]).view.shape;
    TRY(shape_check(&shape, error));
    outputs[0] = op_packed(type, &shape);
    return ACLSIM_OK;
}

static const plan_tensor *place_for(const plan_call *call, int role)
{
    int index = ((const conv_kind *)call->def->data)->inputs[role];
    if (index == RESULT)
        return &call->outputs[0];
    return input_for(call->def, call->call, role) ? &call->inputs[index] : NULL;
}

static aclsim_status plan(planner *p, const plan_call *call, aclsim_error *error)
{
    reading r;
    TRY(read_call(call->def, call->call, &r, error));
    conv *c = &r.conv;
    for (int role = X; role <= Y; role++)
        *tensor_for(c, role) = from_format(*place_for(call, role), r.formats[role]);
    c->bias = place_for(call, BIAS);
    if (c->x.view.type == ACLSIM_BF16 && !plan_chip(p)->has_bf16)
        return set_error(error, ACLSIM_UNSUPPORTED, "%s has no bfloat16", plan_chip(p)->name);
    if (takes(call->def, X_ZERO))
        return plan_conv_integer(p, c, place_for(call, X_ZERO), place_for(call, FILTER_ZERO),
                                 error);
    if (r.result == Y)
        return plan_conv(p, c, error);
    return r.result == X ? plan_conv_transposed(p, c, error)
                         : plan_conv_filter_gradient(p, c, error);
}

#define CONV(name, axes, least, most, x, filter, y, bias, sizes, x_zero, filter_zero)              \
    {                                                                                              \
        .type = (name), .min_inputs = (least), .max_inputs = (most), .min_outputs = 1,             \
        .max_outputs = 1, .constant_inputs = (sizes) >= 0 ? 1U << ((sizes)&31) : 0,                \
        .infer = infer, .plan = plan,                                                              \
        .data = &(const conv_kind){axes, {x, filter, y, bias, sizes, x_zero, filter_zero}},        \
    }

const op_def op_conv_defs[] = {
    CONV("Convolution", 0, 2, 3, 0, 1, RESULT, 2, NONE, NONE, NONE),
    CONV("Conv2D", 2, 2, 3, 0, 1, RESULT, 2, NONE, NONE, NONE),
    CONV("Conv3D", 3, 2, 3, 0, 1, RESULT, 2, NONE, NONE, NONE),
    CONV("ConvInteger", 0, 2, 4, 0, 1, RESULT, NONE, NONE, 2, 3),
    CONV("ConvolutionTranspose", 0, 2, 3, RESULT, 1, 0, 2, NONE, NONE, NONE),
    CONV("Conv2DTranspose", 2, 3, 4, RESULT, 2, 1, 3, 0, NONE, NONE),
    CONV("Conv3DTranspose", 3, 3, 4, RESULT, 2, 1, 3, 0, NONE, NONE),
    CONV("Conv2DBackpropInput", 2, 3, 3, RESULT, 1, 2, NONE, 0, NONE, NONE),
    CONV("Conv3DBackpropInput", 3, 3, 3, RESULT, 1, 2, NONE, 0, NONE, NONE),
    CONV("Conv2DBackpropFilter", 2, 3, 3, 0, RESULT, 2, NONE, 1, NONE, NONE),
    CONV("Conv3DBackpropFilter", 3, 3, 3, 0, RESULT, 2, NONE, 1, NONE, NONE),
    {0}};
