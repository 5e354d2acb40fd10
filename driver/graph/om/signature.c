#include "driver/graph/om/signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "isa/base/dtype.h"

static const struct format {
    const char *name;
    int32_t number;
    bool blocked;
} formats[] = {
    {"UNDEFINED", OM_NO_FORMAT, false},
    {"RESERVED", OM_NO_FORMAT, false},
    {"NCHW", 0, false},
    {"NHWC", 1, false},
    {"ND", 2, false},
    {"NC1HWC0", 3, true},
    {"FRACTAL_Z", 4, true},
    {"NC1HWC0_C04", 12, true},
    {"HWCN", 16, false},
    {"NDHWC", 27, false},
    {"FRACTAL_NZ", 29, true},
    {"NCDHW", 30, false},
    {"NDC1HWC0", 32, true},
    {"FRACTAL_Z_3D", 33, true},
    {"NC", 35, false},
    {"NCL", 47, false},
};

static const struct format *find_format(int32_t number)
{
    static const struct format unknown = {"an unknown format", OM_NO_FORMAT, true};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].number == number)
            return &formats[i];
    return &unknown;
}

const char *om_format_name(int32_t format)
{
    return find_format(format)->name;
}

bool om_format_is_blocked(int32_t format)
{
    return find_format(format)->blocked;
}

bool om_format_from_name(const char *name, int32_t *format)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strcasecmp(name, formats[i].name)) {
            *format = formats[i].number;
            return true;
        }
    return false;
}

bool om_shape_is_dynamic(const tensor_shape *shape)
{
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] < 0)
            return true;
    return false;
}

bool om_shape_has_any_rank(const tensor_shape *shape)
{
    return shape->rank == 1 && shape->dims[0] == OM_ANY_RANK;
}

aclsim_status om_shape_check(const tensor_shape *shape, aclsim_error *error)
{
    if (om_shape_has_any_rank(shape))
        return ACLSIM_OK;
    tensor_shape smallest = *shape;
    for (int i = 0; i < shape->rank && i < SHAPE_MAX_RANK; i++)
        if (shape->dims[i] == OM_ANY_SIZE)
            smallest.dims[i] = 1;
    return shape_check(&smallest, error);
}

uint64_t om_tensor_bytes(const om_tensor *tensor)
{
    if (om_shape_is_dynamic(&tensor->shape))
        return 0;
    return (uint64_t)shape_elements(&tensor->shape) * dtype_bytes(tensor->type);
}

void om_tensor_reshape(om_tensor *tensor, const tensor_shape *shape)
{
    tensor->shape = *shape;
    for (int i = 0; i < shape->rank; i++) {
        tensor->ranges[i][0] = 0;
        tensor->ranges[i][1] = OM_ANY_SIZE;
    }
}

aclsim_status om_tensor_set_ranges(om_tensor *tensor, const int64_t *bounds, size_t count,
                                   aclsim_error *error)
{
    const tensor_shape *shape = &tensor->shape;
    size_t dynamic = 0;
    for (int i = 0; i < shape->rank; i++)
        dynamic += shape->dims[i] == OM_ANY_SIZE;
    bool for_all = count == (size_t)shape->rank && !om_shape_has_any_rank(shape);
    if (count != dynamic && !for_all)
        return set_error(error, ACLSIM_INVALID, "shape %s needs %zu ranges, and has %zu",
                         shape_format(shape).text, dynamic, count);
    for (size_t i = 0; i < count; i++) {
        long long low = bounds[2 * i], high = bounds[2 * i + 1];
        if (low < OM_ANY_SIZE || (high != OM_ANY_SIZE && high < low))
            return set_error(error, ACLSIM_INVALID, "no size lies from %lld to %lld", low, high);
    }
    for (int i = 0; i < shape->rank; i++)
        if (for_all || shape->dims[i] == OM_ANY_SIZE) {
            tensor->ranges[i][0] = *bounds++;
            tensor->ranges[i][1] = *bounds++;
        }
    return ACLSIM_OK;
}

