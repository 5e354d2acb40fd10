/* Tensor shapes, and integer helpers for tiling them. */
#ifndef ISA_BASE_SHAPE_H
#define ISA_BASE_SHAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SHAPE_MAX_RANK 8
#define SHAPE_MAX_ELEMENTS (INT64_C(1) << 39) /* byte offsets then fit an instruction's operand */

typedef struct tensor_shape {
    int rank;
    int64_t dims[SHAPE_MAX_RANK];
} tensor_shape;

/* Refuses a rank or size beyond the limits, and negative dimensions. */
aclsim_status shape_make(tensor_shape *shape, int64_t rank, const int64_t *dims,
                         aclsim_error *error);
aclsim_status shape_check(const tensor_shape *shape, aclsim_error *error);

int64_t shape_elements(const tensor_shape *shape); /* of a checked shape */
bool shape_equal(const tensor_shape *a, const tensor_shape *b);

/* NumPy's rule. `result` may be a or b. */
aclsim_status shape_broadcast(const tensor_shape *a, const tensor_shape *b, tensor_shape *result,
                              aclsim_error *error);

/* Row-major strides, in elements. */
void shape_strides(const tensor_shape *shape, int64_t *strides);

/* "[8, 16]", for messages: `shape_format(&shape).text` lasts until the statement ends. */
typedef struct shape_text {
    char text[SHAPE_MAX_RANK * 22 + 3];
} shape_text;
shape_text shape_format(const tensor_shape *shape);

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* These three need a >= 0 and unit > 0. */
static inline int64_t ceil_div(int64_t a, int64_t unit)
{
    return (a + unit - 1) / unit;
}

static inline int64_t round_up(int64_t a, int64_t unit)
{
    return ceil_div(a, unit) * unit;
}

static inline int64_t round_down(int64_t a, int64_t unit)
{
    return a / unit * unit;
}

#ifdef __cplusplus
}
#endif

#endif
