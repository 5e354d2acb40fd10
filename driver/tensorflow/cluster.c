#include "driver/tensorflow/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "driver/tensorflow/body.h"
#include "isa/base/buffer.h"

#define INPUTS_NODE "_inputs"

typedef struct edge_set {
    edge *items;
    size_t count, capacity;
} edge_set;

/* Index 0 is for tensors in device memory, and 1 for those in host memory. */
typedef struct cluster {
    int founder;
    char *name;
    edge_set inputs[2], outputs[2], controls, literals;
    int *input_types[2];
} cluster;

typedef struct rewrite {
    const flow *flow;
    const member *members;
    cluster *clusters;
    arena *memory;
} rewrite;

static size_t place_in(const edge_set *set, edge item)
{
    size_t i = 0;
    while (i < set->count && (set->items[i].node != item.node || set->items[i].port != item.port))
        i++;
    return i;
}

static void add(const rewrite *r, edge_set *set, edge item)
{
    if (place_in(set, item) < set->count)
        return;
    if (RESERVE(set->items, set->capacity, set->count + 1))
        set->items[set->count++] = item;
    else
        r->memory->failed = true;
}

static bool is_on_host(const rewrite *r, edge from)
{
    return r->members[from.node].role == KNOWN;
}

/* The place of a tensor in a list whose device part comes first. */
static size_t position(const rewrite *r, const edge_set *sets, edge item)
{
    return is_on_host(r, item) ? sets[0].count + place_in(&sets[1], item)
                               : place_in(&sets[0], item);
}

/* ---- Finding each cluster's borders ---- */

static void wait_for(const rewrite *r, cluster *c, int node)
{
    int other = r->members[node].cluster;
    if (other < 0 || &r->clusters[other] != c)
        add(r, &c->controls, (edge){other < 0 ? node : r->clusters[other].founder, CONTROL_PORT});
}

static void cross(const rewrite *r, int to, edge from)
{
    const member *source = &r->members[from.node];
    int target = r->members[to].cluster;
    if (source->cluster == target)
        return;
    if (source->cluster >= 0 && from.port != CONTROL_PORT)
        add(r, &r->clusters[source->cluster].outputs[is_on_host(r, from)], from);
    if (target < 0)
        return;
    cluster *c = &r->clusters[target];
    if (from.port == CONTROL_PORT) {
        wait_for(r, c, from.node);
    } else if (source->role == LITERAL) {
        const flow_node *literal = &r->flow->nodes[from.node];
        add(r, &c->literals, from);
        for (size_t i = 0; i < literal->def->n_inputs; i++)
            wait_for(r, c, literal->inputs[i].node);
    } else {
        add(r, &c->inputs[is_on_host(r, from)], from);
    }
}

/* ---- Writing nodes ---- */

/* What nodes outside any cluster call a tensor, or a control edge. */
static char *outer_name(const rewrite *r, edge from)
{
    int index = r->members[from.node].cluster;
    const char *name = index < 0 ? r->flow->nodes[from.node].def->name : r->clusters[index].name;
    if (from.port == CONTROL_PORT)
        return arena_text(r->memory, "^%s", name);
    size_t port = index < 0 ? (size_t)from.port : position(r, r->clusters[index].outputs, from);
    return port ? arena_text(r->memory, "%s:%zu", name, port) : (char *)name;
}

static Pb__Node *new_node(const rewrite *r, const char *name, size_t most_inputs)
{
    Pb__Node *node = ARENA_NEW(r->memory, Pb__Node, 1);
    char **inputs = ARENA_NEW(r->memory, char *, most_inputs);
    if (!node || !inputs)
        return NULL;
    pb__node__init(node);
    node->name = (char *)name;
    node->inputs = inputs;
    return node;
}

/* A node's copy inside the cluster. It also tells the types of the cluster's inputs. */
static Pb__Node *inner_node(const rewrite *r, int index, int at)
{
    const flow_node *original = &r->flow->nodes[at];
    const cluster *c = &r->clusters[index];
    Pb__Node *node = new_node(r, original->def->name, original->data_count);
    if (!node)
        return NULL;
    node->op = original->def->op;
    node->attrs = original->def->attrs;
    node->n_attrs = original->def->n_attrs;
    for (; node->n_inputs < original->data_count; node->n_inputs++) {
        edge from = original->inputs[node->n_inputs];
        char **name = &node->inputs[node->n_inputs];
        *name = original->def->inputs[node->n_inputs];
        if (r->members[from.node].cluster == index || r->members[from.node].role == LITERAL)
            continue;
        bool on_host = is_on_host(r, from);
        *name = arena_text(r->memory, INPUTS_NODE ":%zu", position(r, c->inputs, from));
        c->input_types[on_host][place_in(&c->inputs[on_host], from)] =
            r->members[at].inputs.items[node->n_inputs].type;
    }
    return node;
}

