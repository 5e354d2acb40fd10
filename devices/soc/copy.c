#include "devices/soc/copy.h"

#include <string.h>

static bool is_mapped(sim_machine *machine, uint64_t address, uint64_t bytes)
{
    uint8_t byte;
    return sim_memory_read(machine, address, &byte, 1) &&
           sim_memory_read(machine, address + bytes - 1, &byte, 1);
}

/* In `timing` mode either end may have no data. */
static bool copy_within(sim_machine *machine, uint64_t dst, uint64_t src, uint64_t bytes)
{
    void *to = sim_memory_data(machine, dst, bytes);
    const void *from = sim_memory_data(machine, src, bytes);
    if (!to || !from)
        return is_mapped(machine, dst, bytes) && is_mapped(machine, src, bytes);
    if (dst >= src + bytes || src >= dst + bytes)
        return sim_memory_write(machine, dst, from, bytes);
    memmove(to, from, bytes);
    return true;
}

static bool copy_row(sim_machine *machine, const dev_copy *copy, uint64_t dst, uint64_t src)
{
    switch (copy->kind) {
    case DEV_COPY_HOST_TO_DEVICE:
        return sim_memory_write(machine, dst, (const void *)(uintptr_t)src, copy->bytes);
    case DEV_COPY_DEVICE_TO_HOST:
        return sim_memory_read(machine, src, (void *)(uintptr_t)dst, copy->bytes);
    case DEV_COPY_DEVICE_TO_DEVICE:
        return copy_within(machine, dst, src, copy->bytes);
    case DEV_COPY_FILL_DEVICE:
        return sim_memory_fill(machine, dst, copy->fill, copy->bytes);
    case DEV_COPY_FILL_HOST:
        memset((void *)(uintptr_t)dst, copy->fill, copy->bytes);
        return true;
    }
    return false;
}

bool copy_data(sim_machine *machine, const dev_copy *copy)
{
    if (copy->skip_data || copy->bytes == 0)
        return true;
    for (uint64_t row = 0; row < copy->rows; row++)
        if (!copy_row(machine, copy, copy->dst + row * copy->dst_pitch,
                      copy->src + row * copy->src_pitch))
            return false;
    return true;
}
