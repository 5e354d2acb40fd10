/* Assembly text to kernels. docs/kernels.md gives the syntax. */
#ifndef ISA_ASM_ASSEMBLE_H
#define ISA_ASM_ASSEMBLE_H

#include "isa/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each fills an empty module, which stays empty on failure. Errors start "FILE:LINE:COLUMN: ". */
aclsim_status isa_assemble(const char *text, const char *file_name, isa_module *module,
                           aclsim_error *error);

/* Reads a kernel binary or an assembly file, whichever it is. */
aclsim_status isa_module_load(const char *path, isa_module *module, aclsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
