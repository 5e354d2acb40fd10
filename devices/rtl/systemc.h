// The Verilated vector unit as a SystemC module, with the ports of vector_unit.sv, for test
// benches.
#ifndef DEVICES_RTL_SYSTEMC_H
#define DEVICES_RTL_SYSTEMC_H

#include <Vvector_unit.h>

#include <systemc>

namespace rtl
{

// Inputs are sampled at the clock's rising edge, and outputs change a delta cycle later.
class VectorUnit : public sc_core::sc_module
{
public:
    using Mask = sc_dt::sc_bv<8 * sizeof(Vvector_unit::mask_i)>;
    using Line = sc_dt::sc_bv<8 * sizeof(Vvector_unit::line_data_i)>;

    sc_core::sc_in<bool> clk_i{"clk_i"}, rst_ni{"rst_ni"};

    sc_core::sc_in<bool> word_valid_i{"word_valid_i"};
    sc_core::sc_in<uint64_t> word_i{"word_i"}, register_i{"register_i"};
    sc_core::sc_out<bool> supported_o{"supported_o"};

    sc_core::sc_in<Mask> mask_i{"mask_i"};
    sc_core::sc_in<bool> saturate_i{"saturate_i"}, saturate_fp32_i{"saturate_fp32_i"};
    sc_core::sc_in<uint32_t> repeat_cycles_i{"repeat_cycles_i"};

    sc_core::sc_in<bool> start_i{"start_i"}, clear_overflow_i{"clear_overflow_i"};
    sc_core::sc_out<bool> busy_o{"busy_o"}, fetching_o{"fetching_o"}, overflow_o{"overflow_o"};

    sc_core::sc_in<bool> line_read_i{"line_read_i"}, line_write_i{"line_write_i"};
    sc_core::sc_in<uint32_t> line_i{"line_i"};
    sc_core::sc_in<Line> line_data_i{"line_data_i"};
    sc_core::sc_out<Line> line_data_o{"line_data_o"};

    SC_HAS_PROCESS(VectorUnit);
    explicit VectorUnit(const sc_core::sc_module_name &module_name)
        : sc_module(module_name), top_(&context_, name())
    {
        SC_METHOD(on_edge);
        sensitive << clk_i.pos();
        dont_initialize();
    }

private:
    struct Context : VerilatedContext {
        Context()
        {
            threads(1);
        }
    };

    template <int bits> static void copy(EData *words, const sc_dt::sc_bv<bits> &value)
    {
        for (int i = 0; i < bits / 32; i++)
            words[i] = value.get_word(i);
    }

    void on_edge()
    {
        top_.rst_ni = rst_ni;
        top_.word_valid_i = word_valid_i;
        top_.word_i = word_i;
        top_.register_i = register_i;
        copy(top_.mask_i.data(), mask_i.read());
        top_.saturate_i = saturate_i;
        top_.saturate_fp32_i = saturate_fp32_i;
        top_.repeat_cycles_i = repeat_cycles_i & 0x3ff;
        top_.start_i = start_i;
        top_.clear_overflow_i = clear_overflow_i;
        top_.line_read_i = line_read_i;
        top_.line_write_i = line_write_i;
        top_.line_i = line_i & 0x1ff;
        copy(top_.line_data_i.data(), line_data_i.read());
        for (int level : {0, 1}) {
            top_.clk_i = level;
            top_.eval();
        }

        supported_o = top_.supported_o;
        busy_o = top_.busy_o;
        fetching_o = top_.fetching_o;
        overflow_o = top_.overflow_o;
        Line line;
        for (int i = 0; i < line.length() / 32; i++)
            line.set_word(i, top_.line_data_o[i]);
        line_data_o = line;
    }

    Context context_;
    Vvector_unit top_;
};

} // namespace rtl

#endif
