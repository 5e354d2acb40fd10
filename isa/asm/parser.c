#include "isa/asm/parser.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "isa/integer.h"

#define MAX_NESTING 64

void asm_report(asm_parser *p, const char *place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vformat(p->error, ACLSIM_MALFORMED, format, args);
    va_end(args);
    size_t line = 1;
    const char *line_start = p->text;
    for (const char *c = p->text; c < place; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    }
    error_prefix(p->error, "%s:%zu:%td", p->file_name, line, place - line_start + 1);
}

char asm_peek(asm_parser *p)
{
    static const char no_break_space[] = "\xc2\xa0"; /* comes with text pasted from a web page */
    p->at += strspn(p->at, " \t\r\f");
    while (!strncmp(p->at, no_break_space, 2))
        p->at += 2 + strspn(p->at + 2, " \t\r\f");
    if (*p->at == ';' || *p->at == '#' || !strncmp(p->at, "//", 2))
        p->at += strcspn(p->at, "\n");
    return *p->at;
}

bool asm_accept(asm_parser *p, const char *token)
{
    asm_peek(p);
    if (strncmp(p->at, token, strlen(token)) != 0)
        return false;
    p->at += strlen(token);
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

asm_name asm_read_name(asm_parser *p)
{
    asm_peek(p);
    const char *start = p->at;
    while (is_letter(*p->at) || (p->at > start && is_digit(*p->at)))
        p->at++;
    return (asm_name){start, (int)(p->at - start)};
}

bool asm_name_is(asm_name name, const char *keyword)
{
    return keyword && !strncasecmp(name.text, keyword, name.length) && !keyword[name.length];
}

/* ---- Symbols ---- */

static int compare_symbols(const void *left, const void *right)
{
    const asm_name *a = left, *b = right;
    return a->length != b->length ? a->length - b->length : memcmp(a->text, b->text, a->length);
}

const asm_symbol *asm_find(void *const *tree, asm_name name)
{
    asm_symbol *const *found = tfind(&name, tree, compare_symbols);
    return found ? *found : NULL;
}

/* N for "rN", else -1. */
static long register_number(asm_name name)
{
    char *end;
    if (name.length < 2 || (*name.text != 'r' && *name.text != 'R') || !is_digit(name.text[1]))
        return -1;
    long number = strtol(name.text + 1, &end, 10);
    return end == name.text + name.length ? number : -1;
}

aclsim_status asm_define(asm_parser *p, void **tree, asm_name name, asm_value value)
{
    if (!name.length || register_number(name) >= 0)
        return asm_fail(p, name.text, "expected a new name");
    if (asm_find(tree, name))
        return asm_fail(p, name.text, "%.*s is already defined", name.length, name.text);
    asm_symbol *symbol = malloc(sizeof *symbol);
    if (symbol)
        *symbol = (asm_symbol){name, value};
    if (!symbol || !tsearch(symbol, tree, compare_symbols)) {
        free(symbol);
        return out_of_memory(p->error);
    }
    return ACLSIM_OK; /* NOLINT(clang-analyzer-unix.Malloc): the tree owns it */
}

void asm_forget(void **tree)
{
    tdestroy(*tree, free);
    *tree = NULL;
}

/* ---- Expressions ---- */

static aclsim_status read_number(asm_parser *p, asm_value *value)
{
    const char *start = p->at;
    char *end;
    int base = !strncasecmp(start, "0x", 2) ? 16 : 10;
    errno = 0;
    value->integer = (int64_t)strtoull(start, &end, base);
    if (base == 10 && (*end == '.' || *end == 'e' || *end == 'E')) {
        locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
        if (!plain)
            return out_of_memory(p->error);
        errno = 0;
        *value = (asm_value){.real = strtod_l(start, &end, plain), .is_real = true};
        freelocale(plain);
    }
    if (errno)
        return asm_fail(p, start, "the number is out of range");
    if (end == start || is_letter(*end) || *end == '.')
        return asm_fail(p, start, "this is not a number");
    p->at = end;
    return ACLSIM_OK;
}

static aclsim_status read_primary(asm_parser *p, asm_value *value);

static aclsim_status read_symbol(asm_parser *p, asm_value *value)
{
    asm_name name = asm_read_name(p);
    const asm_symbol *symbol = asm_find(&p->locals, name);
    if (!symbol)
        symbol = asm_find(&p->globals, name);
    long reg = register_number(name);
    if (symbol) {
        *value = symbol->value;
    } else if (reg >= ACLSIM_REGISTERS) {
        return asm_fail(p, name.text, "the registers are r0 to r%d", ACLSIM_REGISTERS - 1);
    } else if (reg >= (long)p->lowest_named) {
        return asm_fail(p, name.text, "`.reg` has already given r%ld to a name", reg);
    } else if (reg >= 0) {
        value->reg = reg;
        if (value->reg > p->highest_numbered)
            p->highest_numbered = value->reg;
    } else if (asm_name_is(name, "inf") || asm_name_is(name, "nan")) {
        *value = (asm_value){.real = asm_name_is(name, "inf") ? INFINITY : NAN, .is_real = true};
    } else if (asm_name_is(name, "bits") && asm_peek(p) == '(') {
        TRY(read_primary(p, value));
        value->is_bits = true;
    } else if (name.length) {
        return asm_fail(p, name.text, "%.*s is not defined; declare it with .const or .reg",
                        name.length, name.text);
    } else {
        return asm_fail(p, name.text, "expected a number, a register or a name");
    }
    return ACLSIM_OK;
}

static aclsim_status read_primary(asm_parser *p, asm_value *value)
{
    char first = asm_peek(p);
    const char *start = p->at;
    *value = (asm_value){0};
    if (++p->depth > MAX_NESTING)
        return asm_fail(p, start, "an expression nests at most %d deep", MAX_NESTING);
    if (asm_accept(p, "(")) {
        TRY(asm_read_expression(p, value));
        if (!asm_accept(p, ")"))
            return asm_fail(p, p->at, "expected `)`");
    } else if (asm_accept(p, "-")) {
        TRY(read_primary(p, value));
        if (value->reg)
            return asm_fail(p, start, "a register cannot be negated here; use `sub`");
        value->integer = (int64_t)(0 - (uint64_t)value->integer);
        value->real = -value->real;
    } else {
        TRY(is_digit(first) || first == '.' ? read_number(p, value) : read_symbol(p, value));
    }
    p->depth--;
    return ACLSIM_OK;
}

static const struct binary_operator {
    const char *token;
    int precedence; /* as in C */
    aclsim_opcode opcode;
} operators[] = {
    {"|", 1, ACLSIM_OP_bor},  {"^", 2, ACLSIM_OP_bxor}, {"&", 3, ACLSIM_OP_band},
    {"<<", 4, ACLSIM_OP_shl}, {">>", 4, ACLSIM_OP_shr}, {"+", 5, ACLSIM_OP_add},
    {"-", 5, ACLSIM_OP_sub},  {"*", 6, ACLSIM_OP_mul},  {"/", 6, ACLSIM_OP_div},
    {"%", 6, ACLSIM_OP_rem},
};

/* What is wrong, or NULL. */
static const char *combine(aclsim_opcode opcode, asm_value *a, const asm_value *b)
{
    if (a->reg || b->reg) {
        bool offsets =
            opcode == ACLSIM_OP_add ? !(a->reg && b->reg) : opcode == ACLSIM_OP_sub && !b->reg;
        if (!offsets || a->is_real || b->is_real)
            return "an operand is one register plus an integer; compute more with instructions";
        a->reg |= b->reg;
    }
    if (!a->is_real && !b->is_real)
        return isa_integer_result(opcode, a->integer, b->integer, &a->integer) ? NULL
                                                                               : "division by zero";
    double x = a->is_real ? a->real : (double)a->integer;
    double y = b->is_real ? b->real : (double)b->integer;
    if (opcode < ACLSIM_OP_add || opcode > ACLSIM_OP_div)
        return "this operator takes integers";
    const double results[] = {x + y, x - y, x * y, x / y};
    *a = (asm_value){.real = results[opcode - ACLSIM_OP_add], .is_real = true};
    return NULL;
}

static aclsim_status read_above(asm_parser *p, int precedence, asm_value *value)
{
    TRY(read_primary(p, value));
    for (;;) {
        const struct binary_operator *found = NULL;
        for (size_t i = 0; i < COUNT_OF(operators) && !found; i++)
            if (operators[i].precedence > precedence && asm_accept(p, operators[i].token))
                found = &operators[i];
        if (!found)
            return ACLSIM_OK;
        const char *place = p->at - strlen(found->token);
        asm_value right;
        TRY(read_above(p, found->precedence, &right));
        const char *problem = combine(found->opcode, value, &right);
        if (problem)
            return asm_fail(p, place, "%s", problem);
    }
}

aclsim_status asm_read_expression(asm_parser *p, asm_value *value)
{
    return read_above(p, 0, value);
}
