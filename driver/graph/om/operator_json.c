#include "driver/graph/om/operator_json.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "isa/asm/assemble.h"
#include "isa/base/file.h"
#include "isa/numbers/formats.h"

#define MAX_JSON_BYTES ((size_t)64 << 20)
#define MAX_STEM 128
#define STEM_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

#define refuse(error, ...) set_error(error, ACLSIM_MALFORMED, __VA_ARGS__)

/* As TRY, and a failure gains its place. */
#define TRY_AT(call, ...)                                                                          \
    do {                                                                                           \
        aclsim_status placed_status = (call);                                                      \
        if (placed_status != ACLSIM_OK) {                                                          \
            error_prefix(error, __VA_ARGS__);                                                      \
            return placed_status;                                                                  \
        }                                                                                          \
    } while (0)

/* ---- Values ---- */

/* A key in any letter case. A null counts as absent. */
static json_t *member(json_t *object, const char *name)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!strcasecmp(json_object_iter_key(at), name) &&
            !json_is_null(json_object_iter_value(at)))
            return json_object_iter_value(at);
    return NULL;
}

static aclsim_status get_string(json_t *object, const char *name, const char **text,
                                aclsim_error *error)
{
    json_t *value = member(object, name);
    *text = json_string_value(value);
    if (!*text)
        return refuse(error, "\"%s\" %s", name, value ? "must be a string" : "is missing");
    return ACLSIM_OK;
}

static aclsim_status get_list(json_t *object, const char *name, bool required, json_t **list,
                              aclsim_error *error)
{
    *list = member(object, name);
    if (*list ? !json_is_array(*list) : required)
        return refuse(error, "\"%s\" %s", name, *list ? "must be a list" : "is missing");
    return ACLSIM_OK;
}

static aclsim_status to_integer(json_t *value, int64_t *number, aclsim_error *error)
{
    double real = json_real_value(value);
    if (json_is_integer(value))
        *number = json_integer_value(value);
    else if (json_is_real(value) && fabs(real) <= 0x1p53 && real == floor(real))
        *number = (int64_t)real;
    else
        return refuse(error, "expected an integer");
    return ACLSIM_OK;
}

static aclsim_status to_bool(json_t *value, int64_t *truth, aclsim_error *error)
{
    *truth = json_is_true(value);
    if (json_is_boolean(value) ||
        (to_integer(value, truth, NULL) == ACLSIM_OK && (*truth == 0 || *truth == 1)))
        return ACLSIM_OK;
    return refuse(error, "expected true or false");
}

static aclsim_status to_type(json_t *value, int64_t *type, aclsim_error *error)
{
    const char *name = json_string_value(value);
    if (!name)
        return to_integer(value, type, error);
    *type = dtype_from_name(name);
    if (*type == ACLSIM_NO_TYPE && strcasecmp(name, "UNDEFINED") != 0 &&
        strcasecmp(name, "DT_UNDEFINED") != 0)
        return refuse(error,
                      "\"%s\" is not a supported type: use bool, int8 to int64, uint8 to uint64, "
                      "float16, bfloat16, float32 or double",
                      name);
    return ACLSIM_OK;
}

/* ---- Tensors ---- */

static aclsim_status read_shape(json_t *entry, om_tensor *tensor, aclsim_error *error)
{
    json_t *dims;
    TRY(get_list(entry, "shape", true, &dims, error));
    if (json_array_size(dims) > SHAPE_MAX_RANK)
        return refuse(error, "shape: the rank is %zu; the limit is %d", json_array_size(dims),
                      SHAPE_MAX_RANK);
    tensor_shape shape = {.rank = (int)json_array_size(dims)};
    for (int i = 0; i < shape.rank; i++)
        TRY_AT(to_integer(json_array_get(dims, (size_t)i), &shape.dims[i], error), "shape[%d]", i);
    om_tensor_reshape(tensor, &shape);
    return om_shape_check(&shape, error);
}

static aclsim_status read_ranges(json_t *ranges, om_tensor *tensor, aclsim_error *error)
{
    int64_t bounds[SHAPE_MAX_RANK * 2];
    size_t count = json_array_size(ranges);
    for (size_t i = 0; i < count && i < SHAPE_MAX_RANK; i++) {
        json_t *pair = json_array_get(ranges, i);
        if (json_array_size(pair) != 2)
            return refuse(error, "each range must be [lowest, highest]");
        TRY(to_integer(json_array_get(pair, 0), &bounds[2 * i], error));
        TRY(to_integer(json_array_get(pair, 1), &bounds[2 * i + 1], error));
    }
    return om_tensor_set_ranges(tensor, bounds, count, error);
}

