/* Operators whose elements follow from their positions. */
#include <math.h>

#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

static aclsim_status fill_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    outputs[0].type = call->inputs[1].type;
    TRY(check_scalar(call, 1, ACLSIM_NO_TYPE, error));
    return list_shape(call, 0, "dims", &outputs[0].shape, error);
}

static aclsim_status fill_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    return plan_copy(p, &c->outputs[0], &c->inputs[1], error);
}

static aclsim_status like_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def, (void)error;
    outputs[0] = call->inputs[0];
    return ACLSIM_OK;
}

static aclsim_status like_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    return plan_fill(p, &c->outputs[0], *(const int *)c->def->data, error);
}

/* ---- Range ---- */

/* Exact for integers too, where a double is not. */
static double range_length(const op_tensor *inputs)
{
    if (dtype_is_float(inputs[0].type))
        return ceil((op_constant_float(&inputs[1], 0) - op_constant_float(&inputs[0], 0)) /
                    op_constant_float(&inputs[2], 0));
    int64_t start = op_constant_int(&inputs[0], 0), limit = op_constant_int(&inputs[1], 0);
    int64_t delta = op_constant_int(&inputs[2], 0);
    if (delta > 0 ? limit <= start : limit >= start)
        return 0;
    uint64_t span = (uint64_t)max_i64(start, limit) - (uint64_t)min_i64(start, limit);
    uint64_t steps = (span - 1) / (delta > 0 ? (uint64_t)delta : -(uint64_t)delta);
    return (double)steps + 1;
}

static aclsim_status range_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                 aclsim_error *error)
{
    (void)def;
    TRY(check_type(&call->inputs[0], 0, TYPES_NUMBER, error));
    for (size_t i = 0; i < 3; i++)
        TRY(check_scalar(call, i, call->inputs[0].type, error));
    if (op_constant_float(&call->inputs[2], 0) == 0)
        return set_error(error, ACLSIM_INVALID, "delta is 0");
    double length = range_length(call->inputs);
    if (!(length <= INT32_MAX))
        return set_error(error, ACLSIM_INVALID, "the range would have %g elements", length);
    outputs[0] =
        (op_tensor){.type = call->inputs[0].type, .shape = {1, {(int64_t)fmax(length, 0)}}};
    return ACLSIM_OK;
}

static aclsim_status range_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *y = &c->outputs[0];
    expr e;
    expr_init(&e, &y->view.shape, 0);
    ex start = ex_widen(ex_input(&e, &c->inputs[0])), delta = ex_widen(ex_input(&e, &c->inputs[2]));
    double reach = fabs(op_constant_float(&c->inputs[0].view, 0)) +
                   fabs(op_constant_float(&c->inputs[2].view, 0)) * (double)e.shape.dims[0];
    aclsim_dtype type = ex_type(start);
    if (!dtype_is_float(type))
        type = reach < INT32_MAX ? ACLSIM_I32 : ACLSIM_I64;
    expr_output(y,
                ex_fma(ex_cast(type, ex_index(&e, 0)), ex_cast(type, delta), ex_cast(type, start)));
    return expr_plan(p, &e, error);
}

/* ---- Triangles and diagonals ---- */

/* How each element's column, less its row, compares with `diagonal`. */
static ex beside_diagonal(expr *e, aclsim_cond cond, int64_t diagonal)
{
    ex offset = ex_sub(ex_index(e, e->shape.rank - 1), ex_index(e, e->shape.rank - 2));
    return ex_compare(cond, offset, ex_number(fmax(INT32_MIN, fmin((double)diagonal, INT32_MAX))));
}

static aclsim_status triangle_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def;
    int64_t diagonal;
    outputs[0] = call->inputs[0];
    TRY(check_rank(call, 0, 2, SHAPE_MAX_RANK, error));
    return list_scalar(call, 1, "diagonal", &diagonal, error);
}

static aclsim_status triangle_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int64_t diagonal = 0;
    TRY(list_scalar(c->call, 1, "diagonal", &diagonal, error));
    bool upper = c->def->data ? *(const bool *)c->def->data : op_attr_int(c->call, "upper", 1);
    expr e;
    expr_init(&e, &c->outputs[0].view.shape, 0);
    ex kept = beside_diagonal(&e, upper ? ACLSIM_COND_GE : ACLSIM_COND_LE, diagonal);
    expr_output(&c->outputs[0], ex_select(kept, ex_input(&e, &c->inputs[0]), 0));
    return expr_plan(p, &e, error);
}

