#include "devices/soc/scheduler.h"

#include "devices/soc/copy.h"

namespace soc
{
namespace
{

// A longer timeout would use up the clock's range.
constexpr int64_t longest_timeout_ns = INT64_C(86400) * 1000000000;

void fail(dev_stream &stream, dev_outcome outcome, const char *message)
{
    stream.outcome = outcome;
    error_format(&stream.error, ACLSIM_DEVICE_FAULT, "%s", message);
}

} // namespace

Scheduler::Scheduler(const sc_core::sc_module_name &name, const Platform &platform,
                     dev_device *device, Dispatcher &dispatcher, Dma &dma, Links &links)
    : Module(name), platform_(platform), device_(device), dispatcher_(dispatcher), dma_(dma),
      links_(links), clock_(platform.values().clock_mhz),
      timed_(platform.config.mode != DEV_MODE_VALUES), ai_cpus_(platform.values().ai_cpus)
{
    SC_METHOD(step);
    sensitive << resume_ << next_.event << timeout_.event << dispatcher.launch_ended;
    dont_initialize();
}

dev_stream *Scheduler::new_stream()
{
    if (active_.capacity() == streams_)
        active_.reserve(2 * streams_ + 1);
    auto *stream = new dev_stream(*this);
    streams_++;
    return stream;
}

void Scheduler::free_stream(dev_stream *stream)
{
    active_.erase(std::remove(active_.begin(), active_.end(), stream), active_.end());
    streams_--;
    delete stream;
}

void Scheduler::submit(dev_stream &stream, dev_task &task)
{
    task.next = nullptr;
    (stream.first ? stream.last->next : stream.first) = &task;
    stream.last = &task;
    if (!stream.listed)
        active_.push_back(&stream);
    stream.listed = true;
}

// Tasks behind one that is running go back when it has ended, so that a stream keeps its order.
void Scheduler::cancel(dev_stream &stream)
{
    stream.cancel_through = stream.first ? stream.last : nullptr;
    if (running_)
        return;
    running_ = true;
    while (can_cancel(stream))
        cancel_first(stream, now());
    running_ = false;
}

bool Scheduler::can_cancel(const dev_stream &stream) const
{
    return stream.cancel_through && (!stream.started || stream.first->kind == DEV_TASK_WAIT ||
                                     stream.first->kind == DEV_TASK_EXCHANGE);
}

void Scheduler::cancel_first(dev_stream &stream, Tick time)
{
    time = clock_.next_whole_ns(time);
    if (!stream.started)
        stream.start = time;
    fail(stream, DEV_CANCELLED, "the task was cancelled");
    finish(stream, time);
}

// Hands the first task back. It belongs Outside.
void Scheduler::finish(dev_stream &stream, Tick end)
{
    dev_task &task = *stream.first;
    dev_result result{stream.outcome,
                      stream.outcome == DEV_DONE ? nullptr : stream.error.message,
                      clock_.to_ns(stream.start),
                      clock_.to_ns(end),
                      nullptr,
                      nullptr};
    if (stream.launch)
        stream.launch->close(result);
    else if (stream.started && task.kind == DEV_TASK_AI_CPU)
        result.stats = &stream.cpu_stats;
    stream.ready =
        end + (timed_ && result.stats ? clock_.from_ns(platform_.values().task_gap_ns) : 0);
    stream.first = task.next;
    stream.started = false;
    if (stream.cancel_through == &task)
        stream.cancel_through = nullptr;
    platform_.config.finished(platform_.config.context, &task, &result);
    stream.launch.reset();
    stopped_ = stop_ && *stop_;
}

void Scheduler::start_cpu(dev_stream &stream)
{
    const dev_cpu_task &cpu = stream.first->cpu;
    dev_cpu_work work{};
    stream.error.message[0] = '\0';
    {
        Outside outside;
        if (cpu.run(cpu.context, device_, &work, &stream.error) != ACLSIM_OK)
            stream.outcome = DEV_AI_CPU_FAULT;
    }
    trace_kernel_stats &stats = stream.cpu_stats;
    stats = {};
    stats.vector_flops = std::max<int64_t>(work.operations, 0);
    stats.bytes_read = std::max<int64_t>(work.bytes_read, 0);
    stats.bytes_written = std::max<int64_t>(work.bytes_written, 0);
    stats.conflict_pc = TRACE_NO_PC;
    stats.blocks = 1;
    stats.overflowed = work.overflowed;
    stats.estimated = work.estimated;
    if (!timed_)
        return;

    const profile_values &values = platform_.values();
    stats.hbm_bytes = stats.bytes_read + stats.bytes_written;
    Tick duration = clock_.next_whole_ns(
        clock_.from_ns(values.ai_cpu_start_ns) +
        std::max(clock_.at_per_ns(stats.vector_flops, values.ai_cpu_operations_per_ns),
                 clock_.at_per_ns(stats.hbm_bytes, values.ai_cpu_gb_per_s)));
    Server &first_free =
        *std::min_element(ai_cpus_.begin(), ai_cpus_.end(),
                          [](const Server &a, const Server &b) { return a.free() < b.free(); });
    stream.start = std::max(stream.start, first_free.free());
    stream.due = first_free.serve(stream.start, duration);
    stats.cycles = duration / ticks_per_cycle;
    stats.cores_used = 1;
    stats.cores_available = static_cast<uint32_t>(values.ai_cpus);
}

void Scheduler::start(dev_stream &stream)
{
    dev_task &task = *stream.first;
    stream.started = true;
    stream.outcome = DEV_DONE;
    stream.start = stream.due = now();
    if (task.kind == DEV_TASK_KERNEL) {
        stream.launch.emplace(platform_, task);
        if (timed_)
            return dispatcher_.submit(*stream.launch);
        stream.launch->start = stream.launch->end = stream.start;
        Outside outside;
        stream.launch->open();
    } else if (task.kind == DEV_TASK_AI_CPU) {
        start_cpu(stream);
    } else if (task.kind == DEV_TASK_EXCHANGE) {
        start_exchange(stream);
    } else if (task.kind == DEV_TASK_COPY) {
        Outside outside;
        if (!copy_data(platform_.machine, &task.copy))
            fail(stream, DEV_DMA_FAULT, "a copy reaches outside the device's allocated memory");
        stream.progress = {timed_ && stream.outcome == DEV_DONE ? 0 : task.copy.rows, 0};
        stream.due += timed_ ? dma_.start_up(task.copy) : 0;
    }
}

Tick Scheduler::end_of_wait(dev_stream &stream)
{
    const dev_wait &wait = stream.first->wait;
    Tick raised = wait.signal->raised ? std::max(now(), clock_.from_ns(wait.signal->at_ns)) : never;
    if (wait.timeout_ns <= 0)
        return raised;
    Tick limit = std::min(
        stream.start + clock_.from_ns(std::min(wait.timeout_ns, longest_timeout_ns)), horizon);
    if (raised <= limit)
        return raised;
    if (limit > now()) {
        timeout_time_ = std::min(timeout_time_, limit);
        return never;
    }
    fail(stream, DEV_WAIT_TIMEOUT, "a stream's wait for an event timed out");
    return limit;
}

void Scheduler::start_exchange(dev_stream &stream)
{
    dev_task &task = *stream.first;
    stream.received = !timed_;
    if (timed_)
        stream.due = links_.send(task.exchange);
    Outside outside;
    task.exchange.started(&task);
}

// It sets no alarm until all has arrived, so the order in which the driver hears changes no time.
Tick Scheduler::end_of_exchange(dev_stream &stream)
{
    const dev_exchange &exchange = stream.first->exchange;
    if (exchange.abandoned)
        return clock_.next_whole_ns(now());
    Tick last = stream.due;
    bool complete = true;
    for (size_t i = 0; i < exchange.receive_count; i++) {
        complete &= exchange.receives[i].arrived;
        if (timed_)
            last = std::max(last, clock_.from_ns(exchange.receives[i].arrival_ns));
    }
    if (!complete) {
        lacks_message_ = true;
        if (timed_ && last < horizon)
            first_news_ = std::min(first_news_, last);
        return never;
    }
    if (!stream.received && last <= now()) {
        stream.received = true;
        last = stream.due = links_.receive(exchange);
    }
    return stream.received ? clock_.next_whole_ns(last) : last;
}

// When the started task ends, or else when to ask again.
Tick Scheduler::end_of(dev_stream &stream)
{
    const dev_task &task = *stream.first;
    switch (task.kind) {
    case DEV_TASK_KERNEL:
        stream.start = stream.launch->start;
        return stream.launch->end;
    case DEV_TASK_WAIT:
        return end_of_wait(stream);
    case DEV_TASK_EXCHANGE:
        return end_of_exchange(stream);
    case DEV_TASK_COPY:
        while (!stream.progress.done(task.copy)) {
            if (stream.due > now())
                return stream.due;
            stream.due = dma_.send_chunk(task.copy, stream.progress);
        }
        return clock_.next_whole_ns(stream.due);
    default:
        return stream.due;
    }
}

// True if it handed a task back.
bool Scheduler::advance(dev_stream &stream)
{
    if (!stream.first)
        return false;
    Tick time = now();
    if (can_cancel(stream)) {
        Outside outside;
        cancel_first(stream, time);
        return true;
    }
    Tick due = 0;
    if (!stream.started)
        due = clock_.next_whole_ns(
            std::max({stream.ready, time, clock_.from_ns(stream.first->submit_ns)}));
    if (!stream.started && due <= time)
        start(stream);
    if (stream.started)
        due = end_of(stream);
    if (due > time) {
        next_time_ = std::min(next_time_, due);
        return false;
    }
    Outside outside;
    finish(stream, due);
    return true;
}

void Scheduler::set(Alarm &alarm, Tick time)
{
    if (time == alarm.time)
        return;
    alarm.time = time;
    alarm.event.cancel();
    if (time != never)
        notify_at(alarm.event, time);
}

void Scheduler::step()
{
    // A task that ends may raise a signal or cancel a stream, so all are looked at again.
    for (bool moved = true; moved && !stopped_;) {
        moved = false;
        next_time_ = timeout_time_ = first_news_ = never;
        lacks_message_ = false;
        for (size_t i = 0; i < active_.size() && !stopped_; i++)
            moved |= advance(*active_[i]);
    }
    auto unlist = [](dev_stream *stream) {
        stream->listed = stream->first != nullptr;
        return !stream->listed;
    };
    active_.erase(std::remove_if(active_.begin(), active_.end(), unlist), active_.end());
    if (stopped_)
        return sc_core::sc_pause();
    set(next_, next_time_);
    set(timeout_, timeout_time_);
    if (first_news_ - 1 < limit_)
        sc_core::sc_pause();
}

// After an exception SystemC runs no more. Only a lack of host memory can throw one.
void Scheduler::fail_everything()
{
    Outside outside;
    for (dev_stream *stream : active_) {
        while (stream->first) {
            if (stream->launch)
                stream->launch->fail(DEV_CORE_FAULT, "the host is out of memory");
            fail(*stream, DEV_CORE_FAULT, "the device has stopped, as the host ran out of memory");
            stream->start = now();
            finish(*stream, stream->start);
        }
    }
}

// Each exchange that starts or ends may move the time up to which it is safe to run.
void Scheduler::simulate_until(Tick deadline)
{
    do {
        limit_ = std::min(deadline, first_news_ - 1);
        resume_.notify(sc_core::SC_ZERO_TIME);
        // Unlike sc_start, this leaves the time at the last event, and never prints a warning.
        simcontext()->simulate(to_time(std::max<Tick>(limit_ - now(), 0) + 1));
        broken_ = simcontext()->sim_status() != sc_core::SC_SIM_OK;
    } while (!stopped_ && !broken_ &&
             (limit_ != std::min(deadline, first_news_ - 1) ||
              (lacks_message_ && simcontext()->pending_activity_at_current_time())));
}

dev_outlook Scheduler::outlook() const
{
    auto in_ns = [&](Tick time) { return time == never ? DEV_NO_DEADLINE : clock_.to_ns(time); };
    return {in_ns(next_work_), in_ns(first_news_)};
}

dev_run_end Scheduler::run(const bool *stop, Tick deadline)
{
    stop_ = stop;
    stopped_ = stop && *stop;
    running_ = true;
    try {
        if (!stopped_ && !broken_)
            simulate_until(deadline);
    } catch (...) {
        broken_ = true;
    }
    if (broken_)
        fail_everything();
    running_ = false;
    stop_ = nullptr;
    sc_core::sc_time next;
    next_work_ = broken_                                            ? never
                 : simcontext()->pending_activity_at_current_time() ? now()
                 : simcontext()->next_time(next)                    ? to_ticks(next)
                                                                    : never;
    bool pending = next_work_ != never;
    if (!stopped_ && !broken_ && lacks_message_ && !(pending && deadline < first_news_))
        return DEV_RUN_PEERS;
    return stopped_ ? DEV_RUN_STOPPED : pending ? DEV_RUN_DEADLINE : DEV_RUN_IDLE;
}

} // namespace soc
