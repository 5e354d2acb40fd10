/*
 * L2 and HBM: the TLM-2.0 target that all cores and the DMA engines share.
 *
 * Each of the two serves transactions one after another at its full rate, so that concurrent
 * initiators share it; a transaction's delay is the time until both have served it. Initiators
 * call at the transaction's own start time. Data does not travel here: the values pass moves it.
 * Channels, banks and refresh are not modelled; HBM's efficiency and burst overhead stand for them.
 */
#ifndef DEVICES_SOC_MEMORY_H
#define DEVICES_SOC_MEMORY_H

#include <array>
#include <memory>

#include "devices/soc/context.h"
#include "devices/soc/l2.h"

namespace soc
{

constexpr unsigned bus_bits = 1024;

// What a transaction says beyond the generic payload's command and address.
struct Transfer : tlm::tlm_extension<Transfer> {
    sim_range range{};
    bool atomic = false;
    bool cached = true; // DMA goes around L2

    // The answer.
    int64_t fetched_bytes = 0; // of the range's own, those that had to come from HBM
    int64_t hbm_bytes = 0;     // all that HBM moved for it
    Tick latency = 0;          // after its last request

    int64_t bytes() const
    {
        return scale(range.bytes, range.rows * range.planes, 1);
    }
    tlm_extension_base *clone() const override
    {
        return new Transfer(*this);
    }
    void copy_from(const tlm_extension_base &other) override
    {
        *this = static_cast<const Transfer &>(other);
    }
};

class Memory : public Module, public tlm::tlm_fw_transport_if<>
{
public:
    tlm::tlm_target_socket<bus_bits, tlm::tlm_base_protocol_types, 0> socket{"socket"};

    Memory(const sc_core::sc_module_name &name, const profile_values &values,
           uint64_t address_bytes);

    // Neither of these uses SystemC.
    void invalidate(const sim_range &range);
    Tick hbm_time(int64_t bytes, int64_t bursts, int64_t mixed_bytes) const;

    void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload &payload, tlm::tlm_phase &,
                                       sc_core::sc_time &delay) override
    {
        b_transport(payload, delay);
        return tlm::TLM_COMPLETED;
    }
    bool get_direct_mem_ptr(tlm::tlm_generic_payload &, tlm::tlm_dmi &) override
    {
        return false;
    }
    unsigned transport_dbg(tlm::tlm_generic_payload &) override
    {
        return 0;
    }

private:
    Tick serve_cached(Transfer &transfer, bool write, Tick start);
    Tick serve_hbm(Tick start, int64_t read, int64_t written, int64_t bursts);

    const profile_values &values_;
    Clock clock_;
    std::unique_ptr<l2_cache, void (*)(l2_cache *)> cache_;
    Server l2_, hbm_;
    int64_t unpaired_bytes_ = 0; // of HBM's latest: reads if positive, writes if negative

    struct Fetch {
        uint64_t address;
        int64_t lines, bursts;
        int64_t repeats_left; // in thousandths
        Tick served;
    };
    std::array<Fetch, 4096> fetches_{}; // the latest misses, by a hash of their address
};

// A module with a socket to Memory.
class Initiator : public Module, public tlm::tlm_bw_transport_if<>
{
public:
    ~Initiator() override
    {
        payload_.clear_extension(&transfer_);
    }

    // Memory answers within the call and lends no pointers, so nothing comes this way.
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload &, tlm::tlm_phase &,
                                       sc_core::sc_time &) override
    {
        return tlm::TLM_COMPLETED;
    }
    void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override
    {
    }

protected:
    Initiator(const sc_core::sc_module_name &name, Memory &memory);

    // Sends transfer_ now, and gives how long the shared resources take over it.
    Tick transport(tlm::tlm_command command);

    Transfer transfer_;

private:
    tlm::tlm_initiator_socket<bus_bits> socket_{"socket"};
    tlm::tlm_generic_payload payload_;
};

} // namespace soc

#endif
