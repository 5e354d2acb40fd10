#include "isa/asm/assemble.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "isa/asm/parser.h"
#include "isa/base/dtype.h"
#include "isa/base/file.h"

typedef struct label_use {
    asm_name name;
    size_t word;
} label_use;

typedef struct assembler {
    asm_parser p;
    isa_module *module;

    /* The kernel under way, if `start` is set. */
    const char *start;
    char name[ISA_MAX_NAME + 1];
    aclsim_engine engine;
    uint32_t pc, vector_entry;
    uint64_t *words;
    size_t word_count, word_capacity;
    label_use *uses;
    size_t use_count, use_capacity;
} assembler;

/* ---- Instructions ---- */

static aclsim_status read_enumerated(asm_parser *p, const isa_operand_info *operand, uint64_t *word)
{
    asm_name name = asm_read_name(p);
    char choices[128] = "";
    for (int value = 0; value < DTYPE_LIMIT; value++) {
        const char *choice = isa_enum_name(operand->kind, value);
        if (asm_name_is(name, choice) ||
            (choice && operand->kind == ISA_KIND_TYPE && asm_name_is(name, dtype_name(value)))) {
            *word = isa_operand(0, value);
            return ACLSIM_OK;
        }
        if (choice)
            strcat(strcat(choices, *choices ? ", " : ""), choice);
    }
    return asm_fail(p, name.text, "`%s` is one of %s", operand->name, choices);
}

static aclsim_status read_value(asm_parser *p, uint64_t *instruction, int index)
{
    const isa_operand_info *operand = &isa_format_of(isa_opcode(instruction))->operands[index];
    const char *place = p->at;
    asm_value value;
    TRY(asm_read_expression(p, &value));
    if (operand->kind == ISA_KIND_REG) {
        if (!value.reg || value.integer)
            return asm_fail(p, place, "`%s` must be a register other than r0", operand->name);
        value = (asm_value){.integer = value.reg};
    } else if (isa_operand_is_float(instruction, index) && !value.reg && !value.is_bits) {
        float real = value.is_real ? (float)value.real : (float)value.integer;
        if (isinf(real) && !isinf(value.real))
            return asm_fail(p, place, "the number is too large for fp32");
        value.integer = aclsim_float(real);
    } else if (value.is_real) {
        return asm_fail(p, place, "`%s` must be an integer", operand->name);
    }
    if (value.integer > ISA_MAX_CONSTANT || value.integer < -ISA_MAX_CONSTANT - 1)
        return asm_fail(p, place, "a constant has 56 bits; build a wider one with `pack`");
    instruction[index + 1] = isa_operand(value.reg, value.integer);
    return ACLSIM_OK;
}

static aclsim_status read_operand(assembler *a, uint64_t *instruction, int index)
{
    asm_parser *p = &a->p;
    const isa_operand_info *operand = &isa_format_of(isa_opcode(instruction))->operands[index];
    asm_peek(p);
    if (operand->kind >= ISA_KIND_TYPE)
        return read_enumerated(p, operand, &instruction[index + 1]);
    if (operand->kind != ISA_KIND_LABEL)
        return read_value(p, instruction, index);
    asm_name label = asm_read_name(p);
    if (!label.length)
        return asm_fail(p, label.text, "expected a label");
    if (!RESERVE(a->uses, a->use_capacity, a->use_count + 1))
        return out_of_memory(p->error);
    a->uses[a->use_count++] = (label_use){label, a->word_count + 1 + index};
    return ACLSIM_OK;
}

/* Which operand comes next: the one named, or the first that is still open. */
static aclsim_status choose_operand(asm_parser *p, unsigned opcode, uint32_t given, int *index)
{
    const isa_format_info *format = isa_format_of(opcode);
    asm_name name = asm_read_name(p);
    bool named = name.length && asm_accept(p, "=");
    if (!named)
        p->at = name.text;
    char names[512] = "";
    for (*index = 0; *index < format->count; ++*index) {
        const isa_operand_info *operand = &format->operands[*index];
        bool taken = given >> *index & 1;
        if (operand->kind == ISA_KIND_TYPE)
            continue;
        if (named && taken && asm_name_is(name, operand->name))
            return asm_fail(p, name.text, "`%s` is given twice", operand->name);
        if (named ? asm_name_is(name, operand->name) : !taken)
            return ACLSIM_OK;
        strcat(strcat(names, *names ? ", " : ""), operand->name);
    }
    return asm_fail(p, name.text, "%s has no such operand; it takes %s", isa_table[opcode].mnemonic,
                    *names ? names : "none");
}

static bool at_line_end(asm_parser *p)
{
    char next = asm_peek(p);
    return next == '\n' || next == '\0';
}

