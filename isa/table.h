/* The instruction table as data. */
#ifndef ISA_TABLE_H
#define ISA_TABLE_H

#include <aclsim/isa.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum isa_kind {
    ISA_KIND_INT,
    ISA_KIND_REG,     /* a register to write: its operand word has the number as a constant */
    ISA_KIND_LABEL,   /* an instruction index */
    ISA_KIND_FLOAT,   /* fp32 bits, in the low half */
    ISA_KIND_ELEMENT, /* FLOAT if the instruction's type is a float type, else INT */
    /* Addresses, in bytes. */
    ISA_KIND_GM,
    ISA_KIND_UB,
    ISA_KIND_L1,
    ISA_KIND_L0A,
    ISA_KIND_L0B,
    ISA_KIND_L0C,
    ISA_KIND_BIAS,
    /* Enumerations. Like REG and LABEL they are constants, valid in every isa kernel. */
    ISA_KIND_TYPE,
    ISA_KIND_PIPE,
    ISA_KIND_ROUND,
    ISA_KIND_COND,
    ISA_KIND_ATOMIC,
    ISA_KIND_SCOPE
} isa_kind;

typedef enum isa_group {
    ISA_GROUP_SCALAR,
    ISA_GROUP_SYNC,
    ISA_GROUP_VECTOR,
    ISA_GROUP_TRANSFER,
    ISA_GROUP_CUBE
} isa_group;

#define ISA_FORMAT_ID(format) ISA_FORMAT_##format,
typedef enum isa_format_id { ACLSIM_FORMATS(ISA_FORMAT_ID) ISA_FORMAT_COUNT } isa_format_id;
#undef ISA_FORMAT_ID

typedef struct isa_operand_info {
    const char *name;
    isa_kind kind;
    int64_t fallback; /* or ACLSIM_REQUIRED */
    const char *description;
} isa_operand_info;

typedef struct isa_format_info {
    const char *name;
    const isa_operand_info *operands;
    int count;
} isa_format_info;

typedef struct isa_info {
    const char *mnemonic; /* NULL for an unused opcode */
    isa_group group;
    aclsim_pipe pipe;
    isa_format_id format;
    uint32_t types;
    const char *description;
} isa_info;

#define ISA_OPCODES 256
extern const isa_info isa_table[ISA_OPCODES];
extern const isa_format_info isa_formats[ISA_FORMAT_COUNT];

static inline const isa_format_info *isa_format_of(unsigned opcode)
{
    return &isa_formats[isa_table[opcode].format];
}

/* One instruction's operands, with registers resolved. */
#define ISA_MEMBER(format) aclsim_##format##_format format;
typedef union isa_operands {
    int64_t values[ACLSIM_MAX_OPERANDS];
    ACLSIM_FORMATS(ISA_MEMBER)
} isa_operands;
#undef ISA_MEMBER

/* The lower-case name of an enumerated operand's value; NULL if it has none. */
const char *isa_enum_name(isa_kind kind, int64_t value);
const char *isa_engine_name(aclsim_engine engine); /* as in traces; NULL if it is none */

#ifdef __cplusplus
}
#endif

#endif
