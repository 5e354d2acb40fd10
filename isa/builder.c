/* The C builder. A register operand is REGISTER_TAG + (number << 44) + offset. */
#include <aclsim/builder.h>
#include <stdlib.h>
#include <string.h>

#include "isa/integer.h"
#include "isa/kernel.h"

#define REGISTER_TAG (INT64_C(1) << 60)
#define REGISTER_SHIFT 44
#define CONSTANT_LIMIT (INT64_C(1) << 43)
#define MAX_DEPTH 64

typedef enum scope_kind { SCOPE_PLAIN, SCOPE_FOR, SCOPE_IF, SCOPE_ELSE } scope_kind;

typedef struct scope {
    scope_kind kind;
    unsigned first_register;
    size_t exit_word; /* the target of the branch that skips the scope; 0 if there is none */
    uint32_t top;
    aclsim_value counter, limit, step;
} scope;

struct aclsim_builder {
    char *name;
    aclsim_engine engine;
    uint64_t *words;
    size_t word_count, word_capacity;
    uint32_t pc, vector_entry;
    unsigned next_register;
    scope scopes[MAX_DEPTH];
    int depth;
    aclsim_error error;
};

static bool usable(const aclsim_builder *b)
{
    return b && b->error.status == ACLSIM_OK;
}

#define FAIL(b, ...) error_format(&(b)->error, ACLSIM_INVALID, __VA_ARGS__)

bool aclsim_is_constant(aclsim_value value)
{
    return value > -CONSTANT_LIMIT && value < CONSTANT_LIMIT;
}

static bool encode(aclsim_value value, uint64_t *word)
{
    if (aclsim_is_constant(value)) {
        *word = isa_operand(0, value);
        return true;
    }
    uint64_t reg = ((uint64_t)value - REGISTER_TAG + CONSTANT_LIMIT) >> REGISTER_SHIFT;
    if (reg < 1 || reg >= ACLSIM_REGISTERS)
        return false;
    *word = isa_operand(reg, value - REGISTER_TAG - (int64_t)(reg << REGISTER_SHIFT));
    return true;
}

aclsim_builder *aclsim_builder_new(const char *name, aclsim_engine engine)
{
    aclsim_builder *b = calloc(1, sizeof *b);
    if (!b)
        return NULL;
    b->name = strdup(name ? name : "");
    if (!b->name) {
        free(b);
        return NULL;
    }
    b->engine = engine;
    b->next_register = 1;
    return b;
}

/* What is wrong with the operand, or NULL. */
static const char *encode_operand(const aclsim_builder *b, const isa_operand_info *operand,
                                  aclsim_value value, uint64_t *word)
{
    if (value == ACLSIM_REQUIRED)
        value = operand->fallback;
    if (value == ACLSIM_REQUIRED)
        return "is missing";
    if (!encode(value, word))
        return "is neither a constant below 2^43 nor one register plus such a constant";
    if (isa_operand_register(*word) >= b->next_register)
        return "uses a register whose scope has ended";
    if (operand->kind == ISA_KIND_REG) {
        if (!isa_operand_register(*word) || isa_operand_constant(*word))
            return "must be a plain register";
        *word = isa_operand(0, isa_operand_register(*word));
    }
    return NULL;
}

void aclsim_emit(aclsim_builder *b, aclsim_opcode opcode, const aclsim_value *operands,
                 size_t count)
{
    if (!usable(b))
        return;
    if ((unsigned)opcode >= ISA_OPCODES || !isa_table[opcode].mnemonic || (count && !operands)) {
        FAIL(b, "opcode %d is unknown, or its operands are NULL", (int)opcode);
        return;
    }
    if (b->pc >= ISA_MAX_INSTRUCTIONS) {
        FAIL(b, "a kernel has at most %u instructions", ISA_MAX_INSTRUCTIONS);
        return;
    }
    const isa_format_info *format = isa_format_of(opcode);
    if (!RESERVE(b->words, b->word_capacity, b->word_count + 1 + format->count)) {
        (void)out_of_memory(&b->error);
        return;
    }
    uint64_t *instruction = b->words + b->word_count;
    instruction[0] = isa_header(opcode, format->count);
    for (size_t i = 0; i < (size_t)format->count; i++) {
        const char *problem =
            encode_operand(b, &format->operands[i], i < count ? operands[i] : ACLSIM_REQUIRED,
                           &instruction[i + 1]);
        if (problem) {
            FAIL(b, "operand `%s` of %s %s", format->operands[i].name, isa_table[opcode].mnemonic,
                 problem);
            return;
        }
    }
    if (isa_check_instruction(instruction, &b->error) == ACLSIM_OK) {
        b->word_count += 1 + format->count;
        b->pc++;
    }
}

static void end_part(aclsim_builder *b)
{
    if (usable(b) && b->depth)
        FAIL(b, "%d scopes lack their aclsim_end", b->depth);
    aclsim_emit(b, ACLSIM_OP_end, NULL, 0);
}

