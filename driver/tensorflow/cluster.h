/* Replaces each cluster's nodes by one node that holds them; body.h gives its form. */
#ifndef DRIVER_TENSORFLOW_CLUSTER_H
#define DRIVER_TENSORFLOW_CLUSTER_H

#include "driver/tensorflow/partition.h"

/* False if memory runs out, which leaves the graph half changed. */
bool make_clusters(const flow *f, const member *members, int cluster_count, Pb__Graph *graph);

#endif
