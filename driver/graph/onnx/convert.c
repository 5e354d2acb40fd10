/* Runs a converter, and gives it the node's attributes and operands. */
#include "driver/graph/onnx/convert.h"

#include <inttypes.h>
#include <string.h>

#include "driver/graph/evaluate.h"
#include "isa/numbers/formats.h"

/* They concern types that are refused anyway, or choices that leave the result as specified. */
#define WITHOUT_EFFECT "consumed_inputs,saturate,round_mode,stash_type,precision,softmax_precision"

enum { KIND_FLOAT = 1, KIND_INT, KIND_STRING };

bool succeeds(conversion *c, aclsim_status status)
{
    if (!failed(c))
        c->importer->status = status;
    return !failed(c);
}

void refuse(conversion *c, const char *format, ...)
{
    if (failed(c))
        return;
    va_list args;
    va_start(args, format);
    error_vformat(c->importer->error, ACLSIM_UNSUPPORTED, format, args);
    va_end(args);
    c->importer->status = ACLSIM_UNSUPPORTED;
}

void *cv_alloc(conversion *c, size_t count, size_t item_bytes)
{
    void *memory = failed(c) ? NULL : graph_alloc(c->importer->reader.graph, count, item_bytes);
    if (!memory && !failed(c))
        succeeds(c, out_of_memory(c->importer->error));
    return memory;
}

static void *copy_of(conversion *c, const void *items, size_t count, size_t item_bytes)
{
    void *copy = cv_alloc(c, count, item_bytes);
    return copy && count ? memcpy(copy, items, count * item_bytes) : copy;
}

/* ---- Attributes ---- */

static const pb_attribute *find_attribute(pb_attribute *const *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(list[i]->name, name))
            return list[i];
    return NULL;
}

/* Inside a function, an attribute may stand for one of the caller's. */
static const pb_attribute *resolve(const import_frame *frame, const pb_attribute *attribute)
{
    if (!attribute || !*attribute->reference)
        return attribute;
    if (!frame->call)
        return NULL;
    const char *name = attribute->reference;
    const pb_attribute *given = resolve(
        frame->caller, find_attribute(frame->call->attributes, frame->call->n_attributes, name));
    return given ? given
                 : find_attribute(frame->function->defaults, frame->function->n_defaults, name);
}

const pb_attribute *cv_attribute(conversion *c, const char *name)
{
    for (size_t i = 0; i < c->node->n_attributes; i++) {
        if (strcmp(c->node->attributes[i]->name, name) != 0)
            continue;
        c->attributes_read |= UINT64_C(1) << i;
        return resolve(c->frame, c->node->attributes[i]);
    }
    return NULL;
}

/* The oldest models give no kind, and some writers leave out a value of zero. */
static bool is_int(const pb_attribute *a)
{
    return a->has_integer || a->kind == KIND_INT;
}

static bool is_float(const pb_attribute *a)
{
    return a->has_real || a->kind == KIND_FLOAT;
}

int64_t cv_int(conversion *c, const char *name, int64_t fallback)
{
    const pb_attribute *a = cv_attribute(c, name);
    return a && require(c, is_int(a), "%s must be an integer", name) ? a->integer : fallback;
}

float cv_float(conversion *c, const char *name, float fallback)
{
    const pb_attribute *a = cv_attribute(c, name);
    if (a && is_int(a))
        return (float)a->integer;
    return a && require(c, is_float(a), "%s must be a float", name) ? a->real : fallback;
}

const char *cv_text(conversion *c, const char *name, const char *fallback)
{
    const pb_attribute *a = cv_attribute(c, name);
    if (a && !a->text)
        require(c, a->kind == KIND_STRING, "%s must be a string", name);
    return a && a->text && *a->text ? a->text : fallback;
}

int_list cv_ints(conversion *c, const char *name)
{
    const pb_attribute *a = cv_attribute(c, name);
    if (!a || !require(c, !is_float(a) && !a->n_reals && !a->text, "%s must be integers", name))
        return (int_list){0};
    return a->n_integers ? (int_list){a->integers, a->n_integers}
                         : (int_list){&a->integer, is_int(a)};
}

aclsim_dtype cv_type(conversion *c, const char *name, aclsim_dtype fallback)
{
    int64_t number = cv_int(c, name, 0);
    if (number && !failed(c))
        succeeds(c, onnx_type(number, &fallback, c->importer->error));
    return fallback;
}

int cv_axis(conversion *c, int64_t axis, int rank)
{
    if (!require(c, axis >= -rank && axis < rank, "axis %" PRId64 " is outside rank %d", axis,
                 rank))
        return 0;
    return (int)(axis < 0 ? axis + rank : axis);
}

/* ---- Operands ---- */

graph_value *cv_optional(conversion *c, size_t index)
{
    return index < c->input_count ? c->items[index].tensor : NULL;
}

graph_value *cv_input(conversion *c, size_t index)
{
    graph_value *value = cv_optional(c, index);
    require(c, value, "input %zu must be a tensor", index);
    return value ? value : c->importer->placeholder;
}

bool cv_wants(const conversion *c, size_t output)
{
    return output < c->output_count && *c->node->outputs[output];
}

graph_value *cv_operand(conversion *c, size_t index, const char *attribute)
{
    int_list list = cv_ints(c, attribute);
    return list.items ? cv_list(c, list.items, list.count) : cv_optional(c, index);
}

static uint64_t known_bits(conversion *c, graph_value *value, size_t index)
{
    if (!require(c, (int64_t)index < shape_elements(&value->shape), "%s has too few elements",
                 value->name) ||
        !succeeds(c, graph_evaluate(c->importer->reader.graph, value, c->importer->error)))
        return 0;
    const char *data = value->data ? value->data : value->assumed;
    return num_load(value->type, data + index * dtype_bytes(value->type));
}

