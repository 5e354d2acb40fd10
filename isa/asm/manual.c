#include "isa/asm/manual.h"

#include <inttypes.h>

#include "isa/base/dtype.h"
#include "isa/table.h"

static const char *const group_titles[] = {"Scalar", "Synchronisation", "Vector", "Transfer",
                                           "Cube"};

static const char *const kind_names[ISA_KIND_TYPE + 1] = {
    [ISA_KIND_INT] = "integer",     [ISA_KIND_REG] = "register",
    [ISA_KIND_LABEL] = "label",     [ISA_KIND_FLOAT] = "fp32",
    [ISA_KIND_ELEMENT] = "element", [ISA_KIND_GM] = "device pointer",
    [ISA_KIND_UB] = "UB address",   [ISA_KIND_L1] = "L1 address",
    [ISA_KIND_L0A] = "L0A address", [ISA_KIND_L0B] = "L0B address",
    [ISA_KIND_L0C] = "L0C address", [ISA_KIND_BIAS] = "bias address",
    [ISA_KIND_TYPE] = "suffix",
};

static void write_instruction(unsigned opcode, byte_buffer *out)
{
    const isa_info *info = &isa_table[opcode];
    const char *format = isa_formats[info->format].name;
    buffer_printf(out, "| `%s` | 0x%02x | %s | [%s](#%s) |", info->mnemonic, opcode,
                  isa_enum_name(ISA_KIND_PIPE, info->pipe), format, format);
    for (int type = 0; type < DTYPE_LIMIT; type++)
        if (dtype_in_set(type, info->types))
            buffer_printf(out, " %s", dtype_table[type].suffix);
    buffer_printf(out, " | %s |\n", info->description);
}

static void write_operand(const isa_operand_info *operand, byte_buffer *out)
{
    buffer_printf(out, "| `%s` | ", operand->name);
    if (operand->kind <= ISA_KIND_TYPE)
        buffer_printf(out, "%s", kind_names[operand->kind]);
    else
        for (int value = 0; isa_enum_name(operand->kind, value); value++)
            buffer_printf(out, "%s`%s`", value ? " " : "", isa_enum_name(operand->kind, value));
    if (operand->fallback == ACLSIM_REQUIRED)
        buffer_printf(out, " | ");
    else if (operand->kind >= ISA_KIND_TYPE)
        buffer_printf(out, " | `%s`", isa_enum_name(operand->kind, operand->fallback));
    else
        buffer_printf(out, " | %" PRId64, operand->fallback);
    buffer_printf(out, " | %s |\n", operand->description);
}

void isa_write_manual(byte_buffer *out)
{
    buffer_printf(out, "# Instruction reference\n\nMade from the instruction table by `aclsim asm "
                       "--manual`. [Writing kernels](kernels.md) gives the syntax.\n");
    for (size_t group = 0; group < COUNT_OF(group_titles); group++) {
        buffer_printf(
            out,
            "\n## %s instructions\n\n| Name | Opcode | Pipe | Operands | Types | Effect |\n"
            "|---|---|---|---|---|---|\n",
            group_titles[group]);
        for (unsigned opcode = 0; opcode < ISA_OPCODES; opcode++)
            if (isa_table[opcode].mnemonic && isa_table[opcode].group == group)
                write_instruction(opcode, out);
    }
    buffer_printf(out, "\n## Operands\n\nAn operand with no default is required.\n");
    for (const isa_format_info *format = isa_formats; format < isa_formats + ISA_FORMAT_COUNT;
         format++) {
        buffer_printf(out, "\n### %s\n\n%s", format->name,
                      format->count ? "| Name | Kind | Default | Meaning |\n|---|---|---|---|\n"
                                    : "No operands.\n");
        for (int i = 0; i < format->count; i++)
            write_operand(&format->operands[i], out);
    }
}
