/* One kernel task under way: its values pass, and what its timing pass has added up so far. */
#ifndef DEVICES_SOC_LAUNCH_H
#define DEVICES_SOC_LAUNCH_H

#include "devices/soc/clock.h"
#include "sim/check/watch.h"
#include "sim/machine.h"
#include "sim/timing/cross.h"

namespace soc
{

// What every launch on a device shares.
struct Platform {
    dev_config config;
    sim_machine *machine;

    const profile_values &values() const
    {
        return config.profile->values;
    }
    const sim_params &params() const
    {
        return config.profile->params;
    }
};

enum CoreKind { vector_core, cube_core }; // a coupled core counts as a cube core

// None of it uses SystemC, and the three calls that reach the values pass or the driver belong
// Outside.
class Launch
{
public:
    Launch(const Platform &platform, dev_task &task);
    ~Launch();
    Launch(const Launch &) = delete;
    Launch &operator=(const Launch &) = delete;

    bool open();                    // false if it failed
    void close(dev_result &result); // gives the outcome and statistics, which last as long as this
    void flush_rows();

    // The first failure stands, unless the values pass has a fault of its own.
    void fail(dev_outcome outcome, const char *format, ...) PRINTF_LIKE(3, 4);
    const dev_kernel_task &task() const
    {
        return task_.kernel;
    }
    bool traces_instructions() const
    {
        return rows_ != nullptr;
    }
    bool add_row(const trace_instruction &row); // true when they have to be flushed

    const bool uses[2]; // by CoreKind
    const uint32_t parts_per_block;
    const uint32_t capacity_blocks; // that the chip can run at once

    sim_launch *values_pass = nullptr;
    sim_cross *cross = nullptr; // made at the first set
    Tick start = never, end = never;
    Tick origin = 0; // of its cycles
    uint64_t serial = 0;
    uint32_t dispatched_blocks = 0, resident_blocks = 0, running_parts = 0, blocked_parts = 0;
    int64_t next_dispatch_cycle = 0;
    trace_kernel_stats stats{};

    struct Totals {
        int64_t cycles, hbm_bytes;
        int64_t core_cycles[2];
        uint32_t cores[2];
        trace_pipe pipes[2][ACLSIM_PIPES];
    } totals{};

private:
    void add_timing_stats();

    const Platform &platform_;
    dev_task &task_;
    sim_watch *watch_ = nullptr;
    void *args_ = nullptr; // read from device memory
    trace_instruction *rows_ = nullptr;
    size_t row_count_ = 0;
    dev_outcome outcome_ = DEV_DONE;
    sim_fault fault_;
};

} // namespace soc

#endif
