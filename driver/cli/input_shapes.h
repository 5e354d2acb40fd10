/* Reads the value of --input_shape: "image:-1,3,224,224;ids:1,1~16;scalar:". */
#ifndef DRIVER_CLI_INPUT_SHAPES_H
#define DRIVER_CLI_INPUT_SHAPES_H

#include "isa/base/shape.h"

typedef struct input_shape {
    char *name;                   /* may hold colons */
    tensor_shape shape;           /* -1 for an open dimension; the low end of a range */
    int64_t high[SHAPE_MAX_RANK]; /* the high end of a range; otherwise as in `shape` */
} input_shape;

/* Starts as all zeros. */
typedef struct input_shapes {
    input_shape *items;
    size_t count, capacity;
} input_shapes;

/* Appends, and refuses a repeated name. Without `allow_open` it also refuses -1 and ranges. */
aclsim_status input_shapes_parse(const char *text, bool allow_open, input_shapes *shapes,
                                 aclsim_error *error);
const input_shape *input_shapes_find(const input_shapes *shapes, const char *name); /* or NULL */
void input_shapes_free(input_shapes *shapes);

/* Cuts the next item, without blanks or quotes around it, off `*rest`. NULL after the last. */
char *list_take(char **rest, const char *separators);

/* True if all of `text` is a number from -1 to SHAPE_MAX_ELEMENTS. */
bool parse_dimension(const char *text, int64_t *size);

#endif