void aclsim_begin_vector_part(aclsim_builder *b)
{
    if (usable(b) && (b->engine != ACLSIM_ENGINE_MIXED || b->vector_entry))
        FAIL(b, "only a mixed kernel has a vector part, and only one");
    end_part(b);
    if (usable(b)) {
        b->vector_entry = b->pc;
        b->next_register = 1;
    }
}

aclsim_kernel *aclsim_builder_finish(aclsim_builder *b, aclsim_error *error)
{
    if (!b) {
        (void)out_of_memory(error);
        return NULL;
    }
    aclsim_kernel *kernel = NULL;
    end_part(b);
    if (usable(b))
        isa_kernel_decode(b->name, b->engine, b->vector_entry, b->words, b->word_count, &kernel,
                          error);
    else
        error_format(error, b->error.status, "kernel %s: instruction %u: %s", b->name, b->pc,
                     b->error.message);
    free(b->name);
    free(b->words);
    free(b);
    return kernel;
}

void aclsim_set_flag(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to, aclsim_value id)
{
    ACLSIM_EMIT(b, set_flag, .from = from, .to = to, .id = id);
}

void aclsim_wait_flag(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to, aclsim_value id)
{
    ACLSIM_EMIT(b, wait_flag, .from = from, .to = to, .id = id);
}

void aclsim_barrier(aclsim_builder *b, aclsim_pipe pipe)
{
    ACLSIM_EMIT(b, barrier, .pipe = pipe);
}

/* ---- Scalar values ---- */

aclsim_value aclsim_register(aclsim_builder *b)
{
    if (usable(b) && b->next_register == ACLSIM_REGISTERS)
        FAIL(b, "all %d registers are in use; free some with aclsim_begin and aclsim_end",
             ACLSIM_REGISTERS - 1);
    return REGISTER_TAG + ((int64_t)(usable(b) ? b->next_register++ : 1) << REGISTER_SHIFT);
}

/* Emits an instruction whose operands are a new register and up to two sources. */
static aclsim_value produce(aclsim_builder *b, aclsim_opcode opcode, aclsim_value x, aclsim_value y)
{
    aclsim_value operands[] = {aclsim_register(b), x, y};
    aclsim_emit(b, opcode, operands, COUNT_OF(operands));
    return operands[0];
}

aclsim_value aclsim_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

aclsim_value aclsim_wide(aclsim_builder *b, uint64_t bits)
{
    if (aclsim_is_constant((int64_t)bits))
        return (int64_t)bits;
    return produce(b, ACLSIM_OP_pack, (int64_t)(bits >> 32), (uint32_t)bits);
}

aclsim_value aclsim_arg(aclsim_builder *b, aclsim_value index)
{
    return produce(b, ACLSIM_OP_arg, index, 0);
}

aclsim_value aclsim_block_id(aclsim_builder *b)
{
    return produce(b, ACLSIM_OP_block_id, 0, 0);
}

aclsim_value aclsim_block_count(aclsim_builder *b)
{
    return produce(b, ACLSIM_OP_block_count, 0, 0);
}

aclsim_value aclsim_sub_id(aclsim_builder *b)
{
    return produce(b, ACLSIM_OP_sub_id, 0, 0);
}

aclsim_value aclsim_variable(aclsim_builder *b, aclsim_value initial)
{
    return produce(b, ACLSIM_OP_mov, initial, 0);
}

void aclsim_assign(aclsim_builder *b, aclsim_value variable, aclsim_value value)
{
    ACLSIM_EMIT(b, mov, .rd = variable, .a = value);
}

aclsim_value aclsim_compute(aclsim_builder *b, aclsim_opcode opcode, aclsim_value x, aclsim_value y)
{
    isa_format_id format = isa_table[(unsigned)opcode % ISA_OPCODES].format;
    if (usable(b) && format != ISA_FORMAT_binary && format != ISA_FORMAT_fbinary)
        FAIL(b, "aclsim_compute takes a scalar instruction with two sources");
    int64_t folded;
    if (aclsim_is_constant(x) && aclsim_is_constant(y) && isa_integer_result(opcode, x, y, &folded))
        return aclsim_wide(b, (uint64_t)folded);
    return produce(b, opcode, x, y);
}

/* Whether value + offset is still an operand with value's register. */
static bool can_offset(aclsim_value value, aclsim_value offset)
{
    uint64_t word;
    return aclsim_is_constant(offset) && encode(value, &word) &&
           aclsim_is_constant(isa_operand_constant(word) + offset);
}

aclsim_value aclsim_add(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    return can_offset(x, y) || can_offset(y, x) ? x + y : aclsim_compute(b, ACLSIM_OP_add, x, y);
}

aclsim_value aclsim_sub(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    return aclsim_is_constant(y) ? aclsim_add(b, x, -y) : aclsim_compute(b, ACLSIM_OP_sub, x, y);
}

