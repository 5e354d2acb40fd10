#include "driver/tensorflow/nodes.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    aclsim_dtype own;
    int theirs;
} types[] = {
    {ACLSIM_F32, 1},  {ACLSIM_F64, 2},  {ACLSIM_I32, 3},   {ACLSIM_U8, 4},    {ACLSIM_I16, 5},
    {ACLSIM_I8, 6},   {ACLSIM_I64, 9},  {ACLSIM_BOOL, 10}, {ACLSIM_BF16, 14}, {ACLSIM_U16, 17},
    {ACLSIM_F16, 19}, {ACLSIM_U32, 22}, {ACLSIM_U64, 23},
};

aclsim_dtype type_from_tf(int type)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].theirs == type)
            return types[i].own;
    return ACLSIM_NO_TYPE;
}

int type_to_tf(aclsim_dtype type)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].own == type)
            return types[i].theirs;
    return 0;
}

/* ---- Operators ---- */

static arena ops_memory;
static Pb__Ops *ops;

static int compare_ops(const void *a, const void *b)
{
    return strcmp((*(Pb__Op *const *)a)->name, (*(Pb__Op *const *)b)->name);
}

aclsim_status ops_load(aclsim_error *error)
{
    tf_buffer *list = tf.GetAllOpList();
    ops = arena_unpack(&ops_memory, &pb__ops__descriptor, list->data, list->size);
    tf.DeleteBuffer(list);
    if (!ops)
        return set_error(error, ACLSIM_INTERNAL, "cannot read TensorFlow's list of operators");
    qsort((void *)ops->ops, ops->n_ops, sizeof(Pb__Op *), compare_ops);
    return ACLSIM_OK;
}

const Pb__Op *ops_at(size_t index)
{
    return ops && index < ops->n_ops ? ops->ops[index] : NULL;
}

const Pb__Op *ops_find(const char *name)
{
    const Pb__Op *key = &(Pb__Op){.name = (char *)name};
    Pb__Op **found =
        name ? bsearch(&key, (void *)ops->ops, ops->n_ops, sizeof(Pb__Op *), compare_ops) : NULL;
    return found ? *found : NULL;
}

/* ---- Attributes ---- */

static const Pb__Op__AttrDef *find_attr(const Pb__Op *op, const char *name)
{
    for (size_t i = 0; op && i < op->n_attrs; i++)
        if (strcmp(op->attrs[i]->name, name) == 0)
            return op->attrs[i];
    return NULL;
}

bool op_has_attr(const Pb__Op *op, const char *name)
{
    return find_attr(op, name);
}

const Pb__Value *node_attr(const Pb__Node *node, const char *name)
{
    for (size_t i = 0; i < node->n_attrs; i++)
        if (node->attrs[i]->name && strcmp(node->attrs[i]->name, name) == 0)
            return node->attrs[i]->value;
    const Pb__Op__AttrDef *attr = find_attr(ops_find(node->op), name);
    return attr ? attr->fallback : NULL;
}

int64_t node_int(const Pb__Node *node, const char *name)
{
    const Pb__Value *value = node_attr(node, name);
    return !value ? 0 : value->has_flag ? value->flag : value->integer;
}

float node_float(const Pb__Node *node, const char *name)
{
    const Pb__Value *value = node_attr(node, name);
    return value ? value->real : 0;
}

bool node_text_is(const Pb__Node *node, const char *name, const char *text)
{
    const Pb__Value *value = node_attr(node, name);
    return value && value->string.len == strlen(text) &&
           memcmp(value->string.data, text, value->string.len) == 0;
}

Pb__Value *node_add_attr(arena *memory, Pb__Node *node, const char *name)
{
    Pb__Attr **attrs = ARENA_NEW(memory, Pb__Attr *, node->n_attrs + 1);
    Pb__Attr *attr = ARENA_NEW(memory, Pb__Attr, 1);
    Pb__Value *value = ARENA_NEW(memory, Pb__Value, 1);
    if (!attrs || !attr || !value)
        return NULL;
    pb__attr__init(attr);
    pb__value__init(value);
    attr->name = (char *)name;
    attr->value = value;
    for (size_t i = 0; i < node->n_attrs; i++)
        attrs[i] = node->attrs[i];
    attrs[node->n_attrs++] = attr;
    node->attrs = attrs;
    return value;
}

/* ---- Signatures ---- */

/* The tensors that an argument stands for: their number, and the type of one. -1 if unknown. */
static int64_t expand_arg(const Pb__Node *node, const Pb__Arg *arg, int64_t index, int *type)
{
    if (arg->type_list_attr) {
        const Pb__Value *value = node_attr(node, arg->type_list_attr);
        int64_t count = !value ? -1 : value->list ? (int64_t)value->list->n_types : 0;
        *type = index < count ? value->list->types[index] : 0;
        return count;
    }
    const Pb__Value *value = arg->type_attr ? node_attr(node, arg->type_attr) : NULL;
    *type = value ? value->type : arg->type;
    return !*type ? -1 : arg->number_attr ? node_int(node, arg->number_attr) : 1;
}

static bool expand(arena *memory, const Pb__Node *node, Pb__Arg *const *args, size_t arg_count,
                   node_ports *ports)
{
    size_t total = 0;
    int type;
    for (size_t i = 0; i < arg_count; i++) {
        int64_t count = expand_arg(node, args[i], 0, &type);
        if (count < 0)
            return false;
        total += count;
    }
    *ports = (node_ports){ARENA_NEW(memory, node_port, total), 0};
    for (size_t i = 0; ports->items && i < arg_count; i++)
        for (int64_t k = 0; k < expand_arg(node, args[i], k, &type); k++)
            ports->items[ports->count++] = (node_port){type, (int)i};
    return ports->items;
}

bool node_signature(arena *memory, const Pb__Node *node, node_ports *inputs, node_ports *outputs)
{
    const Pb__Op *op = ops_find(node->op);
    return op && expand(memory, node, op->inputs, op->n_inputs, inputs) &&
           expand(memory, node, op->outputs, op->n_outputs, outputs);
}

/* ---- Names ---- */

typedef struct node_entry {
    const char *name;
    size_t length;
    int node;
} node_entry;

static int compare_entries(const void *left, const void *right)
{
    const node_entry *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->name, b->name, a->length);
}

bool index_build(arena *memory, Pb__Node *const *nodes, size_t count, node_index *index)
{
    *index = (node_index){ARENA_NEW(memory, node_entry, count), count};
    if (!index->entries)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = nodes[i]->name ? nodes[i]->name : "";
        index->entries[i] = (node_entry){name, strlen(name), (int)i};
    }
    qsort(index->entries, count, sizeof *index->entries, compare_entries);
    return true;
}

edge index_resolve(const node_index *index, const char *input)
{
    bool is_control = input[0] == '^';
    const char *name = input + is_control;
    node_entry key = {name, strcspn(name, ":"), 0};
    const node_entry *found =
        bsearch(&key, index->entries, index->count, sizeof key, compare_entries);
    int port = name[key.length] ? (int)strtol(name + key.length + 1, NULL, 10) : 0;
    return (edge){found ? found->node : -1, is_control ? CONTROL_PORT : port};
}
