#include "driver/graph/onnx/convert.h"

const onnx_converter onnx_recurrent[] = {{0}};
