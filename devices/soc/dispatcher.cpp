#include "devices/soc/dispatcher.h"

namespace soc
{

Dispatcher::Dispatcher(const sc_core::sc_module_name &name, const Platform &platform,
                       Memory &memory)
    : Module(name), platform_(platform), clock_(platform.values().clock_mhz)
{
    int64_t count = platform.params().cube_cores + platform.params().vector_cores;
    for (int64_t i = 0; i < count; i++)
        cores_.push_back(std::make_unique<Core>(("core" + std::to_string(i)).c_str(), platform,
                                                memory, static_cast<CoreOwner &>(*this),
                                                static_cast<uint16_t>(i)));
}

// A place is a core, or for a mixed block a cube core with its vector cores.
Core &Dispatcher::core_of(const Launch &launch, uint32_t place, uint32_t sub) const
{
    int64_t first_vector = platform_.params().cube_cores;
    if (!launch.uses[cube_core])
        return *cores_[first_vector + place];
    return *cores_[sub == 0 ? place
                            : first_vector + place * (launch.parts_per_block - 1) + sub - 1];
}

void Dispatcher::submit(Launch &launch)
{
    launch.serial = ++launches_;
    waiting_.push_back(&launch);
    dispatch();
}

bool Dispatcher::start(Launch &launch)
{
    launch.start = clock_.next_whole_ns(now());
    launch.origin = launch.start + clock_.from_ns(platform_.values().kernel_start_ns);
    Outside outside;
    return launch.open();
}

void Dispatcher::end(Launch &launch)
{
    launch.dispatched_blocks = launch.task().blocks;
    launch.end =
        clock_.next_whole_ns(launch.origin + scale(launch.totals.cycles, ticks_per_cycle, 1));
    notify_at(launch_ended, launch.end);
}

void Dispatcher::dispatch_blocks(Launch &launch)
{
    for (uint32_t place = 0; place < launch.capacity_blocks; place++) {
        bool free = true;
        for (uint32_t sub = 0; sub < launch.parts_per_block; sub++)
            free = free && !core_of(launch, place, sub).launch();
        if (!free)
            continue;
        if (launch.start == never && (!start(launch) || launch.task().blocks == 0))
            return end(launch);
        int64_t cycle =
            std::max(launch.next_dispatch_cycle,
                     ceil_div(std::max<Tick>(0, now() - launch.origin), ticks_per_cycle));
        launch.next_dispatch_cycle = cycle + platform_.values().block_dispatch_cycles;
        for (uint32_t sub = 0; sub < launch.parts_per_block; sub++)
            core_of(launch, place, sub)
                .begin(launch, launch.dispatched_blocks * launch.parts_per_block + sub, cycle);
        launch.resident_blocks++;
        if (++launch.dispatched_blocks == launch.task().blocks)
            return;
    }
}

void Dispatcher::dispatch()
{
    bool wanted[2] = {}; // by an earlier launch
    size_t kept = 0;
    for (Launch *launch : waiting_) {
        if (!(launch->uses[vector_core] && wanted[vector_core]) &&
            !(launch->uses[cube_core] && wanted[cube_core]))
            dispatch_blocks(*launch);
        if (launch->start != never && launch->dispatched_blocks == launch->task().blocks)
            continue;
        waiting_[kept++] = launch;
        for (int kind : {vector_core, cube_core})
            wanted[kind] |= launch->uses[kind];
    }
    waiting_.resize(kept);
}

void Dispatcher::part_ended(Core &core)
{
    Launch &launch = *core.launch();
    uint32_t place = core.index;
    if (core.kind == vector_core)
        place -= platform_.params().cube_cores;
    if (core.kind == vector_core && launch.parts_per_block > 2)
        place /= launch.parts_per_block - 1;
    bool block_ended = true;
    for (uint32_t sub = 0; sub < launch.parts_per_block; sub++)
        block_ended = block_ended && !core_of(launch, place, sub).running();
    if (block_ended) {
        for (uint32_t sub = 0; sub < launch.parts_per_block; sub++)
            core_of(launch, place, sub).release();
        if (--launch.resident_blocks == 0 && launch.dispatched_blocks == launch.task().blocks)
            end(launch);
        dispatch();
    }
    part_blocked(launch);
}

// The values pass finds most deadlocks. Those that come of full queues or too few cores show here.
void Dispatcher::part_blocked(Launch &launch)
{
    bool more_to_come = launch.dispatched_blocks < launch.task().blocks &&
                        launch.resident_blocks < launch.capacity_blocks;
    if (launch.blocked_parts == 0 || launch.blocked_parts < launch.running_parts || more_to_come)
        return;
    for (const auto &core : cores_) {
        if (core->launch() != &launch || !core->blocked_at())
            continue;
        uint32_t pc = core->blocked_at()->pc;
        launch.fail(core->kind == cube_core ? DEV_CORE_HANG : DEV_VECTOR_HANG,
                    "block %u, pc %u (%s): deadlock; it waits for a flag that no running pipe or "
                    "core can set",
                    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a block has a part or more
                    core->part() / launch.parts_per_block, pc,
                    isa_table[isa_opcode(isa_instruction(launch.task().kernel, pc))].mnemonic);
    }
    part_failed(launch, 0);
}

void Dispatcher::part_failed(Launch &launch, int64_t cycle)
{
    for (const auto &core : cores_)
        if (core->launch() == &launch)
            core->release();
    int64_t reached = ceil_div(std::max<Tick>(0, now() - launch.origin), ticks_per_cycle);
    launch.totals.cycles = std::max({launch.totals.cycles, cycle, reached});
    waiting_.erase(std::remove(waiting_.begin(), waiting_.end(), &launch), waiting_.end());
    end(launch);
    dispatch();
}

void Dispatcher::counter_raised(Launch &launch, uint32_t part)
{
    for (const auto &core : cores_)
        if (core->launch() == &launch && core->part() == part)
            return core->counter_raised();
}

} // namespace soc