aclsim_value aclsim_mul(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    if (x == 0 || y == 1)
        return x;
    return y == 0 || x == 1 ? y : aclsim_compute(b, ACLSIM_OP_mul, x, y);
}

aclsim_value aclsim_div(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    return y == 1 ? x : aclsim_compute(b, ACLSIM_OP_div, x, y);
}

aclsim_value aclsim_rem(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    return y == 1 ? 0 : aclsim_compute(b, ACLSIM_OP_rem, x, y);
}

aclsim_value aclsim_min(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    return aclsim_compute(b, ACLSIM_OP_min, x, y);
}

aclsim_value aclsim_max(aclsim_builder *b, aclsim_value x, aclsim_value y)
{
    return aclsim_compute(b, ACLSIM_OP_max, x, y);
}

/* ---- Control flow ---- */

static scope *open_scope(aclsim_builder *b, scope_kind kind)
{
    if (usable(b) && b->depth == MAX_DEPTH)
        FAIL(b, "scopes nest at most %d deep", MAX_DEPTH);
    if (!usable(b))
        return NULL;
    b->scopes[b->depth] = (scope){.kind = kind, .first_register = b->next_register};
    return &b->scopes[b->depth++];
}

/* Emits a branch whose target `land` fills in, and returns the word that holds it. */
static size_t branch_forward(aclsim_builder *b, aclsim_opcode opcode, aclsim_value x,
                             aclsim_value y)
{
    ACLSIM_EMIT_AS(b, branch, opcode, .a = x, .b = y, .target = 0);
    return usable(b) ? b->word_count - 1 : 0;
}

static void land(aclsim_builder *b, size_t word)
{
    if (word)
        b->words[word] = isa_operand(0, b->pc);
}

aclsim_value aclsim_for(aclsim_builder *b, aclsim_value first, aclsim_value limit,
                        aclsim_value step)
{
    if (usable(b) && step <= 0)
        FAIL(b, "a loop's step must be positive");
    scope *loop = open_scope(b, SCOPE_FOR);
    aclsim_value counter = aclsim_variable(b, first);
    if (!loop)
        return counter;
    if (!aclsim_is_constant(first) || !aclsim_is_constant(limit) || first >= limit)
        loop->exit_word = branch_forward(b, ACLSIM_OP_bge, counter, limit);
    loop->top = b->pc;
    loop->counter = counter;
    loop->limit = limit;
    loop->step = step;
    return counter;
}

void aclsim_if(aclsim_builder *b, aclsim_value x, aclsim_cond cond, aclsim_value y)
{
    static const struct {
        aclsim_opcode opcode;
        bool swap;
    } skips[] = {
        [ACLSIM_COND_EQ] = {ACLSIM_OP_bne, false}, [ACLSIM_COND_NE] = {ACLSIM_OP_beq, false},
        [ACLSIM_COND_LT] = {ACLSIM_OP_bge, false}, [ACLSIM_COND_LE] = {ACLSIM_OP_blt, true},
        [ACLSIM_COND_GT] = {ACLSIM_OP_bge, true},  [ACLSIM_COND_GE] = {ACLSIM_OP_blt, false},
    };
    if ((size_t)cond >= COUNT_OF(skips)) {
        if (usable(b))
            FAIL(b, "%d is not a condition", (int)cond);
        return;
    }
    scope *branch = open_scope(b, SCOPE_IF);
    if (branch)
        branch->exit_word = branch_forward(b, skips[cond].opcode, skips[cond].swap ? y : x,
                                           skips[cond].swap ? x : y);
}

void aclsim_else(aclsim_builder *b)
{
    if (usable(b) && (!b->depth || b->scopes[b->depth - 1].kind != SCOPE_IF))
        FAIL(b, "aclsim_else has no aclsim_if");
    ACLSIM_EMIT(b, jmp, .target = 0);
    if (!usable(b))
        return;
    scope *branch = &b->scopes[b->depth - 1];
    land(b, branch->exit_word);
    branch->kind = SCOPE_ELSE;
    branch->exit_word = b->word_count - 1;
    b->next_register = branch->first_register;
}

void aclsim_begin(aclsim_builder *b)
{
    open_scope(b, SCOPE_PLAIN);
}

void aclsim_end(aclsim_builder *b)
{
    if (usable(b) && !b->depth)
        FAIL(b, "aclsim_end has no open scope");
    if (!usable(b))
        return;
    const scope *closed = &b->scopes[--b->depth];
    if (closed->kind == SCOPE_FOR) {
        ACLSIM_EMIT(b, add, .rd = closed->counter, .a = closed->counter, .b = closed->step);
        ACLSIM_EMIT(b, blt, .a = closed->counter, .b = closed->limit, .target = closed->top);
    }
    land(b, closed->exit_word);
    b->next_register = closed->first_register;
}
