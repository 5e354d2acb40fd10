/*
 * One AI core on the chip. It drives the pipes of sim/timing through one part of a block, and
 * turns each global transfer into a TLM transaction.
 *
 * The pipes run ahead of SystemC's time; the core waits only for the start of a transfer and for
 * its own end. Cores act within a cycle in the order of their index, so no tie depends on history.
 */
#ifndef DEVICES_SOC_CORE_H
#define DEVICES_SOC_CORE_H

#include "devices/soc/launch.h"
#include "devices/soc/memory.h"
#include "sim/timing/pipes.h"

namespace soc
{

class Core;

// Whoever hands out the blocks.
class CoreOwner
{
public:
    virtual void part_ended(Core &core) = 0;
    virtual void part_blocked(Launch &launch) = 0;
    virtual void part_failed(Launch &launch, int64_t cycle) = 0;
    virtual void counter_raised(Launch &launch, uint32_t part) = 0;

protected:
    ~CoreOwner() = default;
};

class Core : public Initiator
{
public:
    Core(const sc_core::sc_module_name &name, const Platform &platform, Memory &memory,
         CoreOwner &owner, uint16_t number);
    ~Core() override;

    const uint16_t index; // cube cores first
    const CoreKind kind;

    // The launch that holds it, or NULL. A mixed block holds all its cores until the last one ends.
    Launch *launch() const
    {
        return launch_;
    }
    uint32_t part() const
    {
        return part_;
    }
    bool running() const
    {
        return running_;
    }
    const sim_event *blocked_at() const
    {
        return blocked_at_;
    } // NULL unless it is blocked

    void begin(Launch &launch, uint32_t part, int64_t cycle);
    void counter_raised();
    void release();

private:
    SC_HAS_PROCESS(Core);
    void run();
    bool open_pipes();
    void transfer(const sim_pipes_step &step);
    Tick port_time(int64_t rate) const;
    Tick tick_of(int64_t cycle) const;
    bool set_cross(const sim_event &event, int64_t cycle);
    void add_row(const sim_event &event, int64_t start, int64_t end);
    void out_of_host_memory();

    const Platform &platform_;
    CoreOwner &owner_;
    sc_core::sc_event wake_;
    sim_pipes *pipes_ = nullptr; // made at first use
    Launch *launch_ = nullptr;
    uint64_t last_serial_ = 0;
    uint32_t part_ = 0;
    int64_t begin_cycle_ = 0;
    bool running_ = false, opened_ = false, awaits_counter_ = false;
    const sim_event *blocked_at_ = nullptr;
};

} // namespace soc

#endif
