/*
 * Operators of the plug-in's own that compile nothing. Each is named after the device type:
 *
 *     NPUOverflow    reads the device's overflow status once its inputs are made, and clears it
 *     NPUCollective  one device's part in an all-reduce or a broadcast
 *     NPUStep        ends a step of a loop; the host waits after `loop-size` of them
 *     NPUHostRun     counts a run of an operator on the host
 */
#ifndef DRIVER_TENSORFLOW_SERVICES_H
#define DRIVER_TENSORFLOW_SERVICES_H

#include "driver/tensorflow/abi.h"

void services_register(tf_status *status);

/* Gives an operator a kernel that only explains why it cannot run: for one type, if `attr`. */
void services_refuse(const char *op, const char *attr, int type, tf_status *status);

#endif