static aclsim_status eye_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                               aclsim_error *error)
{
    (void)def;
    op_tensor y = {0};
    int_list rows;
    TRY(list_need(call, NO_INPUT, "num_rows", 1, &rows, error));
    TRY(read_dtype(call, ACLSIM_F32, &y.type, error));
    if (op_attr_find(call, "batch_shape"))
        TRY(list_shape(call, NO_INPUT, "batch_shape", &y.shape, error));
    int64_t columns = op_attr_int(call, "num_columns", list_at(&rows, 0));
    TRY(view_insert_axis(&y, y.shape.rank, list_at(&rows, 0), 0, error));
    TRY(view_insert_axis(&y, y.shape.rank, columns, 0, error));
    outputs[0] = y;
    return ACLSIM_OK;
}

static aclsim_status eye_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *y = &c->outputs[0];
    expr e;
    expr_init(&e, &y->view.shape, 0);
    ex on = beside_diagonal(&e, ACLSIM_COND_EQ, op_attr_int(c->call, "diagonal", 0));
    expr_output(y, ex_select(on, ex_constant(&e, y->view.type, 1), 0));
    return expr_plan(p, &e, error);
}

/* ---- OneHot ---- */

static aclsim_status one_hot_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    op_tensor y = call->inputs[0];
    int axis;
    TRY(check_type(&y, 0, TYPES_NUMBER, error));
    y.type = call->inputs[2].type;
    TRY(check_scalar(call, 1, ACLSIM_NO_TYPE, error));
    TRY(check_scalar(call, 2, y.type, error));
    TRY(check_scalar(call, 3, y.type, error));
    TRY(list_axis(call, NO_INPUT, "axis", -1, y.shape.rank + 1, &axis, error));
    TRY(view_insert_axis(&y, axis, op_constant_int(&call->inputs[1], 0), 0, error));
    outputs[0] = y;
    return ACLSIM_OK;
}

static aclsim_status one_hot_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *y = &c->outputs[0];
    plan_tensor indices = c->inputs[0];
    int axis;
    TRY(list_axis(c->call, NO_INPUT, "axis", -1, y->view.shape.rank, &axis, error));
    TRY(view_insert_axis(&indices.view, axis, 1, 0, error));
    expr e;
    expr_init(&e, &y->view.shape, 0);
    ex index = ex_widen(ex_input(&e, &indices));
    if (ex_type(index) == ACLSIM_I64)
        index = ex_clamp(index, INT32_MIN, INT32_MAX);
    else if (ex_type(index) == ACLSIM_U64)
        index = ex_min(index, INT32_MAX);
    index = ex_cast(ACLSIM_I32, index);
    if (op_attr_int(c->call, "wrap_negative", 0))
        index =
            ex_add(index, ex_select(ex_is(index, LT, 0),
                                    ex_constant(&e, ACLSIM_I32, (double)e.shape.dims[axis]), 0));
    expr_output(y, ex_select(ex_is(index, EQ, ex_index(&e, axis)), ex_input(&e, &c->inputs[2]),
                             ex_input(&e, &c->inputs[3])));
    return expr_plan(p, &e, error);
}

const op_def op_fill_defs[] = {
    {"Fill", 2, 2, 1, 1, 1, fill_infer, fill_plan, NULL},
    {"ZerosLike", 1, 1, 1, 1, 0, like_infer, like_plan, &(const int){0}},
    {"OnesLike", 1, 1, 1, 1, 0, like_infer, like_plan, &(const int){1}},
    {"Range", 3, 3, 1, 1, 7, range_infer, range_plan, NULL},
    {"Tril", 1, 2, 1, 1, 2, triangle_infer, triangle_plan, &(const bool){false}},
    {"Triu", 1, 2, 1, 1, 2, triangle_infer, triangle_plan, &(const bool){true}},
    {"Trilu", 1, 2, 1, 1, 2, triangle_infer, triangle_plan, NULL},
    {"Eye", 0, 0, 1, 1, 0, eye_infer, eye_plan, NULL},
    {"OneHot", 4, 4, 1, 1, 2, one_hot_infer, one_hot_plan, NULL},
    {0},
};
