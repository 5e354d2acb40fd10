/* Brings a product's views into a form that a unit can take, and chooses the unit. */
#include "driver/kernels/product/product.h"

#include "driver/kernels/product/row.h"
#include "driver/kernels/product/units.h"
#include "driver/kernels/product/views.h"

static bool is_core_float(aclsim_dtype type)
{
    return dtype_is_float(type) && type != ACLSIM_F64;
}

aclsim_dtype product_sum_type(aclsim_dtype factor)
{
    if (dtype_is_float(factor))
        return factor == ACLSIM_F64 ? ACLSIM_F64 : ACLSIM_F32;
    return dtype_bytes(factor) == 8 || factor == ACLSIM_U32 ? ACLSIM_I64 : ACLSIM_I32;
}

aclsim_dtype product_factor_type(aclsim_dtype a, aclsim_dtype b)
{
    return a == b ? a : product_sum_type(a);
}

aclsim_status product_result_type(const op_call *call, aclsim_dtype a, aclsim_dtype b,
                                  aclsim_dtype *result, aclsim_error *error)
{
    bool bytes = dtype_bytes(a) == 1 && dtype_bytes(b) == 1;
    if (a == ACLSIM_BOOL || b == ACLSIM_BOOL || !dtype_is_valid(a) ||
        !(a == b || bytes || (is_core_float(a) && is_core_float(b))))
        return set_error(error, ACLSIM_INVALID, "cannot multiply %s by %s", dtype_name(a),
                         dtype_name(b));
    *result = bytes ? ACLSIM_I32 : product_factor_type(a, b);
    aclsim_dtype wanted = call->outputs ? call->outputs[0].type : *result;
    if (bytes ? dtype_is_valid(wanted) && wanted != ACLSIM_BOOL
              : is_core_float(a) && is_core_float(wanted))
        *result = wanted;
    return ACLSIM_OK;
}

bool product_cube_gives(const dev_chip *chip, aclsim_dtype factor, aclsim_dtype result)
{
    if (result == ACLSIM_BF16 && !dtype_in_set(result, chip->cube_types))
        return false;
    return factor == ACLSIM_I8 ? result == ACLSIM_I32 : is_core_float(result);
}

bool product_cube_takes_bias(const dev_chip *chip, aclsim_dtype factor, aclsim_dtype bias)
{
    return chip->bias_bytes >= TILE_SIDE * SUM_BYTES && product_cube_gives(chip, factor, bias);
}

/* ---- Views ---- */

typedef struct product {
    plan_tensor a, b, c, bias;
    product_ending ending;
    aclsim_dtype type;
    bool on_cube;
} product;

static plan_tensor transposed(plan_tensor t)
{
    return view_move(t, -1, -2);
}

static bool runs_across(const plan_tensor *t)
{
    return view_dim(t, -2) > 1 && view_stride(t, -2) == 1 &&
           !(view_dim(t, -1) > 1 && view_stride(t, -1) == 1);
}

/* Gives a factor its type and contiguous runs: along its rows, or across them if it may. */
static aclsim_status prepare(planner *p, plan_tensor *t, aclsim_dtype type, bool may_cross,
                             aclsim_error *error)
{
    bool across = may_cross && runs_across(t);
    if (t->view.type == type && (across || view_is_dense(t, -1)))
        return ACLSIM_OK;
    plan_tensor copy = across ? transposed(*t) : *t;
    TRY(plan_repack(p, &copy, type, error));
    *t = across ? transposed(copy) : copy;
    return ACLSIM_OK;
}

static plan_tensor with_batches(plan_tensor t, const plan_tensor *c)
{
    tensor_shape shape = c->view.shape;
    shape.dims[shape.rank - 2] = view_dim(&t, -2);
    shape.dims[shape.rank - 1] = view_dim(&t, -1);
    return view_broadcast(t, &shape);
}

/* Batches that share B, and follow each other in A and C, are more rows of one product. */
static void fold_batch(cube_job *job)
{
    if (job->batch.rank == 0 || !job->a.along_k)
        return;
    const batch_dim *inner = &job->batch.dims[job->batch.rank - 1];
    int64_t a_stride = job->m > 1 ? job->a.stride : inner->strides[PRODUCT_A];
    int64_t c_stride = job->m > 1 ? job->c_stride : inner->strides[PRODUCT_C];
    if (inner->strides[PRODUCT_B] || inner->strides[PRODUCT_BIAS] ||
        inner->strides[PRODUCT_A] != job->m * a_stride ||
        inner->strides[PRODUCT_C] != job->m * c_stride)
        return;
    job->a.stride = a_stride;
    job->c_stride = c_stride;
    job->m *= inner->size;
    job->batch.rank--;
}