static bool pack_body(const rewrite *r, int index, Pb__Value *attr)
{
    const cluster *c = &r->clusters[index];
    Pb__Graph graph = PB__GRAPH__INIT;
    Pb__Node *last = new_node(r, "_outputs", c->outputs[0].count + c->outputs[1].count);
    graph.nodes = ARENA_NEW(r->memory, Pb__Node *, r->flow->count + 2);
    if (!last || !graph.nodes || !attr)
        return false;
    graph.nodes[graph.n_nodes++] = new_node(r, INPUTS_NODE, 0);
    for (size_t i = 0; i < c->literals.count; i++)
        graph.nodes[graph.n_nodes++] = inner_node(r, index, c->literals.items[i].node);
    for (size_t i = 0; i < r->flow->count; i++)
        if (r->members[r->flow->order[i]].cluster == index)
            graph.nodes[graph.n_nodes++] = inner_node(r, index, r->flow->order[i]);
    for (int side = 0; side < 2; side++)
        for (const edge *e = c->outputs[side].items;
             e < c->outputs[side].items + c->outputs[side].count; e++)
            last->inputs[last->n_inputs++] =
                arena_text(r->memory, "%s:%d", r->flow->nodes[e->node].def->name, e->port);
    graph.nodes[graph.n_nodes++] = last;
    attr->has_string = true;
    attr->string.data =
        r->memory->failed ? NULL : arena_alloc(r->memory, pb__graph__get_packed_size(&graph), 1);
    if (attr->string.data)
        attr->string.len = pb__graph__pack(&graph, attr->string.data);
    return attr->string.data;
}

static int *add_type_list(const rewrite *r, Pb__Node *node, const char *name, size_t count)
{
    Pb__Value *value = node_add_attr(r->memory, node, name);
    Pb__List *list = ARENA_NEW(r->memory, Pb__List, 1);
    if (!value || !list)
        return NULL;
    pb__list__init(list);
    value->list = list;
    list->n_types = count;
    return list->types = ARENA_NEW(r->memory, int32_t, count);
}

static Pb__Node *cluster_node(const rewrite *r, int index)
{
    cluster *c = &r->clusters[index];
    Pb__Node *node =
        new_node(r, c->name, c->inputs[0].count + c->inputs[1].count + c->controls.count);
    if (!node)
        return NULL;
    node->op = (char *)cluster_op();
    node->device = (char *)r->members[c->founder].device;
    for (int side = 0; side < 2; side++) {
        c->input_types[side] =
            add_type_list(r, node, side ? "Thost_in" : "Tin", c->inputs[side].count);
        int *types = add_type_list(r, node, side ? "Thost_out" : "Tout", c->outputs[side].count);
        if (!types || !c->input_types[side])
            return NULL;
        for (size_t i = 0; i < c->outputs[side].count; i++) {
            edge output = c->outputs[side].items[i];
            types[i] = r->members[output.node].outputs.items[output.port].type;
        }
        for (size_t i = 0; i < c->inputs[side].count; i++)
            node->inputs[node->n_inputs++] = outer_name(r, c->inputs[side].items[i]);
    }
    for (size_t i = 0; i < c->controls.count; i++)
        node->inputs[node->n_inputs++] = outer_name(r, c->controls.items[i]);
    return pack_body(r, index, node_add_attr(r->memory, node, "graph")) ? node : NULL;
}

/* Colocation has been applied, and may name a node that is now gone. */
static void forget_colocation(Pb__Node *node)
{
    for (size_t i = 0; i < node->n_attrs; i++)
        if (node->attrs[i]->name && strcmp(node->attrs[i]->name, "_class") == 0)
            node->attrs[i] = node->attrs[--node->n_attrs];
}

static void write_graph(const rewrite *r, int cluster_count, Pb__Graph *graph)
{
    const flow *f = r->flow;
    bool *needed = ARENA_NEW(r->memory, bool, f->count);
    Pb__Node **nodes = ARENA_NEW(r->memory, Pb__Node *, f->count);
    size_t count = 0;
    if (!needed || !nodes)
        return;
    for (int index = 0; index < cluster_count; index++) {
        nodes[count++] = cluster_node(r, index);
        for (size_t i = 0; i < r->clusters[index].controls.count; i++)
            needed[r->clusters[index].controls.items[i].node] = true;
    }
    for (size_t at = 0; at < f->count; at++) {
        const flow_node *node = &f->nodes[at];
        for (size_t i = 0; r->members[at].cluster < 0 && i < node->def->n_inputs; i++) {
            needed[node->inputs[i].node] = true;
            node->def->inputs[i] = outer_name(r, node->inputs[i]);
        }
    }
    for (size_t at = 0; at < f->count; at++) {
        const member *m = &r->members[at];
        forget_colocation(f->nodes[at].def);
        if (m->cluster < 0 && (m->role != LITERAL || needed[at] || m->preserved))
            nodes[count++] = f->nodes[at].def;
    }
    graph->nodes = nodes;
    graph->n_nodes = count;
}

bool make_clusters(const flow *f, const member *members, int cluster_count, Pb__Graph *graph)
{
    rewrite r = {f, members, ARENA_NEW(f->memory, cluster, cluster_count), f->memory};
    if (!r.clusters)
        return false;
    for (int at = 0; at < (int)f->count; at++) {
        cluster *c = members[at].cluster < 0 ? NULL : &r.clusters[members[at].cluster];
        if (c && !c->name)
            *c = (cluster){at, arena_text(f->memory, "%s/_cluster", f->nodes[at].def->name)};
    }
    for (int at = 0; at < (int)f->count; at++)
        for (size_t i = 0; i < f->nodes[at].def->n_inputs; i++)
            cross(&r, at, f->nodes[at].inputs[i]);
    if (!f->memory->failed)
        write_graph(&r, cluster_count, graph);
    for (cluster *c = r.clusters; c < r.clusters + cluster_count; c++) {
        edge_set *sets[] = {c->inputs,      c->inputs + 1, c->outputs,
                            c->outputs + 1, &c->controls,  &c->literals};
        for (size_t i = 0; i < COUNT_OF(sets); i++)
            free(sets[i]->items);
    }
    return !f->memory->failed;
}
