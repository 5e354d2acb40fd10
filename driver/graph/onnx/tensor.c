/* Tensors become literals that point into the parsed model, or into a mapped file beside it. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/onnx/file.h"
#include "isa/base/dtype.h"

/* Operators read small constants in place, so those are aligned. Larger ones are only copied. */
#define MAX_REALIGNED_BYTES 65536

static const struct {
    aclsim_dtype type;
    const char *unsupported;
} types[] = {
    {ACLSIM_NO_TYPE, "undefined"},
    {ACLSIM_F32, NULL},
    {ACLSIM_U8, NULL},
    {ACLSIM_I8, NULL},
    {ACLSIM_U16, NULL},
    {ACLSIM_I16, NULL},
    {ACLSIM_I32, NULL},
    {ACLSIM_I64, NULL},
    {ACLSIM_NO_TYPE, "string"},
    {ACLSIM_BOOL, NULL},
    {ACLSIM_F16, NULL},
    {ACLSIM_F64, NULL},
    {ACLSIM_U32, NULL},
    {ACLSIM_U64, NULL},
    {ACLSIM_NO_TYPE, "complex64"},
    {ACLSIM_NO_TYPE, "complex128"},
    {ACLSIM_BF16, NULL},
};

aclsim_status onnx_type(int64_t number, aclsim_dtype *type, aclsim_error *error)
{
    bool listed = (uint64_t)number < COUNT_OF(types);
    if (!listed || types[number].unsupported)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "element type %" PRId64 " (%s) is not supported", number,
                         listed ? types[number].unsupported : "8-bit floats and narrower types");
    *type = types[number].type;
    return ACLSIM_OK;
}

/* ---- External data ---- */

typedef struct data_file {
    const char *location;
    file_mapping mapping;
    struct data_file *next;
} data_file;

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool climbs_out(const char *location)
{
    int depth = 0;
    for (const char *at = location; *at && depth >= 0; at += *at == '/') {
        size_t length = strcspn(at, "/");
        depth += length == 2 && !strncmp(at, "..", 2) ? -1 : length > 1 || (length && *at != '.');
        at += length;
    }
    return *location == '/' || depth < 0;
}

/*
 * Links may lead into the model's folder or, if the model is itself a link, into its target's:
 * download caches keep both in one folder of blobs.
 */
static aclsim_status resolve(const char *model, const char *location, char *real,
                             aclsim_error *error)
{
    char path[2 * PATH_MAX], folder[PATH_MAX];
    if (!climbs_out(location)) {
        snprintf(path, sizeof path, "%.*s%s", folder_length(model), model, location);
        if (!realpath(path, real))
            return set_error(error, ACLSIM_NOT_FOUND, "%s; it belongs beside the model",
                             strerror(errno));
        if (realpath(model, folder) && !strncmp(real, folder, folder_length(folder)))
            return ACLSIM_OK;
        snprintf(path, sizeof path, "%.*s.", folder_length(model), model);
        if (realpath(path, folder) && !strncmp(real, folder, strlen(folder)) &&
            real[strlen(folder)] == '/')
            return ACLSIM_OK;
    }
    return set_error(error, ACLSIM_MALFORMED, "it lies outside the model's folder");
}

static void unmap_data_file(void *file)
{
    onnx_unmap(&((data_file *)file)->mapping);
}

static aclsim_status map_once(tensor_reader *reader, const char *location, file_mapping *mapping,
                              aclsim_error *error)
{
    data_file *file = reader->mapped;
    while (file && strcmp(file->location, location) != 0)
        file = file->next;
    if (!file) {
        char real[PATH_MAX];
        if (!reader->file->path)
            return set_error(error, ACLSIM_UNSUPPORTED, "a model from memory has no folder");
        TRY(resolve(reader->file->path, location, real, error));
        file = graph_alloc(reader->graph, 1, sizeof *file);
        if (!file)
            return out_of_memory(error);
        *file = (data_file){.location = location, .next = reader->mapped};
        TRY(onnx_map(real, &file->mapping, error));
        TRY(graph_adopt(reader->graph, file, unmap_data_file, error));
        reader->mapped = file;
    }
    *mapping = file->mapping;
    return ACLSIM_OK;
}

static const char *entry_of(const pb_tensor *tensor, const char *key)
{
    for (size_t i = 0; i < tensor->n_external; i++)
        if (!strcmp(tensor->external[i]->key, key))
            return tensor->external[i]->value;
    return "";
}

