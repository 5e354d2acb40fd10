#include "driver/graph/onnx/convert.h"

static void identity(conversion *c)
{
    c->results[0] = c->items[0];
}

const onnx_converter onnx_control[] = {
    {"Identity", 1, 1, .function = identity, .takes_sequences = true},
    {0},
};
