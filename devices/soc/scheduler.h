/*
 * The task scheduler. Each stream runs its tasks one at a time, and all streams advance together.
 * Tasks start and end on whole nanoseconds. In `values` mode they take no time.
 */
#ifndef DEVICES_SOC_SCHEDULER_H
#define DEVICES_SOC_SCHEDULER_H

#include <optional>

#include "devices/soc/dispatcher.h"
#include "devices/soc/dma.h"
#include "devices/soc/links.h"

namespace soc
{
class Scheduler;
}

struct dev_stream {
    explicit dev_stream(soc::Scheduler &owner) : scheduler(owner)
    {
    }

    soc::Scheduler &scheduler;
    dev_task *first = nullptr, *last = nullptr;
    dev_task *cancel_through = nullptr; // tasks up to this one are handed back unrun
    bool listed = false;                // among the scheduler's active streams
    soc::Tick ready = 0;                // for its next task

    // The first task, once it has started.
    bool started = false;
    soc::Tick start = 0, due = 0;
    dev_outcome outcome = DEV_DONE;
    std::optional<soc::Launch> launch;
    soc::CopyProgress progress{};
    bool received = false;
    trace_kernel_stats cpu_stats{};
    aclsim_error error{};
};

namespace soc
{

class Scheduler : public Module
{
public:
    Scheduler(const sc_core::sc_module_name &name, const Platform &platform, dev_device *device,
              Dispatcher &dispatcher, Dma &dma, Links &links);

    // These do not use SystemC.
    dev_stream *new_stream();
    void free_stream(dev_stream *stream);
    void submit(dev_stream &stream, dev_task &task);
    void cancel(dev_stream &stream);
    dev_outlook outlook() const;

    dev_run_end run(const bool *stop, Tick deadline);

private:
    // A timed event, and when it will fire.
    struct Alarm {
        sc_core::sc_event event;
        Tick time = never;
    };

    SC_HAS_PROCESS(Scheduler);
    void step();
    void set(Alarm &alarm, Tick time);
    bool advance(dev_stream &stream);
    void start(dev_stream &stream);
    void start_cpu(dev_stream &stream);
    Tick end_of(dev_stream &stream);
    Tick end_of_wait(dev_stream &stream);
    void start_exchange(dev_stream &stream);
    Tick end_of_exchange(dev_stream &stream);
    void simulate_until(Tick deadline);
    void finish(dev_stream &stream, Tick end);
    bool can_cancel(const dev_stream &stream) const;
    void cancel_first(dev_stream &stream, Tick time);
    void fail_everything();

    const Platform &platform_;
    dev_device *device_;
    Dispatcher &dispatcher_;
    Dma &dma_;
    Links &links_;
    Clock clock_;
    const bool timed_;
    std::vector<dev_stream *> active_; // has room for every stream
    size_t streams_ = 0;
    std::vector<Server> ai_cpus_;
    sc_core::sc_event resume_;
    // SystemC keeps a cancelled notification until its time, so distant timeouts have their own.
    Alarm next_, timeout_;
    Tick next_time_ = never, timeout_time_ = never; // gathered during a step
    Tick first_news_ = never;                       // the same; see dev_outlook
    Tick next_work_ = never, limit_ = never;        // after the last run; of the run under way
    bool lacks_message_ = false;
    const bool *stop_ = nullptr;
    bool running_ = false, stopped_ = false, broken_ = false;
};

} // namespace soc

#endif