double cv_known_number(conversion *c, graph_value *value, size_t index)
{
    return num_to_double(value->type, known_bits(c, value, index));
}

static int64_t known_int(conversion *c, graph_value *value, size_t index)
{
    return (int64_t)num_convert(ACLSIM_I64, value->type, known_bits(c, value, index),
                                ACLSIM_ROUND_TRUNC, false, NULL);
}

int64_t cv_known_int(conversion *c, graph_value *value)
{
    return known_int(c, value, 0);
}

int_list cv_known_ints(conversion *c, graph_value *value)
{
    size_t count = value ? shape_elements(&value->shape) : 0;
    if (!value || !require(c, count <= ANY, "%s has more than %d elements", value->name, ANY))
        return (int_list){0};
    int64_t *items = cv_alloc(c, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        items[i] = known_int(c, value, i);
    return failed(c) ? (int_list){0} : (int_list){items, count};
}

/* ---- Results ---- */

void give(conversion *c, size_t output, graph_value *value)
{
    if (output < c->output_count)
        c->results[output].tensor = value;
}

static void forward_attr(conversion *c, op_attr attr)
{
    if (require(c, c->forwarded_count < MAX_FORWARDED, "it has too many attributes"))
        c->forwarded[c->forwarded_count++] = attr;
}

void forward_ints(conversion *c, const char *name, const int64_t *items, size_t count)
{
    const int64_t *copy = copy_of(c, items, count, sizeof *items);
    forward_attr(c, (op_attr){name, OP_ATTR_INTS, count, .ints = copy});
}

void forward_int(conversion *c, const char *name, int64_t value)
{
    forward_ints(c, name, &value, 1);
}

void forward_float(conversion *c, const char *name, float value)
{
    const float *copy = copy_of(c, &value, 1, sizeof value);
    forward_attr(c, (op_attr){name, OP_ATTR_FLOATS, 1, .floats = copy});
}

void forward_text(conversion *c, const char *name, const char *text)
{
    forward_attr(c, (op_attr){name, OP_ATTR_STRING, 1, .string = text});
}

static void apply_rule(conversion *c, const attr_rule *rule)
{
    const pb_attribute *a = cv_attribute(c, rule->from);
    if (rule->kind == INT_DEFAULT) {
        forward_int(c, rule->to, cv_int(c, rule->from, rule->integer));
    } else if (rule->kind == FLOAT_DEFAULT || (a && !rule->text && is_float(a))) {
        forward_float(c, rule->to, cv_float(c, rule->from, rule->real));
    } else if (rule->kind == TEXT_DEFAULT || (a && a->text)) {
        forward_text(c, rule->to, cv_text(c, rule->from, rule->text ? rule->text : ""));
    } else if (a) {
        int_list list = cv_ints(c, rule->from);
        forward_ints(c, rule->to, list.items, list.count);
    }
}

void forward_inputs(conversion *c, graph_value **inputs, size_t count)
{
    graph_value **outputs = cv_alloc(c, c->output_count, sizeof(graph_value *));
    while (count && !inputs[count - 1])
        count--;
    cv_emit(c, (graph_node){c->target, .inputs = inputs, .input_count = count, .outputs = outputs,
                            .output_count = c->output_count, .attrs = c->forwarded,
                            .attr_count = c->forwarded_count});
    for (size_t i = 0; i < c->output_count; i++)
        give(c, i, failed(c) ? c->importer->placeholder : outputs[i]);
}

void forward(conversion *c)
{
    graph_value **inputs = cv_alloc(c, c->input_count, sizeof(graph_value *));
    for (size_t i = 0; inputs && i < c->input_count; i++)
        inputs[i] = cv_optional(c, i);
    forward_inputs(c, inputs, inputs ? c->input_count : 0);
}

static bool check_operands(conversion *c, const onnx_converter *converter)
{
    require(c, c->node->n_attributes <= MAX_ATTRIBUTES, "it has too many attributes");
    require(c, c->output_count, "it has no output");
    require(c, c->input_count <= converter->max_inputs, "it has %zu inputs; at most %zu are known",
            c->input_count, converter->max_inputs);
    for (size_t i = 0; i < converter->min_inputs; i++)
        require(c, i < c->input_count && (c->items[i].tensor || c->items[i].sequence),
                "input %zu is missing", i);
    for (size_t i = 0; i < c->input_count && !converter->takes_sequences; i++)
        require(c, !c->items[i].sequence, "input %zu must be a tensor, not a sequence", i);
    return !failed(c);
}

aclsim_status convert(conversion *c, const onnx_converter *converter, onnx_item *results)
{
    const pb_node *node = c->node;
    if (!converter)
        return set_error(c->importer->error, ACLSIM_UNSUPPORTED, "unsupported operator");
    c->target = converter->target ? converter->target : converter->name;
    c->results = results;
    for (size_t i = 0; i < node->n_inputs; i++)
        c->input_count = c->items[i].tensor || c->items[i].sequence ? i + 1 : c->input_count;
    for (size_t i = 0; i < node->n_outputs; i++)
        c->output_count = *node->outputs[i] ? i + 1 : c->output_count;
    if (!check_operands(c, converter))
        return c->importer->status;

    for (size_t i = 0; i < MAX_RULES && converter->rules[i].from; i++)
        apply_rule(c, &converter->rules[i]);
    (converter->function ? converter->function : forward)(c);
    for (size_t i = 0; i < node->n_attributes; i++) {
        const char *name = node->attributes[i]->name;
        require(c, c->attributes_read >> i & 1 || pass_in_list(name, WITHOUT_EFFECT),
                "its attribute %s is not supported", name);
    }
    return c->importer->status;
}
