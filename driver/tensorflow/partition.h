/* Decides which nodes of a graph go to our compiler together. */
#ifndef DRIVER_TENSORFLOW_PARTITION_H
#define DRIVER_TENSORFLOW_PARTITION_H

#include "driver/tensorflow/flow.h"
#include "driver/tensorflow/rules/rules.h"

typedef enum role {
    OUTSIDE,
    LITERAL, /* stays outside, and each cluster that reads it gets a copy */
    KNOWN,   /* follows from shapes and literals alone, so it can decide other shapes */
    COMPUTED
} role;

typedef struct member {
    role role;
    const rule *rule;
    node_ports inputs, outputs;
    const char *device;
    int stage;
    int cluster;    /* -1 for none */
    bool preserved; /* TensorFlow needs it under its name; the caller sets this */
} member;

/* Fills in a member for each node, and gives the number of clusters. */
int partition(const flow *f, member *members);

bool is_on_our_device(const Pb__Node *node);

#endif
