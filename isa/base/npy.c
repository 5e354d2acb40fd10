#include "isa/base/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/dtype.h"
#include "isa/base/file.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES (sizeof MAGIC - 1)
#define MAX_HEADER_BYTES 4096
#define MAX_FILE_BYTES ((size_t)1 << 40)
#define DATA_ALIGNMENT 64

static const char *const type_codes[DTYPE_LIMIT] = {
    [ACLSIM_F16] = "f2",  [ACLSIM_F32] = "f4", [ACLSIM_F64] = "f8", [ACLSIM_I8] = "i1",
    [ACLSIM_I16] = "i2",  [ACLSIM_I32] = "i4", [ACLSIM_I64] = "i8", [ACLSIM_U8] = "u1",
    [ACLSIM_U16] = "u2",  [ACLSIM_U32] = "u4", [ACLSIM_U64] = "u8", [ACLSIM_BOOL] = "b1",
    [ACLSIM_BF16] = "V2",
};

typedef struct layout {
    bool big_endian, column_major;
} layout;

static aclsim_status bad_header(aclsim_error *error)
{
    return set_error(error, ACLSIM_MALFORMED, "its .npy header is damaged");
}

/* The header is a Python dictionary. Gives the text of a key's value, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + 1 + strspn(at + strlen(key) + 1, ": ") : "";
}

static aclsim_status parse_type(const char *text, npy_array *array, layout *form,
                                aclsim_error *error)
{
    if (*text == '[')
        return set_error(error, ACLSIM_UNSUPPORTED, "it holds records, not numbers");
    if (*text != '\'' && *text != '"')
        return bad_header(error);
    form->big_endian = *++text == '>';
    text += strspn(text, "<>|=");
    size_t length = strcspn(text, "'\"");
    for (array->type = 0; array->type < DTYPE_LIMIT; array->type++)
        if (type_codes[array->type] && length == 2 && !strncmp(text, type_codes[array->type], 2))
            return ACLSIM_OK;
    return set_error(error, ACLSIM_UNSUPPORTED,
                     "its type '%.*s' is not a bool, an integer or a float of up to 64 bits",
                     (int)min_i64(length, 16), text);
}

static aclsim_status parse_shape(const char *text, tensor_shape *shape, aclsim_error *error)
{
    int64_t dims[SHAPE_MAX_RANK], rank = 0;
    if (*text != '(')
        return bad_header(error);
    for (text += 1 + strspn(text + 1, " "); isdigit((unsigned char)*text); rank++) {
        char *end;
        dims[rank % SHAPE_MAX_RANK] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return *text == ')' ? shape_make(shape, rank, dims, error) : bad_header(error);
}

static aclsim_status parse_header(byte_reader *in, npy_array *array, layout *form,
                                  aclsim_error *error)
{
    const uint8_t *start = reader_take(in, MAGIC_BYTES + 2);
    if (!start || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return set_error(error, ACLSIM_MALFORMED, "not a .npy file; write one with numpy.save");
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return set_error(error, ACLSIM_UNSUPPORTED, ".npy version %d is not supported", version);
    const uint8_t *short_size = version == 1 ? reader_take(in, 2) : NULL;
    size_t size = short_size ? (size_t)(short_size[0] | short_size[1] << 8) : reader_u32(in);
    const char *text = reader_take(in, size);
    if (!text || size > MAX_HEADER_BYTES)
        return bad_header(error);

    char header[MAX_HEADER_BYTES + 2] = "";
    memcpy(header, text, size);
    const char *order = value_of(header, "fortran_order");
    form->column_major = !strncmp(order, "True", 4);
    if (!form->column_major && strncmp(order, "False", 5) != 0)
        return bad_header(error);
    TRY(parse_type(value_of(header, "descr"), array, form, error));
    return parse_shape(value_of(header, "shape"), &array->shape, error);
}

static void copy_elements(const uint8_t *from, const layout *form, npy_array *array)
{
    size_t width = dtype_bytes(array->type);
    int64_t count = shape_elements(&array->shape), strides[SHAPE_MAX_RANK];
    uint8_t *to = array->data;
    if (!form->big_endian && !form->column_major && array->type != ACLSIM_BOOL) {
        memcpy(to, from, count * width);
        return;
    }
    shape_strides(&array->shape, strides);
    for (int64_t i = 0; i < count; i++, from += width) {
        int64_t place = form->column_major ? 0 : i, rest = i;
        for (int axis = 0; form->column_major && axis < array->shape.rank; axis++) {
            place += rest % array->shape.dims[axis] * strides[axis];
            rest /= array->shape.dims[axis];
        }
        for (size_t byte = 0; byte < width; byte++)
            to[place * width + byte] = from[form->big_endian ? width - 1 - byte : byte];
        if (array->type == ACLSIM_BOOL)
            to[place] = *from != 0;
    }
}

static aclsim_status parse(byte_reader *in, npy_array *array, aclsim_error *error)
{
    layout form;
    TRY(parse_header(in, array, &form, error));
    size_t bytes = shape_elements(&array->shape) * dtype_bytes(array->type);
    const uint8_t *elements = reader_take(in, bytes);
    if (!elements)
        return set_error(error, ACLSIM_MALFORMED, "the file is cut off: %s %s needs %zu bytes",
                         dtype_name(array->type), shape_format(&array->shape).text, bytes);
    array->data = malloc(bytes + 1);
    if (!array->data)
        return out_of_memory(error);
    copy_elements(elements, &form, array);
    return ACLSIM_OK;
}

aclsim_status npy_read(const char *path, npy_array *array, aclsim_error *error)
{
    byte_buffer content = {0};
    *array = (npy_array){0};
    TRY(file_read(path, MAX_FILE_BYTES, &content, error));
    aclsim_status status =
        parse(&(byte_reader){(const uint8_t *)content.data, content.size, 0, false}, array, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", path);
    buffer_free(&content);
    return status;
}

void npy_put(FILE *stream, const npy_array *array)
{
    bool widens = array->type == ACLSIM_BF16;
    char header[512];
    int size = sprintf(header, "{'descr': '<%s', 'fortran_order': False, 'shape': (",
                       type_codes[widens ? ACLSIM_F32 : array->type]);
    for (int i = 0; i < array->shape.rank; i++)
        size += sprintf(header + size, "%" PRId64 ",", array->shape.dims[i]);
    size += sprintf(header + size, ")}");
    int before = MAGIC_BYTES + 4;
    int padded = (int)round_up(before + size + 1, DATA_ALIGNMENT) - before;
    fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xFF, padded >> 8, padded - 1, header);

    size_t count = shape_elements(&array->shape);
    if (!widens && count)
        fwrite(array->data, dtype_bytes(array->type), count, stream);
    for (size_t i = 0; widens && i < count; i++)
        fwrite((uint16_t[]){0, ((const uint16_t *)array->data)[i]}, 2, 2, stream);
}

aclsim_status npy_write(const char *path, const npy_array *array, aclsim_error *error)
{
    file_draft draft;
    TRY(file_draft_open(&draft, path, error));
    npy_put(draft.stream, array);
    return file_draft_commit(&draft, error);
}
