/* The data of a copy task; dma.h has its time. */
#ifndef DEVICES_SOC_COPY_H
#define DEVICES_SOC_COPY_H

#include "devices/device.h"
#include "sim/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

static inline bool copy_reads_device(const dev_copy *copy)
{
    return copy->kind == DEV_COPY_DEVICE_TO_HOST || copy->kind == DEV_COPY_DEVICE_TO_DEVICE;
}

static inline bool copy_writes_device(const dev_copy *copy)
{
    return copy->kind != DEV_COPY_DEVICE_TO_HOST && copy->kind != DEV_COPY_FILL_HOST;
}

/* False if a row lies outside mapped device memory. */
bool copy_data(sim_machine *machine, const dev_copy *copy);

#ifdef __cplusplus
}
#endif

#endif
