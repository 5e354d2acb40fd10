/* Finds every operator of a model that has no converter, before any is converted. */
#include <stdlib.h>
#include <string.h>

#include "driver/graph/onnx/import.h"
#include "isa/base/buffer.h"

#define MAX_KINDS 256
#define MAX_NAMES 4
#define PATH_ROOM 256 /* of a message, for the path that goes before it */

typedef struct missing {
    const pb_node *nodes[MAX_NAMES];
    size_t count;
} missing;

typedef struct survey {
    const onnx_file *file;
    bool *called; /* for each function */
    missing kinds[MAX_KINDS];
    size_t kind_count;
} survey;

static void note_missing(survey *s, const pb_node *node)
{
    missing *kind = s->kinds;
    while (kind < s->kinds + s->kind_count && (strcmp(kind->nodes[0]->type, node->type) != 0 ||
                                               strcmp(kind->nodes[0]->domain, node->domain) != 0))
        kind++;
    if (kind == s->kinds + MAX_KINDS)
        return;
    s->kind_count += !kind->count;
    if (kind->count < MAX_NAMES)
        kind->nodes[kind->count] = node;
    kind->count++;
}

static void visit(survey *s, pb_node *const *nodes, size_t count, int depth)
{
    const OnnxPb__Model *model = s->file->model;
    for (size_t n = 0; n < count && depth <= ONNX_MAX_NESTING; n++) {
        const pb_function *function = import_find_function(s->file, nodes[n]);
        if (!function && !import_find_converter(nodes[n]))
            note_missing(s, nodes[n]);
        for (size_t i = 0; function && i < model->n_functions; i++) {
            if (model->functions[i] != function || s->called[i])
                continue;
            s->called[i] = true;
            visit(s, function->nodes, function->n_nodes, depth + 1);
        }
        for (size_t i = 0; i < nodes[n]->n_attributes; i++) {
            const pb_graph *graph = nodes[n]->attributes[i]->graph;
            if (graph)
                visit(s, graph->nodes, graph->n_nodes, depth + 1);
        }
    }
}

static void describe(const survey *s, size_t names, byte_buffer *text)
{
    text->size = 0;
    for (size_t k = 0; k < s->kind_count; k++) {
        const missing *kind = &s->kinds[k];
        const char *domain = kind->nodes[0]->domain;
        buffer_printf(text, "%s%s%s%s", k ? ", " : "", domain, *domain ? "." : "",
                      kind->nodes[0]->type);
        for (size_t i = 0; i < names && i < kind->count; i++) {
            const pb_node *node = kind->nodes[i];
            buffer_printf(text, "%s%s",
                          i                 ? ", "
                          : kind->count > 1 ? " (nodes "
                                            : " (node ",
                          *node->name || !node->n_outputs ? node->name : node->outputs[0]);
        }
        if (names && kind->count > names)
            buffer_printf(text, " and %zu more", kind->count - names);
        buffer_printf(text, "%s", names ? ")" : "");
    }
}

aclsim_status import_check_support(const onnx_file *file, const onnx_scope *scope,
                                   const node_order *order, aclsim_error *error)
{
    survey s = {.file = file, .called = calloc(file->model->n_functions + 1, sizeof *s.called)};
    if (!s.called)
        return out_of_memory(error);
    for (size_t i = 0; i < order->count; i++)
        visit(&s, &scope->nodes[order->items[i]], 1, 0);
    free(s.called);
    if (!s.kind_count)
        return ACLSIM_OK;

    /* Node names give way, so that every operator fits. */
    byte_buffer text = {0};
    size_t names = MAX_NAMES;
    do
        describe(&s, names, &text);
    while (text.size > sizeof error->message - PATH_ROOM && names-- > 0);
    error_format(error, ACLSIM_UNSUPPORTED, "unsupported operator%s: %s",
                 s.kind_count > 1 ? "s" : "", text.failed ? "" : text.data);
    buffer_free(&text);
    return ACLSIM_UNSUPPORTED;
}
