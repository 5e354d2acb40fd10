/* Triangular systems on the AI CPU, by substitution in float64. */
#include <stdlib.h>

#include "driver/kernels/cpu/element.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/list.h"

/* The matrices are already transposed, and both inputs have the result's batch dimensions. */
typedef struct system_form {
    int64_t order, columns;
    bool upper, unit_diagonal;
} system_form;

static aclsim_status substitute(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                                aclsim_error *error)
{
    (void)work;
    const system_form *s = params;
    int64_t n = s->order, batches = shape_elements(&tensors[2].view.shape) / (n * s->columns);
    double *rows = calloc((size_t)(n * s->columns), sizeof *rows);
    if (!rows)
        return out_of_memory(error);
    for (int64_t step = 0; step < batches * n; step++) {
        int64_t i = s->upper ? n - 1 - step % n : step % n, line = step / n * n + i;
        double *row = rows + i * s->columns;
        for (int64_t c = 0; c < s->columns; c++)
            row[c] = cpu_value(&tensors[1], line * s->columns + c);
        for (int64_t j = s->upper ? i + 1 : 0; j < (s->upper ? n : i); j++) {
            double factor = cpu_value(&tensors[0], line * n + j);
            for (int64_t c = 0; c < s->columns; c++)
                row[c] -= factor * rows[j * s->columns + c];
        }
        double diagonal = s->unit_diagonal ? 1 : cpu_value(&tensors[0], line * n + i);
        for (int64_t c = 0; c < s->columns; c++)
            cpu_set_value(&tensors[2], line * s->columns + c, row[c] /= diagonal);
    }
    free(rows);
    return ACLSIM_OK;
}

static aclsim_status solve_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                 aclsim_error *error)
{
    (void)def;
    TRY(check_type(&call->inputs[0], 0, TYPES_FLOAT, error));
    TRY(check_rank(call, 0, 2, SHAPE_MAX_RANK, error));
    TRY(check_rank(call, 1, 2, SHAPE_MAX_RANK, error));
    tensor_shape a = call->inputs[0].shape, b = call->inputs[1].shape, both;
    int64_t n = a.dims[a.rank - 1], columns = b.dims[b.rank - 1];
    if (a.dims[a.rank - 2] != n)
        return set_error(error, ACLSIM_INVALID, "input 0 is not square");
    b.dims[b.rank - 2] = n;
    TRY(check_input(call, 1, call->inputs[0].type, &b, error));
    b.dims[b.rank - 1] = n;
    TRY(shape_broadcast(&a, &b, &both, error));
    for (size_t i = 0; i < call->output_count; i++)
        outputs[i] = (op_tensor){.type = call->inputs[0].type, .shape = both};
    outputs[0].shape.dims[both.rank - 1] = columns;
    return ACLSIM_OK;
}

static plan_tensor batched(plan_tensor matrices, const tensor_shape *result, bool transposed)
{
    const op_tensor given = matrices.view;
    int rank = matrices.view.shape.rank = result->rank;
    for (int d = 0; d < rank; d++) {
        int from = (transposed && d >= rank - 2 ? 2 * rank - 3 - d : d) - (rank - given.shape.rank);
        matrices.view.shape.dims[d] = d < rank - 2 ? result->dims[d] : given.shape.dims[from];
        matrices.view.strides[d] =
            from >= 0 && given.shape.dims[from] > 1 ? given.strides[from] : 0;
    }
    return matrices;
}

static aclsim_status solve_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    plan_tensor copy = cpu_output(c, 1);
    if (copy.view.type != ACLSIM_NO_TYPE)
        TRY(plan_copy(p, &copy, &c->inputs[0], error));
    const tensor_shape *x = &c->outputs[0].view.shape;
    if (!shape_elements(x))
        return ACLSIM_OK;
    bool adjoint = op_attr_int(c->call, "adjoint", 0);
    system_form s = {x->dims[x->rank - 2], x->dims[x->rank - 1],
                     (op_attr_int(c->call, "upper", 0) != 0) != adjoint,
                     op_attr_int(c->call, "unit_diagonal", 0)};
    plan_tensor inputs[] = {batched(c->inputs[0], x, adjoint), batched(c->inputs[1], x, false)};
    return plan_cpu(p,
                    &(plan_cpu_step){substitute, &s, sizeof s, inputs, c->outputs, 2, 1,
                                     shape_elements(x) * s.order},
                    error);
}

const op_def op_solve_defs[] = {
    {"MatrixTriangularSolve", 2, 2, 1, 2, 0, solve_infer, solve_plan, NULL},
    {0},
};
