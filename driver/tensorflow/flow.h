/* A graph that TensorFlow hands to the pass: its edges, an order, and where each node runs. */
#ifndef DRIVER_TENSORFLOW_FLOW_H
#define DRIVER_TENSORFLOW_FLOW_H

#include "driver/tensorflow/nodes.h"

/*
 * TensorFlow has turned conditions and loops into Switch and Merge nodes by now. Nodes of one
 * region run equally often, so only they may share a cluster. Regions form a tree, whose root is
 * NULL.
 */
typedef struct region {
    const struct region *parent;
    int depth;
    const char *key; /* a loop's frame, or the predicate of a branch; NULL if it is like no other */
    int side;        /* of a branch; FRAME_SIDE for a frame */
    struct region *next;
} region;

typedef struct flow_node {
    Pb__Node *def;
    edge *inputs; /* as many as def has; data first, then control */
    size_t data_count;
    const region *region;
} flow_node;

typedef struct flow {
    arena *memory;
    flow_node *nodes; /* as in the graph */
    size_t count;
    node_index index;
    int *order; /* each node follows its inputs, but for those that close a loop */
    region *regions;
} flow;

/* False for a graph with a missing node or a cycle, which TensorFlow is left to explain. */
bool flow_build(arena *memory, const Pb__Graph *graph, flow *made);
bool flow_is(const flow_node *node, const char *op);
const char *flow_frame_left(const flow *f, const flow_node *node); /* by an Exit; else NULL */

#endif
