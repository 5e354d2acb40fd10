/* Delimited text, as spreadsheets and profilers write it. */
#ifndef DRIVER_PREDICT_CSV_H
#define DRIVER_PREDICT_CSV_H

#include "isa/base/buffer.h"

/* Starts as all zeros, and may be reused. */
typedef struct csv_record {
    byte_buffer text;
    size_t *starts; /* of each cell in `text` */
    size_t count, capacity;
} csv_record;

/*
 * Reads the record at *cursor, in text whose lines end with LF, and moves past it. Cells lose
 * their quotes and the blanks around them, and empty ones at the end are dropped. False at the end
 * of the text, or with `text.failed` set if the host is out of memory.
 */
bool csv_read(const char **cursor, char separator, csv_record *record);
const char *csv_cell(const csv_record *record, size_t index); /* "" past the last */
void csv_record_free(csv_record *record);

/* Appends a cell of a comma-separated file, in a form that no spreadsheet takes for a formula. */
void csv_write_cell(byte_buffer *out, const char *text);

#endif
