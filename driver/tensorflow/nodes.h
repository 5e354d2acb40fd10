/* Reading TensorFlow's nodes: their attributes, their types and the edges between them. */
#ifndef DRIVER_TENSORFLOW_NODES_H
#define DRIVER_TENSORFLOW_NODES_H

#include "driver/tensorflow/abi.h"
#include "driver/tensorflow/arena.h"
#include "driver/tensorflow/tensorflow.pb-c.h"

aclsim_dtype type_from_tf(int type); /* ACLSIM_NO_TYPE for one that the device lacks */
int type_to_tf(aclsim_dtype type);

/* Reads the definitions of all operators registered so far. */
aclsim_status ops_load(aclsim_error *error);
const Pb__Op *ops_at(size_t index);       /* NULL past the last */
const Pb__Op *ops_find(const char *name); /* NULL for a function, or an unknown operator */
bool op_has_attr(const Pb__Op *op, const char *name);

/* The node's attribute, else the operator's default, else NULL. */
const Pb__Value *node_attr(const Pb__Node *node, const char *name);
int64_t node_int(const Pb__Node *node, const char *name); /* or a bool; 0 if absent */
float node_float(const Pb__Node *node, const char *name);
bool node_text_is(const Pb__Node *node, const char *name, const char *text);

/* Adds an empty attribute, which the caller fills in. NULL if memory runs out. */
Pb__Value *node_add_attr(arena *memory, Pb__Node *node, const char *name);

/* One of a node's tensors. An argument of its operator may stand for several. */
typedef struct node_port {
    int type; /* TensorFlow's number */
    int arg;
} node_port;

typedef struct node_ports {
    node_port *items;
    size_t count;
} node_ports;

/* False if the operator is unknown, or an attribute is missing. */
bool node_signature(arena *memory, const Pb__Node *node, node_ports *inputs, node_ports *outputs);

/* Finds nodes by name. */
typedef struct node_index {
    struct node_entry *entries;
    size_t count;
} node_index;

bool index_build(arena *memory, Pb__Node *const *nodes, size_t count, node_index *index);

#define CONTROL_PORT (-1)
typedef struct edge {
    int node; /* -1 if there is none of that name */
    int port;
} edge;

edge index_resolve(const node_index *index, const char *input); /* "name", "name:1" or "^name" */

#endif
