#include "isa/base/dtype.h"

#include <strings.h>

#include "isa/base/error.h"

const dtype_info dtype_table[DTYPE_LIMIT] = {
    [ACLSIM_F16] = {"float16", "f16", 2, true, true},
    [ACLSIM_BF16] = {"bfloat16", "bf16", 2, true, true},
    [ACLSIM_F32] = {"float32", "f32", 4, true, true},
    [ACLSIM_F64] = {"float64", "f64", 8, true, true},
    [ACLSIM_I8] = {"int8", "i8", 1, false, true},
    [ACLSIM_I16] = {"int16", "i16", 2, false, true},
    [ACLSIM_I32] = {"int32", "i32", 4, false, true},
    [ACLSIM_I64] = {"int64", "i64", 8, false, true},
    [ACLSIM_U8] = {"uint8", "u8", 1, false, false},
    [ACLSIM_U16] = {"uint16", "u16", 2, false, false},
    [ACLSIM_U32] = {"uint32", "u32", 4, false, false},
    [ACLSIM_U64] = {"uint64", "u64", 8, false, false},
    [ACLSIM_BOOL] = {"bool", "bool", 1, false, false},
};

static const struct {
    const char *name;
    aclsim_dtype type;
} aliases[] = {
    {"half", ACLSIM_F16}, {"fp16", ACLSIM_F16},   {"float", ACLSIM_F32},
    {"fp32", ACLSIM_F32}, {"double", ACLSIM_F64}, {"fp64", ACLSIM_F64},
};

const char *dtype_name(int64_t type)
{
    return dtype_is_valid(type) ? dtype_table[type].name : "an unknown type";
}

aclsim_dtype dtype_from_name(const char *name)
{
    if (strncasecmp(name, "DT_", 3) == 0)
        name += 3;
    for (int type = 0; type < DTYPE_LIMIT; type++) {
        const dtype_info *info = &dtype_table[type];
        if (info->bytes && (!strcasecmp(name, info->name) || !strcasecmp(name, info->suffix)))
            return (aclsim_dtype)type;
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (!strcasecmp(name, aliases[i].name))
            return aliases[i].type;
    return ACLSIM_NO_TYPE;
}
