/* Rules about shapes, and the lists that go with them. */
#include "driver/aclnn/rules.h"
#include "driver/kernels/move/views.h"

/* ---- Checks ---- */

aclsim_status nn_rank(nn_request *r, nn_arg tensor, int least, int most)
{
    const tensor_shape *shape = &tensor->tensor->view.shape;
    if (shape->rank >= least && shape->rank <= most)
        return ACLSIM_OK;
    if (least == most)
        return nn_refuse(r, "%s must have rank %d, but is %s", nn_name(tensor), least,
                         shape_format(shape).text);
    return nn_refuse(r, "%s must have a rank from %d to %d, but is %s", nn_name(tensor), least,
                     most, shape_format(shape).text);
}

aclsim_status nn_between(nn_request *r, nn_arg number, int64_t least, int64_t most)
{
    int64_t value = number->value.integer;
    if (value >= least && value <= most)
        return ACLSIM_OK;
    return nn_refuse(r, "%s is %lld, and the %s that is supported is %lld", nn_name(number),
                     (long long)value, value < least ? "least" : "most",
                     (long long)(value < least ? least : most));
}

aclsim_status nn_length(nn_request *r, nn_arg array, size_t count)
{
    if (array->array->count == count)
        return ACLSIM_OK;
    return nn_refuse(r, "%s must have a length of %zu, not %zu", nn_name(array), count,
                     array->array->count);
}

aclsim_status nn_either(nn_request *r, nn_arg one, nn_arg other)
{
    if (one->object || other->object)
        return ACLSIM_OK;
    return acl_fail(r->call, ACLNN_ERR_PARAM_NULLPTR, "%s and %s are both NULL", nn_name(one),
                    nn_name(other));
}

aclsim_status nn_absent(nn_request *r, nn_arg first, nn_arg last)
{
    for (nn_arg argument = first; argument <= last; argument++)
        if (argument->object)
            return nn_refuse(r, "%s is not supported, and must be NULL", nn_name(argument));
    return ACLSIM_OK;
}

static aclsim_status check_end(nn_request *r, nn_arg tensor, nn_arg part, size_t rank,
                               const int64_t *dims)
{
    const tensor_shape *shape = &tensor->tensor->view.shape;
    bool matches = rank >= 1 && rank <= (size_t)shape->rank;
    for (size_t d = 0; matches && d < rank; d++)
        matches = dims[d] == shape->dims[shape->rank - rank + d];
    if (matches)
        return ACLSIM_OK;
    return nn_refuse(r, "%s must match the last dimensions of %s, which is %s", nn_name(part),
                     nn_name(tensor), shape_format(shape).text);
}

aclsim_status nn_trailing(nn_request *r, nn_arg tensor, nn_arg part)
{
    if (!part->tensor)
        return ACLSIM_OK;
    const tensor_shape *shape = &part->tensor->view.shape;
    return check_end(r, tensor, part, (size_t)shape->rank, shape->dims);
}

aclsim_status nn_sizes(nn_request *r, nn_arg tensor, nn_arg batch, nn_arg channels, nn_arg area)
{
    const tensor_shape *shape = &tensor->tensor->view.shape;
    tensor_shape plane = *shape;
    plane.dims[0] = plane.dims[1] = 1;
    TRY(shape_check(&plane, r->error));
    nn_arg sizes[] = {batch, channels, area};
    int64_t wanted[] = {shape->dims[0], shape->dims[1], shape_elements(&plane)};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i]->value.integer != wanted[i])
            return nn_refuse(r, "%s must be %lld, as %s is %s", nn_name(sizes[i]),
                             (long long)wanted[i], nn_name(tensor), shape_format(shape).text);
    return ACLSIM_OK;
}

/* ---- Views ---- */

static aclsim_status lift(nn_request *r, op_tensor *view, size_t rank)
{
    while ((size_t)view->shape.rank < rank)
        TRY(view_insert_axis(view, 0, 1, 0, r->error));
    return ACLSIM_OK;
}

aclsim_status nn_vector(nn_request *r, nn_arg tensor)
{
    return lift(r, &nn_operand_of(r, tensor)->view, 1);
}

aclsim_status nn_column(nn_request *r, nn_arg vector)
{
    return view_insert_axis(&nn_operand_of(r, vector)->view, 1, 1, 1, r->error);
}

aclsim_status nn_lift(nn_request *r, nn_arg array)
{
    int rank = r->inputs[0].view.shape.rank;
    if (array->array->count < (size_t)rank || array->array->count > SHAPE_MAX_RANK)
        return nn_refuse(r, "%s must have %d to %d items", nn_name(array), rank, SHAPE_MAX_RANK);
    return lift(r, &r->inputs[0].view, array->array->count);
}

aclsim_status nn_image(nn_request *r, nn_arg tensor)
{
    TRY(nn_rank(r, tensor, 3, 4));
    if (tensor->tensor->view.shape.rank == 4)
        return ACLSIM_OK;
    TRY(view_insert_axis(&r->outputs[0].view, 0, 1, 0, r->error));
    return lift(r, &nn_operand_of(r, tensor)->view, 4);
}

aclsim_status nn_copy(nn_request *r, nn_arg source)
{
    op_tensor *view = &nn_operand_of(r, source)->view;
    const op_tensor *target = &r->outputs[0].view;
    tensor_shape both;
    if (shape_broadcast(&view->shape, &target->shape, &both, NULL) != ACLSIM_OK ||
        !shape_equal(&both, &target->shape))
        return nn_refuse(r, "%s is %s, which does not broadcast to %s", nn_name(source),
                         shape_format(&view->shape).text, shape_format(&target->shape).text);
    TRY(lift(r, view, (size_t)both.rank));
    for (int d = 0; d < both.rank; d++)
        if (view->shape.dims[d] != both.dims[d])
            view->strides[d] = 0;
    view->shape = both;
    if (view->type != target->type)
        return nn_attr_int(r, "dst_type", target->type);
    r->type = "TensorMove";
    return ACLSIM_OK;
}

