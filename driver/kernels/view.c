/* Views of views, and operators that are nothing else. */
#include <stdlib.h>

#include "driver/kernels/plan.h"
#include "isa/base/dtype.h"

plan_tensor plan_slice(const plan_tensor *tensor, int dim, int64_t first, int64_t count,
                       int64_t step)
{
    plan_tensor part = *tensor;
    part.ref.offset += first * part.view.strides[dim] * (int64_t)dtype_bytes(part.view.type);
    part.view.shape.dims[dim] = count;
    part.view.strides[dim] *= step;
    part.view.constant = NULL;
    return part;
}

aclsim_status plan_split_axis(plan_tensor *tensor, int dim, int64_t inner, aclsim_error *error)
{
    op_tensor *view = &tensor->view;
    if (view->shape.rank == SHAPE_MAX_RANK)
        return set_error(error, ACLSIM_UNSUPPORTED, "needs a rank below %d", SHAPE_MAX_RANK);
    for (int d = view->shape.rank++; d > dim; d--) {
        view->shape.dims[d] = view->shape.dims[d - 1];
        view->strides[d] = view->strides[d - 1];
    }
    view->shape.dims[dim] /= inner;
    view->shape.dims[dim + 1] = inner;
    view->strides[dim] *= inner;
    return ACLSIM_OK;
}

static bool find_view(const op_def *def, const op_call *call, size_t output, op_tensor packed,
                      op_tensor *view, int64_t *offset_bytes)
{
    *view = op_packed(packed.type, &packed.shape);
    *offset_bytes = 0;
    return ((const op_view_data *)def->data)->view(def, call, output, view, offset_bytes);
}

bool op_view(const op_call *call, size_t output, op_tensor *view, int64_t *offset_bytes)
{
    const op_def *def = op_find(call->type);
    if (!def || def->plan != plan_view || output >= call->output_count)
        return false;
    op_tensor *outputs = calloc(call->output_count, sizeof *outputs);
    bool found = outputs && op_infer(call, outputs, NULL) == ACLSIM_OK &&
                 find_view(def, call, output, outputs[output], view, offset_bytes);
    free(outputs);
    return found;
}

/* `inputs` is a copy of the call's, in which the first may become a packed temporary. */
static aclsim_status copy_views(planner *p, const plan_call *c, op_tensor *inputs,
                                aclsim_error *error)
{
    op_call call = *c->call;
    call.inputs = inputs;
    plan_tensor source = c->inputs[0];
    for (size_t i = 0; i < call.output_count; i++) {
        const op_tensor *output = &c->outputs[i].view;
        plan_tensor part;
        int64_t offset;
        if (output->type == ACLSIM_NO_TYPE || shape_elements(&output->shape) == 0)
            continue;
        while (!find_view(c->def, &call, i, *output, &part.view, &offset)) {
            if (op_is_packed(&inputs[0]))
                return set_error(error, ACLSIM_INTERNAL, "output %zu is no view of the input", i);
            source = plan_temporary(p, inputs[0].type, &inputs[0].shape);
            inputs[0] = source.view;
            TRY(plan_copy(p, &source, &c->inputs[0], error));
        }
        part.ref = source.ref;
        part.ref.offset += offset;
        TRY(plan_copy(p, &c->outputs[i], &part, error));
    }
    return ACLSIM_OK;
}

aclsim_status plan_view(planner *p, const plan_call *call, aclsim_error *error)
{
    op_tensor *inputs = calloc(call->call->input_count, sizeof *inputs);
    if (!inputs)
        return out_of_memory(error);
    for (size_t i = 0; i < call->call->input_count; i++)
        inputs[i] = call->inputs[i].view;
    aclsim_status status = copy_views(p, call, inputs, error);
    free(inputs);
    return status;
}
