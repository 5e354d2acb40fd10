/* The part of a product that the cube's way out cannot do, as one elementwise kernel. */
#include "driver/kernels/expr.h"
#include "driver/kernels/product/product.h"
#include "driver/kernels/product/views.h"

static ex scale_input(expr *e, const plan_tensor *scale, aclsim_dtype type)
{
    plan_tensor scalar = *scale;
    scalar.view.shape.rank = 0;
    return ex_cast(type, ex_input(e, &scalar));
}

aclsim_status plan_product_ending(planner *p, const plan_tensor *c, const plan_tensor *sums,
                                  int64_t parts, const product_ending *ending, aclsim_error *error)
{
    expr e;
    expr_init(&e, &c->view.shape, 0);
    plan_tensor part = *sums;
    ex value = ex_input(&e, &part);
    for (int64_t i = 1; i < parts; i++) {
        part.ref.offset += shape_elements(&c->view.shape) * (int64_t)dtype_bytes(part.view.type);
        value = ex_add(value, ex_input(&e, &part));
    }
    aclsim_dtype type = sums->view.type;
    if (!dtype_is_float(type) && dtype_is_float(c->view.type))
        type = product_sum_type(c->view.type);
    value = ex_cast(type, value);
    if (ending->alpha)
        value = ex_mul(value, scale_input(&e, ending->alpha, type));
    if (ending->bias) {
        ex bias = ex_cast(type, ex_input(&e, ending->bias));
        if (ending->beta) {
            ex beta = scale_input(&e, ending->beta, type);
            bias = ex_mul(ex_select(ex_is(beta, EQ, 0), 0, bias), beta);
        }
        value = ex_add(value, bias);
    }
    expr_output(c, ending->relu ? ex_relu(value) : value);
    return expr_plan(p, &e, error);
}
