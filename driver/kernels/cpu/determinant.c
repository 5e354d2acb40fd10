/* Determinants on the AI CPU, by elimination in float64 with the largest pivot of each column. */
#include <math.h>
#include <stdlib.h>

#include "driver/kernels/cpu/element.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/list.h"

static double eliminate(double *matrix, int64_t n)
{
    double product = 1;
    for (int64_t k = 0; k < n; k++) {
        double *row = matrix + k * n, *best = row;
        for (double *other = row + n; other < matrix + n * n; other += n)
            best = fabs(other[k]) > fabs(best[k]) ? other : best;
        for (int64_t j = k; j < n; j++) {
            double held = row[j];
            row[j] = best[j];
            best[j] = held;
        }
        if (row[k] == 0)
            return 0;
        product *= best == row ? row[k] : -row[k];
        for (double *other = row + n; other < matrix + n * n; other += n) {
            double factor = other[k] / row[k];
            for (int64_t j = k + 1; j < n; j++)
                other[j] -= factor * row[j];
        }
    }
    return product;
}

static aclsim_status determinants(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                                  aclsim_error *error)
{
    (void)work;
    int64_t n = *(const int64_t *)params;
    double *matrix = calloc((size_t)(n * n) + 1, sizeof *matrix);
    if (!matrix)
        return out_of_memory(error);
    for (int64_t m = 0; m < shape_elements(&tensors[1].view.shape); m++) {
        for (int64_t i = 0; i < n * n; i++)
            matrix[i] = cpu_value(&tensors[0], m * n * n + i);
        cpu_set_value(&tensors[1], m, eliminate(matrix, n));
    }
    free(matrix);
    return ACLSIM_OK;
}

static aclsim_status determinant_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                       aclsim_error *error)
{
    (void)def;
    op_tensor x = call->inputs[0];
    TRY(check_type(&x, 0, TYPES_FLOAT, error));
    TRY(check_rank(call, 0, 2, SHAPE_MAX_RANK, error));
    if (x.shape.dims[x.shape.rank - 1] != x.shape.dims[x.shape.rank - 2])
        return set_error(error, ACLSIM_INVALID, "%s is not square", shape_format(&x.shape).text);
    x.shape.rank -= 2;
    outputs[0] = x;
    return ACLSIM_OK;
}

static aclsim_status determinant_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const tensor_shape *x = &c->inputs[0].view.shape;
    int64_t n = x->dims[x->rank - 1], operations = shape_elements(x) * n * 2 / 3;
    return plan_cpu(
        p, &(plan_cpu_step){determinants, &n, sizeof n, c->inputs, c->outputs, 1, 1, operations},
        error);
}

const op_def op_determinant_defs[] = {
    {"Det", 1, 1, 1, 1, 0, determinant_infer, determinant_plan, NULL},
    {"MatrixDeterminant", 1, 1, 1, 1, 0, determinant_infer, determinant_plan, NULL},
    {0},
};
