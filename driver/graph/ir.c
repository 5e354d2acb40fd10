#include "driver/graph/ir.h"

#include <stdlib.h>
#include <string.h>

#include "driver/graph/evaluate.h"
#include "isa/base/dtype.h"

aclsim_status aclsim_graph_new(const char *name, aclsim_graph **graph, aclsim_error *error)
{
    if (!graph)
        return set_error(error, ACLSIM_INVALID, "`graph` is NULL");
    aclsim_graph *made = calloc(1, sizeof *made);
    if (made && (made->store = graph_store_new()))
        made->name = graph_text(made, "%s", name ? name : "graph");
    if (!made || !made->name) {
        aclsim_graph_free(made);
        return out_of_memory(error);
    }
    *graph = made;
    return ACLSIM_OK;
}

void aclsim_graph_free(aclsim_graph *graph)
{
    if (!graph)
        return;
    graph_store_release(graph->store);
    free(graph->values);
    free(graph->inputs.items);
    free(graph->outputs.items);
    free(graph);
}

/* ---- Values ---- */

aclsim_status graph_add_value(aclsim_graph *graph, const char *name, aclsim_dtype type,
                              const tensor_shape *shape, graph_value **value, aclsim_error *error)
{
    TRY(shape_check(shape, error));
    if (!dtype_is_valid(type))
        return set_error(error, ACLSIM_UNSUPPORTED, "element type %d is not supported", (int)type);
    if (graph->value_count >= GRAPH_MAX_VALUES)
        return set_error(error, ACLSIM_INVALID, "a graph has at most %d values", GRAPH_MAX_VALUES);
    graph_value *made = graph_alloc(graph, 1, sizeof *made);
    name = graph_text(graph, "%s", name ? name : "");
    if (!made || !name || !RESERVE(graph->values, graph->value_capacity, graph->value_count + 1))
        return out_of_memory(error);
    *made = (graph_value){.id = graph->value_count, .name = name, .type = type, .shape = *shape};
    for (int i = 0; i < SHAPE_MAX_RANK; i++)
        made->order[i] = i;
    *value = graph->values[graph->value_count++] = made;
    return ACLSIM_OK;
}

aclsim_status graph_add_literal(aclsim_graph *graph, const char *name, aclsim_dtype type,
                                const tensor_shape *shape, const void *data, graph_value **value,
                                aclsim_error *error)
{
    static const int64_t nothing;
    TRY(graph_add_value(graph, name, type, shape, value, error));
    (*value)->data = shape_elements(shape) ? data : &nothing;
    (*value)->constant = (*value)->known = true;
    return ACLSIM_OK;
}

aclsim_status graph_add_port(aclsim_graph *graph, graph_ports *ports, const char *name,
                             graph_value *value, aclsim_error *error)
{
    const char *kind = ports == &graph->inputs ? "input" : "output";
    if (ports->count >= GRAPH_MAX_OPERANDS)
        return set_error(error, ACLSIM_INVALID, "a graph has at most %d %ss", GRAPH_MAX_OPERANDS,
                         kind);
    name = name ? graph_text(graph, "%s", name) : graph_text(graph, "%s_%zu", kind, ports->count);
    if (!name || !RESERVE(ports->items, ports->capacity, ports->count + 1))
        return out_of_memory(error);
    ports->items[ports->count++] = (graph_port){name, value};
    return ACLSIM_OK;
}

void graph_assume(graph_value *input, const void *data)
{
    input->assumed = data;
    input->known = true;
}

uint64_t graph_bytes(const graph_value *value)
{
    return shape_elements(&value->shape) * dtype_bytes(value->type);
}

bool graph_is_row_major(const graph_value *value)
{
    for (int i = 0; i < value->shape.rank; i++)
        if (value->order[i] != i)
            return false;
    return true;
}

op_tensor graph_view(const graph_value *value)
{
    if (!value)
        return (op_tensor){.type = ACLSIM_NO_TYPE};
    op_tensor view = {.type = value->type, .shape = value->shape};
    int64_t stride = 1;
    for (int i = value->shape.rank - 1; i >= 0; i--) {
        view.strides[value->order[i]] = stride;
        stride *= max_i64(value->shape.dims[value->order[i]], 1);
    }
    view.constant = graph_is_row_major(value) ? value->data : NULL;
    return view;
}

void graph_describe(const char *name, const graph_value *value, aclsim_tensor_info *info)
{
    *info = (aclsim_tensor_info){.name = name, .type = value->type, .rank = value->shape.rank};
    memcpy(info->dims, value->shape.dims, value->shape.rank * sizeof *info->dims);
}

/* ---- Nodes ---- */

static void *copy_of(aclsim_graph *graph, const void *items, size_t count, size_t item_bytes)
{
    void *copy = graph_alloc(graph, count, item_bytes);
    return copy && count ? memcpy(copy, items, count * item_bytes) : copy;
}

