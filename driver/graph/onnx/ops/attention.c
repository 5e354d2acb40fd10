#include "driver/graph/onnx/convert.h"

const onnx_converter onnx_attention[] = {{0}};
