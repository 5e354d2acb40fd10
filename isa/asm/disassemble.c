#include "isa/asm/disassemble.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The shortest decimal that reads back as these bits. */
static void put_float(int64_t constant, byte_buffer *out)
{
    uint32_t bits = (uint32_t)constant;
    float value;
    memcpy(&value, &bits, sizeof value);
    if (constant != bits || isnan(value) || fpclassify(value) == FP_SUBNORMAL) {
        buffer_printf(out, "bits(0x%" PRIx64 ")", (uint64_t)constant);
        return;
    }
    char text[32];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((float)strtod(text, NULL) == value)
            break;
    }
    char *comma = strchr(text, ','); /* the host program may have set a locale */
    if (comma)
        *comma = '.';
    buffer_printf(out, "%s%s", text, strpbrk(text, ".ei") ? "" : ".0");
}

static void put_operand(const uint64_t *instruction, int index, byte_buffer *out)
{
    isa_kind kind = isa_format_of(isa_opcode(instruction))->operands[index].kind;
    unsigned reg = isa_operand_register(instruction[index + 1]);
    int64_t constant = isa_operand_constant(instruction[index + 1]);
    if (kind == ISA_KIND_REG || kind == ISA_KIND_LABEL)
        buffer_printf(out, "%c%" PRId64, kind == ISA_KIND_REG ? 'r' : 'L', constant);
    else if (kind >= ISA_KIND_TYPE)
        buffer_printf(out, "%s", isa_enum_name(kind, constant));
    else if (reg && constant)
        buffer_printf(out, "r%u%+" PRId64, reg, constant);
    else if (reg)
        buffer_printf(out, "r%u", reg);
    else if (isa_operand_is_float(instruction, index))
        put_float(constant, out);
    else
        buffer_printf(out, "%" PRId64, constant);
}

void isa_disassemble_instruction(const aclsim_kernel *kernel, uint32_t pc, byte_buffer *out)
{
    const uint64_t *instruction = isa_instruction(kernel, pc);
    const isa_info *info = &isa_table[isa_opcode(instruction)];
    const isa_format_info *format = &isa_formats[info->format];
    bool positional = info->group == ISA_GROUP_SCALAR || info->group == ISA_GROUP_SYNC;
    const char *separator = " ";
    buffer_printf(out, "%s", info->mnemonic);
    for (int i = 0; i < format->count; i++) {
        const isa_operand_info *operand = &format->operands[i];
        if (!positional && operand->fallback != ACLSIM_REQUIRED &&
            instruction[i + 1] == isa_operand(0, operand->fallback))
            continue;
        if (operand->kind == ISA_KIND_TYPE) {
            buffer_printf(out, ".");
        } else {
            buffer_printf(out, "%s%s%s", separator, positional ? "" : operand->name,
                          positional ? "" : "=");
            separator = ", ";
        }
        put_operand(instruction, i, out);
    }
}

static bool is_identifier(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isascii(*c) || !(isalpha(*c) || *c == '_' || (c > name && isdigit(*c))))
            return false;
    return true;
}

void isa_disassemble(const aclsim_kernel *kernel, byte_buffer *out)
{
    bool *is_target = calloc(kernel->count, sizeof *is_target);
    if (!is_target) {
        out->failed = true;
        return;
    }
    int64_t target;
    for (uint32_t pc = 0; pc < kernel->count; pc++)
        if (isa_branch_target(isa_instruction(kernel, pc), &target))
            is_target[target] = true;

    const char *quote = is_identifier(kernel->name) ? "" : "\"";
    buffer_printf(out, ".kernel %s%s%s %s\n", quote, kernel->name, quote,
                  isa_engine_name(kernel->engine));
    for (uint32_t pc = 0; pc < kernel->count; pc++) {
        if (pc && pc == kernel->vector_entry)
            buffer_printf(out, ".vector_part\n");
        if (is_target[pc])
            buffer_printf(out, "L%u:\n", pc);
        buffer_printf(out, "    ");
        isa_disassemble_instruction(kernel, pc, out);
        buffer_printf(out, "\n");
    }
    free(is_target);
}
