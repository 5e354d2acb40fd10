#include "traces/report/table.h"

#include <string.h>

#define LINE_WIDTH 100
#define CELL_WIDTH 56
#define MAX_COLUMNS 12

static void print_part(byte_buffer *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        bool is_c1 = c == 0xc2 && (unsigned char)text[i + 1] < 0xa0;
        buffer_append(out, c < ' ' || c == 0x7f || is_c1 ? " " : &text[i], 1);
        i += is_c1;
    }
}

void print_plain(byte_buffer *out, const char *text)
{
    print_part(out, text, strlen(text));
}

/* Terminal cells, taking everything from U+3000 up, where Chinese lies, as wide. */
static int width_of(const char *text, size_t size)
{
    int width = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        width += c >= 0xe3 ? 2 : (c & 0xc0) != 0x80;
    }
    return width;
}

void print_wrapped(byte_buffer *out, const char *lead, const char *text)
{
    int margin = (int)strlen(lead), used = margin;
    buffer_printf(out, "%s", lead);
    while (*text) {
        size_t size = strcspn(text, " ");
        int width = width_of(text, size);
        if (used > margin && used + 1 + width > LINE_WIDTH) {
            buffer_printf(out, "\n%*s", margin, "");
            used = margin;
        } else if (used > margin) {
            buffer_append(out, " ", 1);
            used++;
        }
        print_part(out, text, size);
        used += width;
        text += size + strspn(text + size, " ");
    }
    buffer_append(out, "\n", 1);
}

/* Gives the cell's width, and prints it in `room` cells if `out` is not NULL. */
static int put_cell(byte_buffer *out, const table_column *column, const json_t *row, int room)
{
    const json_t *value = json_object_get(row, column->key);
    quantity number = {"-"};
    if (column->format && json_is_number(value))
        number = column->format(json_number_value(value));
    const char *text = !row             ? column->title
                       : column->format ? number.text
                                        : text_at(row, column->key);
    size_t size = strlen(text);
    bool cut = width_of(text, size) > CELL_WIDTH;
    if (cut) { /* a fused kernel is known by its first layer, and layers' names differ at the end */
        size = text[0] == '/' ? strcspn(text, ",") : size;
        while (width_of(text, size) > CELL_WIDTH - 3 || (*text & 0xc0) == 0x80) {
            size_t step = size > 4 * CELL_WIDTH ? size - 4 * CELL_WIDTH : 1;
            text += step;
            size -= step;
        }
    }
    int width = width_of(text, size) + (cut ? 3 : 0);
    if (out) {
        buffer_printf(out, "  %*s%s", column->format ? room - width : 0, "", cut ? "..." : "");
        print_part(out, text, size);
        buffer_printf(out, "%*s", column->format ? 0 : room - width, "");
    }
    return width;
}

void print_table(byte_buffer *out, const char *title, const table_column *columns,
                 const json_t *rows, size_t limit)
{
    size_t count = json_array_size(rows), shown = count < limit ? count : limit;
    if (count == 0)
        return;
    int widths[MAX_COLUMNS] = {0};
    for (size_t c = 0; columns[c].title; c++) {
        for (size_t r = 0; r < shown; r++) {
            const json_t *row = json_array_get(rows, r);
            const json_t *value = json_object_get(row, columns[c].key);
            int width = put_cell(NULL, &columns[c], row, 0);
            int least = put_cell(NULL, &columns[c], NULL, 0);
            if (value && !json_is_null(value) && (width > widths[c] || least > widths[c]))
                widths[c] = width > least ? width : least;
        }
    }
    buffer_printf(out, "\n%s\n", title);
    for (size_t r = 0; r <= shown; r++) {
        for (size_t c = 0; columns[c].title; c++) {
            if (widths[c])
                put_cell(out, &columns[c], r ? json_array_get(rows, r - 1) : NULL, widths[c]);
        }
        while (!out->failed && out->data[out->size - 1] == ' ')
            out->size--;
        buffer_append(out, "\n", 1);
    }
    if (shown < count)
        buffer_printf(out, "  ... and %zu more\n", count - shown);
}
