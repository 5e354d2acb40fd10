/*
 * An operator's type, tensors and attributes: what a single-operator model was compiled for, and
 * what a call asks for. One encoding serves as a model's section and as the key of a call.
 */
#ifndef DRIVER_GRAPH_OM_SIGNATURE_H
#define DRIVER_GRAPH_OM_SIGNATURE_H

#include "driver/kernels/op.h"

#define OM_MAX_TENSORS 512 /* inputs and outputs together */
#define OM_MAX_ATTRS 256
#define OM_MAX_NAME 255
#define OM_ANY_SIZE (-1) /* a dynamic dimension, or no upper bound on one */
#define OM_ANY_RANK (-2) /* as a shape's only dimension */
#define OM_NO_FORMAT (-1)

typedef struct om_tensor {
    int32_t type;   /* an aclDataType; ACLSIM_NO_TYPE for an absent optional tensor */
    int32_t format; /* an aclFormat */
    tensor_shape shape;
    int64_t ranges[SHAPE_MAX_RANK][2]; /* the bounds of each dimension that is OM_ANY_SIZE */
    bool is_const;
    byte_buffer value; /* a constant's packed elements */
} om_tensor;

typedef struct om_attr {
    char name[OM_MAX_NAME + 1];
    op_attr_kind kind;
    byte_buffer value; /* int64s, floats or text */
} om_attr;

typedef struct om_attrs {
    om_attr *items; /* sorted by name */
    size_t count, capacity;
} om_attrs;

typedef struct om_signature {
    char type[OM_MAX_NAME + 1];
    om_tensor *tensors; /* the inputs, then the outputs */
    size_t input_count, output_count;
    om_attrs attrs;
} om_signature;

const char *om_format_name(int32_t format);
bool om_format_from_name(const char *name, int32_t *format);
bool om_format_is_blocked(int32_t format); /* NC1HWC0, FRACTAL_NZ and their kin */

bool om_shape_is_dynamic(const tensor_shape *shape);
bool om_shape_has_any_rank(const tensor_shape *shape);
aclsim_status om_shape_check(const tensor_shape *shape, aclsim_error *error); /* may be dynamic */
uint64_t om_tensor_bytes(const om_tensor *tensor);                            /* 0 if dynamic */

/* Sets the shape, and lets each dynamic dimension take any size. */
void om_tensor_reshape(om_tensor *tensor, const tensor_shape *shape);

/* `bounds` has a low and a high bound for every dimension, or for each dynamic one. */
aclsim_status om_tensor_set_ranges(om_tensor *tensor, const int64_t *bounds, size_t count,
                                   aclsim_error *error);

/* Replaces any attribute of that name. */
aclsim_status om_attrs_set(om_attrs *attrs, const char *name, op_attr_kind kind, const void *data,
                           size_t bytes, aclsim_error *error);
const om_attr *om_attrs_find(const om_attrs *attrs, const char *name);
void om_attrs_free(om_attrs *attrs);

/* An encoded signature is its head, each tensor, then the attributes. */
void om_encode_head(const char *type, size_t input_count, size_t output_count, byte_buffer *out);
void om_encode_tensor(const om_tensor *tensor, byte_buffer *out);
void om_encode_attrs(const om_attrs *attrs, byte_buffer *out);
void om_signature_encode(const om_signature *signature, byte_buffer *out);

/* The caller frees the signature, even after a failure. */
aclsim_status om_signature_decode(byte_reader *reader, om_signature *signature,
                                  aclsim_error *error);
void om_signature_free(om_signature *signature);

static inline size_t om_tensor_count(const om_signature *signature)
{
    return signature->input_count + signature->output_count;
}

/* For messages, of the tensor at an index: printf("%s %zu", OM_PLACE(signature, index)). */
#define OM_PLACE(signature, index)                                                                 \
    (index) < (signature)->input_count ? "input" : "output",                                       \
        (index) < (signature)->input_count ? (index) : (index) - (signature)->input_count

bool om_signature_is_dynamic(const om_signature *signature);

#endif