static bool copy_attr(aclsim_graph *graph, op_attr *attr)
{
    attr->name = graph_text(graph, "%s", attr->name);
    if (attr->kind == OP_ATTR_STRING)
        return (attr->string = graph_text(graph, "%s", attr->string)) && attr->name;
    if (attr->kind == OP_ATTR_INTS)
        return (attr->ints = copy_of(graph, attr->ints, attr->count, sizeof(int64_t))) &&
               attr->name;
    return (attr->floats = copy_of(graph, attr->floats, attr->count, sizeof(float))) && attr->name;
}

static graph_node *copy_node(aclsim_graph *graph, const graph_node *spec)
{
    graph_node *node = copy_of(graph, spec, 1, sizeof *spec);
    if (!node)
        return NULL;
    node->type = graph_text(graph, "%s", spec->type);
    node->name = spec->name && *spec->name
                     ? graph_text(graph, "%s", spec->name)
                     : graph_text(graph, "%s_%zu", spec->type, graph->value_count);
    node->layer = spec->layer ? graph_text(graph, "%s", spec->layer) : node->name;
    node->inputs = copy_of(graph, spec->inputs, spec->input_count, sizeof(graph_value *));
    node->outputs = copy_of(graph, spec->outputs, spec->output_count, sizeof(graph_value *));
    node->attrs = copy_of(graph, spec->attrs, spec->attr_count, sizeof *spec->attrs);
    bool whole =
        node->type && node->name && node->layer && node->inputs && node->outputs && node->attrs;
    for (size_t i = 0; whole && i < node->attr_count; i++)
        whole = copy_attr(graph, &node->attrs[i]);
    return whole ? node : NULL;
}

aclsim_status graph_link_node(aclsim_graph *graph, const graph_node *spec, graph_node *before,
                              graph_node **node, aclsim_error *error)
{
    graph_node *made = copy_node(graph, spec);
    if (!made)
        return out_of_memory(error);
    made->next = before;
    made->previous = before ? before->previous : graph->last;
    *(made->previous ? &made->previous->next : &graph->first) = made;
    *(before ? &before->previous : &graph->last) = made;

    bool constant = true, known = true;
    for (size_t i = 0; i < made->input_count; i++) {
        constant &= !made->inputs[i] || made->inputs[i]->constant;
        known &= !made->inputs[i] || made->inputs[i]->known;
    }
    for (size_t i = 0; i < made->output_count; i++) {
        made->outputs[i]->producer = made;
        made->outputs[i]->constant = constant;
        made->outputs[i]->known = known;
    }
    if (node)
        *node = made;
    return ACLSIM_OK;
}

void graph_unlink_node(aclsim_graph *graph, graph_node *node)
{
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
}

aclsim_status graph_call(const graph_node *node, op_call *call, op_tensor **views,
                         aclsim_error *error)
{
    *views = calloc(node->input_count + node->output_count + 1, sizeof **views);
    if (!*views)
        return out_of_memory(error);
    op_tensor *outputs = *views + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        (*views)[i] = graph_view(node->inputs[i]);
    for (size_t i = 0; node->outputs && i < node->output_count; i++)
        outputs[i] = graph_view(node->outputs[i]);
    *call = (op_call){
        node->type,         *views,      node->input_count, node->outputs ? outputs : NULL,
        node->output_count, node->attrs, node->attr_count};
    return ACLSIM_OK;
}

/* The literal is not `constant`, so the nodes that read it are not folded: they run and take time.
 */
static aclsim_status stand_in(aclsim_graph *graph, graph_value **value, aclsim_error *error)
{
    const graph_value *bound = *value;
    TRY(graph_add_literal(graph, bound->name, bound->type, &bound->shape, bound->assumed, value,
                          error));
    (*value)->constant = false;
    return ACLSIM_OK;
}

static aclsim_status settle_constant_inputs(aclsim_graph *graph, graph_node *spec,
                                            aclsim_error *error)
{
    for (size_t i = 0; i < spec->input_count; i++) {
        graph_value *input = spec->inputs[i];
        if (!input || !op_needs_constant(spec->type, i))
            continue;
        if (!input->known)
            return set_error(error, ACLSIM_UNSUPPORTED,
                             "input %zu (%s) decides a shape, an axis or the like, so its values "
                             "must be known when the model compiles",
                             i, input->name);
        TRY(graph_evaluate(graph, input, error));
        if (input->data)
            continue;
        spec->inputs = copy_of(graph, spec->inputs, spec->input_count, sizeof(graph_value *));
        TRY(spec->inputs ? stand_in(graph, &spec->inputs[i], error) : out_of_memory(error));
    }
    return ACLSIM_OK;
}

