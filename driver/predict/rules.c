/* For each kind of operator, how its attributes follow from a row. */
#include "driver/predict/rules.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static aclsim_status need_output(const kernel_row *row, const char *what, aclsim_error *error)
{
    if (row->output_count)
        return ACLSIM_OK;
    return set_error(error, ACLSIM_INVALID, "%s needs the output's shape, to infer %s", row->op,
                     what);
}

static void use_logical_shapes(const kernel_row *row, row_call *call)
{
    for (size_t i = 0; i < call->call.input_count; i++) {
        tensor_shape shape = row_logical_shape(&row->inputs[i]);
        call->inputs[i] = op_packed(row->inputs[i].type, &shape);
    }
}

/* Tables may leave the output's format out, and its rank then gives it away. */
static tensor_shape logical_output(const kernel_row *row, int logical_rank)
{
    row_tensor y = row->output_count ? row->outputs[0] : (row_tensor){0};
    if (y.format == FORMAT_PLAIN && y.shape.rank == logical_rank + 2)
        y.format = FORMAT_NZ;
    else if (y.format == FORMAT_PLAIN && row->inputs[0].format != FORMAT_NZ)
        y.format = row->inputs[0].format;
    return row_logical_shape(&y);
}

/* A setting with one digit for each axis. Gives -1 for a bad one, and 0 for none. */
static int axis_digits(const kernel_row *row, const char *key, int64_t *axes)
{
    const char *text = row_setting(row, key);
    int count = 0;
    for (; text && *text && *text != ':'; text++) {
        if (!isdigit((unsigned char)*text) || count == SHAPE_MAX_RANK)
            return -1;
        axes[count++] = *text - '0';
    }
    return count;
}

static aclsim_status bad_digits(const char *key, aclsim_error *error)
{
    return set_error(error, ACLSIM_MALFORMED, "%s must have one digit for each axis", key);
}

/* ---- Elementwise ---- */

/* Tensors of one layout line up as they lie; those of several do only as what they stand for. */
static aclsim_status elementwise(const kernel_row *row, row_call *call, aclsim_error *error)
{
    (void)error;
    tensor_shape whole = {0};
    for (size_t i = 0; i < call->call.input_count; i++) {
        if (shape_broadcast(&whole, &call->inputs[i].shape, &whole, NULL) != ACLSIM_OK) {
            use_logical_shapes(row, call);
            break;
        }
    }
    return ACLSIM_OK;
}

static aclsim_status with_scalar(const kernel_row *row, row_call *call, aclsim_error *error)
{
    call_add_int(call, "value", 3);
    return elementwise(row, call, error);
}

static aclsim_status bias_add(const kernel_row *row, row_call *call, aclsim_error *error)
{
    const tensor_shape *x = &call->inputs[0].shape, *bias = &call->inputs[1].shape;
    if (call->call.input_count == 2 && bias->rank == 1 && x->rank > 2 &&
        x->dims[x->rank - 1] != bias->dims[0]) {
        tensor_shape channels = {x->rank - 1, {bias->dims[0], 1, 1, 1, 1, 1, 1, 1}};
        call->inputs[1] = op_packed(call->inputs[1].type, &channels);
        return ACLSIM_OK;
    }
    return elementwise(row, call, error);
}

static aclsim_status cast(const kernel_row *row, row_call *call, aclsim_error *error)
{
    if (call->outputs[0].type == ACLSIM_NO_TYPE)
        return set_error(error, ACLSIM_INVALID, "%s needs the output's type, as in Cast:to=float16",
                         row->op);
    call_add_int(call, "dst_type", call->outputs[0].type);
    return ACLSIM_OK;
}

/* ---- Products ---- */

/* A factor's extent along k, or along its other side. A vector has no other side. */
static int64_t extent(const tensor_shape *shape, bool last)
{
    return shape->rank == 0           ? 1
           : shape->rank == 1 || last ? shape->dims[shape->rank - 1]
                                      : shape->dims[shape->rank - 2];
}

