#include "isa/kernel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/dtype.h"

static aclsim_status refuse_type(int64_t type, uint32_t types, aclsim_error *error)
{
    char list[128] = "";
    for (int t = 0; t < DTYPE_LIMIT; t++)
        if (dtype_in_set(t, types))
            strcat(strcat(list, *list ? ", " : ""), dtype_table[t].suffix);
    return set_error(error, ACLSIM_INVALID, "cannot be %s; it takes %s", dtype_name(type), list);
}

static aclsim_status check_operand(unsigned opcode, isa_kind kind, uint64_t word,
                                   aclsim_error *error)
{
    int64_t value = isa_operand_constant(word);
    if (kind != ISA_KIND_REG && kind != ISA_KIND_LABEL && kind < ISA_KIND_TYPE)
        return ACLSIM_OK;
    if (isa_operand_register(word))
        return set_error(error, ACLSIM_INVALID, "must be a constant");
    if (kind == ISA_KIND_REG && (value < 1 || value >= ACLSIM_REGISTERS))
        return set_error(error, ACLSIM_INVALID, "must be one of r1 to r%d", ACLSIM_REGISTERS - 1);
    if (kind == ISA_KIND_TYPE && !dtype_in_set(value, isa_table[opcode].types))
        return refuse_type(value, isa_table[opcode].types, error);
    if (kind >= ISA_KIND_TYPE && !isa_enum_name(kind, value))
        return set_error(error, ACLSIM_INVALID, "cannot be %" PRId64, value);
    if (kind == ISA_KIND_PIPE && value == ACLSIM_PIPE_ALL &&
        isa_table[opcode].format == ISA_FORMAT_flag)
        return set_error(error, ACLSIM_INVALID, "must be a single pipe");
    return ACLSIM_OK;
}

aclsim_status isa_check_instruction(const uint64_t *instruction, aclsim_error *error)
{
    unsigned opcode = isa_opcode(instruction);
    const isa_format_info *format = isa_format_of(opcode);
    for (int i = 0; i < format->count; i++) {
        aclsim_error cause;
        if (check_operand(opcode, format->operands[i].kind, instruction[i + 1], &cause))
            return set_error(error, ACLSIM_INVALID, "operand `%s` of %s %s",
                             format->operands[i].name, isa_table[opcode].mnemonic, cause.message);
    }
    return ACLSIM_OK;
}

static aclsim_status check_name(const char *name, aclsim_error *error)
{
    if (!name || !*name || strlen(name) > ISA_MAX_NAME)
        return set_error(error, ACLSIM_INVALID, "a kernel's name has 1 to %d bytes", ISA_MAX_NAME);
    for (; *name; name++)
        if ((unsigned char)*name < ' ' || *name == '"')
            return set_error(error, ACLSIM_INVALID,
                             "a kernel's name cannot hold quotes or control characters");
    return ACLSIM_OK;
}

/* Checks the headers, and counts the instructions and the words that they have once complete. */
static aclsim_status measure(const uint64_t *words, size_t word_count, uint32_t *count,
                             size_t *full_words, aclsim_error *error)
{
    for (size_t at = 0; at < word_count; at += 1 + isa_operand_count(words + at)) {
        unsigned opcode = isa_opcode(words + at), given = isa_operand_count(words + at);
        if (!isa_table[opcode].mnemonic || words[at] >> 16)
            return set_error(error, ACLSIM_INVALID, "instruction %u is unknown (0x%" PRIx64 ")",
                             *count, words[at]);
        if (given > (unsigned)isa_format_of(opcode)->count)
            return set_error(error, ACLSIM_INVALID, "instruction %u has too many operands", *count);
        if (given >= word_count - at)
            return set_error(error, ACLSIM_INVALID, "instruction %u is cut off", *count);
        if (++*count > ISA_MAX_INSTRUCTIONS)
            return set_error(error, ACLSIM_INVALID, "it has more than %u instructions",
                             ISA_MAX_INSTRUCTIONS);
        *full_words += 1 + isa_format_of(opcode)->count;
    }
    return ACLSIM_OK;
}

static aclsim_status complete_instruction(const uint64_t *from, uint64_t *to, aclsim_error *error)
{
    unsigned opcode = isa_opcode(from);
    const isa_format_info *format = isa_format_of(opcode);
    to[0] = isa_header(opcode, format->count);
    for (int i = 0; i < format->count; i++) {
        const isa_operand_info *operand = &format->operands[i];
        if (i < (int)isa_operand_count(from))
            to[i + 1] = from[i + 1];
        else if (operand->fallback != ACLSIM_REQUIRED)
            to[i + 1] = isa_operand(0, operand->fallback);
        else
            return set_error(error, ACLSIM_INVALID, "%s needs the operand `%s`",
                             isa_table[opcode].mnemonic, operand->name);
    }
    return isa_check_instruction(to, error);
}

