#include "driver/kernels/product/views.h"

static int resolve(const plan_tensor *t, int dim)
{
    return dim < 0 ? dim + t->view.shape.rank : dim;
}

int64_t view_dim(const plan_tensor *t, int dim)
{
    return t->view.shape.dims[resolve(t, dim)];
}

int64_t view_stride(const plan_tensor *t, int dim)
{
    return t->view.strides[resolve(t, dim)];
}

int64_t view_stride_bytes(const plan_tensor *t, int dim)
{
    return view_dim(t, dim) > 1 ? view_stride(t, dim) * (int64_t)dtype_bytes(t->view.type) : 0;
}

bool view_is_dense(const plan_tensor *t, int dim)
{
    return view_dim(t, dim) <= 1 || view_stride(t, dim) == 1;
}

plan_tensor view_move(plan_tensor t, int from, int to)
{
    int64_t size = view_dim(&t, from), stride = view_stride(&t, from);
    from = resolve(&t, from);
    to = resolve(&t, to);
    for (int d = from, step = to > from ? 1 : -1; d != to; d += step) {
        t.view.shape.dims[d] = t.view.shape.dims[d + step];
        t.view.strides[d] = t.view.strides[d + step];
    }
    t.view.shape.dims[to] = size;
    t.view.strides[to] = stride;
    return t;
}

plan_tensor view_insert(plan_tensor t, int dim)
{
    t.view.strides[t.view.shape.rank] = 0;
    t.view.shape.dims[t.view.shape.rank++] = 1;
    return view_move(t, -1, dim);
}

plan_tensor view_split(plan_tensor t, int dim, int64_t outer)
{
    dim = resolve(&t, dim);
    t = view_insert(t, dim);
    t.view.shape.dims[dim] = outer;
    t.view.shape.dims[dim + 1] /= outer;
    t.view.strides[dim] = t.view.strides[dim + 1] * t.view.shape.dims[dim + 1];
    return t;
}

plan_tensor view_broadcast(plan_tensor t, const tensor_shape *shape)
{
    while (t.view.shape.rank < shape->rank)
        t = view_insert(t, 0);
    for (int d = 0; d < shape->rank; d++)
        if (t.view.shape.dims[d] != shape->dims[d]) {
            t.view.strides[d] = 0;
            t.view.constant = NULL;
        }
    t.view.shape = *shape;
    return t;
}

bool plan_view_reshape(plan_tensor *t, const tensor_shape *shape)
{
    const op_tensor *old = &t->view;
    op_tensor result = op_packed(old->type, shape);
    /* From the inside out: `left` elements, `stride` apart, are what remains of the current run. */
    int64_t left = 1, stride = 1;
    for (int d = shape->rank - 1, from = old->shape.rank - 1; d >= 0 && shape_elements(shape);
         d--) {
        for (; left % shape->dims[d]; from--) {
            if (left == 1)
                stride = old->strides[from];
            else if (old->shape.dims[from] > 1 && old->strides[from] != stride * left)
                return false;
            left *= old->shape.dims[from];
        }
        result.strides[d] = stride;
        stride *= shape->dims[d];
        left /= shape->dims[d];
    }
    t->view = result;
    return true;
}

aclsim_status plan_repack(planner *p, plan_tensor *t, aclsim_dtype type, aclsim_error *error)
{
    TRY(shape_check(&t->view.shape, error));
    plan_tensor source = *t;
    *t = plan_temporary(p, type, &t->view.shape);
    return shape_elements(&t->view.shape) ? plan_copy(p, t, &source, error) : ACLSIM_OK;
}

aclsim_status plan_reshape(planner *p, plan_tensor *t, const tensor_shape *shape,
                           aclsim_error *error)
{
    if (plan_view_reshape(t, shape))
        return ACLSIM_OK;
    TRY(plan_repack(p, t, t->view.type, error));
    t->view = op_packed(t->view.type, shape);
    return ACLSIM_OK;
}

plan_tensor plan_stage(planner *p, const plan_tensor *result, const tensor_shape *shape)
{
    plan_tensor staged = *result;
    return plan_view_reshape(&staged, shape) ? staged : plan_temporary(p, staged.view.type, shape);
}

aclsim_status plan_unstage(planner *p, const plan_tensor *result, plan_tensor staged,
                           aclsim_error *error)
{
    if (staged.ref.base == result->ref.base && staged.ref.offset == result->ref.offset)
        return ACLSIM_OK;
    staged.view = op_packed(staged.view.type, &result->view.shape);
    return plan_copy(p, result, &staged, error);
}
