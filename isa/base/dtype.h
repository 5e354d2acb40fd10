/* Facts about element types. */
#ifndef ISA_BASE_DTYPE_H
#define ISA_BASE_DTYPE_H

#include <aclsim/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DTYPE_LIMIT 32 /* every aclsim_dtype is below it, so a uint32_t holds a set of them */

typedef struct dtype_info {
    const char *name;   /* NumPy's: "float16" */
    const char *suffix; /* the assembler's: "f16" */
    uint8_t bytes;      /* 0 where the number is not a type */
    bool is_float;
    bool is_signed;
} dtype_info;

extern const dtype_info dtype_table[DTYPE_LIMIT];

static inline bool dtype_is_valid(int64_t type)
{
    return type >= 0 && type < DTYPE_LIMIT && dtype_table[type].bytes != 0;
}

/* These three give 0 or false for a number that is not a type. */
static inline size_t dtype_bytes(int64_t type)
{
    return dtype_is_valid(type) ? dtype_table[type].bytes : 0;
}

static inline bool dtype_is_float(int64_t type)
{
    return dtype_is_valid(type) && dtype_table[type].is_float;
}

static inline bool dtype_is_signed(int64_t type)
{
    return dtype_is_valid(type) && dtype_table[type].is_signed;
}

static inline bool dtype_in_set(int64_t type, uint32_t set)
{
    return type >= 0 && type < DTYPE_LIMIT && (set >> type & 1U);
}

const char *dtype_name(int64_t type);

/* Takes "float16", "f16", "fp16", "half" or "DT_FLOAT16" in any case; else ACLSIM_NO_TYPE. */
aclsim_dtype dtype_from_name(const char *name);

#ifdef __cplusplus
}
#endif

#endif
