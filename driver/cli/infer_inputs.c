/* The inputs of `aclsim infer`: from files, or made up. */
#include <stdlib.h>
#include <string.h>

#include "driver/cli/infer.h"
#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

given_input *given_find(const given_inputs *given, const char *name)
{
    for (size_t i = 0; i < given->count; i++)
        if (!strcmp(given->items[i].name, name))
            return &given->items[i];
    return NULL;
}

static aclsim_status append(given_inputs *given, const char *name, size_t length,
                            given_input **input, aclsim_error *error)
{
    if (!RESERVE(given->items, given->capacity, given->count + 1))
        return out_of_memory(error);
    *input = &given->items[given->count];
    **input = (given_input){.name = strndup(name, length)};
    if (!(*input)->name)
        return out_of_memory(error);
    given->count++;
    if (given_find(given, (*input)->name) != *input)
        return set_error(error, ACLSIM_INVALID, "input %s is given twice", (*input)->name);
    return ACLSIM_OK;
}

aclsim_status given_add_file(given_inputs *given, const char *flag, const char *only_name,
                             aclsim_error *error)
{
    const char *equals = strchr(flag, '=');
    given_input *input;
    if (equals)
        TRY(append(given, flag, equals - flag, &input, error));
    else if (only_name)
        TRY(append(given, only_name, strlen(only_name), &input, error));
    else
        return set_error(error, ACLSIM_INVALID, "--input takes NAME=FILE.npy, not '%s'", flag);
    input->path = equals ? equals + 1 : flag;
    return npy_read(input->path, &input->array, error);
}

aclsim_status given_add_shape(given_inputs *given, const input_shape *shape, aclsim_error *error)
{
    given_input *input = given_find(given, shape->name);
    if (input && !shape_equal(&input->array.shape, &shape->shape))
        return set_error(error, ACLSIM_INVALID,
                         "--input-shape gives %s the shape %s, and %s has %s", input->name,
                         shape_format(&shape->shape).text, input->path,
                         shape_format(&input->array.shape).text);
    if (!input)
        TRY(append(given, shape->name, strlen(shape->name), &input, error));
    input->array.shape = shape->shape;
    return ACLSIM_OK;
}

void given_free(given_inputs *given)
{
    for (size_t i = 0; i < given->count; i++) {
        free(given->items[i].name);
        free(given->items[i].array.data);
    }
    free(given->items);
}

aclsim_status given_match_type(given_input *input, aclsim_dtype type, aclsim_error *error)
{
    npy_array *array = &input->array;
    if (!input->path || array->type == type)
        return ACLSIM_OK;
    if (array->type != ACLSIM_F32 || type != ACLSIM_BF16)
        return set_error(error, ACLSIM_INVALID, "input %s is %s in the model, and %s holds %s",
                         input->name, dtype_name(type), input->path, dtype_name(array->type));
    char *data = array->data;
    for (int64_t i = 0, count = shape_elements(&array->shape); i < count; i++) {
        float wide = num_f32_from_bits(num_load(ACLSIM_F32, data + i * sizeof wide));
        num_store(type, data + i * sizeof(uint16_t), num_f32_to_bf16(wide, NULL));
    }
    array->type = type;
    return ACLSIM_OK;
}

void fill_at_random(const npy_array *array, uint64_t seed)
{
    unsigned short state[3] = {seed, seed >> 16, seed >> 32};
    size_t width = dtype_bytes(array->type);
    for (int64_t i = 0, count = shape_elements(&array->shape); i < count; i++) {
        double unit = erand48(state);
        double number = dtype_is_float(array->type) ? 2 * unit - 1 : unit >= 0.5;
        num_store(array->type, (char *)array->data + i * width,
                  num_from_double(array->type, number, NULL));
    }
}