aclsim_status nn_flat(nn_request *r)
{
    op_tensor *view = &r->outputs[0].view;
    if (view_reshape(view, &(tensor_shape){1, {shape_elements(&view->shape)}}))
        return ACLSIM_OK;
    return nn_refuse(r, "%s cannot be seen as one dimension", nn_name(r->outputs[0].argument));
}

static void set_constant(nn_operand *input, const int64_t *values, int64_t count)
{
    input->view = op_packed(ACLSIM_I64, &(tensor_shape){1, {count}});
    input->view.constant = values;
}

aclsim_status nn_fill(nn_request *r)
{
    const tensor_shape *shape = &r->outputs[0].view.shape;
    set_constant(&r->inputs[0], shape->dims, shape->rank);
    return ACLSIM_OK;
}

aclsim_status nn_skip_empty(nn_request *r)
{
    size_t kept = 0;
    for (size_t i = 0; i < r->input_count; i++)
        if (!shape_equal(&r->inputs[i].view.shape, &(tensor_shape){1, {0}}))
            r->inputs[kept++] = r->inputs[i];
    if (kept)
        r->input_count = kept;
    return ACLSIM_OK;
}

aclsim_status nn_scatter(nn_request *r, nn_arg index, nn_arg source, nn_arg reduce)
{
    static const char *const reductions[] = {"none", "add", "mul"};
    TRY(nn_between(r, reduce, 0, 2));
    const tensor_shape *used = &index->tensor->view.shape;
    tensor_shape *shape = &nn_operand_of(r, source)->view.shape;
    for (int d = 0; d < shape->rank && d < used->rank; d++)
        shape->dims[d] = min_i64(shape->dims[d], used->dims[d]);
    return nn_attr_string(r, "reduction", reductions[reduce->value.integer]);
}

/* ---- Attributes ---- */

aclsim_status nn_normalized(nn_request *r, nn_arg tensor, nn_arg shape)
{
    TRY(check_end(r, tensor, shape, shape->array->count, shape->array->items));
    return nn_attr_int(r, "begin_norm_axis", -(int64_t)shape->array->count);
}

aclsim_status nn_pad_last(nn_request *r, nn_arg pads)
{
    size_t count = 2 * (size_t)r->inputs[0].view.shape.rank, given = pads->array->count;
    if (given % 2 || given > count)
        return nn_refuse(r, "%s must hold a pair for each of up to %zu dimensions", nn_name(pads),
                         count / 2);
    int64_t *values = nn_attr_ints(r, "paddings", count);
    for (size_t i = 0; i < count; i++)
        values[(count - 1 - i) ^ 1] = i < given ? pads->array->items[i] : 0;
    return ACLSIM_OK;
}

aclsim_status nn_data_format(nn_request *r, nn_arg tensor)
{
    return nn_attr_string(r, "data_format",
                          tensor->tensor->format == ACL_FORMAT_NHWC ? "NHWC" : "NCHW");
}

/* From one value for all the spatial axes, or one for each; `copies` of each. None gives `usual`.
 */
static aclsim_status per_axis(nn_request *r, const char *name, nn_arg list, size_t copies,
                              int64_t usual)
{
    size_t axes = (size_t)r->inputs[0].view.shape.rank - 2,
           given = list->array ? list->array->count : 0;
    if (given > 1 && given != axes)
        return nn_refuse(r, "%s must have 1 or %zu items, not %zu", nn_name(list), axes, given);
    int64_t *values = nn_attr_ints(r, name, axes * copies);
    for (size_t i = 0; i < axes * copies; i++)
        values[i] = given ? list->array->items[i / copies % given] : usual;
    return ACLSIM_OK;
}

aclsim_status nn_window(nn_request *r, nn_arg size, nn_arg strides, nn_arg pads)
{
    TRY(per_axis(r, "ksize", size, 1, 0));
    TRY(per_axis(r, "strides", strides->array->count ? strides : size, 1, 0));
    if (pads->array->count != 4)
        return per_axis(r, "pads", pads, 2, 0);
    int64_t *values = nn_attr_ints(r, "pads", 4);
    for (size_t i = 0; i < 4; i++) /* from top, left, bottom, right */
        values[i] = pads->array->items[i / 2 + i % 2 * 2];
    return ACLSIM_OK;
}

aclsim_status nn_dilated(nn_request *r, nn_arg dilations)
{
    return per_axis(r, "dilations", dilations, 1, 1);
}

aclsim_status nn_convolution(nn_request *r, nn_arg strides, nn_arg pads, nn_arg dilations,
                             nn_arg transposed, nn_arg output_padding)
{
    TRY(per_axis(r, "strides", strides, 1, 1));
    TRY(nn_dilated(r, dilations));
    bool is_uneven = pads->array->count == 2 * ((size_t)r->inputs[0].view.shape.rank - 2);
    TRY(is_uneven ? nn_attr(r, "pads", pads) : per_axis(r, "pads", pads, 2, 0));
    TRY(nn_data_format(r, r->inputs[0].argument));
    TRY(nn_attr_string(r, "filter_format",
                       r->inputs[1].tensor->format == ACL_FORMAT_NHWC ? "NHWC" : "NCHW"));
    if (!transposed->value.integer)
        return ACLSIM_OK;
    r->type = "ConvolutionTranspose";
    return per_axis(r, "output_padding", output_padding, 1, 0);
}
