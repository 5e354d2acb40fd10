/*
 * The block dispatcher. It gives each block to the first free core, one block at a time.
 *
 * Launches are served in the order in which they come, and one gets no core of a kind until those
 * before it have all the cores of that kind that they want. Blocks that meet at a cross-core flag
 * therefore never wait behind a later kernel.
 */
#ifndef DEVICES_SOC_DISPATCHER_H
#define DEVICES_SOC_DISPATCHER_H

#include <vector>

#include "devices/soc/core.h"

namespace soc
{

class Dispatcher final : public Module, private CoreOwner
{
public:
    Dispatcher(const sc_core::sc_module_name &name, const Platform &platform, Memory &memory);

    sc_core::sc_event launch_ended; // at some launch's `end`

    // It sets the launch's `start` once there is a core for it, and its `end` in good time.
    void submit(Launch &launch);

private:
    void part_ended(Core &core) override;
    void part_blocked(Launch &launch) override;
    void part_failed(Launch &launch, int64_t cycle) override;
    void counter_raised(Launch &launch, uint32_t part) override;

    void dispatch();
    void dispatch_blocks(Launch &launch);
    bool start(Launch &launch);
    void end(Launch &launch);
    Core &core_of(const Launch &launch, uint32_t place, uint32_t sub) const;

    const Platform &platform_;
    Clock clock_;
    std::vector<std::unique_ptr<Core>> cores_;
    std::vector<Launch *> waiting_; // with blocks still to dispatch
    uint64_t launches_ = 0;
};

} // namespace soc

#endif