static aclsim_status append_element(json_t *value, aclsim_dtype type, byte_buffer *out,
                                    aclsim_error *error)
{
    int64_t integer = 0;
    uint64_t bits, element = 0;
    if (dtype_is_float(type)) {
        if (!json_is_number(value))
            return refuse(error, "expected a number");
        bits = num_from_double(type, json_number_value(value), NULL);
    } else {
        TRY((type == ACLSIM_BOOL ? to_bool : to_integer)(value, &integer, error));
        bits = num_convert(type, ACLSIM_I64, (uint64_t)integer, ACLSIM_ROUND_NONE, false, NULL);
        if (num_to_double(type, bits) != (double)integer)
            return refuse(error, "%" PRId64 " does not fit %s", integer, dtype_name(type));
    }
    num_store(type, &element, bits);
    buffer_append(out, &element, dtype_bytes(type));
    return ACLSIM_OK;
}

static aclsim_status read_constant(json_t *entry, om_tensor *tensor, aclsim_error *error)
{
    int64_t is_const = 0;
    if (member(entry, "is_const"))
        TRY_AT(to_bool(member(entry, "is_const"), &is_const, error), "is_const");
    if (!is_const)
        return ACLSIM_OK;
    json_t *values;
    TRY(get_list(entry, "const_value", true, &values, error));
    if (tensor->type == ACLSIM_NO_TYPE || om_shape_is_dynamic(&tensor->shape))
        return refuse(error, "a constant needs a type and a static shape");
    if ((int64_t)json_array_size(values) != shape_elements(&tensor->shape))
        return refuse(error, "\"const_value\" has %zu elements, and the shape is %s",
                      json_array_size(values), shape_format(&tensor->shape).text);
    tensor->is_const = true;
    for (size_t i = 0; i < json_array_size(values); i++)
        TRY_AT(append_element(json_array_get(values, i), (aclsim_dtype)tensor->type, &tensor->value,
                              error),
               "const_value[%zu]", i);
    return tensor->value.failed ? out_of_memory(error) : ACLSIM_OK;
}

static aclsim_status read_tensor(json_t *entry, om_tensor *tensor, aclsim_error *error)
{
    if (!json_is_object(entry))
        return refuse(error, "expected an object with \"type\", \"format\" and \"shape\"");
    const char *type_name, *format_name;
    int64_t type;
    TRY(get_string(entry, "type", &type_name, error));
    TRY(get_string(entry, "format", &format_name, error));
    TRY_AT(to_type(member(entry, "type"), &type, error), "type");
    tensor->type = (int32_t)type;
    if (!om_format_from_name(format_name, &tensor->format))
        return refuse(error, "format: \"%s\" is not a format such as ND or NCHW", format_name);
    if ((type == ACLSIM_NO_TYPE) != (tensor->format == OM_NO_FORMAT))
        return refuse(error, "an absent tensor must have both its type and its format UNDEFINED");
    TRY(read_shape(entry, tensor, error));
    json_t *ranges;
    TRY(get_list(entry, "shape_range", false, &ranges, error));
    TRY_AT(read_ranges(ranges, tensor, error), "shape_range");
    return read_constant(entry, tensor, error);
}

static aclsim_status read_tensors(json_t *entry, om_signature *signature, aclsim_error *error)
{
    json_t *inputs, *outputs;
    TRY(get_list(entry, "input_desc", false, &inputs, error));
    TRY(get_list(entry, "output_desc", true, &outputs, error));
    size_t input_count = json_array_size(inputs), output_count = json_array_size(outputs);
    if (input_count + output_count > OM_MAX_TENSORS)
        return refuse(error, "there are %zu tensors; the limit is %d", input_count + output_count,
                      OM_MAX_TENSORS);
    om_tensor *tensors = calloc(input_count + output_count + 1, sizeof *tensors);
    if (!tensors)
        return out_of_memory(error);
    signature->tensors = tensors;
    signature->input_count = input_count;
    signature->output_count = output_count;
    for (size_t i = 0; i < input_count; i++)
        TRY_AT(read_tensor(json_array_get(inputs, i), &tensors[i], error), "input_desc[%zu]", i);
    for (size_t i = 0; i < output_count; i++)
        TRY_AT(read_tensor(json_array_get(outputs, i), &tensors[input_count + i], error),
               "output_desc[%zu]", i);
    return ACLSIM_OK;
}

