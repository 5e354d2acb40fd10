/*
 * The operator library. An operator is a generator: from shapes, types and the chip it makes a
 * plan, a short list of kernels, which is cached by signature. Thread-safe.
 */
#ifndef DRIVER_KERNELS_OP_H
#define DRIVER_KERNELS_OP_H

#include "driver/runtime/launch.h"
#include "isa/base/shape.h"

/* A strided view. An absent optional tensor has the type ACLSIM_NO_TYPE. */
typedef struct op_tensor {
    aclsim_dtype type;
    tensor_shape shape;
    int64_t strides[SHAPE_MAX_RANK]; /* in elements */
    const void *constant;            /* its packed elements on the host, if known; else NULL */
} op_tensor;

op_tensor op_packed(aclsim_dtype type, const tensor_shape *shape); /* a row-major view */
bool op_is_packed(const op_tensor *tensor);

/* The bytes that a view spans. They start `*first` bytes (0 or fewer) after its first element. */
int64_t op_span_bytes(const op_tensor *tensor, int64_t *first);

typedef enum op_attr_kind {
    OP_ATTR_INTS, /* also bools and types; a single value is a list of one */
    OP_ATTR_FLOATS,
    OP_ATTR_STRING
} op_attr_kind;

typedef struct op_attr {
    const char *name;
    op_attr_kind kind;
    size_t count;
    union {
        const int64_t *ints;
        const float *floats;
        const char *string;
    };
} op_attr;

/* Type, tensor order and attribute names are those of the ACL operator. */
typedef struct op_call {
    const char *type;
    const op_tensor *inputs;
    size_t input_count;
    const op_tensor *outputs;
    size_t output_count;
    const op_attr *attrs;
    size_t attr_count;
} op_call;

bool op_exists(const char *type);
const char *op_type_at(size_t index); /* NULL past the last */

/* Whether the plan depends on this input's values (axes, a shape), so that it needs `constant`. */
bool op_needs_constant(const char *type, size_t input);

/* Gives the packed views of the call's `output_count` outputs; `call->outputs` may be NULL. */
aclsim_status op_infer(const op_call *call, op_tensor *outputs, aclsim_error *error);

/*
 * Whether an output is only input 0 under other strides, so that it needs no kernel. If so, gives
 * that view, and the bytes from the input's first element to its own.
 */
bool op_view(const op_call *call, size_t output, op_tensor *view, int64_t *offset_bytes);

/* Immutable and shared by reference count. */
typedef struct op_plan op_plan;

/* Checks the call, its outputs included, then finds or generates the plan. */
aclsim_status op_plan_get(const dev_chip *chip, const op_call *call, op_plan **plan,
                          aclsim_error *error);

/* A user's kernel as a plan. Its arguments are the inputs', then the outputs' pointers. */
aclsim_status op_plan_custom(const op_call *call, aclsim_kernel *kernel, uint32_t blocks,
                             op_plan **plan, aclsim_error *error);
void op_plan_release(op_plan *plan);

uint64_t op_plan_workspace_bytes(const op_plan *plan);
size_t op_plan_steps(const op_plan *plan);
const aclsim_kernel *op_plan_kernel(const op_plan *plan, size_t step); /* NULL on the AI CPU */

/* A label for one step that names a model's layer. The caller releases it. */
rt_label *op_plan_label(const op_plan *plan, size_t step, const char *name, const char *layer);

typedef struct op_buffers {
    const uint64_t *inputs, *outputs; /* device pointers to each view's first element */
    uint64_t workspace;               /* 0 takes the stream's own */
    rt_label *const *labels;          /* one for each step; NULL takes the plan's own */
} op_buffers;

aclsim_status op_launch(rt_stream *stream, const op_plan *plan, const op_buffers *buffers,
                        aclsim_error *error);

#endif