static cube_job describe(const product *x, const plan_tensor *c, const product_ending *ending)
{
    bool a_across = x->on_cube && runs_across(&x->a), b_across = x->on_cube && runs_across(&x->b);
    cube_job job = {.type = x->type,
                    .result_type = c->view.type,
                    .bias_type = ending->bias ? ending->bias->view.type : ACLSIM_NO_TYPE,
                    .relu = ending->relu,
                    .m = view_dim(c, -2),
                    .k = view_dim(&x->a, -1),
                    .n = view_dim(c, -1),
                    .a = {!a_across, view_stride_bytes(&x->a, a_across ? -1 : -2), 0},
                    .b = {b_across, view_stride_bytes(&x->b, b_across ? -1 : -2), 0},
                    .c_stride = view_stride_bytes(c, -2),
                    .left = &cube_left_matrix,
                    .may_split = true};
    const plan_tensor *tensors[PRODUCT_TENSORS] = {&x->a, &x->b, c, ending->bias};
    int count = ending->bias ? PRODUCT_TENSORS : PRODUCT_BIAS;
    for (int t = 0; t < count; t++)
        job.refs[t] = tensors[t]->ref;
    for (int d = 0; d < c->view.shape.rank - 2; d++) {
        batch_dim dim = {.size = view_dim(c, d)};
        for (int t = 0; t < count; t++)
            dim.strides[t] = view_stride_bytes(tensors[t], d);
        batch_append(&job.batch, dim);
    }
    fold_batch(&job);
    return job;
}

/* ---- Units ---- */

static bool cube_can_end(const dev_chip *chip, const product *x)
{
    const plan_tensor *bias = x->ending.bias;
    return !x->ending.alpha && !x->ending.beta && view_is_dense(&x->c, -1) &&
           product_cube_gives(chip, x->type, x->c.view.type) &&
           (!bias || (product_cube_takes_bias(chip, x->type, bias->view.type) &&
                      view_is_dense(bias, -1) && view_stride_bytes(bias, -2) == 0));
}

static aclsim_status plan_on_cube(planner *p, const product *x, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    cube_tiling tiling;
    if (cube_can_end(chip, x)) {
        cube_job job = describe(x, &x->c, &x->ending);
        if (cube_choose_tiling(chip, &job, &tiling) && tiling.splits == 1)
            return cube_plan_kernel(p, &job, &tiling, error);
    }
    plan_tensor sums = {.view = op_packed(product_sum_type(x->type), &x->c.view.shape)};
    cube_job job = describe(x, &sums, &(product_ending){0});
    if (!cube_choose_tiling(chip, &job, &tiling))
        return set_error(error, ACLSIM_UNSUPPORTED, "the chip's buffers cannot hold one tile");
    int64_t elements = shape_elements(&sums.view.shape);
    sums.ref = plan_temporary(p, sums.view.type, DIMS(tiling.splits, elements)).ref;
    job.refs[PRODUCT_C] = sums.ref;
    tiling.split_stride = elements * SUM_BYTES;
    TRY(cube_plan_kernel(p, &job, &tiling, error));
    return plan_product_ending(p, &x->c, &sums, tiling.splits, &x->ending, error);
}

static aclsim_status plan_off_cube(planner *p, const product *x, aclsim_error *error)
{
    const product_ending *ending = &x->ending;
    bool direct = !ending->bias && !ending->alpha && !ending->relu && x->c.view.type == x->type &&
                  view_is_dense(&x->c, -1);
    plan_tensor sums = direct ? x->c : plan_temporary(p, x->type, &x->c.view.shape);
    if (dtype_bytes(x->type) == SUM_BYTES) {
        cube_job job = describe(x, &sums, &(product_ending){0});
        TRY(product_on_vector(p, &job, error));
    } else {
        TRY(product_on_cpu(p, &sums, &x->a, &x->b, error));
    }
    return direct ? ACLSIM_OK : plan_product_ending(p, &x->c, &sums, 1, ending, error);
}

aclsim_status plan_product(planner *p, plan_tensor c, plan_tensor a, plan_tensor b,
                           const product_ending *ending, aclsim_error *error)
{
    if (shape_elements(&c.view.shape) == 0)
        return ACLSIM_OK;
    const dev_chip *chip = plan_chip(p);
    product x = {.a = a, .b = b, .c = c, .type = product_factor_type(a.view.type, b.view.type)};
    if (x.type == ACLSIM_BF16 && !chip->has_bf16)
        return set_error(error, ACLSIM_UNSUPPORTED, "%s has no bfloat16", chip->name);
    if (ending)
        x.ending = *ending;
    if (x.ending.bias) {
        x.bias = view_broadcast(*x.ending.bias, &c.view.shape);
        x.ending.bias = &x.bias;
    }
    row_product row = {.row = a, .matrix = b};
    if (x.type == ACLSIM_F32 && b.view.type != ACLSIM_F32 &&
        shape_elements(&c.view.shape) == view_dim(&b, -1) && row_product_fits(chip, &row))
        return plan_row_product(p, &c, &row, &x.ending, error);
    if (runs_across(&c)) { /* results leave by rows, so compute the transpose */
        x.a = transposed(b);
        x.b = transposed(a);
        x.c = transposed(c);
        if (x.ending.bias)
            x.bias = transposed(x.bias);
    }
    if (!dtype_in_set(x.type, chip->cube_types))
        x.type = product_sum_type(x.type);
    x.on_cube = dtype_in_set(x.type, chip->cube_types);
    TRY(prepare(p, &x.a, x.type, x.on_cube, error));
    TRY(prepare(p, &x.b, x.type, x.on_cube, error));
    x.a = with_batches(x.a, &x.c);
    x.b = with_batches(x.b, &x.c);
    return x.on_cube ? plan_on_cube(p, &x, error) : plan_off_cube(p, &x, error);
}
