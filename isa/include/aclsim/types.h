/* Element types and errors, shared by every public aclsim header. */
#ifndef ACLSIM_TYPES_H
#define ACLSIM_TYPES_H

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are those of aclDataType, and are stored in kernel binaries and models. */
typedef enum aclsim_dtype {
    ACLSIM_NO_TYPE = -1,
    ACLSIM_F32 = 0,
    ACLSIM_F16 = 1,
    ACLSIM_I8 = 2,
    ACLSIM_I32 = 3,
    ACLSIM_U8 = 4,
    ACLSIM_I16 = 6,
    ACLSIM_U16 = 7,
    ACLSIM_U32 = 8,
    ACLSIM_I64 = 9,
    ACLSIM_U64 = 10,
    ACLSIM_F64 = 11,
    ACLSIM_BOOL = 12,
    ACLSIM_BF16 = 27
} aclsim_dtype;

typedef enum aclsim_status {
    ACLSIM_OK = 0,
    ACLSIM_INVALID,     /* an argument is wrong */
    ACLSIM_UNSUPPORTED, /* the request is valid, and aclsim or the chip lacks the feature */
    ACLSIM_NOT_FOUND,
    ACLSIM_MALFORMED, /* a file's content is wrong */
    ACLSIM_IO,
    ACLSIM_NO_MEMORY, /* on the host */
    ACLSIM_NO_DEVICE_MEMORY,
    ACLSIM_DEVICE_FAULT,
    ACLSIM_INTERNAL
} aclsim_status;

/* Filled in by a call that fails. Every function accepts NULL in its place. */
typedef struct aclsim_error {
    aclsim_status status;
    char message[2048];
} aclsim_error;

#ifdef __cplusplus
}
#endif

#endif
