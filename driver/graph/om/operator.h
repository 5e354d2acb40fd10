/*
 * A single-operator model. It holds a signature, from which the library generates kernels when it
 * runs, and for a custom operator the user's kernel.
 */
#ifndef DRIVER_GRAPH_OM_OPERATOR_H
#define DRIVER_GRAPH_OM_OPERATOR_H

#include "driver/graph/om/container.h"
#include "driver/graph/om/signature.h"
#include "isa/module.h"

#define OM_MAX_BLOCKS 65535

typedef struct om_operator {
    char *name; /* where it came from, or its file's stem; may be NULL */
    om_signature signature;
    isa_module module; /* one kernel for a custom operator; else empty */
    uint32_t blocks;
} om_operator;

typedef struct om_operators {
    om_operator *items;
    size_t count, capacity;
} om_operators;

om_operator *om_operators_add(om_operators *list); /* all zeros; NULL if out of memory */
void om_operators_truncate(om_operators *list, size_t count);

aclsim_status om_operator_write(const om_operator *model, const char *chip, const char *path,
                                aclsim_error *error);
aclsim_status om_operator_read(const om_file *file, om_operator *model, aclsim_error *error);

/* Checks all that can be known before the call: with static shapes, by generating the kernels. */
aclsim_status om_operator_check(const om_operator *model, const dev_chip *chip,
                                aclsim_error *error);

/* Whether the plan depends on the values of this input, and the signature lacks them. */
bool om_awaits_value(const om_signature *call, size_t input);

/* Sets the outputs' shapes, and any undefined types, from the inputs and attributes. */
aclsim_status om_infer(om_signature *call, aclsim_error *error);

/* The plan for a call with static shapes. `model` may be NULL for a library operator. */
aclsim_status om_plan(const om_signature *call, const om_operator *model, const dev_chip *chip,
                      op_plan **plan, aclsim_error *error);

#endif
