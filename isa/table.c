#include "isa/table.h"

#include "isa/base/dtype.h"
#include "isa/base/error.h"

/* The closing row keeps an empty format's array legal. */
#define OPERAND(name, kind, fallback, description) {#name, ISA_KIND_##kind, fallback, description},
#define OPERAND_LIST(format)                                                                       \
    static const isa_operand_info format##_operands[] = {ACLSIM_OPERANDS_##format(OPERAND){0}};
ACLSIM_FORMATS(OPERAND_LIST)

#define FORMAT(format) {#format, format##_operands, (int)COUNT_OF(format##_operands) - 1},
const isa_format_info isa_formats[ISA_FORMAT_COUNT] = {ACLSIM_FORMATS(FORMAT)};

/* Two rows with one opcode fail to compile, under -Woverride-init. */
#define ROW(group, name, opcode, pipe, format, types, description)                                 \
    [opcode] = {#name,      group, ACLSIM_PIPE_##pipe, ISA_FORMAT_##format, ACLSIM_TYPES_##types,  \
                description},
#define SCALAR_ROW(...) ROW(ISA_GROUP_SCALAR, __VA_ARGS__)
#define SYNC_ROW(...) ROW(ISA_GROUP_SYNC, __VA_ARGS__)
#define VECTOR_ROW(...) ROW(ISA_GROUP_VECTOR, __VA_ARGS__)
#define TRANSFER_ROW(...) ROW(ISA_GROUP_TRANSFER, __VA_ARGS__)
#define CUBE_ROW(...) ROW(ISA_GROUP_CUBE, __VA_ARGS__)

/* clang-format off */
const isa_info isa_table[ISA_OPCODES] = {
    ACLSIM_SCALAR_INSTRUCTIONS(SCALAR_ROW)
    ACLSIM_SYNC_INSTRUCTIONS(SYNC_ROW)
    ACLSIM_VECTOR_INSTRUCTIONS(VECTOR_ROW)
    ACLSIM_TRANSFER_INSTRUCTIONS(TRANSFER_ROW)
    ACLSIM_CUBE_INSTRUCTIONS(CUBE_ROW)
};
/* clang-format on */

#define MOST_NAMES 8
static const char *const enum_names[][MOST_NAMES] = {
    [ISA_KIND_PIPE] = {"s", "v", "m", "mte1", "mte2", "mte3", "fix", "all"},
    [ISA_KIND_ROUND] = {"none", "rint", "round", "floor", "ceil", "trunc", "odd"},
    [ISA_KIND_COND] = {"eq", "ne", "lt", "le", "gt", "ge"},
    [ISA_KIND_ATOMIC] = {"none", "add", "max", "min"},
    [ISA_KIND_SCOPE] = {"all", "pair", "group"},
};

const char *isa_enum_name(isa_kind kind, int64_t value)
{
    if (kind == ISA_KIND_TYPE)
        return dtype_is_valid(value) ? dtype_table[value].suffix : NULL;
    return value >= 0 && value < MOST_NAMES ? enum_names[kind][value] : NULL;
}

const char *isa_engine_name(aclsim_engine engine)
{
    static const char *const names[] = {"vector", "cube", "mixed", "ai_cpu"};
    return (size_t)engine < COUNT_OF(names) ? names[engine] : NULL;
}