/* ---- Attributes ---- */

static const struct attr_type {
    const char *name;
    op_attr_kind kind;
    int depth; /* of lists */
    aclsim_status (*to_int)(json_t *value, int64_t *number, aclsim_error *error);
} attr_types[] = {
    {"bool", OP_ATTR_INTS, 0, to_bool},
    {"list_bool", OP_ATTR_INTS, 1, to_bool},
    {"int", OP_ATTR_INTS, 0, to_integer},
    {"list_int", OP_ATTR_INTS, 1, to_integer},
    {"data_type", OP_ATTR_INTS, 0, to_type},
    {"list_data_type", OP_ATTR_INTS, 1, to_type},
    {"float", OP_ATTR_FLOATS, 0, NULL},
    {"list_float", OP_ATTR_FLOATS, 1, NULL},
    {"string", OP_ATTR_STRING, 0, NULL},
    {"list_string", OP_ATTR_STRING, 1, NULL},
    {"list_list_int", OP_ATTR_INTS, 2, to_integer},
};

/* Lists are flattened, and strings joined by commas, as aclopSetAttr* does. */
static aclsim_status append_value(json_t *value, const struct attr_type *type, int depth,
                                  byte_buffer *out, aclsim_error *error)
{
    if (depth > 0) {
        if (!json_is_array(value))
            return refuse(error, "expected a list");
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (i > 0 && type->kind == OP_ATTR_STRING)
                buffer_append(out, ",", 1);
            TRY_AT(append_value(json_array_get(value, i), type, depth - 1, out, error), "[%zu]", i);
        }
    } else if (type->kind == OP_ATTR_INTS) {
        int64_t number;
        TRY(type->to_int(value, &number, error));
        buffer_append(out, &number, sizeof number);
    } else if (type->kind == OP_ATTR_FLOATS) {
        if (!json_is_number(value))
            return refuse(error, "expected a number");
        float number = (float)json_number_value(value);
        buffer_append(out, &number, sizeof number);
    } else {
        if (!json_is_string(value))
            return refuse(error, "expected a string");
        buffer_append(out, json_string_value(value), json_string_length(value));
    }
    return out->failed ? out_of_memory(error) : ACLSIM_OK;
}

static aclsim_status read_attr(json_t *entry, om_attrs *attrs, aclsim_error *error)
{
    const char *name, *type_name;
    TRY(get_string(entry, "name", &name, error));
    TRY(get_string(entry, "type", &type_name, error));
    const struct attr_type *type = NULL;
    for (size_t i = 0; i < COUNT_OF(attr_types); i++)
        if (!strcasecmp(type_name, attr_types[i].name))
            type = &attr_types[i];
    if (!type)
        return refuse(error, "type: \"%s\" is not an attribute type such as int or list_float",
                      type_name);
    if (om_attrs_find(attrs, name))
        return refuse(error, "attribute %s is given twice", name);
    byte_buffer value = {0};
    aclsim_status status = append_value(member(entry, "value"), type, type->depth, &value, error);
    if (status == ACLSIM_OK)
        status = om_attrs_set(attrs, name, type->kind, value.data, value.size, error);
    else
        error_prefix(error, "value of %s", name);
    buffer_free(&value);
    return status;
}

/* ---- Custom kernels ---- */

static aclsim_status pick_kernel(const isa_module *module, const char *name, om_operator *model,
                                 aclsim_error *error)
{
    if (!name && module->count != 1)
        return refuse(error, "the file holds %zu kernels: pick one with \"name\"", module->count);
    aclsim_kernel *kernel = name ? isa_module_find(module, name) : module->kernels[0];
    if (!kernel)
        return refuse(error, "the file holds no kernel named %s", name);
    return isa_module_add(&model->module, isa_kernel_retain(kernel), error);
}

static aclsim_status read_kernel(json_t *entry, const char *json_path, om_operator *model,
                                 aclsim_error *error)
{
    const char *file = json_string_value(entry), *name = NULL;
    int64_t blocks = 1;
    if (!file)
        TRY(get_string(entry, "file", &file, error));
    if (member(entry, "name"))
        TRY(get_string(entry, "name", &name, error));
    if (member(entry, "blocks"))
        TRY_AT(to_integer(member(entry, "blocks"), &blocks, error), "blocks");
    if (blocks < 1 || blocks > OM_MAX_BLOCKS)
        return refuse(error, "\"blocks\" must be from 1 to %d", OM_MAX_BLOCKS);
    model->blocks = (uint32_t)blocks;

    const char *slash = strrchr(json_path, '/');
    int folder_length = slash && file[0] != '/' ? (int)(slash - json_path + 1) : 0;
    char *path;
    if (asprintf(&path, "%.*s%s", folder_length, json_path, file) < 0)
        return out_of_memory(error);
    isa_module module = {0};
    aclsim_status status = isa_module_load(path, &module, error);
    if (status == ACLSIM_OK)
        status = pick_kernel(&module, name, model, error);
    isa_module_free(&module);
    free(path);
    return status;
}

