#include "driver/tensorflow/host.h"

#include <string.h>

#include "driver/tensorflow/partition.h"
#include "driver/tensorflow/settings.h"

static bool is_among(const char *op, const char *list)
{
    size_t length = strlen(op);
    for (const char *at = list; length && (at = strstr(at, op)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static bool is_on_cpu(const Pb__Node *node)
{
    return node->device && strstr(node->device, "CPU:");
}

static char *cpu_beside(arena *memory, const char *device)
{
    const char *type = strstr(device, tf_device_type);
    return type ? arena_text(memory, "%.*sCPU:0", (int)(type - device), device) : (char *)device;
}

static bool has_type(const flow *f, const Pb__Node *node, bool (*test)(int type))
{
    node_ports ports[2];
    if (!node_signature(f->memory, node, ports, ports + 1))
        return false;
    for (size_t side = 0; side < COUNT_OF(ports); side++)
        for (size_t i = 0; i < ports[side].count; i++)
            if (test(ports[side].items[i].type))
                return true;
    return false;
}

static void add_control(arena *memory, Pb__Node *node, const char *source)
{
    char **inputs = ARENA_NEW(memory, char *, node->n_inputs + 1);
    for (size_t i = 0; inputs && i < node->n_inputs; i++)
        inputs[i] = node->inputs[i];
    if (inputs) {
        inputs[node->n_inputs++] = arena_text(memory, "^%s", source);
        node->inputs = inputs;
    }
}

/* NULL if the node has one already: TensorFlow may run the pass twice. */
static Pb__Node *add_service(const flow *f, Pb__Graph *graph, const Pb__Node *beside,
                             const char *service)
{
    char *name = arena_text(f->memory, "%s/_%s", beside->name, service);
    Pb__Node *node = ARENA_NEW(f->memory, Pb__Node, 1);
    if (!node || index_resolve(&f->index, name).node >= 0)
        return NULL;
    pb__node__init(node);
    node->name = name;
    node->op = arena_text(f->memory, "%s%s", tf_device_type, service);
    node->device = beside->device ? cpu_beside(f->memory, beside->device) : NULL;
    return graph->nodes[graph->n_nodes++] = node;
}

/* ---- Fallbacks ---- */

static bool is_handle(int type)
{
    return type == TF_STRING || type == TF_RESOURCE || type == TF_VARIANT;
}

static bool is_float(int type)
{
    return type == TF_COMPLEX64 || type == TF_COMPLEX128 || FLOATS >> type_from_tf(type) & 1;
}

static bool takes_handles(Pb__Arg *const *args, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_handle(args[i]->type))
            return true;
    return false;
}

const char *aclsim_tf_host_reason(const char *op, bool has_floats)
{
    static const char *const plumbing =
        "IdentityN Switch Merge Enter Exit NextIteration LoopCond NoOp Placeholder Assert Bitcast "
        "PlaceholderWithDefault PartitionedCall StatefulPartitionedCall If StatelessIf While "
        "StatelessWhile Case StatelessCase EnsureShape DeepCopy FakeParam Timestamp HostConst";
    const Pb__Op *def = ops_find(op);
    const rule *row = rule_find(op);
    if (!def || op[0] == '_' || is_among(op, plumbing) || !def->n_outputs ||
        takes_handles(def->inputs, def->n_inputs) || takes_handles(def->outputs, def->n_outputs))
        return NULL;
    if (!row)
        return "the device has no kernel for it";
    return has_floats && !(row->flags & BUILT_IN) ? "placed on the host, by its scope or its type"
                                                  : NULL;
}

static void add_text(arena *memory, Pb__Node *node, const char *name, const char *text)
{
    Pb__Value *value = node_add_attr(memory, node, name);
    if (value) {
        value->has_string = true;
        value->string = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    }
}

static void count_fallback(const flow *f, Pb__Graph *graph, const Pb__Node *node)
{
    const char *reason = aclsim_tf_host_reason(node->op, has_type(f, node, is_float));
    Pb__Node *counter = reason ? add_service(f, graph, node, "HostRun") : NULL;
    if (!counter)
        return;
    add_control(f->memory, counter, node->name);
    add_text(f->memory, counter, "node", node->name);
    add_text(f->memory, counter, "type", node->op);
    add_text(f->memory, counter, "reason", reason);
}

/* ---- Conditions ---- */

static bool is_data(int type)
{
    return type != TF_BOOL && type != TF_INT32 && type != TF_INT64;
}

static bool only_counts(const flow *f, const Pb__Node *node)
{
    return is_among(node->op, "Const Identity Switch Merge Enter NextIteration LoopCond Cast AddV2 "
                              "Sub LogicalAnd LogicalOr LogicalNot Less LessEqual Greater "
                              "GreaterEqual Equal NotEqual") &&
           !has_type(f, node, is_data);
}

static bool is_known_on_host(const flow *f, edge source)
{
    const flow_node *node = &f->nodes[source.node];
    node_ports inputs, outputs;
    return is_on_cpu(node->def) || flow_is(node, "OptionalHasValue") ||
           (node_signature(f->memory, node->def, &inputs, &outputs) &&
            (size_t)source.port < outputs.count && outputs.items[source.port].type == TF_INT32);
}

/*
 * The host would wait for a condition that the device computes. So one that follows from counters,
 * and from what the host knows or a loop started with, is computed on the host.
 */
static void move_condition(const flow *f, edge condition, int *found, int *visits, int visit)
{
    size_t count = 0;
    if (visits[condition.node] || !only_counts(f, f->nodes[condition.node].def))
        return;
    visits[found[count++] = condition.node] = visit;
    for (size_t i = 0; i < count; i++) {
        const flow_node *node = &f->nodes[found[i]];
        size_t sources = flow_is(node, "Enter")    ? 0
                         : flow_is(node, "Switch") ? 1
                                                   : node->data_count;
        for (const edge *from = node->inputs; from < node->inputs + sources; from++) {
            if (visits[from->node] == visit)
                continue;
            if (only_counts(f, f->nodes[from->node].def))
                visits[found[count++] = from->node] = visit;
            else if (!is_known_on_host(f, *from))
                return;
        }
    }
    for (size_t i = 0; i < count; i++) {
        Pb__Node *node = f->nodes[found[i]].def;
        if (is_on_our_device(node))
            node->device = cpu_beside(f->memory, node->device);
    }
}

/* ---- Steps ---- */

/* An iteration that fetches a batch is a step. Its end follows all that the next one starts from.
 */
static void end_steps(const flow *f, Pb__Graph *graph, const flow_node *fetch)
{
    Pb__Node *end = NULL;
    for (const flow_node *node = f->nodes; node < f->nodes + f->count; node++) {
        if (!flow_is(node, "NextIteration") || node->region != fetch->region)
            continue;
        if (!end && !(end = add_service(f, graph, fetch->def, "Step")))
            return;
        add_control(f->memory, end, f->nodes[node->inputs[0].node].def->name);
        add_control(f->memory, node->def, end->name);
    }
}

static bool is_first_fetch(const flow *f, const flow_node *fetch)
{
    for (const flow_node *node = f->nodes; flow_is(fetch, "IteratorGetNext"); node++)
        if (flow_is(node, "IteratorGetNext") && node->region == fetch->region)
            return node == fetch;
    return false;
}

bool host_prepare(const flow *f, Pb__Graph *graph)
{
    Pb__Node **nodes = ARENA_NEW(f->memory, Pb__Node *, 2 * f->count);
    int *found = ARENA_NEW(f->memory, int, f->count), *visits = ARENA_NEW(f->memory, int, f->count);
    if (!nodes || !found || !visits)
        return false;
    for (size_t i = 0; i < f->count; i++)
        nodes[i] = graph->nodes[i];
    graph->nodes = nodes;
    for (size_t i = 0; i < f->count; i++) {
        const flow_node *node = &f->nodes[i];
        if (flow_is(node, "Switch") && node->data_count > 1)
            move_condition(f, node->inputs[1], found, visits, (int)i + 1);
        else if (tf_settings.loop_size && is_first_fetch(f, node))
            end_steps(f, graph, node);
        else if (is_on_cpu(node->def))
            count_fallback(f, graph, node->def);
    }
    return !f->memory->failed;
}
