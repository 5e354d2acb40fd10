/* The one kernel behind every operator in the rules, and behind clusters. */
#ifndef DRIVER_TENSORFLOW_KERNEL_H
#define DRIVER_TENSORFLOW_KERNEL_H

#include "driver/tensorflow/abi.h"

tf_creator kernel_create;
tf_computer kernel_compute;
void kernel_delete(void *kernel);

#endif
