#include "devices/soc/memory.h"

namespace soc
{

static int64_t usable_bytes(const profile_values &values)
{
    return scale(values.l2_mib << 20, values.l2_usable_fraction, PROFILE_DECIMAL_ONE);
}

Memory::Memory(const sc_core::sc_module_name &name, const profile_values &values,
               uint64_t address_bytes)
    : Module(name), values_(values), clock_(values.clock_mhz),
      cache_(l2_new(usable_bytes(values),
                    scale(usable_bytes(values), values.l2_imbalance, PROFILE_DECIMAL_ONE),
                    values.l2_line_bytes, address_bytes),
             l2_free)
{
    if (!cache_)
        throw std::bad_alloc();
    socket.bind(*this);
}

void Memory::invalidate(const sim_range &range)
{
    for (int64_t row = 0; row < range.rows; row++)
        l2_invalidate(cache_.get(), range.address + row * range.row_stride, range.bytes);
}

Tick Memory::hbm_time(int64_t bytes, int64_t bursts, int64_t mixed_bytes) const
{
    int64_t lost = scale(bursts, values_.hbm_burst_overhead_bytes, 1) +
                   scale(mixed_bytes, values_.hbm_turnaround_fraction, PROFILE_DECIMAL_ONE);
    return clock_.at_per_ns(bytes + lost,
                            values_.hbm_gb_per_s * values_.hbm_efficiency / PROFILE_DECIMAL_ONE);
}

// Bytes pair off with recent ones that went the other way, and each pair pays for turning the bus.
Tick Memory::serve_hbm(Tick start, int64_t read, int64_t written, int64_t bursts)
{
    constexpr int64_t recent_bytes = 4 << 20;
    int64_t reads = read + std::max<int64_t>(unpaired_bytes_, 0);
    int64_t writes = written - std::min<int64_t>(unpaired_bytes_, 0);
    unpaired_bytes_ = std::clamp(reads - writes, -recent_bytes, recent_bytes);
    return hbm_.serve(start, hbm_time(read + written, bursts, std::min(reads, writes)));
}

Tick Memory::serve_cached(Transfer &transfer, bool write, Tick start)
{
    l2_traffic traffic = l2_access(cache_.get(), &transfer.range, write);
    bool fetches = traffic.missed_lines && (!write || transfer.atomic);
    int64_t bytes = transfer.bytes();
    transfer.fetched_bytes = fetches ? scale(bytes, traffic.missed_lines, traffic.lines) : 0;
    int64_t fetched_lines = fetches ? traffic.missed_lines : 0;
    int64_t bursts = fetches ? traffic.missed_bursts : 0;

    // What another core is still fetching is no hit. It comes no sooner, and the first few readers
    // each fetch it again.
    Fetch &fetch =
        fetches_[(transfer.range.address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % fetches_.size()];
    bool joins = !write && fetch.address == transfer.range.address && fetch.served > start;
    if (joins && !fetches) {
        int64_t share = std::min<int64_t>(fetch.repeats_left, PROFILE_DECIMAL_ONE);
        fetch.repeats_left -= share;
        fetched_lines = scale(fetch.lines, share, PROFILE_DECIMAL_ONE);
        bursts = scale(fetch.bursts, share, PROFILE_DECIMAL_ONE);
    }
    int64_t read = fetched_lines * values_.l2_line_bytes;
    int64_t written = traffic.written_back_lines * values_.l2_line_bytes;
    transfer.hbm_bytes = read + written;

    // An atomic both reads and writes its lines.
    Tick served = l2_.serve(
        start, clock_.at_per_ns(transfer.atomic ? 2 * bytes : bytes, values_.l2_gb_per_s));
    if (transfer.hbm_bytes)
        served = std::max(served, serve_hbm(start, read, written, bursts));
    if (joins)
        served = std::max(served, fetch.served);
    else if (fetches)
        fetch = {transfer.range.address, fetched_lines, bursts,
                 values_.l2_fetches_per_line - PROFILE_DECIMAL_ONE,
                 std::max(served, start + Clock::at_per_cycle(transfer.fetched_bytes,
                                                              values_.hbm_core_bytes_per_cycle))};
    transfer.latency = values_.l2_latency_cycles * ticks_per_cycle +
                       (fetches || joins ? clock_.from_ns(values_.hbm_latency_ns) : 0);
    return served;
}

void Memory::b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay)
{
    Transfer &transfer = *payload.get_extension<Transfer>();
    Tick start = now() + to_ticks(delay), served;
    if (transfer.cached) {
        served = serve_cached(transfer, payload.is_write(), start);
    } else {
        if (payload.is_write())
            invalidate(transfer.range);
        int64_t written = payload.is_write() ? transfer.bytes() : 0;
        served = serve_hbm(start, transfer.bytes() - written, written, transfer.range.rows);
    }
    delay = to_time(std::max(served, start) - now());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

Initiator::Initiator(const sc_core::sc_module_name &name, Memory &memory) : Module(name)
{
    socket_.bind(*this);
    socket_.bind(memory.socket);
    payload_.set_extension(&transfer_);
}

Tick Initiator::transport(tlm::tlm_command command)
{
    payload_.set_command(command);
    payload_.set_address(transfer_.range.address);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay;
    socket_->b_transport(payload_, delay);
    return to_ticks(delay);
}

} // namespace soc
