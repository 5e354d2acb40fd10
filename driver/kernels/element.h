/* Single elements in host memory: constants, and the AI CPU's operands. */
#ifndef DRIVER_KERNELS_ELEMENT_H
#define DRIVER_KERNELS_ELEMENT_H

#include "isa/base/dtype.h"

/* Conversions follow the vector unit's: floats go towards zero and clamp, and integers wrap. */
double element_get_float(aclsim_dtype type, const void *data, int64_t index);
int64_t element_get_int(aclsim_dtype type, const void *data, int64_t index);
void element_put_float(aclsim_dtype type, void *data, int64_t index, double value);
void element_put_int(aclsim_dtype type, void *data, int64_t index, int64_t value);

#endif
