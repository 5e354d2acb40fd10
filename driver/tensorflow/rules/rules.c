#include "driver/tensorflow/rules/rules.h"

#include <string.h>

#define MAX_ATTRS 16

static const rule *const families[] = {math_rules, array_rules, shape_rules, network_rules,
                                       variable_rules};

const rule *rule_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const rule *row = families[i]; row->op; row++)
            if (index-- == 0)
                return row;
    return NULL;
}

const rule *rule_find(const char *op)
{
    for (size_t i = 0; op && i < COUNT_OF(families); i++)
        for (const rule *row = families[i]; row->op; row++)
            if (strcmp(row->op, op) == 0)
                return row;
    return NULL;
}

const char *rule_type_attr(const rule *row)
{
    static const char *const names[] = {"dtype", "T", "Tparams", "SrcT", "Tidx", "Tseed"};
    for (size_t i = 0; row->types && i < COUNT_OF(names); i++)
        if (op_has_attr(ops_find(row->op), names[i]))
            return names[i];
    return NULL;
}

void refuse(translation *t, aclsim_status status, const char *format, ...)
{
    if (t->status != ACLSIM_OK)
        return;
    va_list args;
    va_start(args, format);
    error_vformat(t->error, status, format, args);
    va_end(args);
    t->status = status;
}

static bool is_sound(translation *t)
{
    if (t->memory->failed)
        refuse(t, ACLSIM_NO_MEMORY, "the host is out of memory");
    return t->status == ACLSIM_OK;
}

static aclsim_attr convert_attr(translation *t, const char *name, const Pb__Value *value)
{
    if (value->has_string)
        return (aclsim_attr){name, .string = arena_text(t->memory, "%.*s", (int)value->string.len,
                                                        value->string.data)};
    if (value->has_real)
        return (aclsim_attr){name, 1, .floats = &value->real};
    if (value->list)
        return (aclsim_attr){name, value->list->n_ints, .ints = value->list->ints};
    int64_t *number = ARENA_NEW(t->memory, int64_t, 1);
    if (number)
        *number = value->has_type   ? type_from_tf(value->type)
                  : value->has_flag ? value->flag
                                    : value->integer;
    return (aclsim_attr){name, 1, .ints = number};
}

void emit_many(translation *t, aclsim_node node, const char *passed, aclsim_tensor *outputs,
               size_t output_count)
{
    aclsim_attr attrs[MAX_ATTRS];
    for (size_t i = 0; i < node.attr_count; i++)
        attrs[i] = node.attrs[i];
    char *rest = passed ? arena_text(t->memory, "%s", passed) : NULL;
    while (rest && *rest && node.attr_count < MAX_ATTRS) {
        char *ours = strsep(&rest, " "), *theirs = strsep(&ours, ":");
        const Pb__Value *value = node_attr(t->node, theirs);
        if (value)
            attrs[node.attr_count++] = convert_attr(t, ours ? ours : theirs, value);
    }
    node.attrs = attrs;
    node.name = t->node->name;
    node.keep_precision = node_int(t->node, "_keep_dtype");
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = ACLSIM_NO_TENSOR;
    if (is_sound(t))
        t->status = aclsim_graph_node(t->graph, &node, outputs, output_count, t->error);
}

aclsim_tensor emit(translation *t, aclsim_node node)
{
    aclsim_tensor result;
    emit_many(t, node, NULL, &result, 1);
    return result;
}

void direct(translation *t)
{
    const rule *row = t->rule;
    aclsim_node node = {row->type ? row->type : row->op, .inputs = t->in,
                        .input_count = t->in_count};
    emit_many(t, node, row->attrs, t->out, t->out_count);
}

void pass_through(translation *t)
{
    for (size_t i = 0; i < t->out_count; i++)
        t->out[i] = t->in[i];
}

aclsim_tensor_info info_of(translation *t, aclsim_tensor tensor)
{
    aclsim_tensor_info info = {0};
    if (is_sound(t))
        t->status = aclsim_graph_describe(t->graph, tensor, &info, t->error);
    return info;
}

int64_t element_count(const aclsim_tensor_info *info)
{
    int64_t count = 1;
    for (int i = 0; i < info->rank; i++)
        count *= info->dims[i];
    return count;
}

integers integers_of(translation *t, aclsim_tensor tensor)
{
    aclsim_tensor_info info = info_of(t, tensor);
    size_t count = element_count(&info);
    int64_t *items = ARENA_NEW(t->memory, int64_t, count);
    int32_t *narrow = info.type == ACLSIM_I64 ? NULL : ARENA_NEW(t->memory, int32_t, count);
    if (info.type != ACLSIM_I32 && info.type != ACLSIM_I64)
        refuse(t, ACLSIM_UNSUPPORTED, "a shape or an axis must be int32 or int64");
    if (is_sound(t))
        t->status =
            aclsim_graph_evaluate(t->graph, tensor, narrow ? (void *)narrow : items, t->error);
    if (!is_sound(t))
        return (integers){0};
    for (size_t i = 0; narrow && i < count; i++)
        items[i] = narrow[i];
    return (integers){items, count};
}

aclsim_tensor constant(translation *t, aclsim_tensor_info info, const void *data)
{
    aclsim_tensor result = ACLSIM_NO_TENSOR;
    info.name = t->node->name;
    if (is_sound(t))
        t->status = aclsim_graph_constant(t->graph, &info, data, &result, t->error);
    return result;
}

aclsim_tensor integer_list(translation *t, aclsim_dtype type, const int64_t *items, size_t count)
{
    int32_t *narrow = type == ACLSIM_I64 ? NULL : ARENA_NEW(t->memory, int32_t, count);
    for (size_t i = 0; narrow && i < count; i++)
        narrow[i] = (int32_t)items[i];
    return constant(t, (aclsim_tensor_info){NULL, type, 1, {(int64_t)count}},
                    narrow ? (const void *)narrow : items);
}

aclsim_tensor number_like(translation *t, aclsim_tensor like, double value)
{
    aclsim_dtype type = info_of(t, like).type;
    if (type == ACLSIM_F64)
        return constant(t, (aclsim_tensor_info){.type = type}, &value);
    return cast(t, constant(t, (aclsim_tensor_info){.type = ACLSIM_F32}, &(float){value}), type);
}

aclsim_tensor cast(translation *t, aclsim_tensor tensor, aclsim_dtype type)
{
    if (info_of(t, tensor).type == type)
        return tensor;
    return emit(t, (aclsim_node){"Cast", INPUTS(tensor), ATTRS(INT_ATTR("dst_type", type))});
}

aclsim_tensor reshape(translation *t, aclsim_tensor tensor, const int64_t *dims, size_t rank)
{
    return emit(t, (aclsim_node){"Reshape", INPUTS(tensor, integer_list(t, ACLSIM_I64, dims, rank)),
                                 ATTRS(INT_ATTR("allowzero", 1))});
}

aclsim_dtype type_attr(const translation *t, const char *name)
{
    const Pb__Value *value = node_attr(t->node, name);
    return value ? type_from_tf(value->type) : ACLSIM_NO_TYPE;
}
