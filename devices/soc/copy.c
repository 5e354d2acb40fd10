#include "devices/soc/copy.h"

#include <string.h>

static bool copy_row(sim_machine *machine, const dev_copy *copy, uint64_t dst, uint64_t src)
{
    switch (copy->kind) {
    case DEV_COPY_HOST_TO_DEVICE:
        return sim_memory_write(machine, dst, (const void *)(uintptr_t)src, copy->bytes);
    case DEV_COPY_DEVICE_TO_HOST:
        return sim_memory_read(machine, src, (void *)(uintptr_t)dst, copy->bytes);
    case DEV_COPY_DEVICE_TO_DEVICE:
        return sim_memory_copy(machine, dst, src, copy->bytes);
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
