/*
 * Rewrites 64-bit integer operations as 32-bit ones, which the vector unit has.
 * Sums and products work on 16-bit digits, so that no lane ever overflows or saturates.
 */
#include "driver/kernels/vector/vector.h"

#define DIGITS 4

static ex half_of(ex x, int half)
{
    const expr_node *node = &x.owner->nodes[x.node];
    if (node->kind == EXPR_CONSTANT)
        return ex_constant_bits(x.owner, ACLSIM_I32, (uint32_t)(node->bits >> 32 * half));
    if (node->kind == EXPR_JOIN)
        return (ex){x.owner, {.node = node->args[half]}};
    return expr_add_node(x.owner,
                         (expr_node){EXPR_HALF, 0, half, ACLSIM_I32, {x.node, -1, -1}, {0}});
}

static ex join(aclsim_dtype type, ex low, ex high)
{
    return expr_add_node(low.owner,
                         (expr_node){EXPR_JOIN, 0, 0, type, {low.node, high.node, -1}, {0}});
}

static ex digit_of_word(ex word, int upper)
{
    return ex_and(upper ? ex_binary(ACLSIM_OP_vshr, word, ex_number(16)) : word, 0xffff);
}

static ex digit(ex x, int place)
{
    return digit_of_word(half_of(x, place / 2), place % 2);
}

/* The number whose digits are these sums, once their carries have moved up. */
static ex from_columns(aclsim_dtype type, ex *columns)
{
    for (int place = 1; place < DIGITS; place++)
        columns[place] =
            ex_add(columns[place], ex_binary(ACLSIM_OP_vshr, columns[place - 1], ex_number(16)));
    ex halves[2];
    for (int half = 0; half < 2; half++)
        halves[half] = ex_or(digit_of_word(columns[2 * half], 0),
                             ex_binary(ACLSIM_OP_vshl, columns[2 * half + 1], ex_number(16)));
    return join(type, halves[0], halves[1]);
}

static ex add_or_subtract(aclsim_opcode opcode, ex x, ex y)
{
    ex columns[DIGITS];
    for (int place = 0; place < DIGITS; place++)
        columns[place] = ex_binary(opcode, digit(x, place), digit(y, place));
    return from_columns(ex_type(x), columns);
}

static ex multiply(ex x, ex y)
{
    ex columns[DIGITS] = {0};
    for (int i = 0; i < DIGITS; i++) {
        for (int j = 0; i + j < DIGITS; j++) {
            ex product = ex_mul(digit(x, i), digit(y, j));
            for (int place = i + j; place < DIGITS && place <= i + j + 1; place++) {
                ex part = digit_of_word(product, place - i - j);
                columns[place] = columns[place].owner ? ex_add(columns[place], part) : part;
            }
        }
    }
    return from_columns(ex_type(x), columns);
}

/* A half whose order as a signed number is right. */
static ex ordered_half(ex x, int half)
{
    return half && dtype_is_signed(ex_type(x)) ? half_of(x, 1)
                                               : ex_xor(half_of(x, half), INT32_MIN);
}

static ex compare(aclsim_cond cond, ex x, ex y)
{
    ex level = ex_is(half_of(x, 1), EQ, half_of(y, 1));
    return ex_select(level, ex_compare(cond, ordered_half(x, 0), ordered_half(y, 0)),
                     ex_compare(cond, ordered_half(x, 1), ordered_half(y, 1)));
}

static ex choose(ex pick, ex x, ex y)
{
    return join(ex_type(x), ex_select(pick, half_of(x, 0), half_of(y, 0)),
                ex_select(pick, half_of(x, 1), half_of(y, 1)));
}

/* The result has no owner if the operation is not one of these. */
static ex rewrite(const expr_node *node, const ex *args)
{
    ex x = args[0], y = args[1];
    aclsim_dtype type = ex_type(x);
    if (node->opcode == ACLSIM_OP_vsel)
        return choose(args[2], x, y);
    if (type != ACLSIM_I64 && type != ACLSIM_U64)
        return (ex){0};
    ex zero = ex_constant(x.owner, type, 0);
    switch (node->opcode) {
    case ACLSIM_OP_vadd:
    case ACLSIM_OP_vsub:
        return add_or_subtract(node->opcode, x, y);
    case ACLSIM_OP_vmul:
        return multiply(x, y);
    case ACLSIM_OP_vcmp:
        return compare(node->mode, x, y);
    case ACLSIM_OP_vmax:
    case ACLSIM_OP_vmin:
        return choose(
            compare(node->opcode == ACLSIM_OP_vmax ? ACLSIM_COND_GT : ACLSIM_COND_LT, x, y), x, y);
    case ACLSIM_OP_vabs:
        return choose(compare(ACLSIM_COND_LT, x, zero), add_or_subtract(ACLSIM_OP_vsub, zero, x),
                      x);
    case ACLSIM_OP_vand:
    case ACLSIM_OP_vor:
    case ACLSIM_OP_vxor:
        return join(type, ex_binary(node->opcode, half_of(x, 0), half_of(y, 0)),
                    ex_binary(node->opcode, half_of(x, 1), half_of(y, 1)));
    case ACLSIM_OP_vnot:
        return join(type, ex_not(half_of(x, 0)), ex_not(half_of(x, 1)));
    default:
        return (ex){0};
    }
}

bool expr_narrow(const expr *e, expr *result)
{
    int16_t renamed[EXPR_MAX_NODES];
    *result = *e;
    result->node_count = 0;
    for (int n = 0; n < e->node_count; n++) {
        expr_node node = e->nodes[n];
        ex args[3] = {0}, value = {0};
        for (int a = 0; a < 3 && node.args[a] >= 0; a++) {
            node.args[a] = renamed[node.args[a]];
            args[a] = (ex){result, {.node = node.args[a]}};
        }
        if (vector_unit_has(e, &e->nodes[n]))
            value = expr_add_node(result, node);
        else if (node.kind == EXPR_LANES && args[0].owner)
            value = rewrite(&node, args);
        if (!value.owner || result->mistake)
            return false;
        renamed[n] = (int16_t)value.node;
    }
    for (int i = 0; i < e->output_count; i++)
        result->results[i] = renamed[e->results[i]];
    return true;
}
