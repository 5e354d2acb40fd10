/* The instruction set as C types: opcodes, operand structs and enumerated operands. */
#ifndef ACLSIM_ISA_H
#define ACLSIM_ISA_H

#include <stdint.h>

#include "instructions.def"
#include "types.h"

#define ACLSIM_REGISTERS 256 /* r0 always reads as zero */
#define ACLSIM_MAX_OPERANDS 24
#define ACLSIM_BLOCK_BYTES 32
#define ACLSIM_REPEAT_BYTES 256
#define ACLSIM_MAX_REPEAT 255
#define ACLSIM_REQUIRED INT64_MIN

typedef enum aclsim_pipe {
    ACLSIM_PIPE_S,
    ACLSIM_PIPE_V,
    ACLSIM_PIPE_M,
    ACLSIM_PIPE_MTE1,
    ACLSIM_PIPE_MTE2,
    ACLSIM_PIPE_MTE3,
    ACLSIM_PIPE_FIX,
    ACLSIM_PIPE_ALL /* only in barrier */
} aclsim_pipe;
#define ACLSIM_PIPES 7

typedef enum aclsim_round {
    ACLSIM_ROUND_NONE,  /* as RINT */
    ACLSIM_ROUND_RINT,  /* to nearest, ties to even */
    ACLSIM_ROUND_ROUND, /* to nearest, ties away from zero */
    ACLSIM_ROUND_FLOOR,
    ACLSIM_ROUND_CEIL,
    ACLSIM_ROUND_TRUNC,
    ACLSIM_ROUND_ODD
} aclsim_round;

typedef enum aclsim_cond {
    ACLSIM_COND_EQ,
    ACLSIM_COND_NE,
    ACLSIM_COND_LT,
    ACLSIM_COND_LE,
    ACLSIM_COND_GT,
    ACLSIM_COND_GE
} aclsim_cond;

typedef enum aclsim_atomic {
    ACLSIM_ATOMIC_NONE,
    ACLSIM_ATOMIC_ADD,
    ACLSIM_ATOMIC_MAX,
    ACLSIM_ATOMIC_MIN
} aclsim_atomic;

/* Who meets in set_cross. A counter rises once every core on the signalling side has set it. */
typedef enum aclsim_scope {
    ACLSIM_SCOPE_ALL,  /* all of the launch's cores of the setter's kind, among themselves */
    ACLSIM_SCOPE_PAIR, /* the vector cores of one mixed block, among themselves */
    ACLSIM_SCOPE_GROUP /* a mixed block's cube core to its vector cores, or they to it */
} aclsim_scope;

/* Which cores a block takes. On a coupled chip, cube and vector kernels use the same cores. */
typedef enum aclsim_engine {
    ACLSIM_ENGINE_VECTOR,
    ACLSIM_ENGINE_CUBE,
    ACLSIM_ENGINE_MIXED, /* a cube core and its vector cores, on split chips */
    ACLSIM_ENGINE_AI_CPU /* tasks that are not ISA programs */
} aclsim_engine;

#define ACLSIM_OPCODE(name, opcode, ...) ACLSIM_OP_##name = (opcode),
typedef enum aclsim_opcode { ACLSIM_INSTRUCTIONS(ACLSIM_OPCODE) } aclsim_opcode;
#undef ACLSIM_OPCODE

/* aclsim_FORMAT_format: a format's operands by name, padded to one size for all formats. */
#define ACLSIM_FIELD(name, ...) int64_t name;
#define ACLSIM_LESS_ONE(...) -1 /* NOLINT(bugprone-macro-parentheses) */
#define ACLSIM_STRUCT(format)                                                                      \
    typedef struct aclsim_##format##_format {                                                      \
        ACLSIM_OPERANDS_##format(ACLSIM_FIELD)                                                     \
            int64_t unused[ACLSIM_MAX_OPERANDS ACLSIM_OPERANDS_##format(ACLSIM_LESS_ONE)];         \
    } aclsim_##format##_format;
ACLSIM_FORMATS(ACLSIM_STRUCT)
#undef ACLSIM_STRUCT
#undef ACLSIM_LESS_ONE
#undef ACLSIM_FIELD

/* aclsim_MNEMONIC_operands: the same, by instruction. */
#define ACLSIM_ALIAS(name, opcode, pipe, format, ...)                                              \
    typedef aclsim_##format##_format aclsim_##name##_operands;
ACLSIM_INSTRUCTIONS(ACLSIM_ALIAS)
#undef ACLSIM_ALIAS

#endif
