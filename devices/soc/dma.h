/*
 * The DMA engines: one for each direction of the host link, and one within the device.
 *
 * A copy goes in chunks, so that it shares its engine with other copies and HBM with kernels.
 * It goes around L2, and drops from it what it overwrites.
 */
#ifndef DEVICES_SOC_DMA_H
#define DEVICES_SOC_DMA_H

#include "devices/soc/memory.h"

namespace soc
{

struct CopyProgress {
    uint64_t row, offset;
    bool done(const dev_copy &copy) const
    {
        return row >= copy.rows || copy.bytes == 0;
    }
};

class Dma : public Initiator
{
public:
    Dma(const sc_core::sc_module_name &name, const profile_values &values, Memory &memory,
        uint64_t memory_base);

    Tick start_up(const dev_copy &copy) const;

    // Sends the next chunk now, and gives when it has arrived.
    Tick send_chunk(const dev_copy &copy, CopyProgress &progress);

    // The whole of a copy that meets no other traffic. It does not use SystemC.
    Tick copy_alone(const dev_copy &copy);

private:
    Tick engine_time(const dev_copy &copy, int64_t bytes) const;
    sim_range device_range(uint64_t pointer, uint64_t bytes, uint64_t rows, uint64_t pitch) const;

    const profile_values &values_;
    Clock clock_;
    Memory &memory_;
    uint64_t memory_base_;
    Server to_device_, to_host_, within_;
};

} // namespace soc

#endif
