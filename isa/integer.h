/* What the two-source integer instructions compute. */
#ifndef ISA_INTEGER_H
#define ISA_INTEGER_H

#include <aclsim/isa.h>
#include <stdbool.h>

/* False for any other instruction, and for a division by zero. */
static inline bool isa_integer_result(aclsim_opcode opcode, int64_t a, int64_t b, int64_t *result)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    if (b == 0 && (opcode == ACLSIM_OP_div || opcode == ACLSIM_OP_rem))
        return false;
    /* clang-format off */
    switch (opcode) {
    case ACLSIM_OP_add: *result = (int64_t)(x + y); return true;
    case ACLSIM_OP_sub: *result = (int64_t)(x - y); return true;
    case ACLSIM_OP_mul: *result = (int64_t)(x * y); return true;
    case ACLSIM_OP_div: *result = b == -1 ? (int64_t)(0 - x) : a / b; return true;
    case ACLSIM_OP_rem: *result = b == -1 ? 0 : a % b; return true;
    case ACLSIM_OP_min: *result = a < b ? a : b; return true;
    case ACLSIM_OP_max: *result = a > b ? a : b; return true;
    case ACLSIM_OP_band: *result = a & b; return true;
    case ACLSIM_OP_bor: *result = a | b; return true;
    case ACLSIM_OP_bxor: *result = a ^ b; return true;
    case ACLSIM_OP_shl: *result = (int64_t)(x << y % 64); return true;
    case ACLSIM_OP_shr: *result = a >> y % 64; return true;
    case ACLSIM_OP_slt: *result = a < b; return true;
    case ACLSIM_OP_seq: *result = a == b; return true;
    case ACLSIM_OP_pack: *result = (int64_t)(x << 32 | (uint32_t)y); return true;
    default: return false;
    }
    /* clang-format on */
}

#endif