static aclsim_status product(const kernel_row *row, row_call *call, aclsim_error *error)
{
    if (call->call.input_count < 2)
        return set_error(error, ACLSIM_INVALID, "%s needs two inputs", row->op);
    const char *given = row_setting(row, "trans"), *letters = given ? given : "UU";
    if (strspn(letters, "NTUntu") != 2 || strcspn(letters, ":") != 2)
        return set_error(error, ACLSIM_MALFORMED, "trans must be two of the letters N, T and U");
    use_logical_shapes(row, call);
    const tensor_shape *a = &call->inputs[0].shape, *b = &call->inputs[1].shape;
    tensor_shape c = logical_output(row, (int)max_i64(a->rank, b->rank));
    for (int choice = 0; choice < 4; choice++) {
        bool flip_a = choice >> 1, flip_b = choice & 1;
        int64_t m = extent(a, flip_a), n = extent(b, !flip_b);
        if (toupper(letters[0]) == "TN"[flip_a] || toupper(letters[1]) == "TN"[flip_b] ||
            extent(a, !flip_a) != extent(b, flip_b) ||
            (c.rank >= 2 && a->rank >= 2 && b->rank >= 2 &&
             (extent(&c, false) != m || extent(&c, true) != n)))
            continue;
        bool batched = a->rank != 2 || b->rank != 2;
        call->call.type = batched ? "BatchMatMulV2" : "MatMulV2";
        call_add_int(call, batched ? "adj_x1" : "transpose_x1", flip_a);
        call_add_int(call, batched ? "adj_x2" : "transpose_x2", flip_b);
        /* FRACTAL_NZ pads the matrices and not the bias. */
        if (call->call.input_count > 2 && call->inputs[2].shape.rank == 1)
            call->inputs[2].shape.dims[0] = n;
        return ACLSIM_OK;
    }
    return set_error(error, ACLSIM_INVALID, "no transposes%s make a product of %s and %s%s%s",
                     given ? " that trans allows" : "", shape_format(a).text, shape_format(b).text,
                     c.rank ? " that gives " : "", c.rank ? shape_format(&c).text : "");
}

/* ---- Windows ---- */

/* Images in the chip's own layout become channels-last, which is the library's own. */
static aclsim_status use_image(const kernel_row *row, row_call *call, aclsim_error *error)
{
    use_logical_shapes(row, call);
    op_tensor *x = &call->inputs[0];
    if (x->shape.rank != 4 || shape_elements(&x->shape) == 0)
        return set_error(error, ACLSIM_INVALID, "%s needs an image, not %s", row->op,
                         shape_format(&x->shape).text);
    call->channels_last = row->inputs[0].format != FORMAT_PLAIN;
    if (call->channels_last)
        *x = channels_last_view(x->type, &x->shape);
    return ACLSIM_OK;
}

/* Adds strides and pads. A size of 0 is inferred too, as the least that leaves no pixel out. */
static aclsim_status add_window(const kernel_row *row, row_call *call, int64_t size[2],
                                aclsim_error *error)
{
    tensor_shape y = logical_output(row, 4);
    if (y.rank != 4 && !size[0])
        return set_error(error, ACLSIM_INVALID, "%s needs the output's shape, or the setting k",
                         row->op);
    int64_t strides[2], pads[4];
    for (int d = 0; d < 2; d++) {
        int64_t in = call->inputs[0].shape.dims[2 + d], out = y.rank == 4 ? y.dims[2 + d] : 0,
                pad = 0;
        strides[d] = out > 1
                         ? max_i64(1, (2 * (in - max_i64(size[d], 1)) + out - 1) / (2 * (out - 1)))
                     : out ? in
                           : 1;
        TRY(row_setting_int(row, "stride", 1, &strides[d], error));
        TRY(row_setting_int(row, "pad", 0, &pad, error));
        if (!size[d])
            size[d] = max_i64(in - (out - 1) * strides[d], strides[d]);
        int64_t both = out ? max_i64(0, (out - 1) * strides[d] + size[d] - in) : 2 * pad;
        pads[2 * d] = min_i64(both, max_i64(pad, both / 2));
        pads[2 * d + 1] = both - pads[2 * d];
    }
    call_add_ints(call, "strides", strides, 2);
    call_add_ints(call, "pads", pads, 4);
    return ACLSIM_OK;
}

