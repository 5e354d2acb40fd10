/*
 * A kernel: encoded instructions that have passed the decoder's checks.
 *
 * An instruction is a 64-bit header (opcode in bits 0-7, operand count in bits 8-15) and one word
 * for each operand. An operand's value is a register (bits 0-7) plus a signed constant (bits 8-63).
 * In memory every instruction has all its operands; a file may leave out trailing defaults.
 */
#ifndef ISA_KERNEL_H
#define ISA_KERNEL_H

#include <aclsim/builder.h>

#include "isa/base/buffer.h"
#include "isa/table.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISA_MAX_INSTRUCTIONS (1U << 20)
#define ISA_MAX_NAME 255
#define ISA_MAX_CONSTANT ((INT64_C(1) << 55) - 1)

/* Immutable and shared by reference count. Control cannot run off the end or out of its part. */
struct aclsim_kernel {
    char *name;
    aclsim_engine engine;
    uint32_t count;        /* instructions; a pc is an index among them */
    uint32_t vector_entry; /* first pc of a mixed kernel's vector part; else 0 */
    uint32_t *starts;      /* by pc, where in `words` the instruction starts; count + 1 entries */
    uint64_t *words;
    uint64_t hash; /* of engine, entry and words */
    uint32_t references;
    bool always_ends; /* its maker's promise, which is not encoded: no budget applies */
};

static inline uint64_t isa_header(unsigned opcode, unsigned operand_count)
{
    return opcode | operand_count << 8;
}

static inline uint64_t isa_operand(unsigned reg, int64_t constant)
{
    return reg | (uint64_t)constant << 8;
}

static inline unsigned isa_operand_register(uint64_t word)
{
    return word & 0xff;
}

static inline int64_t isa_operand_constant(uint64_t word)
{
    return (int64_t)word >> 8;
}

/* The encoded instruction: its header, then its operands. */
static inline const uint64_t *isa_instruction(const aclsim_kernel *kernel, uint32_t pc)
{
    return kernel->words + kernel->starts[pc];
}

static inline aclsim_opcode isa_opcode(const uint64_t *instruction)
{
    return (aclsim_opcode)(instruction[0] & 0xff);
}

static inline unsigned isa_operand_count(const uint64_t *instruction)
{
    return instruction[0] >> 8 & 0xff;
}

static inline void isa_resolve(const uint64_t *instruction, const int64_t *registers,
                               isa_operands *operands)
{
    for (unsigned i = 0, count = isa_operand_count(instruction); i < count; i++) {
        uint64_t word = instruction[i + 1];
        operands->values[i] = (int64_t)((uint64_t)registers[isa_operand_register(word)] +
                                        (uint64_t)isa_operand_constant(word));
    }
}

/* False if the instruction is neither a jump nor a branch. */
bool isa_branch_target(const uint64_t *instruction, int64_t *target);

/* Whether an operand holds fp32 bits. */
bool isa_operand_is_float(const uint64_t *instruction, int index);

/* Checks one instruction that has all its operands, apart from its branch target's range. */
aclsim_status isa_check_instruction(const uint64_t *instruction, aclsim_error *error);

/* The decoder: checks and copies encoded instructions. The only way to make a kernel. */
aclsim_status isa_kernel_decode(const char *name, aclsim_engine engine, uint32_t vector_entry,
                                const uint64_t *words, size_t word_count, aclsim_kernel **kernel,
                                aclsim_error *error);
aclsim_kernel *isa_kernel_retain(aclsim_kernel *kernel); /* undone by aclsim_kernel_release */

#ifdef __cplusplus
}
#endif

#endif
