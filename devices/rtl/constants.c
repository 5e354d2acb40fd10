/* A build tool: prints the instruction table's vector part as the SystemVerilog package vu_isa. */
#include <ctype.h>
#include <stdio.h>

#include "isa/base/dtype.h"
#include "isa/kernel.h"

static void print_name(const char *prefix, const char *name)
{
    for (const char *c = prefix; *c; c++)
        putchar(toupper((unsigned char)*c));
    putchar('_');
    for (const char *c = name; *c; c++)
        putchar(toupper((unsigned char)*c));
}

static void print_constant(const char *type, const char *prefix, const char *name, int value)
{
    printf("  localparam %s ", type);
    print_name(prefix, name);
    printf(" = %d;\n", value);
}

static bool is_vector(int opcode)
{
    return isa_table[opcode].mnemonic && isa_table[opcode].group == ISA_GROUP_VECTOR;
}

int main(void)
{
    static const char byte[] = "logic [7:0]";
    puts("// Generated from the instruction table by devices/rtl/constants.c.\n"
         "// verilator lint_off UNUSEDPARAM\n"
         "package vu_isa;");
    print_constant("int", "header", "opcode_lsb", __builtin_ctzll(isa_header(1, 0)));
    print_constant("int", "header", "count_lsb", __builtin_ctzll(isa_header(0, 1)));
    print_constant("int", "operand", "constant_lsb", __builtin_ctzll(isa_operand(0, 1)));
    print_constant("int", "block", "bytes", ACLSIM_BLOCK_BYTES);
    print_constant("int", "repeat", "bytes", ACLSIM_REPEAT_BYTES);
    for (int value = 0; value < 256; value++) {
        if (isa_enum_name(ISA_KIND_TYPE, value))
            print_constant(byte, "type", isa_enum_name(ISA_KIND_TYPE, value), value);
        if (isa_enum_name(ISA_KIND_ROUND, value))
            print_constant(byte, "round", isa_enum_name(ISA_KIND_ROUND, value), value);
    }

    bool printed[ISA_FORMAT_COUNT] = {0};
    for (int opcode = 0; opcode < ISA_OPCODES; opcode++) {
        if (!is_vector(opcode))
            continue;
        const isa_format_info *format = isa_format_of(opcode);
        print_constant(byte, "op", isa_table[opcode].mnemonic, opcode);
        if (printed[isa_table[opcode].format])
            continue;
        printed[isa_table[opcode].format] = true;
        print_constant(byte, "format", format->name, isa_table[opcode].format);
        for (int i = 0; i < format->count; i++)
            print_constant(byte, format->name, format->operands[i].name, i);
    }

    puts("  function automatic logic [7:0] format_of(input logic [7:0] opcode);\n"
         "    case (opcode)");
    for (int opcode = 0; opcode < ISA_OPCODES; opcode++)
        if (is_vector(opcode))
            printf("      8'd%d: format_of = 8'd%d;\n", opcode, isa_table[opcode].format);
    puts("      default: format_of = 8'hff;\n"
         "    endcase\n"
         "  endfunction\n"
         "endpackage\n"
         "// verilator lint_on UNUSEDPARAM");
    return fflush(stdout) != 0;
}
