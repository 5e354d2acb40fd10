/* A set of named kernels, and the kernel binary that stores one (see docs/kernels.md). */
#ifndef ISA_MODULE_H
#define ISA_MODULE_H

#include "isa/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISA_MAX_FILE_BYTES ((size_t)256 << 20)
#define ISA_MAX_KERNELS 4096

typedef struct isa_module {
    aclsim_kernel **kernels;
    size_t count, capacity;
} isa_module;

/* Takes over the caller's reference, even on failure. Refuses a second kernel of one name. */
aclsim_status isa_module_add(isa_module *module, aclsim_kernel *kernel, aclsim_error *error);
aclsim_kernel *isa_module_find(const isa_module *module, const char *name);
void isa_module_free(isa_module *module);

void isa_module_encode(const isa_module *module, byte_buffer *out);
bool isa_is_binary(const void *data, size_t size);

/* Fills an empty module, which stays empty on failure. */
aclsim_status isa_module_decode(const void *data, size_t size, isa_module *module,
                                aclsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
