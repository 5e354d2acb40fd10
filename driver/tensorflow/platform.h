/* The entry points that TensorFlow looks for, in the order in which it calls them. */
#ifndef DRIVER_TENSORFLOW_PLATFORM_H
#define DRIVER_TENSORFLOW_PLATFORM_H

#include "driver/tensorflow/abi.h"

void SE_InitPlugin(tf_new_platform *request, tf_status *status);
void TF_InitGraph(tf_new_optimizer *request, tf_status *status);
void TF_InitKernel(void);

#endif
