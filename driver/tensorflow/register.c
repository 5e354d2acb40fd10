/* Tells TensorFlow of the cluster operator, and of a kernel for each rule and type. */
#include <stdio.h>
#include <string.h>

#include "driver/tensorflow/body.h"
#include "driver/tensorflow/kernel.h"
#include "driver/tensorflow/platform.h"
#include "driver/tensorflow/services.h"
#include "driver/tensorflow/settings.h"
#include "isa/base/dtype.h"

static void warn_on_failure(const char *op, tf_status *status)
{
    if (tf.GetCode(status))
        fprintf(stderr, "aclsim: TensorFlow refused the kernel of %s: %s\n", op,
                tf.Message(status));
    tf.SetStatus(status, 0, "");
}

static tf_kernel_builder *new_kernel(const char *op)
{
    return tf.NewKernelBuilder(op, tf_device_type, kernel_create, kernel_compute, kernel_delete);
}

static void register_cluster(tf_status *status)
{
    static const char *const attrs[] = {"Tin: list(type) >= 0", "Thost_in: list(type) >= 0",
                                        "Tout: list(type) >= 0", "Thost_out: list(type) >= 0",
                                        "graph: string"};
    tf_op_builder *op = tf.NewOpDefinitionBuilder(cluster_op());
    for (size_t i = 0; i < COUNT_OF(attrs); i++)
        tf.OpDefinitionBuilderAddAttr(op, attrs[i]);
    tf.OpDefinitionBuilderAddInput(op, "inputs: Tin");
    tf.OpDefinitionBuilderAddInput(op, "host_inputs: Thost_in");
    tf.OpDefinitionBuilderAddOutput(op, "outputs: Tout");
    tf.OpDefinitionBuilderAddOutput(op, "host_outputs: Thost_out");
    tf.OpDefinitionBuilderSetShapeInferenceFunction(op, tf.ShapeInferenceContextSetUnknownShape);
    tf.RegisterOpDefinition(op, status);

    tf_kernel_builder *builder = new_kernel(cluster_op());
    tf.KernelBuilder_HostMemory(builder, "host_inputs");
    tf.KernelBuilder_HostMemory(builder, "host_outputs");
    tf.RegisterKernelBuilder(cluster_op(), builder, status);
    warn_on_failure(cluster_op(), status);
}

/* `attr` is NULL for an operator of fixed types. Only Cast has a second type. */
static void register_typed(const rule *row, const Pb__Op *op, const char *attr, aclsim_dtype type,
                           aclsim_dtype second, tf_status *status)
{
    tf_kernel_builder *builder = new_kernel(row->op);
    if (attr)
        tf.KernelBuilder_TypeConstraint(builder, attr, type_to_tf(type), status);
    if (second != ACLSIM_NO_TYPE)
        tf.KernelBuilder_TypeConstraint(builder, "DstT", type_to_tf(second), status);
    for (size_t i = 0; i < op->n_inputs; i++)
        if (row->constants & ARG(i) || op->inputs[i]->type == TF_RESOURCE)
            tf.KernelBuilder_HostMemory(builder, op->inputs[i]->name);
    tf.RegisterKernelBuilder(row->op, builder, status);
    warn_on_failure(row->op, status);
}

static void register_rule(const rule *row, tf_status *status)
{
    const Pb__Op *op = ops_find(row->op);
    if (!op || row->flags & BUILT_IN)
        return;
    const char *attr = rule_type_attr(row);
    if (!attr)
        register_typed(row, op, NULL, ACLSIM_NO_TYPE, ACLSIM_NO_TYPE, status);
    bool is_cast = op_has_attr(op, "DstT");
    for (int type = 0; attr && type < DTYPE_LIMIT; type++)
        for (int second = ACLSIM_NO_TYPE; dtype_in_set(type, row->types) && second < DTYPE_LIMIT;
             second++)
            if (is_cast ? dtype_in_set(second, row->types) : second == ACLSIM_NO_TYPE)
                register_typed(row, op, attr, type, second, status);
    /* TensorFlow puts complex variables here too, and would update them through host pointers. */
    if (attr && row->flags & READS_VARIABLE) {
        services_refuse(row->op, attr, TF_COMPLEX64, status);
        services_refuse(row->op, attr, TF_COMPLEX128, status);
    }
}

static bool needs_its_variable(const Pb__Op *op)
{
    return strncmp(op->name, "Resource", strlen("Resource")) == 0 &&
           !strstr(op->name, "Accumulator");
}

void TF_InitKernel(void)
{
    aclsim_error error;
    tf_status *status = tf.NewStatus();
    register_cluster(status);
    if (tf_give_error(status, ops_load(&error), &error) == ACLSIM_OK)
        for (size_t i = 0; rule_at(i); i++)
            register_rule(rule_at(i), status);
    for (size_t i = 0; ops_at(i); i++)
        if (needs_its_variable(ops_at(i)) && !rule_find(ops_at(i)->name))
            services_refuse(ops_at(i)->name, NULL, 0, status);
    services_register(status);
    warn_on_failure("any operator", status);
    tf.DeleteStatus(status);
}
