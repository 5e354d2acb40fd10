/* Products of 64-bit types, which only the AI CPU has. */
#include <math.h>

#include "driver/kernels/product/units.h"
#include "driver/kernels/product/views.h"
#include "isa/numbers/formats.h"

#define SIZE 8

static aclsim_status run(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                         aclsim_error *error)
{
    (void)params, (void)work, (void)error;
    const cpu_tensor *a = &tensors[0], *b = &tensors[1], *c = &tensors[2];
    const tensor_shape *shape = &c->view.shape;
    aclsim_dtype type = c->view.type;
    int last = shape->rank - 1;
    for (int64_t index = 0, count = shape_elements(shape); index < count; index++) {
        int64_t at_a = 0, at_b = 0, at_c = 0, rest = index;
        for (int d = last; d >= 0; rest /= shape->dims[d--]) {
            int64_t i = rest % shape->dims[d];
            at_a += d == last ? 0 : i * a->view.strides[d];
            at_b += d == last - 1 ? 0 : i * b->view.strides[d];
            at_c += i * c->view.strides[d];
        }
        double real = 0;
        uint64_t whole = 0;
        for (int64_t k = 0; k < a->view.shape.dims[last]; k++) {
            uint64_t x = num_load(type, (const char *)a->data + at_a * SIZE);
            uint64_t y = num_load(type, (const char *)b->data + at_b * SIZE);
            if (type == ACLSIM_F64)
                real = fma(num_to_double(type, x), num_to_double(type, y), real);
            else
                whole += x * y;
            at_a += a->view.strides[last];
            at_b += b->view.strides[last - 1];
        }
        num_store(type, (char *)c->data + at_c * SIZE,
                  type == ACLSIM_F64 ? num_from_double(type, real, NULL) : whole);
    }
    return ACLSIM_OK;
}

aclsim_status product_on_cpu(planner *p, const plan_tensor *c, const plan_tensor *a,
                             const plan_tensor *b, aclsim_error *error)
{
    plan_cpu_step step = {.run = run,
                          .inputs = (plan_tensor[]){*a, *b},
                          .input_count = 2,
                          .outputs = c,
                          .output_count = 1};
    if (__builtin_mul_overflow(shape_elements(&c->view.shape), 2 * view_dim(a, -1),
                               &step.operations))
        return set_error(error, ACLSIM_UNSUPPORTED, "the product is too large for the AI CPU");
    return plan_cpu(p, &step, error);
}
