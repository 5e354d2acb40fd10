#include "driver/cli/input_shapes.h"

#include <stdlib.h>
#include <string.h>

#include "isa/base/buffer.h"

#define PADDING " \t\r\n\"'"

static char *trim(char *text)
{
    text += strspn(text, PADDING);
    for (size_t end = strlen(text); end && strchr(PADDING, text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

char *list_take(char **rest, const char *separators)
{
    for (char *item; (item = strsep(rest, separators));) {
        item = trim(item);
        if (*item)
            return item;
    }
    return NULL;
}

bool parse_dimension(const char *text, int64_t *size)
{
    char *end;
    *size = strtoll(text, &end, 10);
    return end != text && !end[strspn(end, " ")] && *size >= -1 && *size <= SHAPE_MAX_ELEMENTS;
}

static bool parse_range(char *text, int64_t *low, int64_t *high)
{
    char *tilde = strchr(text, '~');
    if (tilde)
        *tilde = '\0';
    bool valid = parse_dimension(text, low) && parse_dimension(tilde ? tilde + 1 : text, high);
    if (tilde)
        *tilde = '~';
    return valid && (!tilde || (*low >= 0 && *low <= *high));
}

static aclsim_status parse_dims(char *text, bool allow_open, input_shape *input,
                                aclsim_error *error)
{
    for (char *item; (item = strsep(&text, ","));) {
        int at = input->shape.rank;
        if (at == SHAPE_MAX_RANK)
            return set_error(error, ACLSIM_INVALID, "%s has more than %d dimensions", input->name,
                             SHAPE_MAX_RANK);
        int64_t *low = &input->shape.dims[at], *high = &input->high[at];
        if (!parse_range(item, low, high) || (!allow_open && (*low < 0 || *low != *high)))
            return set_error(error, ACLSIM_INVALID, "%s: '%s' is not a size%s", input->name, item,
                             allow_open ? ", -1 or a range such as 1~8" : "");
        input->shape.rank++;
    }
    return ACLSIM_OK;
}

static aclsim_status parse_input(char *text, bool allow_open, input_shapes *shapes,
                                 aclsim_error *error)
{
    char *colon = strrchr(text, ':');
    if (!colon || colon == text)
        return set_error(error, ACLSIM_INVALID, "'%s' is not like name:1,3,224,224", text);
    *colon = '\0';
    input_shape input = {.name = trim(text)};
    if (input_shapes_find(shapes, input.name))
        return set_error(error, ACLSIM_INVALID, "%s is given twice", input.name);
    TRY(parse_dims(colon[1] ? colon + 1 : NULL, allow_open, &input, error));
    if (!RESERVE(shapes->items, shapes->capacity, shapes->count + 1))
        return out_of_memory(error);
    input.name = strdup(input.name);
    if (!input.name)
        return out_of_memory(error);
    shapes->items[shapes->count++] = input;
    return ACLSIM_OK;
}

aclsim_status input_shapes_parse(const char *text, bool allow_open, input_shapes *shapes,
                                 aclsim_error *error)
{
    char *copy = strdup(text), *rest = copy;
    aclsim_status status = copy ? ACLSIM_OK : out_of_memory(error);
    for (char *item; status == ACLSIM_OK && (item = list_take(&rest, ";"));)
        status = parse_input(item, allow_open, shapes, error);
    free(copy);
    return status;
}

const input_shape *input_shapes_find(const input_shapes *shapes, const char *name)
{
    for (size_t i = 0; i < shapes->count; i++)
        if (!strcmp(shapes->items[i].name, name))
            return &shapes->items[i];
    return NULL;
}

void input_shapes_free(input_shapes *shapes)
{
    for (size_t i = 0; i < shapes->count; i++)
        free(shapes->items[i].name);
    free(shapes->items);
    *shapes = (input_shapes){0};
}