static aclsim_status number_entry(const pb_tensor *tensor, const char *key, uint64_t *number,
                                  aclsim_error *error)
{
    const char *text = entry_of(tensor, key);
    if (text[strspn(text, "0123456789")])
        return set_error(error, ACLSIM_MALFORMED, "its %s '%s' is not a count of bytes", key, text);
    if (*text)
        *number = strtoull(text, NULL, 10);
    return ACLSIM_OK;
}

static aclsim_status find_external(tensor_reader *reader, const pb_tensor *tensor, uint64_t bytes,
                                   const void **data, aclsim_error *error)
{
    uint64_t offset = 0, length = bytes;
    file_mapping mapping;
    TRY(number_entry(tensor, "offset", &offset, error));
    TRY(number_entry(tensor, "length", &length, error));
    TRY(map_once(reader, entry_of(tensor, "location"), &mapping, error));
    if (length && length != bytes)
        return set_error(error, ACLSIM_MALFORMED,
                         "its length is %" PRIu64 " bytes, and the shape needs %" PRIu64, length,
                         bytes);
    if (offset > mapping.size || bytes > mapping.size - offset)
        return set_error(error, ACLSIM_MALFORMED,
                         "the file is cut off: it has %zu bytes, and the tensor needs %" PRIu64
                         " from byte %" PRIu64,
                         mapping.size, bytes, offset);
    *data = mapping.data + offset;
    return ACLSIM_OK;
}

/* ---- Data inside the model ---- */

/* Numbers in a list, each perhaps wider than an element. */
typedef struct listing {
    const void *items;
    size_t count, item_bytes;
} listing;

static listing listing_of(const pb_tensor *tensor, aclsim_dtype type)
{
    switch (type) {
    case ACLSIM_F32:
        return (listing){tensor->floats, tensor->n_floats, sizeof(float)};
    case ACLSIM_F64:
        return (listing){tensor->doubles, tensor->n_doubles, sizeof(double)};
    case ACLSIM_I64:
        return (listing){tensor->int64s, tensor->n_int64s, sizeof(int64_t)};
    case ACLSIM_U32:
    case ACLSIM_U64:
        return (listing){tensor->uint64s, tensor->n_uint64s, sizeof(uint64_t)};
    default:
        return (listing){tensor->int32s, tensor->n_int32s, sizeof(int32_t)};
    }
}

static aclsim_status read_tensor(tensor_reader *reader, const pb_tensor *tensor, const char *name,
                                 graph_value **value, aclsim_error *error)
{
    aclsim_dtype type;
    tensor_shape shape;
    TRY(onnx_type(tensor->element, &type, error));
    TRY(shape_make(&shape, tensor->n_dims, tensor->dims, error));
    size_t count = shape_elements(&shape), width = dtype_table[type].bytes, bytes = count * width;
    listing list = listing_of(tensor, type);
    if (tensor->is_external) {
        list = (listing){NULL, count, width};
        aclsim_status status = find_external(reader, tensor, bytes, &list.items, error);
        if (status != ACLSIM_OK) {
            error_prefix(error, "external data '%s'", entry_of(tensor, "location"));
            return status;
        }
    } else if (tensor->raw.len) {
        list = (listing){tensor->raw.data, tensor->raw.len / width, width};
    }
    if (list.count != count)
        return set_error(error, ACLSIM_MALFORMED, "it has %zu elements, and shape %s needs %zu",
                         list.count, shape_format(&shape).text, count);
    if (list.item_bytes == width &&
        ((uintptr_t)list.items % width == 0 || bytes > MAX_REALIGNED_BYTES))
        return graph_add_literal(reader->graph, name, type, &shape, list.items, value, error);

    uint8_t *packed = graph_alloc(reader->graph, count, width);
    if (!packed)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        memcpy(packed + i * width, (const uint8_t *)list.items + i * list.item_bytes, width);
    return graph_add_literal(reader->graph, name, type, &shape, packed, value, error);
}

aclsim_status onnx_read_tensor(tensor_reader *reader, const pb_tensor *tensor, const char *name,
                               graph_value **value, aclsim_error *error)
{
    aclsim_status status = read_tensor(reader, tensor, name, value, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "tensor %s", name);
    return status;
}
