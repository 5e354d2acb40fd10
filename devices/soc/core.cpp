#include "devices/soc/core.h"

namespace soc
{
namespace
{

struct Route {
    int64_t profile_values::*bytes_per_cycle, profile_values::*start_cycles;
};

// By sim_route.
constexpr Route routes[SIM_ROUTES] = {
    {&profile_values::gm_to_ub_bytes_per_cycle, &profile_values::gm_to_ub_start_cycles},
    {&profile_values::gm_to_l1_bytes_per_cycle, &profile_values::gm_to_l1_start_cycles},
    {&profile_values::gm_to_l1_nz_bytes_per_cycle, &profile_values::gm_to_l1_nz_start_cycles},
    {&profile_values::ub_to_gm_bytes_per_cycle, &profile_values::ub_to_gm_start_cycles},
    {&profile_values::l0c_to_gm_bytes_per_cycle, &profile_values::l0c_to_gm_start_cycles},
};

// Bursts that follow each other in memory are one burst.
sim_range join_bursts(sim_range range)
{
    if (range.row_stride == range.bytes) {
        range.bytes *= range.rows;
        range.rows = 1;
    }
    if (range.rows == 1 && range.plane_stride == range.bytes) {
        range.bytes *= range.planes;
        range.planes = 1;
    }
    return range;
}

Core &self(void *context)
{
    return *static_cast<Core *>(context);
}

} // namespace

Core::Core(const sc_core::sc_module_name &name, const Platform &platform, Memory &memory,
           CoreOwner &owner, uint16_t number)
    : Initiator(name, memory), index(number),
      kind(number < platform.params().cube_cores ? cube_core : vector_core), platform_(platform),
      owner_(owner)
{
    SC_METHOD(run);
    sensitive << wake_;
    dont_initialize();
}

Core::~Core()
{
    sim_pipes_free(pipes_);
}

// The profile allows fewer cores than a cycle has ticks, so each has a tick of its own.
Tick Core::tick_of(int64_t cycle) const
{
    return std::min(launch_->origin + scale(cycle, ticks_per_cycle, 1), horizon) - ticks_per_cycle +
           1 + index;
}

void Core::begin(Launch &launch, uint32_t part, int64_t cycle)
{
    launch_ = &launch;
    part_ = part;
    begin_cycle_ = cycle;
    running_ = true;
    opened_ = awaits_counter_ = false;
    launch.running_parts++;
    launch.totals.cores[kind] += last_serial_ != launch.serial;
    last_serial_ = launch.serial;
    notify_at(wake_, tick_of(cycle));
}

void Core::release()
{
    wake_.cancel();
    launch_ = nullptr;
    running_ = false;
    blocked_at_ = nullptr;
}

void Core::counter_raised()
{
    if (!awaits_counter_)
        return;
    launch_->blocked_parts -= blocked_at_ != nullptr;
    blocked_at_ = nullptr;
    awaits_counter_ = false;
    notify_at(wake_, now());
}

bool Core::set_cross(const sim_event &event, int64_t cycle)
{
    if (!launch_->cross)
        launch_->cross = sim_cross_new(launch_->task().blocks, launch_->parts_per_block);
    auto raised = [](void *core, uint32_t part) {
        self(core).owner_.counter_raised(*self(core).launch_, part);
    };
    return launch_->cross &&
           sim_cross_set(launch_->cross, part_, static_cast<aclsim_scope>(event.peer), event.id,
                         cycle, raised, this);
}

void Core::add_row(const sim_event &event, int64_t start, int64_t end)
{
    bool flag = event.kind == SIM_EVENT_SET_FLAG || event.kind == SIM_EVENT_WAIT_FLAG;
    bool cross = event.kind == SIM_EVENT_SET_CROSS || event.kind == SIM_EVENT_WAIT_CROSS;
    trace_instruction row{};
    row.start_cycle = start;
    row.end_cycle = end;
    row.pc = event.pc;
    row.block = part_ / launch_->parts_per_block;
    row.conflict_cycles = event.kind == SIM_EVENT_WORK ? event.work.conflict_cycles : 0;
    row.core = index;
    row.pipe = event.pipe == ACLSIM_PIPE_ALL ? uint8_t{ACLSIM_PIPE_S} : event.pipe;
    row.peer_pipe = flag ? event.peer : 0;
    row.flag_id = flag || cross ? event.id : 0;
    row.opcode = isa_opcode(isa_instruction(launch_->task().kernel, event.pc));
    if (launch_->add_row(row)) {
        Outside outside;
        launch_->flush_rows();
    }
}

bool Core::open_pipes()
{
    if (!pipes_)
        pipes_ = sim_pipes_new(&platform_.params());
    if (!pipes_)
        return false;
    sim_pipes_host host{};
    host.take = [](void *core) {
        Outside outside;
        return sim_launch_take(self(core).launch_->values_pass, self(core).part_);
    };
    host.set_cross = [](void *core, const sim_event *event, int64_t cycle) {
        return self(core).set_cross(*event, cycle);
    };
    host.wait_cross = [](void *context, unsigned id, int64_t *cycle) {
        Core &core = self(context);
        core.awaits_counter_ =
            !core.launch_->cross || !sim_cross_wait(core.launch_->cross, core.part_, id, cycle);
        return !core.awaits_counter_;
    };
    if (launch_->traces_instructions())
        host.executed = [](void *core, const sim_event *event, int64_t start, int64_t end) {
            self(core).add_row(*event, start, end);
        };
    host.context = this;
    host.totals = launch_->totals.pipes[kind];
    const profile_values &values = platform_.values();
    bool vector_only = launch_->task().kernel->engine == ACLSIM_ENGINE_VECTOR;
    sim_pipes_begin(pipes_, &host,
                    begin_cycle_ + (vector_only ? values.vector_block_start_cycles
                                                : values.cube_block_start_cycles));
    opened_ = true;
    return true;
}

// How long the core's own port takes over transfer_, were it alone on the chip.
Tick Core::port_time(int64_t rate) const
{
    const profile_values &values = platform_.values();
    const sim_range &range = transfer_.range;
    int64_t whole_blocks =
        scale(round_up(range.bytes, ACLSIM_BLOCK_BYTES), range.rows * range.planes, 1);
    Tick time = Clock::at_per_cycle(whole_blocks - transfer_.fetched_bytes, rate);
    if (transfer_.fetched_bytes)
        time += Clock::at_per_cycle(transfer_.fetched_bytes,
                                    std::min(rate, values.hbm_core_bytes_per_cycle));
    uint64_t starts = range.address | (range.rows > 1 ? range.row_stride : 0) |
                      (range.planes > 1 ? range.plane_stride : 0);
    if (range.bytes >= values.l2_line_bytes && (starts & (values.l2_line_bytes - 1)))
        time = scale(time, PROFILE_DECIMAL_ONE, values.misaligned_efficiency);
    static_assert(ticks_per_cycle == PROFILE_DECIMAL_ONE, "burst_cycles counts ticks");
    return std::max(time, scale(range.rows * range.planes, values.burst_cycles, 1));
}

void Core::transfer(const sim_pipes_step &step)
{
    const profile_values &values = platform_.values();
    const Route &route = routes[step.event->id];
    transfer_.range = join_bursts(step.event->global);
    transfer_.atomic = step.event->atomic != ACLSIM_ATOMIC_NONE;
    Tick shared = transport(step.event->kind == SIM_EVENT_WRITE ? tlm::TLM_WRITE_COMMAND
                                                                : tlm::TLM_READ_COMMAND);
    Tick own =
        values.*route.start_cycles * ticks_per_cycle + port_time(values.*route.bytes_per_cycle);
    int64_t free_cycle = std::min(step.cycle + ceil_div(std::max(shared, own), ticks_per_cycle),
                                  horizon / ticks_per_cycle);
    launch_->totals.hbm_bytes += transfer_.hbm_bytes;
    sim_pipes_transferred(pipes_, &step, free_cycle,
                          free_cycle + ceil_div(transfer_.latency, ticks_per_cycle));
}

void Core::out_of_host_memory()
{
    launch_->fail(kind == cube_core ? DEV_CORE_FAULT : DEV_VECTOR_FAULT,
                  "the host is out of memory");
    owner_.part_failed(*launch_, begin_cycle_);
}

void Core::run()
{
    if (!running_ || blocked_at_)
        return;
    if (!opened_ && !open_pipes())
        return out_of_host_memory();
    for (;;) {
        sim_pipes_step step = sim_pipes_advance(pipes_);
        switch (step.state) {
        case SIM_PIPES_NO_MEMORY:
            return out_of_host_memory();
        case SIM_PIPES_CUT:
            return owner_.part_failed(*launch_, step.cycle);
        case SIM_PIPES_BLOCKED:
            wake_.cancel();
            blocked_at_ = step.event;
            launch_->blocked_parts++;
            return owner_.part_blocked(*launch_);
        default:
            break;
        }
        if (tick_of(step.cycle) > now())
            return notify_at(wake_, tick_of(step.cycle));
        if (step.state == SIM_PIPES_TRANSFER) {
            transfer(step);
            continue;
        }
        wake_.cancel();
        running_ = false;
        launch_->running_parts--;
        launch_->totals.core_cycles[kind] += step.cycle - begin_cycle_;
        launch_->totals.cycles = std::max(launch_->totals.cycles, step.cycle);
        return owner_.part_ended(*this);
    }
}

} // namespace soc