/* ---- Operators ---- */

/* Both the type and the name end up in a file's name. */
static aclsim_status get_word(json_t *entry, const char *key, const char **word,
                              aclsim_error *error)
{
    TRY(get_string(entry, key, word, error));
    size_t length = strlen(*word);
    if (length == 0 || length > MAX_STEM || strspn(*word, STEM_CHARACTERS) != length)
        return refuse(error, "\"%s\" must be 1 to %d letters, digits, '.', '_' or '-'", key,
                      MAX_STEM);
    return ACLSIM_OK;
}

static char *default_stem(const om_signature *signature, size_t index)
{
    byte_buffer stem = {0};
    buffer_printf(&stem, "%zu_%s", index, signature->type);
    for (size_t i = 0; i < om_tensor_count(signature); i++) {
        const om_tensor *tensor = &signature->tensors[i];
        buffer_printf(&stem, "_%d_%d", tensor->type, tensor->format);
        for (int d = 0; d < tensor->shape.rank; d++)
            buffer_printf(&stem, "_%" PRId64, tensor->shape.dims[d]);
    }
    char *cut = stem.failed ? NULL : strndup(stem.data, MAX_STEM);
    buffer_free(&stem);
    return cut;
}

static aclsim_status read_operator(json_t *entry, const char *path, const dev_chip *chip,
                                   om_operators *models, aclsim_error *error)
{
    if (!json_is_object(entry))
        return refuse(error, "expected an object that describes an operator");
    if (member(entry, "compile_flag") && !member(entry, "op"))
        return ACLSIM_OK;
    om_operator *model = om_operators_add(models);
    if (!model)
        return out_of_memory(error);

    const char *type, *name = NULL;
    json_t *attrs;
    TRY(get_word(entry, "op", &type, error));
    snprintf(model->signature.type, sizeof model->signature.type, "%s", type);
    TRY(read_tensors(entry, &model->signature, error));
    TRY(get_list(entry, "attr", false, &attrs, error));
    for (size_t i = 0; i < json_array_size(attrs); i++)
        TRY_AT(read_attr(json_array_get(attrs, i), &model->signature.attrs, error), "attr[%zu]", i);
    if (member(entry, "kernel"))
        TRY_AT(read_kernel(member(entry, "kernel"), path, model, error), "kernel");

    if (member(entry, "name"))
        TRY(get_word(entry, "name", &name, error));
    model->name = name ? strdup(name) : default_stem(&model->signature, models->count - 1);
    if (!model->name)
        return out_of_memory(error);
    for (size_t i = 0; name && i + 1 < models->count; i++)
        if (!strcmp(models->items[i].name, name))
            return refuse(error, "an earlier operator is also named %s", name);
    return om_operator_check(model, chip, error);
}

static aclsim_status read_operators(json_t *root, const char *path, const dev_chip *chip,
                                    om_operators *models, aclsim_error *error)
{
    if (!json_is_array(root))
        TRY_AT(read_operator(root, path, chip, models, error), "%s", path);
    for (size_t i = 0; i < json_array_size(root); i++)
        TRY_AT(read_operator(json_array_get(root, i), path, chip, models, error),
               "%s: operator %zu", path, i);
    return models->count ? ACLSIM_OK : refuse(error, "%s: it lists no operator", path);
}

aclsim_status om_operators_from_json(const char *path, const dev_chip *chip, om_operators *models,
                                     aclsim_error *error)
{
    byte_buffer text = {0};
    TRY(file_read_text(path, MAX_JSON_BYTES, &text, error));
    json_error_t syntax;
    json_t *root = json_loads(text.data ? text.data : "", JSON_REJECT_DUPLICATES, &syntax);
    buffer_free(&text);
    if (!root)
        return refuse(error, "%s:%d:%d: %s", path, syntax.line, syntax.column, syntax.text);
    aclsim_status status = read_operators(root, path, chip, models, error);
    json_decref(root);
    if (status != ACLSIM_OK)
        om_operators_truncate(models, 0);
    return status;
}
