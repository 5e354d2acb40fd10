/* Reading and checking arguments. A list comes from a constant input, or else an attribute. */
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

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The position of a string attribute among `choices`. The default is the first. */
aclsim_status read_choice(const op_call *call, const char *name, const char *const *choices,
                          int *choice, aclsim_error *error);

/* The `dtype` attribute, or `fallback`. */
aclsim_status read_dtype(const op_call *call, aclsim_dtype fallback, aclsim_dtype *type,
                         aclsim_error *error);

/* Refuses an input that is not one element; or not of this type, unless that is ACLSIM_NO_TYPE. */
aclsim_status check_scalar(const op_call *call, size_t input, aclsim_dtype type,
                           aclsim_error *error);

/* Refuses an input of another type or shape. */
aclsim_status check_input(const op_call *call, size_t input, aclsim_dtype type,
                          const tensor_shape *shape, aclsim_error *error);

aclsim_status check_rank(const op_call *call, size_t input, int least, int most,
                         aclsim_error *error);

/* For an output of indices: int32 or int64 if the caller gave it that type, else `fallback`. */
aclsim_dtype index_output_type(const op_call *call, size_t output, aclsim_dtype fallback);

#endif
