/* What injected faults do to a device. The caller holds its lock. */
#ifndef DRIVER_RUNTIME_FAULTS_H
#define DRIVER_RUNTIME_FAULTS_H

#include "driver/runtime/inject.h"
#include "driver/runtime/objects.h"

/* Just before the submit: may put a fault in the place of a kernel's or a copy's work. */
void rt_fault_inject(rt_task *task);

/* As such a task ends: gives its result and its code, which is 0 if it was cancelled. */
int rt_fault_strike(rt_task *task, const dev_result *result, dev_result *struck);

/* For a copy that blocks the host. */
aclsim_status rt_fault_inject_now(rt_device *device, aclsim_error *error);

aclsim_status rt_check_not_lost(const rt_device *device, aclsim_error *error);

#endif
