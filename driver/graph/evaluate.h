/* Computes constant values, on a device of the compiler's own that takes no time and is not traced.
 */
#ifndef DRIVER_GRAPH_EVALUATE_H
#define DRIVER_GRAPH_EVALUATE_H

#include "driver/graph/ir.h"

/* Writes a `known` value's graph_bytes, in its layout. Assumed inputs that it reads become bound.
 */
aclsim_status graph_evaluate_into(graph_value *value, void *data, aclsim_error *error);

/* The same into the graph's memory: a constant becomes a literal, and any other is `assumed`. */
aclsim_status graph_evaluate(aclsim_graph *graph, graph_value *value, aclsim_error *error);

#endif
