#include "driver/kernels/product/quantised.h"

#include "driver/kernels/expr.h"
#include "driver/kernels/product/views.h"

#define UNSIGNED_SHIFT 128

aclsim_status quantised_check(const op_tensor *values, const op_tensor *zero, aclsim_error *error)
{
    if (values->type != ACLSIM_I8 && values->type != ACLSIM_U8)
        return set_error(error, ACLSIM_INVALID, "a factor must be int8 or uint8, not %s",
                         dtype_name(values->type));
    if (zero && zero->type != values->type)
        return set_error(error, ACLSIM_INVALID, "a zero point is %s, but its factor is %s",
                         dtype_name(zero->type), dtype_name(values->type));
    return ACLSIM_OK;
}

/* Lowers uint8 values into int8. The copy keeps the order that the dimensions have in memory. */
static aclsim_status lower(planner *p, plan_tensor *t, aclsim_error *error)
{
    plan_tensor source = *t;
    *t = plan_temporary(p, ACLSIM_I8, &t->view.shape);
    int last = t->view.shape.rank - 1;
    if (last > 0 && !view_is_dense(&source, last) && view_is_dense(&source, last - 1)) {
        t->view.strides[last] = view_dim(t, last - 1);
        t->view.strides[last - 1] = 1;
    }
    if (shape_elements(&t->view.shape) == 0)
        return ACLSIM_OK;
    expr e;
    expr_init(&e, &t->view.shape, 0);
    expr_output(t, ex_bits(ACLSIM_I8, ex_xor(ex_input(&e, &source), UNSIGNED_SHIFT)));
    return expr_plan(p, &e, error);
}

aclsim_status quantised_open(planner *p, quantised *factor, plan_tensor values,
                             const plan_tensor *zero, aclsim_error *error)
{
    int shift = values.view.type == ACLSIM_U8 ? UNSIGNED_SHIFT : 0;
    *factor = (quantised){.values = values};
    if (shift)
        TRY(lower(p, &factor->values, error));
    if (zero && !(zero->view.constant && shape_elements(&zero->view.shape) == 1)) {
        factor->zero = *zero;
        factor->has_zero = true;
        return shift ? lower(p, &factor->zero, error) : ACLSIM_OK;
    }
    int64_t known = (zero ? op_constant_int(&zero->view, 0) : 0) - shift;
    factor->has_zero = known != 0;
    if (!factor->has_zero)
        return ACLSIM_OK;
    factor->zero = plan_temporary(p, ACLSIM_I8, &(tensor_shape){0});
    return plan_fill(p, &factor->zero, (double)known, error);
}

aclsim_status quantised_correct(planner *p, const plan_tensor *result, const plan_tensor *raw,
                                const quantised factors[2], int64_t k, aclsim_error *error)
{
    expr e;
    expr_init(&e, &result->view.shape, 0);
    const quantised *a = &factors[0], *b = &factors[1];
    ex value = ex_input(&e, raw), b_zero = ex_constant(&e, ACLSIM_I32, 0);
    if (b->has_zero) {
        b_zero = ex_cast(ACLSIM_I32, ex_input(&e, &b->zero));
        value = ex_sub(value, ex_mul(b_zero, ex_input(&e, &a->sums)));
    }
    if (a->has_zero) {
        ex centred = ex_sub(ex_input(&e, &b->sums), ex_mul(b_zero, (double)k));
        value = ex_sub(value, ex_mul(ex_cast(ACLSIM_I32, ex_input(&e, &a->zero)), centred));
    }
    expr_output(result, value);
    return expr_plan(p, &e, error);
}
