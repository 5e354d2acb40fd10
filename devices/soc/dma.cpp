#include "devices/soc/dma.h"

#include "devices/soc/copy.h"

namespace soc
{
namespace
{

constexpr uint64_t chunk_bytes = 256 << 10;

bool uses_host_link(const dev_copy &copy)
{
    return copy.kind != DEV_COPY_DEVICE_TO_DEVICE && copy.kind != DEV_COPY_FILL_DEVICE;
}

} // namespace

Dma::Dma(const sc_core::sc_module_name &name, const profile_values &values, Memory &memory,
         uint64_t memory_base)
    : Initiator(name, memory), values_(values), clock_(values.clock_mhz), memory_(memory),
      memory_base_(memory_base)
{
    transfer_.cached = false;
}

Tick Dma::start_up(const dev_copy &copy) const
{
    return clock_.from_ns(uses_host_link(copy) ? values_.host_copy_start_ns
                                               : values_.device_copy_start_ns);
}

Tick Dma::engine_time(const dev_copy &copy, int64_t bytes) const
{
    return clock_.at_per_ns(bytes, uses_host_link(copy) ? values_.host_link_gb_per_s
                                                        : values_.device_copy_gb_per_s);
}

sim_range Dma::device_range(uint64_t pointer, uint64_t bytes, uint64_t rows, uint64_t pitch) const
{
    if (pitch == bytes) {
        bytes *= rows;
        rows = 1;
    }
    return {pointer - memory_base_,
            static_cast<int64_t>(bytes),
            static_cast<int64_t>(rows),
            static_cast<int64_t>(pitch),
            1,
            0};
}

Tick Dma::send_chunk(const dev_copy &copy, CopyProgress &progress)
{
    uint64_t bytes = std::min(copy.bytes - progress.offset, chunk_bytes);
    uint64_t rows =
        bytes == copy.bytes ? std::min(copy.rows - progress.row, chunk_bytes / bytes) : 1;
    Server &engine = !uses_host_link(copy)       ? within_
                     : copy_writes_device(&copy) ? to_device_
                                                 : to_host_;
    Tick arrived = engine.serve(now(), engine_time(copy, static_cast<int64_t>(bytes * rows)));
    auto access = [&](tlm::tlm_command command, uint64_t pointer, uint64_t pitch) {
        transfer_.range =
            device_range(pointer + progress.row * pitch + progress.offset, bytes, rows, pitch);
        arrived = std::max(arrived, now() + transport(command));
    };
    if (copy_reads_device(&copy))
        access(tlm::TLM_READ_COMMAND, copy.src, copy.src_pitch);
    if (copy_writes_device(&copy))
        access(tlm::TLM_WRITE_COMMAND, copy.dst, copy.dst_pitch);
    progress.offset += bytes;
    if (progress.offset == copy.bytes)
        progress = {progress.row + rows, 0};
    return arrived;
}

Tick Dma::copy_alone(const dev_copy &copy)
{
    auto bytes = static_cast<int64_t>(copy.bytes * copy.rows);
    sim_range src = device_range(copy.src, copy.bytes, copy.rows, copy.src_pitch);
    sim_range dst = device_range(copy.dst, copy.bytes, copy.rows, copy.dst_pitch);
    Tick in_hbm = copy_reads_device(&copy) ? memory_.hbm_time(bytes, src.rows, 0) : 0;
    if (copy_writes_device(&copy)) {
        in_hbm += memory_.hbm_time(bytes, dst.rows, copy_reads_device(&copy) ? bytes : 0);
        memory_.invalidate(dst);
    }
    return start_up(copy) + std::max(engine_time(copy, bytes), in_hbm);
}

} // namespace soc
