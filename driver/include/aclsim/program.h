/*
 * Runs compiled graphs on ACL streams, in device memory that the caller owns: the way in for
 * frameworks, which have allocators and streams of their own.
 *
 * These are ACL calls: they need a current context, and aclGetRecentErrMsg explains a failure.
 */
#ifndef ACLSIM_PROGRAM_H
#define ACLSIM_PROGRAM_H

#include <acl/acl_rt.h>
#include <aclsim/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A model's kernels for the process's chip. It serves any device, and any number of threads. */
typedef struct aclsim_program aclsim_program;

/* Also gives the device memory that it needs beside its inputs and outputs. Either may be 0. */
aclError aclsim_program_new(const aclsim_model *model, aclsim_program **program,
                            size_t *weight_bytes, size_t *work_bytes);

/* Runs that are queued still finish. */
aclError aclsim_program_free(aclsim_program *program);

/* Writes the weights at once, with no regard to queued work. */
aclError aclsim_program_upload(const aclsim_program *program, void *weights);

/* Queues one run. Tensors are packed, in the graph's order; an empty one may be NULL. */
aclError aclsim_program_launch(const aclsim_program *program, const void *const *inputs,
                               void *const *outputs, const void *weights, void *work,
                               aclrtStream stream);

/* Counts one run of an operator on the host, for the trace's report. It needs no context. */
aclError aclsim_record_host_operator(const char *name, const char *type, const char *reason);

#ifdef __cplusplus
}
#endif

#endif
