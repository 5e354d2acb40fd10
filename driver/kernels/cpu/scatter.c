#include "driver/kernels/cpu/scatter.h"

#include <math.h>

#include "driver/kernels/cpu/element.h"

static uint64_t combine(scatter_mode mode, aclsim_dtype type, uint64_t old, uint64_t update)
{
    if (!dtype_is_float(type))
        return old * update;
    double a = num_to_double(type, old), b = num_to_double(type, update);
    if (mode == SCATTER_ADD || mode == SCATTER_MUL)
        return num_from_double(type, mode == SCATTER_ADD ? a + b : a * b, NULL);
    return isnan(b) || (mode == SCATTER_MAX ? b > a : b < a) ? update : old;
}

/* The tensors are the dense one, those of indices and the table. */
static aclsim_status scatter(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                             aclsim_error *error)
{
    (void)work;
    const indexed *job = params;
    const cpu_tensor *dense = &tensors[0], *table = &tensors[job->count + 1];
    aclsim_dtype type = table->view.type;
    for (int64_t i = 0, count = shape_elements(&dense->view.shape); i < count; i++) {
        int64_t offset = cpu_offset(&dense->view.shape, job->table_strides, i);
        int k = 0;
        for (; k < job->count; k++) {
            int axis = job->picks[k].axis;
            int64_t index = num_to_register(tensors[k + 1].view.type, cpu_bits(&tensors[k + 1], i));
            int64_t length = table->view.shape.dims[axis];
            if (index < 0 && job->skips_negative)
                break;
            if (index < -length || index >= length)
                return set_error(error, ACLSIM_INVALID,
                                 "index %lld is out of range for a length of %lld",
                                 (long long)index, (long long)length);
            offset += (index < 0 ? index + length : index) * table->view.strides[axis];
        }
        if (k < job->count)
            continue;
        char *at = cpu_address(table, offset);
        num_store(type, at, combine(job->mode, type, num_load(type, at), cpu_bits(dense, i)));
    }
    return ACLSIM_OK;
}

aclsim_status plan_scatter_on_cpu(planner *p, const indexed *job, aclsim_error *error)
{
    const tensor_shape *shape = &job->dense.view.shape;
    plan_tensor inputs[SHAPE_MAX_RANK + 1] = {job->dense};
    for (int k = 0; k < job->count; k++) {
        op_tensor *view = &inputs[k + 1].view;
        inputs[k + 1] = job->picks[k].indices;
        for (int d = 0; d < shape->rank; d++)
            view->strides[d] *= view->shape.dims[d] > 1;
        view->shape = *shape;
    }
    return plan_cpu(p,
                    &(plan_cpu_step){scatter, job, sizeof *job, inputs, &job->table,
                                     (size_t)job->count + 1, 1, shape_elements(shape)},
                    error);
}