static aclsim_status read_instruction(assembler *a, asm_name mnemonic)
{
    asm_parser *p = &a->p;
    unsigned opcode = 0;
    while (opcode < ISA_OPCODES && !asm_name_is(mnemonic, isa_table[opcode].mnemonic))
        opcode++;
    if (opcode == ISA_OPCODES)
        return asm_fail(p, mnemonic.text, "unknown instruction %.*s", mnemonic.length,
                        mnemonic.text);
    if (a->pc == ISA_MAX_INSTRUCTIONS)
        return asm_fail(p, mnemonic.text, "a kernel has at most %u instructions", a->pc);
    const isa_format_info *format = isa_format_of(opcode);
    if (!RESERVE(a->words, a->word_capacity, a->word_count + 1 + format->count))
        return out_of_memory(p->error);
    uint64_t *instruction = a->words + a->word_count;
    instruction[0] = isa_header(opcode, format->count);
    for (int i = 0; i < format->count; i++)
        instruction[i + 1] = isa_operand(0, format->operands[i].fallback);

    uint32_t given = 0;
    for (int i = 0; i < format->count && format->operands[i].kind == ISA_KIND_TYPE; i++) {
        if (*p->at == '.' && asm_accept(p, "."))
            TRY(read_operand(a, instruction, i));
        else if (format->operands[i].fallback == ACLSIM_REQUIRED)
            return asm_fail(p, p->at, "expected a suffix such as .f16: the %s",
                            format->operands[i].description);
        given |= 1U << i;
    }
    while (!at_line_end(p)) {
        int index;
        TRY(choose_operand(p, opcode, given, &index));
        TRY(read_operand(a, instruction, index));
        given |= 1U << index;
        if (!asm_accept(p, ","))
            break;
        while (asm_accept(p, "\n")) /* a closing comma continues the instruction */
            continue;
        if (at_line_end(p))
            return asm_fail(p, p->at, "the file ends in the middle of an instruction");
    }
    if (!at_line_end(p))
        return asm_fail(p, p->at, "expected a comma or the end of the line");
    for (int i = 0; i < format->count; i++)
        if (!(given >> i & 1) && format->operands[i].fallback == ACLSIM_REQUIRED)
            return asm_fail(p, mnemonic.text, "%s needs the operand `%s`: %s",
                            isa_table[opcode].mnemonic, format->operands[i].name,
                            format->operands[i].description);
    aclsim_error cause;
    if (isa_check_instruction(instruction, &cause))
        return asm_fail(p, mnemonic.text, "%s", cause.message);
    a->word_count += 1 + format->count;
    a->pc++;
    return ACLSIM_OK;
}

/* ---- Directives ---- */

static aclsim_status close_kernel(assembler *a)
{
    asm_parser *p = &a->p;
    if (!a->start)
        return ACLSIM_OK;
    for (size_t i = 0; i < a->use_count; i++) {
        asm_name name = a->uses[i].name;
        const asm_symbol *label = asm_find(&p->labels, name);
        if (!label)
            return asm_fail(p, name.text, "there is no label %.*s", name.length, name.text);
        a->words[a->uses[i].word] = isa_operand(0, label->value.integer);
    }
    aclsim_kernel *kernel;
    aclsim_error cause;
    if (isa_kernel_decode(a->name, a->engine, a->vector_entry, a->words, a->word_count, &kernel,
                          &cause) ||
        isa_module_add(a->module, kernel, &cause))
        return asm_fail(p, a->start, "%s", cause.message);
    asm_forget(&p->locals);
    asm_forget(&p->labels);
    a->pc = a->vector_entry = a->word_count = a->use_count = p->highest_numbered = 0;
    p->lowest_named = ACLSIM_REGISTERS;
    return ACLSIM_OK;
}

static aclsim_status read_kernel(assembler *a)
{
    asm_parser *p = &a->p;
    TRY(close_kernel(a));
    asm_name name = asm_read_name(p);
    if (!name.length && asm_accept(p, "\"")) {
        name = (asm_name){p->at, (int)strcspn(p->at, "\"\n")};
        p->at += name.length;
        if (!asm_accept(p, "\""))
            return asm_fail(p, p->at, "expected a closing quote");
    }
    if (!name.length || name.length > ISA_MAX_NAME)
        return asm_fail(p, name.text, "expected a name of at most %d bytes", ISA_MAX_NAME);
    a->start = name.text;
    snprintf(a->name, sizeof a->name, "%.*s", name.length, name.text);
    asm_accept(p, ",");
    asm_name engine = asm_read_name(p);
    for (a->engine = ACLSIM_ENGINE_VECTOR; a->engine <= ACLSIM_ENGINE_MIXED; a->engine++)
        if (!engine.length || asm_name_is(engine, isa_engine_name(a->engine)))
            return ACLSIM_OK;
    return asm_fail(p, engine.text, "a kernel's engine is vector, cube or mixed");
}

