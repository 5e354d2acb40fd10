/* From an aclnn operator's arguments to a call of the library. The table's rows use this. */
#ifndef DRIVER_ACLNN_REQUEST_H
#define DRIVER_ACLNN_REQUEST_H

#include "driver/aclnn/objects.h"

#define NN_MAX_PARAMETERS 40
#define NN_MAX_LIST 128
#define NN_MAX_OUTPUTS 3
#define NN_MAX_INPUTS (NN_MAX_LIST + 4)
#define NN_MAX_ATTRS 12

typedef enum nn_kind {
    NN_IN,
    NN_OUT,
    NN_INOUT,
    NN_LIST,
    NN_SCALAR,
    NN_INTS,
    NN_TEXT,
    NN_INT,
    NN_DOUBLE
} nn_kind;

typedef struct nn_parameter {
    const char *name;
    nn_kind kind;
    bool optional;
} nn_parameter;

typedef union nn_value {
    const void *handle;
    int64_t integer;
    double real;
} nn_value;

/* `object` is NULL for a number, and for an optional argument that was not given. */
typedef struct nn_argument {
    const nn_parameter *parameter;
    nn_value value;
    union {
        const void *object;
        const nn_tensor *tensor;
        const nn_scalar *scalar;
        const nn_array *array;
    };
} nn_argument;

/* One of the library call's tensors: device memory, a constant, or absent. */
typedef struct nn_operand {
    op_tensor view;
    aclsim_dtype as_type;        /* what an input is converted to first */
    const nn_argument *argument; /* NULL if it has none */
    const nn_tensor *tensor;     /* NULL unless it is in device memory */
    size_t member;               /* of a list */
    bool is_scalar;
    nn_scalar scalar;
} nn_operand;

typedef struct nn_request {
    acl_call *call;
    aclsim_error *error;
    const dev_chip *chip;
    const char *type; /* NULL if there is nothing to run */
    bool converts;    /* the outputs need not have the result's type */
    size_t input_count, output_count, attr_count;
    nn_operand inputs[NN_MAX_INPUTS], outputs[NN_MAX_OUTPUTS];
    op_attr attrs[NN_MAX_ATTRS];
    int64_t ints[NN_MAX_ATTRS][2 * SHAPE_MAX_RANK]; /* each attribute's values */
    float floats[NN_MAX_ATTRS];
} nn_request;

typedef struct nn_operator {
    const nn_parameter *parameters;
    size_t parameter_count;
    aclsim_status (*lower)(nn_request *r, const nn_argument *arguments);
} nn_operator;

#define nn_refuse(r, ...) set_error((r)->error, ACLSIM_INVALID, __VA_ARGS__)

static inline const char *nn_name(const nn_argument *argument)
{
    return argument->parameter->name;
}

/* Finds the objects behind the handles. */
aclsim_status nn_read_arguments(nn_request *r, const nn_operator *op, const nn_value *values,
                                nn_argument *arguments);

/*
 * These add to the call. A NULL argument is an absent tensor, a list is its members, and any other
 * input but a tensor is a constant. A scalar takes the type of the first output, unless a rule
 * gives it another.
 */
aclsim_status nn_input(nn_request *r, const nn_argument *argument);
aclsim_status nn_output(nn_request *r, const nn_argument *argument);
void nn_input_scalar(nn_request *r, const nn_argument *argument, nn_scalar value);
aclsim_status nn_attr(nn_request *r, const char *name, const nn_argument *argument);
aclsim_status nn_attr_int(nn_request *r, const char *name, int64_t value);
aclsim_status nn_attr_string(nn_request *r, const char *name, const char *value);
int64_t *nn_attr_ints(nn_request *r, const char *name, size_t count); /* for the caller to fill */

/* The input that an argument became. */
nn_operand *nn_operand_of(nn_request *r, const nn_argument *argument);

double nn_scalar_value(const nn_scalar *scalar);

/* `staged` marks the inputs that an output overlaps. */
aclsim_status nn_plan(nn_request *r, const int64_t *staged, op_plan **plan);

#endif
