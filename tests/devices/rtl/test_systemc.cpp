// A small test bench for devices/rtl/systemc.h, and a pattern for others.
#include "devices/rtl/systemc.h"

#include <csetjmp>
#include <cstdarg>

extern "C" {
#include <cmocka.h>
}

#include "isa/kernel.h"

namespace
{

using sc_core::sc_signal;

struct Bench {
    sc_signal<bool> clk, rst_n, word_valid, supported, saturate, start, low, busy, fetching,
        overflow, line_read, line_write;
    sc_signal<uint64_t> word, register_value;
    sc_signal<uint32_t> repeat_cycles, line;
    sc_signal<rtl::VectorUnit::Mask> mask;
    sc_signal<rtl::VectorUnit::Line> line_in, line_out;
    rtl::VectorUnit unit{"unit"};

    Bench()
    {
        unit.clk_i(clk);
        unit.rst_ni(rst_n);
        unit.word_valid_i(word_valid);
        unit.word_i(word);
        unit.register_i(register_value);
        unit.supported_o(supported);
        unit.mask_i(mask);
        unit.saturate_i(saturate);
        unit.saturate_fp32_i(low);
        unit.repeat_cycles_i(repeat_cycles);
        unit.start_i(start);
        unit.clear_overflow_i(low);
        unit.busy_o(busy);
        unit.fetching_o(fetching);
        unit.overflow_o(overflow);
        unit.line_read_i(line_read);
        unit.line_write_i(line_write);
        unit.line_i(line);
        unit.line_data_i(line_in);
        unit.line_data_o(line_out);
    }

    void cycle()
    {
        for (bool level : {false, true}) {
            clk = level;
            sc_core::sc_start(1, sc_core::SC_NS);
        }
    }

    void pulse(sc_signal<bool> &pin)
    {
        pin = true;
        cycle();
        pin = false;
    }

    void offer(aclsim_opcode opcode, std::vector<int64_t> operands)
    {
        const isa_format_info *format = isa_format_of(opcode);
        word = isa_header(opcode, format->count);
        pulse(word_valid);
        for (size_t i = 0; i < static_cast<size_t>(format->count); i++) {
            word = isa_operand(0, i < operands.size() ? operands[i] : format->operands[i].fallback);
            pulse(word_valid);
        }
    }
};

void a_bench_adds_and_keeps_the_status(void **)
{
    Bench b;
    b.cycle();
    b.rst_n = true;

    rtl::VectorUnit::Line data;
    data.set_word(0, 0x7bff3c00); // 1, 65504
    data.set_word(1, 0x00004200); // 3, which the mask leaves out
    b.line_in = data;
    b.pulse(b.line_write);

    b.offer(ACLSIM_OP_vexp, {ACLSIM_F16, 0, 0});
    assert_false(b.supported.read());
    b.mask = 3;
    b.saturate = true;
    b.repeat_cycles = 1;
    for (uint32_t expected : {0x7bff4000U, 0x7bff4400U}) {
        b.offer(ACLSIM_OP_vadd, {ACLSIM_F16, 0, 0, 0});
        assert_true(b.supported.read());
        int cycles = 0;
        for (b.pulse(b.start); b.busy && cycles < 100; cycles++)
            b.cycle();
        assert_int_equal(cycles, 2 + 4); // a read and a write of one bank, then four stages
        b.pulse(b.line_read);
        assert_int_equal(b.line_out.read().get_word(0), expected);
        assert_int_equal(b.line_out.read().get_word(1), 0x4200);
        assert_true(b.overflow.read());
        b.mask = 1; // the second sum does not overflow
    }
}

} // namespace

int sc_main(int, char *[])
{
    const CMUnitTest tests[] = {cmocka_unit_test(a_bench_adds_and_keeps_the_status)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