static aclsim_status convolution(const kernel_row *row, row_call *call, aclsim_error *error)
{
    TRY(use_image(row, call, error));
    op_tensor *filter = &call->inputs[1];
    if (call->call.input_count < 2 || filter->shape.rank != 4 ||
        shape_elements(&filter->shape) == 0)
        return set_error(error, ACLSIM_INVALID, "%s needs a filter of rank 4", row->op);
    int64_t channels = call->inputs[0].shape.dims[1], *d = filter->shape.dims;
    if (row->inputs[1].format == FORMAT_Z) {
        int64_t taps = max_i64(1, d[0] / ceil_div(channels, d[3])),
                height = (int64_t)sqrt((double)taps);
        while (taps % height)
            height--;
        filter->shape = (tensor_shape){4, {d[1] * d[2], channels, height, taps / height}};
    }
    if (call->channels_last)
        *filter = channels_last_view(filter->type, &filter->shape);
    if (call->call.input_count > 2 && call->inputs[2].type != ACLSIM_NO_TYPE)
        call->inputs[2] = op_packed(call->inputs[2].type, &(tensor_shape){1, {d[0]}});
    call_add_int(call, "groups", max_i64(1, channels / d[1]));
    return add_window(row, call, (int64_t[]){d[2], d[3]}, error);
}

static aclsim_status pooling(const kernel_row *row, row_call *call, aclsim_error *error)
{
    int64_t side = 0;
    call->call.input_count = 1;
    TRY(use_image(row, call, error));
    TRY(row_setting_int(row, "k", 1, &side, error));
    int64_t size[] = {side, side};
    TRY(add_window(row, call, size, error));
    call_add_ints(call, "ksize", size, 2);
    /* The vendor's argmax is a mask of a few bits. Our narrowest index comes nearest. */
    call->outputs[0].type = call->inputs[0].type;
    call->outputs[1].type = ACLSIM_I32;
    return ACLSIM_OK;
}

/* ---- Reductions and normalisations ---- */

/* Where the shapes leave a choice, the later axes are the reduced ones. */
static int reduced_axes(const tensor_shape *x, const tensor_shape *y, int64_t *axes)
{
    int count = 0;
    for (int d = 0, kept = 0; d < x->rank; d++) {
        while (x->rank != y->rank && kept < y->rank && y->dims[kept] == 1 && x->dims[d] != 1)
            kept++;
        bool keeps = kept < y->rank && y->dims[kept] == x->dims[d];
        kept += keeps || x->rank == y->rank;
        if (!keeps)
            axes[count++] = d;
    }
    return count;
}

static aclsim_status reduction(const kernel_row *row, row_call *call, aclsim_error *error)
{
    int64_t axes[SHAPE_MAX_RANK];
    int count = axis_digits(row, "axes", axes);
    if (count < 0)
        return bad_digits("axes", error);
    if (count == 0 && row_setting(row, "axis")) {
        TRY(row_setting_int(row, "axis", -SHAPE_MAX_RANK, &axes[count++], error));
    } else if (count == 0) {
        TRY(need_output(row, "the axes", error));
        count = reduced_axes(&row->inputs[0].shape, &row->outputs[0].shape, axes);
    }
    if (count == 0 && call->inputs[0].shape.rank < SHAPE_MAX_RANK) { /* only axes of size 1 */
        tensor_shape shape = call->inputs[0].shape;
        axes[count++] = shape.rank;
        shape.dims[shape.rank++] = 1;
        call->inputs[0] = op_packed(call->inputs[0].type, &shape);
    }
    call_add_list(call, 1, "axes", axes, (size_t)count);
    return ACLSIM_OK;
}

static aclsim_status softmax(const kernel_row *row, row_call *call, aclsim_error *error)
{
    int64_t axis = -1;
    use_logical_shapes(row, call);
    TRY(row_setting_int(row, "axis", -SHAPE_MAX_RANK, &axis, error));
    call_add_int(call, "axes", axis);
    return ACLSIM_OK;
}