static aclsim_status infer_outputs(aclsim_graph *graph, graph_node *spec, aclsim_error *error)
{
    if (!spec->output_count || spec->output_count > GRAPH_MAX_OPERANDS ||
        spec->input_count > GRAPH_MAX_OPERANDS)
        return set_error(error, ACLSIM_INVALID,
                         "a node has an output, and at most %d inputs and outputs each",
                         GRAPH_MAX_OPERANDS);
    TRY(settle_constant_inputs(graph, spec, error));
    graph_node open = *spec;
    open.outputs = NULL;
    op_call call;
    op_tensor *views;
    TRY(graph_call(&open, &call, &views, error));
    op_tensor *results = views + spec->input_count;
    aclsim_status status = op_infer(&call, results, error);
    for (size_t i = 0; status == ACLSIM_OK && i < spec->output_count; i++)
        status = graph_add_value(graph, spec->name, results[i].type, &results[i].shape,
                                 &spec->outputs[i], error);
    free(views);
    return status;
}

/* A source node's results go by its name. With a layer it is only a part of one, and they do not.
 */
static aclsim_status name_results(aclsim_graph *graph, const graph_node *node, aclsim_error *error)
{
    for (size_t i = 0; i < node->output_count; i++) {
        const char *name = i ? graph_text(graph, "%s:%zu", node->name, i) : node->name;
        if (!name)
            return out_of_memory(error);
        node->outputs[i]->name = name;
    }
    return ACLSIM_OK;
}

aclsim_status graph_add_node(aclsim_graph *graph, const graph_node *spec, graph_node *before,
                             aclsim_error *error)
{
    graph_node settled = *spec;
    aclsim_status status = infer_outputs(graph, &settled, error);
    if (status == ACLSIM_OK) {
        graph_node *node;
        TRY(graph_link_node(graph, &settled, before, &node, error));
        return spec->layer ? ACLSIM_OK : name_results(graph, node, error);
    }
    if (spec->name && *spec->name)
        error_prefix(error, "node %s", spec->name);
    return status;
}

/* ---- Whole graphs ---- */

void graph_count_uses(aclsim_graph *graph)
{
    for (size_t i = 0; i < graph->value_count; i++) {
        graph->values[i]->uses = graph->values[i]->bound;
        graph->values[i]->is_output = false;
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        graph->outputs.items[i].value->uses++;
        graph->outputs.items[i].value->is_output = true;
    }
    for (graph_node *node = graph->last; node; node = node->previous) {
        bool needed = false;
        for (size_t i = 0; i < node->output_count; i++)
            needed |= node->outputs[i]->uses != 0;
        if (!needed)
            graph_unlink_node(graph, node);
        for (size_t i = 0; needed && i < node->input_count; i++)
            if (node->inputs[i])
                node->inputs[i]->uses++;
    }
}

static void redirect(const aclsim_graph *clone, graph_value **values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] ? clone->values[values[i]->id] : NULL;
}

static aclsim_status clone_ports(aclsim_graph *clone, graph_ports *to, const graph_ports *from,
                                 aclsim_error *error)
{
    for (const graph_port *port = from->items; from->count && port < from->items + from->count;
         port++)
        TRY(graph_add_port(clone, to, port->name, clone->values[port->value->id], error));
    return ACLSIM_OK;
}

static aclsim_status fill_clone(const aclsim_graph *graph, aclsim_graph *clone, aclsim_error *error)
{
    TRY(graph_adopt(clone, graph_store_retain(graph->store), graph_store_release, error));
    for (size_t i = 0; i < graph->value_count; i++) {
        const graph_value *value = graph->values[i];
        graph_value *copy;
        TRY(graph_add_value(clone, NULL, value->type, &value->shape, &copy, error));
        *copy = *value;
    }
    for (const graph_node *node = graph->first; node; node = node->next) {
        graph_node spec = *node;
        spec.inputs = copy_of(clone, node->inputs, node->input_count, sizeof(graph_value *));
        spec.outputs = copy_of(clone, node->outputs, node->output_count, sizeof(graph_value *));
        if (!spec.inputs || !spec.outputs)
            return out_of_memory(error);
        redirect(clone, spec.inputs, spec.input_count);
        redirect(clone, spec.outputs, spec.output_count);
        TRY(graph_link_node(clone, &spec, NULL, NULL, error));
    }
    TRY(clone_ports(clone, &clone->inputs, &graph->inputs, error));
    return clone_ports(clone, &clone->outputs, &graph->outputs, error);
}

aclsim_status graph_clone(const aclsim_graph *graph, aclsim_graph **clone, aclsim_error *error)
{
    aclsim_graph *made;
    TRY(aclsim_graph_new(graph->name, &made, error));
    aclsim_status status = fill_clone(graph, made, error);
    if (status == ACLSIM_OK)
        *clone = made;
    else
        aclsim_graph_free(made);
    return status;
}