aclsim_status om_attrs_set(om_attrs *attrs, const char *name, op_attr_kind kind, const void *data,
                           size_t bytes, aclsim_error *error)
{
    if (!*name || strlen(name) > OM_MAX_NAME)
        return set_error(error, ACLSIM_INVALID, "an attribute's name must have 1 to %d bytes",
                         OM_MAX_NAME);
    size_t at = 0;
    while (at < attrs->count && strcmp(attrs->items[at].name, name) < 0)
        at++;
    bool is_new = at == attrs->count || strcmp(attrs->items[at].name, name) != 0;
    if (is_new && attrs->count == OM_MAX_ATTRS)
        return set_error(error, ACLSIM_INVALID, "the limit is %d attributes", OM_MAX_ATTRS);

    om_attr attr = {.kind = kind};
    snprintf(attr.name, sizeof attr.name, "%s", name);
    buffer_append(&attr.value, data, bytes);
    if (attr.value.failed || !RESERVE(attrs->items, attrs->capacity, attrs->count + 1)) {
        buffer_free(&attr.value);
        return out_of_memory(error);
    }
    if (is_new)
        memmove(&attrs->items[at + 1], &attrs->items[at], (attrs->count++ - at) * sizeof attr);
    else
        buffer_free(&attrs->items[at].value);
    attrs->items[at] = attr;
    return ACLSIM_OK;
}

const om_attr *om_attrs_find(const om_attrs *attrs, const char *name)
{
    for (size_t i = 0; i < attrs->count; i++)
        if (!strcmp(attrs->items[i].name, name))
            return &attrs->items[i];
    return NULL;
}

void om_attrs_free(om_attrs *attrs)
{
    for (size_t i = 0; i < attrs->count; i++)
        buffer_free(&attrs->items[i].value);
    free(attrs->items);
    *attrs = (om_attrs){0};
}

static void put_bytes(byte_buffer *out, const void *data, size_t size)
{
    buffer_put_u64(out, size);
    buffer_append(out, data, size);
}

void om_encode_head(const char *type, size_t input_count, size_t output_count, byte_buffer *out)
{
    put_bytes(out, type, strlen(type));
    buffer_put_u32(out, (uint32_t)input_count);
    buffer_put_u32(out, (uint32_t)output_count);
}

void om_encode_tensor(const om_tensor *tensor, byte_buffer *out)
{
    buffer_put_u32(out, (uint32_t)tensor->type);
    buffer_put_u32(out, (uint32_t)tensor->format);
    buffer_put_u32(out, (uint32_t)tensor->shape.rank);
    for (int i = 0; i < tensor->shape.rank; i++) {
        buffer_put_u64(out, (uint64_t)tensor->shape.dims[i]);
        if (tensor->shape.dims[i] == OM_ANY_SIZE) {
            buffer_put_u64(out, (uint64_t)tensor->ranges[i][0]);
            buffer_put_u64(out, (uint64_t)tensor->ranges[i][1]);
        }
    }
    buffer_put_u32(out, tensor->is_const);
    if (tensor->is_const)
        put_bytes(out, tensor->value.data, tensor->value.size);
}

/* The kinds as files number them, whatever becomes of op_attr_kind. */
static const struct {
    op_attr_kind kind;
    size_t item_bytes;
} stored_kinds[] = {{OP_ATTR_INTS, 8}, {OP_ATTR_FLOATS, 4}, {OP_ATTR_STRING, 1}};

void om_encode_attrs(const om_attrs *attrs, byte_buffer *out)
{
    buffer_put_u32(out, (uint32_t)attrs->count);
    for (size_t i = 0; i < attrs->count; i++) {
        const om_attr *attr = &attrs->items[i];
        put_bytes(out, attr->name, strlen(attr->name));
        for (uint32_t number = 0; number < COUNT_OF(stored_kinds); number++)
            if (stored_kinds[number].kind == attr->kind)
                buffer_put_u32(out, number);
        put_bytes(out, attr->value.data, attr->value.size);
    }
}

void om_signature_encode(const om_signature *signature, byte_buffer *out)
{
    om_encode_head(signature->type, signature->input_count, signature->output_count, out);
    for (size_t i = 0; i < om_tensor_count(signature); i++)
        om_encode_tensor(&signature->tensors[i], out);
    om_encode_attrs(&signature->attrs, out);
}

