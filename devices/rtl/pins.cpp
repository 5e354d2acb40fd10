#include "devices/rtl/pins.h"

#include <Vvector_unit.h>
#include <verilated_vcd_c.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace
{

constexpr uint64_t waveform_limit_bytes = uint64_t{1} << 30;

// Keeps write errors from Verilator, which would end the host program.
class WaveformFile : public VerilatedVcdFile
{
public:
    ssize_t write(const char *data, ssize_t size) override
    {
        ssize_t written = failure ? size : VerilatedVcdFile::write(data, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR) {
            failure = errno;
            return size;
        }
        bytes += std::max<ssize_t>(written, 0);
        return written;
    }

    int failure = 0;
    uint64_t bytes = 0;
};

struct Context : VerilatedContext {
    Context()
    {
        threads(1);
        traceEverOn(true);
    }
};

} // namespace

struct rtl_pins {
    Context context;
    Vvector_unit top{&context, "aclsim"};
    WaveformFile file;
    std::unique_ptr<VerilatedVcdC> waveform;
    char stopped_by[256] = "";

    template <typename Work> void guarded(Work work)
    {
        if (*stopped_by)
            return;
        Verilated::threadContextp(&context);
        try {
            work();
        } catch (const std::exception &cause) {
            snprintf(stopped_by, sizeof stopped_by, "%s", cause.what());
        }
    }

    // Inputs change while the clock is low. A cycle is two units of the waveform's time.
    void tick()
    {
        for (int level : {0, 1}) {
            top.clk_i = level;
            top.eval();
            if (waveform && file.bytes < waveform_limit_bytes)
                waveform->dump(context.time());
            context.timeInc(1);
        }
    }

    void pulse(CData &pin)
    {
        pin = 1;
        guarded([this] { tick(); });
        pin = 0;
    }

    void record(const char *path)
    {
        waveform = std::make_unique<VerilatedVcdC>(&file);
        top.trace(waveform.get(), 99);
        waveform->open(path);
        if (!waveform->isOpen())
            throw std::runtime_error(std::string("cannot write the waveform: ") + strerror(errno));
    }
};

aclsim_status rtl_pins_new(const char *waveform, rtl_pins **pins, aclsim_error *error)
{
    *pins = nullptr;
    try {
        auto made = std::make_unique<rtl_pins>();
        if (waveform)
            made->record(waveform);
        made->top.rst_ni = 0;
        made->tick();
        made->top.rst_ni = 1;
        *pins = made.release();
    } catch (const std::bad_alloc &) {
        return out_of_memory(error);
    } catch (const std::exception &cause) {
        return set_error(error, ACLSIM_IO, "%s: %s", waveform ? waveform : "the RTL", cause.what());
    }
    return ACLSIM_OK;
}

void rtl_pins_free(rtl_pins *pins)
{
    if (pins)
        Verilated::threadContextp(&pins->context);
    delete pins;
}

bool rtl_pins_offer(rtl_pins *pins, const uint64_t *instruction, const isa_operands *operands)
{
    Vvector_unit &top = pins->top;
    for (unsigned i = 0; i <= isa_operand_count(instruction); i++) {
        top.word_i = instruction[i];
        top.register_i = i ? static_cast<uint64_t>(operands->values[i - 1]) -
                                 static_cast<uint64_t>(isa_operand_constant(instruction[i]))
                           : 0;
        pins->pulse(top.word_valid_i);
    }
    return top.supported_o;
}

void rtl_pins_write_line(rtl_pins *pins, int line, const uint8_t *data)
{
    static_assert(sizeof pins->top.line_data_i == RTL_LINE_BYTES);
    pins->top.line_i = line;
    memcpy(pins->top.line_data_i.data(), data, RTL_LINE_BYTES);
    pins->pulse(pins->top.line_write_i);
}

void rtl_pins_read_line(rtl_pins *pins, int line, uint8_t *data)
{
    pins->top.line_i = line;
    pins->pulse(pins->top.line_read_i);
    memcpy(data, pins->top.line_data_o.data(), RTL_LINE_BYTES);
}

rtl_outcome rtl_pins_run(rtl_pins *pins, const rtl_setting *setting)
{
    Vvector_unit &top = pins->top;
    memcpy(top.mask_i.data(), setting->mask, sizeof setting->mask);
    top.saturate_i = setting->saturate;
    top.saturate_fp32_i = setting->saturate_fp32;
    top.repeat_cycles_i = setting->repeat_cycles;
    top.clear_overflow_i = 1;
    pins->pulse(top.start_i);
    top.clear_overflow_i = 0;

    rtl_outcome outcome{};
    pins->guarded([&] {
        for (int64_t waited = 0; top.busy_o; waited++) {
            if (waited == setting->patience_cycles)
                throw std::runtime_error("it is still busy after " + std::to_string(waited) +
                                         " cycles");
            outcome.cycles += top.fetching_o;
            pins->tick();
        }
    });
    outcome.overflowed = top.overflow_o;
    return outcome;
}

const char *rtl_pins_finish(rtl_pins *pins)
{
    if (pins->waveform)
        pins->guarded([pins] {
            pins->waveform->flush();
            if (pins->file.failure)
                throw std::runtime_error(std::string("cannot write the waveform: ") +
                                         strerror(pins->file.failure));
        });
    return *pins->stopped_by ? pins->stopped_by : nullptr;
}
