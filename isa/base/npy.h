/* NumPy's .npy files. Messages start with the path. */
#ifndef ISA_BASE_NPY_H
#define ISA_BASE_NPY_H

#include <stdio.h>

#include "isa/base/shape.h"

/* The elements are packed in row-major order, in the host's byte order. */
typedef struct npy_array {
    aclsim_dtype type;
    tensor_shape shape;
    void *data;
} npy_array;

/* Takes either byte order and Fortran order. Two opaque bytes are bfloat16. Free `array->data`. */
aclsim_status npy_read(const char *path, npy_array *array, aclsim_error *error);

/* Whole or not at all. NumPy has no bfloat16, so that widens to float32. */
aclsim_status npy_write(const char *path, const npy_array *array, aclsim_error *error);

/* The same onto a stream, whose owner checks it for errors. */
void npy_put(FILE *stream, const npy_array *array);

#endif