static aclsim_status read_vector_part(assembler *a)
{
    if (a->engine != ACLSIM_ENGINE_MIXED || a->vector_entry || !a->pc)
        return asm_fail(&a->p, a->p.at, "`.vector_part` follows a mixed kernel's cube part, once");
    a->vector_entry = a->pc;
    return ACLSIM_OK;
}

static aclsim_status read_constant(assembler *a)
{
    asm_parser *p = &a->p;
    asm_name name = asm_read_name(p);
    asm_value value;
    if (!asm_accept(p, "="))
        asm_accept(p, ",");
    TRY(asm_read_expression(p, &value));
    if (value.reg)
        return asm_fail(p, name.text, "a constant cannot hold a register; use `.reg`");
    return asm_define(p, a->start ? &p->locals : &p->globals, name, value);
}

static aclsim_status read_registers(assembler *a)
{
    asm_parser *p = &a->p;
    do {
        asm_name name = asm_read_name(p);
        asm_value value = {0};
        if (asm_accept(p, "="))
            TRY(asm_read_expression(p, &value));
        else if (p->lowest_named - 1 > p->highest_numbered)
            value.reg = --p->lowest_named;
        if (!value.reg)
            return asm_fail(p, name.text, "there is no register for this name");
        TRY(asm_define(p, &p->locals, name, value));
    } while (asm_accept(p, ","));
    return ACLSIM_OK;
}

static const struct {
    const char *name;
    aclsim_status (*read)(assembler *a);
    bool needs_kernel;
} directives[] = {
    {"kernel", read_kernel, false},
    {"const", read_constant, false},
    {"reg", read_registers, true},
    {"vector_part", read_vector_part, true},
};

static aclsim_status require_kernel(assembler *a, const char *place)
{
    return a->start ? ACLSIM_OK : asm_fail(&a->p, place, "expected `.kernel NAME` before this");
}

static aclsim_status read_directive(assembler *a)
{
    asm_name name = asm_read_name(&a->p);
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        if (!asm_name_is(name, directives[i].name))
            continue;
        if (directives[i].needs_kernel)
            TRY(require_kernel(a, name.text));
        TRY(directives[i].read(a));
        return at_line_end(&a->p) ? ACLSIM_OK
                                  : asm_fail(&a->p, a->p.at, "expected the end of the line");
    }
    return asm_fail(&a->p, name.text, "the directives are .kernel, .const, .reg and .vector_part");
}

static aclsim_status read_file(assembler *a)
{
    asm_parser *p = &a->p;
    while (asm_peek(p)) {
        if (asm_accept(p, "\n"))
            continue;
        if (asm_accept(p, ".")) {
            TRY(read_directive(a));
            continue;
        }
        asm_name name = asm_read_name(p);
        if (!name.length)
            return asm_fail(p, name.text, "expected an instruction, a label or a directive");
        TRY(require_kernel(a, name.text));
        if (*p->at == ':' && asm_accept(p, ":"))
            TRY(asm_define(p, &p->labels, name, (asm_value){.integer = a->pc}));
        else
            TRY(read_instruction(a, name));
    }
    return a->start ? close_kernel(a) : asm_fail(p, p->at, "the file has no `.kernel`");
}

aclsim_status isa_assemble(const char *text, const char *file_name, isa_module *module,
                           aclsim_error *error)
{
    assembler a = {
        .p = {.file_name = file_name,
              .text = text,
              .at = text,
              .lowest_named = ACLSIM_REGISTERS,
              .error = error},
        .module = module,
    };
    aclsim_status status = read_file(&a);
    if (status != ACLSIM_OK)
        isa_module_free(module);
    asm_forget(&a.p.globals);
    asm_forget(&a.p.locals);
    asm_forget(&a.p.labels);
    free(a.words);
    free(a.uses);
    return status;
}

aclsim_status isa_module_load(const char *path, isa_module *module, aclsim_error *error)
{
    byte_buffer content = {0};
    TRY(file_read(path, ISA_MAX_FILE_BYTES, &content, error));
    aclsim_status status;
    bool is_elf = content.size >= 4 && !memcmp(content.data, "\177ELF", 4);
    if (is_elf || isa_is_binary(content.data, content.size)) {
        status = isa_module_decode(content.data, content.size, module, error);
        if (status != ACLSIM_OK)
            error_prefix(error, "%s", path);
    } else {
        status = file_clean_text(path, &content, error);
        if (status == ACLSIM_OK)
            status = isa_assemble(content.data ? content.data : "", path, module, error);
    }
    buffer_free(&content);
    return status;
}
