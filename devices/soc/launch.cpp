#include "devices/soc/launch.h"

#include <cstdio>
#include <cstdlib>

namespace soc
{
namespace
{

constexpr size_t rows_per_flush = 1024;

bool on_vector_cores(const Platform &platform, const dev_task &task)
{
    return platform.params().split && task.kernel.kernel->engine != ACLSIM_ENGINE_CUBE;
}

bool on_cube_cores(const Platform &platform, const dev_task &task)
{
    return !platform.params().split || task.kernel.kernel->engine != ACLSIM_ENGINE_VECTOR;
}

bool has_pipe(bool split, int kind, int pipe)
{
    if (pipe == ACLSIM_PIPE_S || pipe == ACLSIM_PIPE_MTE2)
        return true;
    if (!split)
        return pipe != ACLSIM_PIPE_FIX;
    return (pipe == ACLSIM_PIPE_V || pipe == ACLSIM_PIPE_MTE3) == (kind == vector_core);
}

} // namespace

Launch::Launch(const Platform &platform, dev_task &task)
    : uses{on_vector_cores(platform, task), on_cube_cores(platform, task)},
      parts_per_block(
          uses[vector_core] && uses[cube_core] ? 1 + platform.values().vector_cores_per_cube : 1),
      capacity_blocks(uses[cube_core] ? platform.params().cube_cores
                                      : platform.params().vector_cores),
      platform_(platform), task_(task)
{
    stats.conflict_pc = TRACE_NO_PC;
}

Launch::~Launch()
{
    sim_cross_free(cross);
    sim_watch_free(watch_);
    free(rows_);
    free(args_);
}

void Launch::fail(dev_outcome outcome, const char *format, ...)
{
    if (outcome_ != DEV_DONE)
        return;
    outcome_ = outcome;
    int used = snprintf(fault_.message, sizeof fault_.message, "kernel %s: ", task().kernel->name);
    va_list args;
    va_start(args, format);
    vsnprintf(fault_.message + used, sizeof fault_.message - used, format, args);
    va_end(args);
}

bool Launch::open()
{
    dev_outcome fault = uses[cube_core] ? DEV_CORE_FAULT : DEV_VECTOR_FAULT;
    const dev_kernel_task &kernel = task();
    if (kernel.args_address && kernel.arg_bytes) {
        args_ = malloc(kernel.arg_bytes);
        if (!args_ ||
            !sim_memory_read(platform_.machine, kernel.args_address, args_, kernel.arg_bytes)) {
            fail(fault, "cannot read its %zu bytes of arguments from device memory",
                 kernel.arg_bytes);
            return false;
        }
    }
    if (kernel.trace_instructions && platform_.config.instructions &&
        platform_.config.mode != DEV_MODE_VALUES) {
        rows_ = static_cast<trace_instruction *>(malloc(rows_per_flush * sizeof *rows_));
        if (!rows_) {
            fail(fault, "the host is out of memory");
            return false;
        }
    }
    sim_launch_spec spec{};
    spec.kernel = kernel.kernel;
    spec.blocks = kernel.blocks;
    spec.args = args_ ? args_ : kernel.args;
    spec.arg_bytes = kernel.arg_bytes;
    spec.saturate = kernel.saturate;
    spec.waveform = kernel.waveform;
    spec.record_scalars = traces_instructions();
    if (kernel.audit) {
        watch_ = sim_watch_new(&platform_.params(), kernel.kernel, kernel.blocks, false);
        if (!watch_) {
            fail(fault, "the host is out of memory");
            return false;
        }
        spec.observer = sim_watch_observer(watch_);
    }
    aclsim_error error;
    if (sim_launch_start(platform_.machine, &spec, &values_pass, &error) == ACLSIM_OK)
        return true;
    values_pass = nullptr;
    fail(fault, "%s", error.message);
    return false;
}

bool Launch::add_row(const trace_instruction &row)
{
    rows_[row_count_++] = row;
    return row_count_ == rows_per_flush;
}

void Launch::flush_rows()
{
    if (row_count_)
        platform_.config.instructions(platform_.config.context, &task_, rows_, row_count_);
    row_count_ = 0;
}

void Launch::add_timing_stats()
{
    stats.cycles = totals.cycles;
    // Whole lines, and what earlier kernels left dirty, can come to more than it asked for.
    stats.hbm_bytes = std::min(totals.hbm_bytes, stats.bytes_read + stats.bytes_written);
    stats.cores_used = totals.cores[vector_core] + totals.cores[cube_core];
    stats.cores_available = capacity_blocks * parts_per_block;
    std::copy_n(totals.core_cycles, 2, stats.core_cycles);
    for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++) {
        const trace_pipe &vector = totals.pipes[vector_core][pipe],
                         &cube = totals.pipes[cube_core][pipe];
        stats.pipe_cycles[vector_core][pipe] = vector.busy_cycles;
        stats.pipe_cycles[cube_core][pipe] = cube.busy_cycles;
        int64_t cores = 0;
        for (int kind : {vector_core, cube_core})
            cores += has_pipe(platform_.params().split, kind, pipe) ? totals.cores[kind] : 0;
        auto mean = [cores](int64_t sum) { return cores > 1 && sum ? sum / cores : sum; };
        trace_pipe &out = stats.pipes[pipe];
        out.busy_cycles = mean(vector.busy_cycles + cube.busy_cycles);
        // Rounding the running sum keeps the causes adding up to the stall.
        int64_t waited = 0;
        for (int cause = 0; cause <= ACLSIM_PIPES && vector.stall_cycles + cube.stall_cycles;
             cause++) {
            waited += vector.waited_cycles[cause] + cube.waited_cycles[cause];
            out.waited_cycles[cause] = mean(waited) - out.stall_cycles;
            out.stall_cycles += out.waited_cycles[cause];
        }
    }
}

void Launch::close(dev_result &result)
{
    flush_rows();
    sim_fault fault;
    bool faulted = values_pass && !sim_launch_finish(values_pass, &stats, &fault);
    if (values_pass && watch_)
        result.audit = sim_watch_finish(watch_, faulted ? &fault : nullptr);
    if (faulted) {
        bool hang = fault.kind == SIM_FAULT_DEADLOCK || fault.kind == SIM_FAULT_BUDGET;
        if (fault.vector_core)
            outcome_ = hang ? DEV_VECTOR_HANG : DEV_VECTOR_FAULT;
        else
            outcome_ = hang ? DEV_CORE_HANG : DEV_CORE_FAULT;
        fault_ = fault;
    }
    values_pass = nullptr;
    if (platform_.config.mode != DEV_MODE_VALUES)
        add_timing_stats();
    result.outcome = outcome_;
    result.message = outcome_ == DEV_DONE ? nullptr : fault_.message;
    result.stats = &stats;
}

} // namespace soc
