/* The assembler's reading of names and expressions. Private to isa/asm/. */
#ifndef ISA_ASM_PARSER_H
#define ISA_ASM_PARSER_H

#include "isa/kernel.h"

/* A register plus a constant, or a floating-point constant. */
typedef struct asm_value {
    unsigned reg;
    int64_t integer;
    double real;
    bool is_real;
    bool is_bits; /* bits(N): an integer that a float operand takes unconverted */
} asm_value;

/* A piece of the text. */
typedef struct asm_name {
    const char *text;
    int length;
} asm_name;

typedef struct asm_symbol {
    asm_name name;
    asm_value value;
} asm_symbol;

typedef struct asm_parser {
    const char *file_name, *text, *at;
    void *globals, *locals, *labels; /* trees of asm_symbol */
    unsigned lowest_named;           /* `.reg` hands out registers from the top down */
    unsigned highest_numbered;
    int depth;
    aclsim_error *error;
} asm_parser;

/* Yields ACLSIM_MALFORMED, with the file, line and column of `place` before the message. */
#define asm_fail(parser, place, ...) (asm_report(parser, place, __VA_ARGS__), ACLSIM_MALFORMED)
void asm_report(asm_parser *p, const char *place, const char *format, ...) PRINTF_LIKE(3, 4);

/* Skips blanks and a comment, and gives the next character. */
char asm_peek(asm_parser *p);
bool asm_accept(asm_parser *p, const char *token);
asm_name asm_read_name(asm_parser *p);                /* of length 0 if no name follows */
bool asm_name_is(asm_name name, const char *keyword); /* in any letter case */

const asm_symbol *asm_find(void *const *tree, asm_name name);
aclsim_status asm_define(asm_parser *p, void **tree, asm_name name, asm_value value);
void asm_forget(void **tree);

aclsim_status asm_read_expression(asm_parser *p, asm_value *value);

#endif
