/* The C door: it builds a chip from its profile, and lets no exception out. */
#include <map>

#include "devices/rtl/unit.h"
#include "devices/soc/copy.h"
#include "devices/soc/scheduler.h"

namespace
{

struct Chip : soc::Module {
    soc::Memory memory;
    soc::Dma dma;
    soc::Links links;
    soc::Dispatcher dispatcher;
    soc::Scheduler scheduler;

    Chip(const sc_core::sc_module_name &name, const soc::Platform &platform, dev_device *device)
        : Module(name), memory("memory", platform.values(), dev_address_bytes(device)),
          dma("dma", platform.values(), memory, dev_memory_base(device)),
          links("links", platform.values(), memory, dev_memory_base(device)),
          dispatcher("dispatcher", platform, memory),
          scheduler("scheduler", platform, device, dispatcher, dma, links)
    {
    }
};

} // namespace

struct dev_device {
    soc::Platform platform;
    soc::Clock clock;
    sc_core::sc_simcontext *context = nullptr;
    Chip *chip = nullptr;
    sim_vector_unit *vector_unit = nullptr;
    std::map<uint64_t, uint64_t> mapped_bytes{}; // by address
};

static aclsim_status build(dev_device *device, aclsim_error *error)
{
    const dev_config &config = device->platform.config;
    static_assert(int{DEV_MODE_VALUES} == SIM_MODE_VALUES &&
                  int{DEV_MODE_TIMING} == SIM_MODE_TIMING);
    static_assert(int{DEV_SIMD_AVX2} == SIM_SIMD_AVX2 &&
                  int{DEV_SIMD_PORTABLE} == SIM_SIMD_PORTABLE);
    sim_config machine{};
    machine.params = config.profile->params;
    machine.memory_bytes = static_cast<int64_t>(dev_address_bytes(device));
    machine.mode = static_cast<sim_mode>(config.mode);
    machine.simd = static_cast<sim_simd>(config.simd);
    machine.threads = config.rtl.waveform ? 1 : config.threads; // so that the waveform repeats
    TRY(rtl_unit_open(&config.rtl, config.profile, &device->vector_unit, error));
    machine.vector_unit = device->vector_unit;
    TRY(sim_machine_new(&machine, &device->platform.machine, error));
    try {
        soc::Inside inside(device->context);
        device->chip = new Chip("chip", device->platform, device);
        device->context->initialize(true);
    } catch (const std::bad_alloc &) {
        return out_of_memory(error);
    } catch (const std::exception &cause) {
        return set_error(error, ACLSIM_INTERNAL, "SystemC cannot build the chip: %s", cause.what());
    }
    return ACLSIM_OK;
}

aclsim_status dev_open(const dev_config *config, dev_device **device, aclsim_error *error)
{
    *device = new (std::nothrow)
        dev_device{{*config, nullptr}, soc::Clock(config->profile->values.clock_mhz)};
    if (!*device)
        return out_of_memory(error);
    aclsim_status status = build(*device, error);
    if (status != ACLSIM_OK) {
        dev_close(*device);
        *device = nullptr;
    }
    return status;
}

void dev_close(dev_device *device)
{
    if (!device)
        return;
    if (device->context) {
        soc::Inside inside(device->context);
        delete device->chip;
        delete device->context;
    }
    if (device->platform.machine)
        sim_machine_free(device->platform.machine);
    rtl_unit_close(device->vector_unit);
    delete device;
}

int64_t dev_now(const dev_device *device)
{
    return device->clock.to_ns(device->chip->now());
}

uint64_t dev_memory_base(const dev_device *device)
{
    return sim_memory_base(device->platform.machine);
}

uint64_t dev_address_bytes(const dev_device *device)
{
    return 2 * static_cast<uint64_t>(device->platform.config.profile->chip.memory_bytes);
}

aclsim_status dev_map(dev_device *device, uint64_t address, uint64_t bytes, aclsim_error *error)
{
    TRY(sim_memory_map(device->platform.machine, address, bytes, error));
    try {
        device->mapped_bytes[address] = bytes;
    } catch (const std::bad_alloc &) {
        sim_memory_unmap(device->platform.machine, address);
        return out_of_memory(error);
    }
    return ACLSIM_OK;
}

void dev_unmap(dev_device *device, uint64_t address)
{
    auto mapping = device->mapped_bytes.find(address);
    if (mapping == device->mapped_bytes.end())
        return;
    device->chip->memory.invalidate(
        {address - dev_memory_base(device), static_cast<int64_t>(mapping->second), 1, 0, 1, 0});
    device->mapped_bytes.erase(mapping);
    sim_memory_unmap(device->platform.machine, address);
}

bool dev_write(dev_device *device, uint64_t address, const void *data, uint64_t bytes)
{
    return sim_memory_write(device->platform.machine, address, data, bytes);
}

bool dev_read(dev_device *device, uint64_t address, void *data, uint64_t bytes)
{
    return sim_memory_read(device->platform.machine, address, data, bytes);
}

void *dev_data(dev_device *device, uint64_t address, uint64_t bytes)
{
    return sim_memory_data(device->platform.machine, address, bytes);
}

dev_stream *dev_stream_new(dev_device *device)
{
    try {
        return device->chip->scheduler.new_stream();
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

void dev_stream_free(dev_stream *stream)
{
    if (stream)
        stream->scheduler.free_stream(stream);
}

void dev_submit(dev_stream *stream, dev_task *task)
{
    stream->scheduler.submit(*stream, *task);
}

void dev_stream_cancel(dev_stream *stream)
{
    stream->scheduler.cancel(*stream);
}

dev_run_end dev_run(dev_device *device, const bool *stop, int64_t deadline_ns)
{
    soc::Inside inside(device->context);
    soc::Tick deadline = device->clock.from_ns(deadline_ns);
    return device->chip->scheduler.run(stop, deadline == soc::horizon ? soc::never - 1 : deadline);
}

dev_outlook dev_look_ahead(const dev_device *device)
{
    return device->chip->scheduler.outlook();
}

bool dev_copy_now(dev_device *device, const dev_copy *copy, int64_t *duration_ns)
{
    *duration_ns = 0;
    if (!copy_data(device->platform.machine, copy))
        return false;
    if (device->platform.config.mode != DEV_MODE_VALUES)
        *duration_ns = device->clock.to_ns(device->chip->dma.copy_alone(*copy));
    return true;
}
