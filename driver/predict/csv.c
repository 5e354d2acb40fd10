#include "driver/predict/csv.h"

#include <stdlib.h>
#include <string.h>

/* The length of the blank at `text`, which may be a no-break space; 0 if there is none. */
static size_t blank_at(const char *text, char separator)
{
    if (*text == ' ' || (*text == '\t' && separator != '\t'))
        return 1;
    return strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static const char *closing_quote(const char *opening)
{
    const char *quote = strchr(opening + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    return quote;
}

/* Trims the cell that starts at `start` and ends the buffer, and gives its new start. */
static size_t trim_cell(byte_buffer *text, size_t start)
{
    size_t end = start;
    while (blank_at(text->data + start, 0))
        end = start += blank_at(text->data + start, 0);
    for (size_t at = start; text->data[at];) {
        size_t blank = blank_at(text->data + at, 0);
        at += blank ? blank : 1;
        end = blank ? end : at;
    }
    text->data[end] = '\0';
    return start;
}

bool csv_read(const char **cursor, char separator, csv_record *record)
{
    const char *at = *cursor, ends[] = {separator, '\n', '\0'};
    if (!*at)
        return false;
    record->text.size = record->count = 0;
    for (size_t cells = 1;; cells++, at++) {
        size_t start = record->text.size;
        while (blank_at(at, separator))
            at += blank_at(at, separator);
        const char *close = *at == '"' ? closing_quote(at) : NULL;
        if (close) {
            for (at++; at < close; at += *at == '"' ? 2 : 1)
                buffer_append(&record->text, at, 1);
            at++;
        }
        size_t length = strcspn(at, ends);
        buffer_append(&record->text, at, length);
        buffer_append(&record->text, "", 1);
        record->text.failed |= !RESERVE(record->starts, record->capacity, cells);
        if (record->text.failed)
            return false;
        record->starts[cells - 1] = trim_cell(&record->text, start);
        if (record->text.data[record->starts[cells - 1]])
            record->count = cells;
        at += length;
        if (*at != separator)
            break;
    }
    *cursor = at + (*at == '\n');
    return true;
}

const char *csv_cell(const csv_record *record, size_t index)
{
    return index < record->count ? record->text.data + record->starts[index] : "";
}

void csv_record_free(csv_record *record)
{
    buffer_free(&record->text);
    free(record->starts);
    *record = (csv_record){0};
}

void csv_write_cell(byte_buffer *out, const char *text)
{
    bool number = text[strspn(text, "+-0123456789.,eE")] == '\0';
    bool formula = *text && strchr("=@+-", *text) && !number, quoted = strpbrk(text, ",\"\n");
    buffer_printf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *text; text++)
        buffer_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_append(out, "\"", quoted);
}
