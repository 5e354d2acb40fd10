/* Lists of integers that come from a constant input, or from an attribute in its place. */
#ifndef DRIVER_KERNELS_MOVE_LIST_H
#define DRIVER_KERNELS_MOVE_LIST_H

#include "driver/kernels/plan.h"

#define NO_INPUT SIZE_MAX

typedef struct int_list {
    const op_tensor *input;
    const op_attr *attr;
    int64_t count; /* 0 if neither is given */
} int_list;

/* The input must be one of the row's `constant_inputs`, or NO_INPUT. */
aclsim_status list_find(const op_call *call, size_t input, const char *name, int_list *list,
                        aclsim_error *error);

/* The same, but refuses a list that is not given, or whose length is not `count` (-1 for any). */
aclsim_status list_need(const op_call *call, size_t input, const char *name, int64_t count,
                        int_list *list, aclsim_error *error);

int64_t list_at(const int_list *list, int64_t index);

static inline bool list_given(const int_list *list)
{
    return list->input || list->attr;
}

/* A list of one. `*value` stays as it is if the list is not given. */
aclsim_status list_scalar(const op_call *call, size_t input, const char *name, int64_t *value,
                          aclsim_error *error);

/* The same, as an axis. */
aclsim_status list_axis(const op_call *call, size_t input, const char *name, int64_t fallback,
                        int rank, int *axis, aclsim_error *error);

aclsim_status list_shape(const op_call *call, size_t input, const char *name, tensor_shape *shape,
                         aclsim_error *error);

/* The listed axes as a set, with bit N for axis N. Refuses one that is there twice. */
aclsim_status list_axes(const int_list *list, int rank, unsigned *axes, aclsim_error *error);

/* The position of a string attribute among `choices`, which end with NULL. The default is first. */
aclsim_status read_choice(const op_call *call, const char *name, const char *const *choices,
                          int *choice, aclsim_error *error);

#endif
