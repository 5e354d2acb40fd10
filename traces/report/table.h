/* Lays out JSON objects as text for a terminal. */
#ifndef TRACES_REPORT_TABLE_H
#define TRACES_REPORT_TABLE_H

#include <jansson.h>

#include "isa/base/buffer.h"
#include "traces/report/units.h"

typedef struct table_column {
    const char *title, *key;    /* a NULL title ends the list */
    quantity (*format)(double); /* NULL for text */
} table_column;

/* Prints nothing for no rows, and leaves out a column that is null in every row. */
void print_table(byte_buffer *out, const char *title, const table_column *columns,
                 const json_t *rows, size_t limit);

/* Appends users' text with its control characters made harmless. */
void print_plain(byte_buffer *out, const char *text);

/* Appends `lead`, then `text` in lines that hang below its end. */
void print_wrapped(byte_buffer *out, const char *lead, const char *text);

static inline double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

#endif
