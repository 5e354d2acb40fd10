/*
 * A model in an `.om` file: a weights section, then a graph section. Counts and other small numbers
 * take 4 bytes, sizes and offsets 8, and a text is a count and that many bytes.
 *
 *     model   dynamism, input format, disabled passes, gears; then a text with `open_dims`
 *     gear    name, key (count, numbers), values, inputs, nodes, outputs; each list has a count
 *     value   name, type, rank, each dimension and its place in the layout, offset in the weights
 * or -1 port    name, value's index node    type, layer, inputs (indices, -1 for an absent one),
 * outputs, attributes attr    name, kind (0 ints, 1 floats, 2 text), a text that holds the bytes
 */
#ifndef DRIVER_GRAPH_STORED_H
#define DRIVER_GRAPH_STORED_H

#include "driver/graph/model.h"

#define STORED_NO_VALUE UINT32_MAX
#define STORED_NO_OFFSET UINT64_MAX

_Static_assert(OP_ATTR_INTS == 0 && OP_ATTR_FLOATS == 1 && OP_ATTR_STRING == 2, "files store them");

#endif