/* Control must stay within [first, limit). */
static aclsim_status check_part(const aclsim_kernel *kernel, uint32_t first, uint32_t limit,
                                aclsim_error *error)
{
    for (uint32_t pc = first; pc < limit; pc++) {
        int64_t target;
        if (isa_branch_target(isa_instruction(kernel, pc), &target) &&
            (target < first || target >= limit))
            return set_error(error, ACLSIM_INVALID, "instruction %u jumps out of its program", pc);
    }
    aclsim_opcode last = isa_opcode(isa_instruction(kernel, limit - 1));
    if (last != ACLSIM_OP_end && last != ACLSIM_OP_jmp && last != ACLSIM_OP_trap)
        return set_error(error, ACLSIM_INVALID, "a program must close with end, jmp or trap");
    return ACLSIM_OK;
}

static aclsim_status fill(aclsim_kernel *kernel, const char *name, const uint64_t *words,
                          size_t word_count, aclsim_error *error)
{
    size_t full_words = 0;
    TRY(measure(words, word_count, &kernel->count, &full_words, error));
    if (kernel->count == 0 || full_words == 0)
        return set_error(error, ACLSIM_INVALID, "it has no instructions");
    if ((unsigned)kernel->engine > ACLSIM_ENGINE_MIXED)
        return set_error(error, ACLSIM_INVALID, "its engine must be vector, cube or mixed");
    if ((kernel->engine == ACLSIM_ENGINE_MIXED) != (kernel->vector_entry != 0) ||
        kernel->vector_entry >= kernel->count)
        return set_error(error, ACLSIM_INVALID, "a mixed kernel, and no other, has a vector part");

    kernel->name = strdup(name);
    kernel->starts = calloc(kernel->count + 1, sizeof *kernel->starts);
    kernel->words = calloc(full_words, sizeof *kernel->words);
    if (!kernel->name || !kernel->starts || !kernel->words)
        return out_of_memory(error);
    for (uint32_t pc = 0; pc < kernel->count; pc++, words += 1 + isa_operand_count(words)) {
        uint64_t *instruction = kernel->words + kernel->starts[pc];
        if (complete_instruction(words, instruction, error)) {
            error_prefix(error, "instruction %u", pc);
            return ACLSIM_INVALID;
        }
        kernel->starts[pc + 1] = kernel->starts[pc] + 1 + isa_operand_count(instruction);
    }
    if (kernel->vector_entry)
        TRY(check_part(kernel, 0, kernel->vector_entry, error));
    kernel->hash = hash_bytes(kernel->words, full_words * sizeof *kernel->words,
                              (uint64_t)kernel->engine << 32 | kernel->vector_entry);
    return check_part(kernel, kernel->vector_entry, kernel->count, error);
}

aclsim_status isa_kernel_decode(const char *name, aclsim_engine engine, uint32_t vector_entry,
                                const uint64_t *words, size_t word_count, aclsim_kernel **kernel,
                                aclsim_error *error)
{
    TRY(check_name(name, error));
    aclsim_kernel *made = malloc(sizeof *made);
    if (!made)
        return out_of_memory(error);
    *made = (aclsim_kernel){.engine = engine, .vector_entry = vector_entry, .references = 1};
    aclsim_status status = fill(made, name, words, word_count, error);
    if (status != ACLSIM_OK) {
        error_prefix(error, "kernel %s", name);
        aclsim_kernel_release(made);
        return status;
    }
    *kernel = made;
    return ACLSIM_OK;
}

bool isa_branch_target(const uint64_t *instruction, int64_t *target)
{
    isa_format_id format = isa_table[isa_opcode(instruction)].format;
    if (format != ISA_FORMAT_jump && format != ISA_FORMAT_branch)
        return false;
    *target = isa_operand_constant(instruction[isa_formats[format].count]);
    return true;
}

bool isa_operand_is_float(const uint64_t *instruction, int index)
{
    isa_kind kind = isa_format_of(isa_opcode(instruction))->operands[index].kind;
    return kind == ISA_KIND_FLOAT ||
           (kind == ISA_KIND_ELEMENT && dtype_is_float(isa_operand_constant(instruction[1])));
}

aclsim_kernel *isa_kernel_retain(aclsim_kernel *kernel)
{
    __atomic_add_fetch(&kernel->references, 1, __ATOMIC_RELAXED);
    return kernel;
}

void aclsim_kernel_release(aclsim_kernel *kernel)
{
    if (!kernel || __atomic_sub_fetch(&kernel->references, 1, __ATOMIC_ACQ_REL))
        return;
    free(kernel->name);
    free(kernel->starts);
    free(kernel->words);
    free(kernel);
}