static aclsim_status layer_norm(const kernel_row *row, row_call *call, aclsim_error *error)
{
    (void)error;
    use_logical_shapes(row, call);
    int64_t axis = call->call.input_count > 1 ? -max_i64(1, call->inputs[1].shape.rank) : -1;
    call_add_int(call, "begin_norm_axis", axis);
    call_add_int(call, "begin_params_axis", axis);
    return ACLSIM_OK;
}

/* ---- Movement ---- */

static aclsim_status transpose(const kernel_row *row, row_call *call, aclsim_error *error)
{
    const tensor_shape *x = &row->inputs[0].shape, *y = &row->outputs[0].shape;
    int64_t perm[SHAPE_MAX_RANK];
    int count = axis_digits(row, "perm", perm);
    if (count < 0)
        return bad_digits("perm", error);
    if (count == 0) {
        TRY(need_output(row, "the order of the axes", error));
        unsigned used = 0;
        for (; count < y->rank; count++) {
            int d = 0;
            while (d < x->rank && ((used >> d & 1) || x->dims[d] != y->dims[count]))
                d++;
            if (d == x->rank)
                return set_error(error, ACLSIM_INVALID, "%s is no transpose of %s",
                                 shape_format(y).text, shape_format(x).text);
            used |= 1U << d;
            perm[count] = d;
        }
        /* The same shape again: the last two axes of one size changed places. */
        for (int last = count - 1, other = last - 1; last > 0 && shape_equal(x, y);
             other = other > 0 ? other - 1 : --last - 1) {
            if (x->dims[last] == x->dims[other] && x->dims[last] > 1) {
                perm[last] = other;
                perm[other] = last;
                break;
            }
        }
    }
    call_add_list(call, 1, "perm", perm, (size_t)count);
    return ACLSIM_OK;
}

/* The first axis along which the output differs from this input. */
static aclsim_status changed_axis(const kernel_row *row, const tensor_shape *x, int64_t *axis,
                                  aclsim_error *error)
{
    if (row_setting(row, "axis"))
        return row_setting_int(row, "axis", -SHAPE_MAX_RANK, axis, error);
    TRY(need_output(row, "the axis", error));
    const tensor_shape *y = &row->outputs[0].shape;
    for (*axis = 0; *axis < min_i64(x->rank, y->rank) - 1 && x->dims[*axis] == y->dims[*axis];)
        ++*axis;
    return ACLSIM_OK;
}

static aclsim_status concat(const kernel_row *row, row_call *call, aclsim_error *error)
{
    /* The axis may be among the inputs, first or last. */
    const op_tensor piece = call->inputs[call->call.input_count > 2];
    size_t count = 0;
    for (size_t i = 0; i < call->call.input_count; i++)
        if (call->inputs[i].type == piece.type && call->inputs[i].shape.rank == piece.shape.rank)
            call->inputs[count++] = call->inputs[i];
    call->call.input_count = count;
    int64_t axis = 0;
    TRY(changed_axis(row, &piece.shape, &axis, error));
    call_add_int(call, "concat_dim", axis);
    return ACLSIM_OK;
}

static aclsim_status gather(const kernel_row *row, row_call *call, aclsim_error *error)
{
    int64_t axis = 0;
    if (call->call.input_count < 2)
        return set_error(error, ACLSIM_INVALID, "%s needs two inputs", row->op);
    if (!row->output_count ||
        shape_elements(&row->outputs[0].shape) != shape_elements(&row->inputs[0].shape))
        TRY(changed_axis(row, &row->inputs[0].shape, &axis, error));
    call_add_list(call, 2, "axis", &axis, 1);
    return ACLSIM_OK;
}

static aclsim_status slice(const kernel_row *row, row_call *call, aclsim_error *error)
{
    TRY(need_output(row, "the slice", error));
    const tensor_shape *y = &row->outputs[0].shape;
    call_add_list(call, 1, "offsets", (int64_t[SHAPE_MAX_RANK]){0}, (size_t)y->rank);
    call_add_list(call, 2, "size", y->dims, (size_t)y->rank);
    return ACLSIM_OK;
}