static aclsim_status malformed(const byte_reader *reader, aclsim_error *error)
{
    return set_error(error, ACLSIM_MALFORMED, "the operator's signature is malformed at byte %zu",
                     reader->position);
}

static bool take_name(byte_reader *reader, char name[OM_MAX_NAME + 1])
{
    uint64_t size = reader_u64(reader);
    const char *text = reader_take(reader, size);
    if (!text || size > OM_MAX_NAME)
        return false;
    memcpy(name, text, size);
    name[size] = '\0';
    return true;
}

static aclsim_status decode_tensor(byte_reader *reader, om_tensor *tensor, aclsim_error *error)
{
    tensor->type = (int32_t)reader_u32(reader);
    tensor->format = (int32_t)reader_u32(reader);
    uint32_t rank = reader_u32(reader);
    if (rank > SHAPE_MAX_RANK)
        return malformed(reader, error);
    tensor->shape.rank = (int)rank;
    for (uint32_t i = 0; i < rank; i++) {
        tensor->shape.dims[i] = (int64_t)reader_u64(reader);
        if (tensor->shape.dims[i] == OM_ANY_SIZE) {
            tensor->ranges[i][0] = (int64_t)reader_u64(reader);
            tensor->ranges[i][1] = (int64_t)reader_u64(reader);
        }
    }
    TRY(om_shape_check(&tensor->shape, error));
    tensor->is_const = reader_u32(reader) != 0;
    if (!tensor->is_const)
        return ACLSIM_OK;
    uint64_t size = reader_u64(reader);
    const void *value = reader_take(reader, size);
    if (!value)
        return malformed(reader, error);
    if (size != om_tensor_bytes(tensor))
        return set_error(error, ACLSIM_INVALID, "a constant of %zu bytes does not fit %s %s",
                         (size_t)size, dtype_name(tensor->type), shape_format(&tensor->shape).text);
    buffer_append(&tensor->value, value, size);
    return tensor->value.failed ? out_of_memory(error) : ACLSIM_OK;
}

static aclsim_status decode_attr(byte_reader *reader, om_attrs *attrs, aclsim_error *error)
{
    char name[OM_MAX_NAME + 1];
    if (!take_name(reader, name))
        return malformed(reader, error);
    uint32_t number = reader_u32(reader);
    uint64_t size = reader_u64(reader);
    const void *value = reader_take(reader, size);
    if (!value || number >= COUNT_OF(stored_kinds) || size % stored_kinds[number].item_bytes)
        return malformed(reader, error);
    return om_attrs_set(attrs, name, stored_kinds[number].kind, value, size, error);
}

aclsim_status om_signature_decode(byte_reader *reader, om_signature *signature, aclsim_error *error)
{
    *signature = (om_signature){0};
    if (!take_name(reader, signature->type))
        return malformed(reader, error);
    size_t input_count = reader_u32(reader), output_count = reader_u32(reader);
    if (input_count + output_count > OM_MAX_TENSORS)
        return malformed(reader, error);
    signature->tensors = calloc(input_count + output_count + 1, sizeof(om_tensor));
    if (!signature->tensors)
        return out_of_memory(error);
    signature->input_count = input_count;
    signature->output_count = output_count;
    for (size_t i = 0; i < om_tensor_count(signature); i++)
        TRY(decode_tensor(reader, &signature->tensors[i], error));
    for (uint32_t left = reader_u32(reader); left > 0; left--)
        TRY(decode_attr(reader, &signature->attrs, error));
    return reader->failed ? malformed(reader, error) : ACLSIM_OK;
}

void om_signature_free(om_signature *signature)
{
    for (size_t i = 0; i < om_tensor_count(signature); i++)
        buffer_free(&signature->tensors[i].value);
    free(signature->tensors);
    om_attrs_free(&signature->attrs);
    *signature = (om_signature){0};
}

bool om_signature_is_dynamic(const om_signature *signature)
{
    for (size_t i = 0; i < om_tensor_count(signature); i++)
        if (om_shape_is_dynamic(&signature->tensors[i].shape))
            return true;
    return false;
}
