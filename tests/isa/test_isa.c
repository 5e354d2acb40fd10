/* The table, assembler, disassembler, builder and kernel binaries. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "isa/asm/assemble.h"
#include "isa/asm/disassemble.h"
#include "isa/asm/manual.h"
#include "isa/base/dtype.h"
#include "isa/base/file.h"

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 24;
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

static isa_module assemble(const char *text)
{
    isa_module module = {0};
    aclsim_error error;
    if (isa_assemble(text, "k.s", &module, &error))
        fail_msg("%s", error.message);
    return module;
}

static void assert_same_code(const aclsim_kernel *a, const aclsim_kernel *b)
{
    assert_int_equal(a->count, b->count);
    assert_int_equal(a->engine, b->engine);
    assert_int_equal(a->vector_entry, b->vector_entry);
    assert_memory_equal(a->words, b->words, a->starts[a->count] * sizeof *a->words);
}

static void assert_assembles_to(const char *text, const aclsim_kernel *kernel)
{
    isa_module module = assemble(text);
    assert_same_code(module.kernels[0], kernel);
    isa_module_free(&module);
}

static byte_buffer read_source_file(const char *name)
{
    byte_buffer path = {0}, content = {0};
    buffer_printf(&path, "%s/%s", getenv("ACLSIM_SOURCE_DIR"), name);
    assert_int_equal(file_read(path.data, 1 << 20, &content, NULL), ACLSIM_OK);
    buffer_free(&path);
    return content;
}

static void encodes_as_documented(void **state)
{
    (void)state;
    isa_module module = assemble(".const N = 2 + 3 * (1 << 4)\n"
                                 ".KERNEL k Vector ; a comment\n"
                                 ".reg i\n"
                                 "top: add i, r3 - 1, N\n"
                                 "  vdup.f16 value=-1/2.0, # continued\n"
                                 "      dst=0x20\n"
                                 "  jmp top\n");
    const uint64_t minus_one = 0xffffffffffffff00;
    const uint64_t words[] = {
        0x0304,    0xff00, minus_one | 3, 50 << 8, 0x0870,    0x100,  0x2000, 0xbf00000000,
        minus_one, 0x100,  minus_one,     0x100,   minus_one, 0x0120, 0,
    };
    assert_int_equal(module.kernels[0]->starts[3], COUNT_OF(words));
    assert_memory_equal(module.kernels[0]->words, words, sizeof words);
    isa_module_free(&module);
}

static uint64_t random_operand(unsigned opcode, isa_kind kind, uint64_t *seed)
{
    if (kind == ISA_KIND_REG || kind == ISA_KIND_LABEL)
        return isa_operand(0, kind == ISA_KIND_REG ? 1 + next_random(seed) % 255
                                                   : next_random(seed) % 2);
    if (kind < ISA_KIND_TYPE)
        return isa_operand(next_random(seed) % 2 ? next_random(seed) % 256 : 0,
                           (int64_t)(next_random(seed) % (UINT64_C(3) << 31)) - (INT64_C(1) << 30));
    for (;;) {
        int value = (int)(next_random(seed) % DTYPE_LIMIT);
        if (kind == ISA_KIND_TYPE ? dtype_in_set(value, isa_table[opcode].types)
                                  : isa_enum_name(kind, value) && value != ACLSIM_PIPE_ALL)
            return isa_operand(0, value);
    }
}

static void every_instruction_survives_disassembly(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < 40 * ISA_OPCODES; round++) {
        unsigned opcode = round % ISA_OPCODES;
        if (!isa_table[opcode].mnemonic)
            continue;
        const isa_format_info *format = isa_format_of(opcode);
        uint64_t words[ACLSIM_MAX_OPERANDS + 2] = {isa_header(opcode, format->count)};
        for (int i = 0; i < format->count; i++)
            words[i + 1] = random_operand(opcode, format->operands[i].kind, &seed);
        words[format->count + 1] = ACLSIM_OP_end;
        aclsim_kernel *kernel;
        assert_int_equal(isa_kernel_decode("a name", ACLSIM_ENGINE_CUBE, 0, words,
                                           format->count + 2, &kernel, NULL),
                         ACLSIM_OK);
        byte_buffer text = {0};
        isa_disassemble(kernel, &text);
        assert_assembles_to(text.data, kernel);
        buffer_free(&text);
        aclsim_kernel_release(kernel);
    }
}

static void mistakes_name_place_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "k.s:1:1: the file has no `.kernel`"},
        {"end", "k.s:1:1: expected `.kernel NAME`"},
        {".kernel k\n vad.f16", "k.s:2:2: unknown instruction vad"},
        {".kernel k\nvadd 0, 0, 0", "k.s:2:5: expected a suffix"},
        {".kernel k\nvadd.f16 0, 0", "k.s:2:1: vadd needs the operand `src1`"},
        {".kernel k\nvexp.i32 0, 0", "cannot be int32; it takes f32, f16"},
        {".kernel k\nvabs.f16 dts=0", "k.s:2:10: vabs has no such operand; it takes dst, src"},
        {".kernel k\nvabs.f16 0, dst=0", "`dst` is given twice"},
        {".kernel k\nvabs.f16 0,\n", "ends in the middle"},
        {".kernel k\nmov r0, 1", "other than r0"},
        {".kernel k\nmov r256, 1", "r0 to r255"},
        {".kernel k\nmov r1, r2 * 2", "k.s:2:12: an operand is one register plus an integer"},
        {".kernel k\nmov r1, 1 / 0", "division by zero"},
        {".kernel k\nmov r1, 1.5", "must be an integer"},
        {".kernel k\nmov r1, 1 << 60", "56 bits"},
        {".kernel k\nmov r1, size", "k.s:2:9: size is not defined"},
        {".kernel k\n.reg a\nmov r255, 0", "already given r255"},
        {".kernel k\njmp nowhere", "k.s:2:5: there is no label nowhere"},
        {".kernel k\na:\na: end", "k.s:3:1: a is already defined"},
        {".kernel k\nset_flag mte2, vec", "`to` is one of s, v, m"},
        {".kernel k\nmov r1, 1", "must close with end"},
        {".kernel k mixed\nend", "has a vector part"},
        {".kernel k mixed\na: end\n.vector_part\njmp a", "jumps out of its program"},
        {".kernel k\nend\n.kernel k\nend", "k.s:3:9: two kernels are named k"},
        {".const a = -----------------------------------------------------------------1",
         "at most 64 deep"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        isa_module module = {0};
        aclsim_error error;
        assert_int_equal(isa_assemble(cases[i][0], "k.s", &module, &error), ACLSIM_MALFORMED);
        assert_holds(error.message, cases[i][1]);
        assert_int_equal(module.count, 0);
    }
}

static void builder_emits_loops_and_branches(void **state)
{
    (void)state;
    aclsim_builder *b = aclsim_builder_new("k", ACLSIM_ENGINE_VECTOR);
    aclsim_value size = aclsim_arg(b, 2);
    aclsim_value i = aclsim_for(b, 0, size, aclsim_mul(b, 4, 8));
    aclsim_if(b, i, ACLSIM_COND_GT, 5);
    ACLSIM_EMIT(b, vdup, .type = ACLSIM_F32, .dst = aclsim_mul(b, i, 2) - 64,
                .value = aclsim_float(3));
    aclsim_else(b);
    aclsim_wide(b, UINT64_C(0x7000000000000001));
    aclsim_end(b);
    aclsim_end(b);
    aclsim_kernel *kernel = aclsim_builder_finish(b, NULL);
    assert_non_null(kernel);
    assert_assembles_to(".kernel k\n arg r1, 2\n mov r2, 0\n bge r2, r1, done\n"
                        "top: bge 5, r2, other\n mul r3, r2, 2\n vdup.f32 r3-64, 3\n jmp next\n"
                        "other: pack r3, 0x70000000, 1\n"
                        "next: add r2, r2, 32\n blt r2, r1, top\n done: end",
                        kernel);
    aclsim_kernel_release(kernel);
}

static void assert_builder_fails(aclsim_builder *b, const char *cause)
{
    aclsim_error error;
    assert_null(aclsim_builder_finish(b, &error));
    assert_holds(error.message, cause);
}

static void builder_reports_its_first_mistake(void **state)
{
    (void)state;
    aclsim_builder *b = aclsim_builder_new("k", ACLSIM_ENGINE_VECTOR);
    ACLSIM_EMIT(b, load, .dst = 0, .src = 0);
    aclsim_end(b);
    assert_builder_fails(b, "operand `bytes` of load is missing");

    b = aclsim_builder_new("k", ACLSIM_ENGINE_VECTOR);
    aclsim_value x = aclsim_arg(b, 0);
    aclsim_variable(b, x + x);
    assert_builder_fails(b, "nor one register plus");

    b = aclsim_builder_new("k", ACLSIM_ENGINE_VECTOR);
    x = aclsim_for(b, 0, 4, 1);
    aclsim_end(b);
    aclsim_set_flag(b, ACLSIM_PIPE_V, ACLSIM_PIPE_S, x);
    assert_builder_fails(b, "scope has ended");

    b = aclsim_builder_new("k", ACLSIM_ENGINE_VECTOR);
    aclsim_begin(b);
    assert_builder_fails(b, "lack their aclsim_end");

    aclsim_end(NULL);
    assert_builder_fails(NULL, "out of memory");
}

static void version_1_binary_loads(void **state)
{
    (void)state;
    byte_buffer source = read_source_file("tests/isa/data/v1.s");
    byte_buffer binary = read_source_file("tests/isa/data/v1.bin");
    isa_module expected = assemble(source.data), module = {0};
    assert_int_equal(isa_module_decode(binary.data, binary.size, &module, NULL), ACLSIM_OK);
    assert_int_equal(module.count, 2);
    for (size_t i = 0; i < module.count; i++)
        assert_same_code(isa_module_find(&expected, module.kernels[i]->name), module.kernels[i]);
    isa_module_free(&module);
    isa_module_free(&expected);
    buffer_free(&source);
    buffer_free(&binary);
}

static void cut_or_damaged_binaries_are_refused(void **state)
{
    (void)state;
    byte_buffer binary = read_source_file("tests/isa/data/v1.bin");
    isa_module module = {0};
    for (size_t at = 0; at < binary.size; at++) {
        assert_int_equal(isa_module_decode(binary.data, at, &module, NULL), ACLSIM_MALFORMED);
        binary.data[at] ^= 0x41;
        assert_int_equal(isa_module_decode(binary.data, binary.size, &module, NULL),
                         ACLSIM_MALFORMED);
        binary.data[at] ^= 0x41;
    }
    buffer_free(&binary);
}

static void mutated_assembly_is_refused_or_round_trips(void **state)
{
    (void)state;
    byte_buffer source = read_source_file("tests/isa/data/v1.s");
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        size_t at = next_random(&seed) % source.size;
        char original = source.data[at];
        source.data[at] = "\0\n.,:=(-r9\"\xff"[next_random(&seed) % 12];
        isa_module module = {0};
        aclsim_error error;
        if (isa_assemble(source.data, "k.s", &module, &error)) {
            assert_memory_equal(error.message, "k.s:", 4);
        } else {
            byte_buffer text = {0};
            isa_disassemble(module.kernels[0], &text);
            assert_assembles_to(text.data, module.kernels[0]);
            buffer_free(&text);
        }
        isa_module_free(&module);
        source.data[at] = original;
    }
    buffer_free(&source);
}

static void manual_is_current(void **state)
{
    (void)state;
    byte_buffer stored = read_source_file("docs/instructions.md"), made = {0};
    isa_write_manual(&made);
    if (strcmp(stored.data, made.data) != 0)
        fail_msg("run: aclsim asm --manual -o docs/instructions.md");
    buffer_free(&stored);
    buffer_free(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodes_as_documented),
        cmocka_unit_test(every_instruction_survives_disassembly),
        cmocka_unit_test(mistakes_name_place_and_cause),
        cmocka_unit_test(builder_emits_loops_and_branches),
        cmocka_unit_test(builder_reports_its_first_mistake),
        cmocka_unit_test(version_1_binary_loads),
        cmocka_unit_test(cut_or_damaged_binaries_are_refused),
        cmocka_unit_test(mutated_assembly_is_refused_or_round_trips),
        cmocka_unit_test(manual_is_current),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
