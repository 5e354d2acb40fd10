/* Elementwise operators: each is a table row and a function that builds its expression. */
#ifndef DRIVER_KERNELS_MATH_ELEMENTWISE_H
#define DRIVER_KERNELS_MATH_ELEMENTWISE_H

#include "driver/kernels/expr.h"
#include "isa/base/dtype.h"

#define TYPES_BOOL ACLSIM_TYPE_BIT(BOOL)
#define TYPES_FLOAT (ACLSIM_TYPES_FLOAT | ACLSIM_TYPE_BIT(BF16) | ACLSIM_TYPE_BIT(F64))
#define TYPES_INTEGER (ACLSIM_TYPES_SCALAR & ~TYPES_FLOAT & ~TYPES_BOOL)
#define TYPES_NUMBER (TYPES_FLOAT | TYPES_INTEGER)
#define TYPES_ALL (TYPES_NUMBER | TYPES_BOOL)

#define ANY_INPUTS 255

typedef struct elementwise elementwise;

/* The inputs are widened unless the flags say otherwise. An absent one has no `owner`. */
typedef struct operands {
    union {
        struct {
            ex x, y, z;
        };
        ex all[EXPR_MAX_INPUTS];
    };
    const op_call *call;
    const elementwise *row;
    aclsim_dtype result_type;
} operands;

enum {
    NATIVE = 1,         /* one instruction, so float16 and int16 need no widening */
    EXACT = 2 | NATIVE, /* and it rounds nothing */
    RAW = 4 | EXACT,    /* no type is widened */
    MIXED = 8,          /* the inputs' types may differ; the result has the first's */
    PICKS = 16,         /* input 0 is a condition, and the other rules start at input 1 */
    PREDICATE = 32,     /* the result is a bool */
    LONG = 64           /* too many instructions to be worth fusing */
};

struct elementwise {
    ex (*build)(const operands *o); /* its result is cast to the output's type */
    uint32_t types;
    unsigned flags;

    /* For builders that serve many rows. */
    int variant;
    ex (*function)(ex x);

    /* Checks attributes, and may change the result's type. */
    aclsim_status (*check)(const op_call *call, aclsim_dtype *type, aclsim_error *error);

    /* The axis of input 0 along which later inputs of rank 1 lie, if not the last. */
    int64_t (*channel_axis)(const op_call *call);
};

#define ELEMENTWISE(type, min_inputs, max_inputs, ...)                                             \
    {                                                                                              \
        type, min_inputs, max_inputs, 1, 1, 0, elementwise_infer, elementwise_plan,                \
            &(const elementwise)                                                                   \
        {                                                                                          \
            .build = __VA_ARGS__                                                                   \
        }                                                                                          \
    }
#define UNARY(type, ...) ELEMENTWISE(type, 1, 1, __VA_ARGS__)
#define BINARY(type, ...) ELEMENTWISE(type, 2, 2, __VA_ARGS__)
#define FUNCTION(type, ex_function)                                                                \
    UNARY(type, elementwise_function, TYPES_FLOAT, .function = (ex_function))

aclsim_status elementwise_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error);
aclsim_status elementwise_plan(planner *p, const plan_call *call, aclsim_error *error);

/* Builders: the row's `function`; and its `variant` as an instruction, over all the inputs. */
ex elementwise_function(const operands *o);
ex elementwise_instruction(const operands *o);

/* An input as it broadcasts. False if its rank-1 view had to move to the channel axis. */
bool elementwise_align(const elementwise *row, const op_call *call, size_t input, op_tensor *view);

/* Widens the operands, 16-bit ones too if `precise`, and builds the result. */
ex elementwise_build(operands *o, bool precise);

/* Refuses a type outside the set. */
aclsim_status check_type(const op_tensor *tensor, size_t input, uint32_t types,
                         aclsim_error *error);

/* The channel axis by the `data_format` attribute. */
int64_t channel_axis_of(const op_call *call, const char *default_format);

static inline double attribute(const operands *o, const char *name, float fallback)
{
    return op_attr_float(o->call, name, fallback);
}

#endif
