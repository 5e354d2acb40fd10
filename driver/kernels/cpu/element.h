/* The elements of a tensor on the AI CPU, numbered in row-major order. */
#ifndef DRIVER_KERNELS_CPU_ELEMENT_H
#define DRIVER_KERNELS_CPU_ELEMENT_H

#include "driver/kernels/plan.h"
#include "isa/numbers/formats.h"

/* In elements. `strides` need not be the shape's own. */
static inline int64_t cpu_offset(const tensor_shape *shape, const int64_t *strides, int64_t number)
{
    int64_t offset = 0;
    for (int d = shape->rank - 1; d >= 0 && number; number /= shape->dims[d--])
        offset += number % shape->dims[d] * strides[d];
    return offset;
}

static inline char *cpu_address(const cpu_tensor *t, int64_t offset)
{
    return (char *)t->data + offset * (int64_t)dtype_bytes(t->view.type);
}

static inline char *cpu_element(const cpu_tensor *t, int64_t number)
{
    return cpu_address(t, cpu_offset(&t->view.shape, t->view.strides, number));
}

static inline uint64_t cpu_bits(const cpu_tensor *t, int64_t number)
{
    return num_load(t->view.type, cpu_element(t, number));
}

static inline double cpu_value(const cpu_tensor *t, int64_t number)
{
    return num_to_double(t->view.type, cpu_bits(t, number));
}

/* These two do nothing for an absent tensor. */
static inline void cpu_set_bits(const cpu_tensor *t, int64_t number, uint64_t bits)
{
    if (t->data)
        num_store(t->view.type, cpu_element(t, number), bits);
}

static inline void cpu_set_value(const cpu_tensor *t, int64_t number, double value)
{
    if (t->data)
        cpu_set_bits(t, number, num_from_double(t->view.type, value, NULL));
}

/* An output of the call, or an absent tensor if it has too few. */
static inline plan_tensor cpu_output(const plan_call *c, size_t index)
{
    plan_tensor absent = {{.type = ACLSIM_NO_TYPE}, {.base = PLAN_ABSENT}};
    return index < c->call->output_count ? c->outputs[index] : absent;
}

/* A constant input, so that `infer` can share the code of a step. */
static inline cpu_tensor cpu_constant(const op_tensor *input)
{
    return (cpu_tensor){op_packed(input->type, &input->shape), (void *)input->constant};
}

#define CPU_MAX_CONSTANTS 2

/* As plan_cpu, for inputs that are all constants. Their strides apply to their packed elements. */
aclsim_status plan_cpu_on_constants(planner *p, const plan_cpu_step *step, aclsim_error *error);

static inline plan_tensor cpu_packed(const plan_tensor *input)
{
    plan_tensor packed = {op_packed(input->view.type, &input->view.shape), input->ref};
    packed.view.constant = input->view.constant;
    return packed;
}

#endif
