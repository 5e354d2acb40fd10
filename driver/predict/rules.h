/* What infer.c offers the rules that fill in one kind of operator's call. */
#ifndef DRIVER_PREDICT_RULES_H
#define DRIVER_PREDICT_RULES_H

#include "driver/predict/infer.h"

typedef struct row_rule {
    const char *names; /* as rows spell the operator, each between blanks */
    const char *type;  /* the library's; NULL for the row's own */
    op_family family;
    /* The call arrives with the row's inputs, packed, and its outputs' types. May be NULL. */
    aclsim_status (*complete)(const kernel_row *row, row_call *call, aclsim_error *error);
} row_rule;

extern const row_rule row_rules[]; /* the last has no names, and serves every other operator */

/* The value of one of the row's settings, which ends at a colon or NUL; NULL if it has none. */
const char *row_setting(const kernel_row *row, const char *key);

/* Leaves *value alone if the row lacks the setting. */
aclsim_status row_setting_int(const kernel_row *row, const char *key, int64_t least, int64_t *value,
                              aclsim_error *error);

/* The shape that a tensor stands for: a matrix for FRACTAL_NZ, NCHW for an image; with its padding.
 */
tensor_shape row_logical_shape(const row_tensor *tensor);

op_tensor channels_last_view(aclsim_dtype type, const tensor_shape *shape); /* of rank 4 */

void call_add_ints(row_call *call, const char *name, const int64_t *values, size_t count);
void call_add_int(row_call *call, const char *name, int64_t value);

/* Makes the values the last input if the operator takes them so, and else an attribute. */
void call_add_list(row_call *call, size_t input, const char *name, const int64_t *values,
                   size_t count);

#endif
