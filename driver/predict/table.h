/* A table of kernels, one to a row: our own layout, or an export of the vendor's profiler. */
#ifndef DRIVER_PREDICT_TABLE_H
#define DRIVER_PREDICT_TABLE_H

#include "driver/predict/csv.h"
#include "isa/base/shape.h"

#define ROW_MAX_TENSORS 64
#define ROW_MAX_ROTATE 1024

/* The columns before COLUMN_DURATION say what to run. */
typedef enum table_column {
    COLUMN_OP,
    COLUMN_INPUT_SHAPES,
    COLUMN_INPUT_TYPES,
    COLUMN_INPUT_FORMATS,
    COLUMN_OUTPUT_SHAPES,
    COLUMN_OUTPUT_TYPES,
    COLUMN_OUTPUT_FORMATS,
    COLUMN_ATTRIBUTES,
    COLUMN_ROTATE,
    COLUMN_SOC,
    COLUMN_RANKS, /* these two are of a collective */
    COLUMN_BYTES,
    COLUMN_DURATION,
    COLUMN_SIMULATED, /* these two are left by an earlier prediction */
    COLUMN_NOTE,
    COLUMNS
} table_column;

typedef struct kernel_table {
    byte_buffer content;
    const char *cursor;
    char separator;
    csv_record header, row;
    size_t columns[COLUMNS]; /* SIZE_MAX for one that it lacks */
} kernel_table;

typedef enum row_format {
    FORMAT_PLAIN,
    FORMAT_NHWC,
    FORMAT_NC1HWC0,
    FORMAT_NZ,
    FORMAT_Z
} row_format;

typedef struct row_tensor {
    aclsim_dtype
        type; /* ACLSIM_NO_TYPE for an absent input, or an output whose type is not given */
    row_format format;
    tensor_shape shape; /* as it lies in memory */
} row_tensor;

typedef struct kernel_row {
    char op[256];         /* the type */
    const char *settings; /* what follows it: ":key=value:key=value", or "" */
    row_tensor inputs[ROW_MAX_TENSORS], outputs[ROW_MAX_TENSORS];
    size_t input_count, output_count;
    int64_t rotate; /* 0 if it is not given */
} kernel_row;

/* Fills a table that is all zeros; close it even after a failure. */
aclsim_status table_open(const char *path, kernel_table *table, aclsim_error *error);
void table_close(kernel_table *table);

bool table_next(kernel_table *table); /* moves to the next row that is not empty; as csv_read */

/* These read the current row. A cell that is missing or N/A gives "". */
const char *table_cell(const kernel_table *table, table_column column);
double table_measured_us(const kernel_table *table); /* 0 if there is none */
aclsim_status table_whole_number(const kernel_table *table, table_column column, int64_t least,
                                 int64_t most, int64_t *number, aclsim_error *error);
aclsim_status table_parse_row(const kernel_table *table, kernel_row *row, aclsim_error *error);

#endif
