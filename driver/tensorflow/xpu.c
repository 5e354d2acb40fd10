#include "driver/tensorflow/settings.h"

const char tf_device_type[] = "XPU";