static aclsim_status broadcast(const kernel_row *row, row_call *call, aclsim_error *error)
{
    TRY(need_output(row, "the broadcast", error));
    call_add_list(call, 1, "shape", row->outputs[0].shape.dims, (size_t)row->outputs[0].shape.rank);
    return ACLSIM_OK;
}

/* Writes an output and reads nothing that matters. */
static aclsim_status fill(const kernel_row *row, row_call *call, aclsim_error *error)
{
    TRY(need_output(row, "the size", error));
    aclsim_dtype type = call->outputs[0].type;
    call->inputs[0] =
        op_packed(type == ACLSIM_NO_TYPE ? call->inputs[call->call.input_count - 1].type : type,
                  &row->outputs[0].shape);
    call->call.input_count = 1;
    return ACLSIM_OK;
}

const row_rule row_rules[] = {
    {" MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3 ", "MatMulV2",
     FAMILY_PRODUCT, product},
    {" Conv2D Conv2DV2 Convolution ", "Convolution", FAMILY_CONVOLUTION, convolution},
    {" Cast ", "Cast", FAMILY_ELEMENTWISE, cast},
    {" Muls Adds ", NULL, FAMILY_ELEMENTWISE, with_scalar},
    {" Pows ", "Pow", FAMILY_ELEMENTWISE, elementwise},
    {" BiasAdd ", "Add", FAMILY_ELEMENTWISE, bias_add},
    {" ReduceSum ReduceSumD ", "ReduceSum", FAMILY_REDUCTION, reduction},
    {" ReduceMean ReduceMeanD ", "ReduceMean", FAMILY_REDUCTION, reduction},
    {" ReduceMax ReduceMaxD ", "ReduceMax", FAMILY_REDUCTION, reduction},
    {" ReduceMin ReduceMinD ", "ReduceMin", FAMILY_REDUCTION, reduction},
    {" ReduceProd ReduceProdD ", "ReduceProd", FAMILY_REDUCTION, reduction},
    {" ReduceAll ReduceAny ReduceL1 ReduceL2 ", NULL, FAMILY_REDUCTION, reduction},
    {" LpNorm LpNormV2 ", "ReduceL2", FAMILY_REDUCTION, reduction},
    {" Softmax SoftmaxV2 ", "SoftmaxV2", FAMILY_NORMALISATION, softmax},
    {" LogSoftmax LogSoftmaxV2 ", "LogSoftmaxV2", FAMILY_NORMALISATION, softmax},
    {" LayerNorm LayerNormV3 ", "LayerNorm", FAMILY_NORMALISATION, layer_norm},
    {" RmsNorm ", "RmsNorm", FAMILY_NORMALISATION, layer_norm},
    {" Transpose TransposeD ", "Transpose", FAMILY_MOVEMENT, transpose},
    {" Concat ConcatD ConcatV2 ConcatV2D ", "ConcatD", FAMILY_MOVEMENT, concat},
    {" Gather GatherV2 GatherV2D GatherV3 ", "GatherV2", FAMILY_MOVEMENT, gather},
    {" Slice SliceD StridedSlice StridedSliceD ", "Slice", FAMILY_MOVEMENT, slice},
    {" BroadcastTo BroadcastToD Expand ExpandD ", "BroadcastTo", FAMILY_MOVEMENT, broadcast},
    {" Fill Fills FillD ", "OnesLike", FAMILY_MOVEMENT, fill},
    {" TensorMove Identity ZerosLike OnesLike Pack ", NULL, FAMILY_MOVEMENT, NULL},
    {" MaxPool MaxPoolV3 MaxPoolWithArgmax MaxPoolWithArgmaxV1 MaxPoolWithArgmaxV2 MaxPooling ",
     "MaxPooling", FAMILY_POOLING, pooling},
    {" AvgPool AvgPoolV2 AveragePool ", "AveragePool", FAMILY_POOLING, pooling},
    {NULL, NULL, FAMILY_ELEMENTWISE, elementwise},
};
