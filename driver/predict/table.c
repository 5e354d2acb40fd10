#include "driver/predict/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "isa/base/dtype.h"
#include "isa/base/file.h"

#define MAX_TABLE_BYTES ((size_t)1 << 30)
#define MAX_TITLE_ROWS 50
#define NO_BREAK_SPACES "\u00a0\u202f"

/* Compared without case, blanks or punctuation. The first name that a header has wins. */
static const char *const column_names[COLUMNS][3] = {
    [COLUMN_OP] = {"op", "OP Type", "Type"},
    [COLUMN_INPUT_SHAPES] = {"input_shapes"},
    [COLUMN_INPUT_TYPES] = {"input_dtypes", "Input Data Types"},
    [COLUMN_INPUT_FORMATS] = {"input_formats"},
    [COLUMN_OUTPUT_SHAPES] = {"output_shapes"},
    [COLUMN_OUTPUT_TYPES] = {"output_dtypes", "Output Data Types"},
    [COLUMN_OUTPUT_FORMATS] = {"output_formats"},
    [COLUMN_ATTRIBUTES] = {"Attributes"},
    [COLUMN_ROTATE] = {"rotate"},
    [COLUMN_SOC] = {"soc"},
    [COLUMN_RANKS] = {"ranks"},
    [COLUMN_BYTES] = {"bytes"},
    [COLUMN_DURATION] = {"duration_us", "Task Duration(us)"},
    [COLUMN_SIMULATED] = {"simulated_us"},
    [COLUMN_NOTE] = {"note"},
};

static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a && !isalnum((unsigned char)*a))
            a++;
        while (*b && !isalnum((unsigned char)*b))
            b++;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

/* Gives the set of the columns that are needed and missing. */
static unsigned find_columns(kernel_table *table)
{
    unsigned missing = 0;
    for (int column = 0; column < COLUMNS; column++) {
        size_t *found = &table->columns[column];
        *found = SIZE_MAX;
        for (size_t name = 0; name < COUNT_OF(*column_names) && column_names[column][name]; name++)
            for (size_t cell = 0; cell < table->header.count && *found == SIZE_MAX; cell++)
                if (same_name(csv_cell(&table->header, cell), column_names[column][name]))
                    *found = cell;
        missing |= column <= COLUMN_INPUT_TYPES && *found == SIZE_MAX ? 1U << column : 0;
    }
    if (table->columns[COLUMN_RANKS] != SIZE_MAX && table->columns[COLUMN_BYTES] != SIZE_MAX)
        missing &= 1U << COLUMN_OP;
    if (table->columns[COLUMN_SIMULATED] == SIZE_MAX)
        table->columns[COLUMN_NOTE] = SIZE_MAX; /* the user's own */
    return missing;
}

aclsim_status table_open(const char *path, kernel_table *table, aclsim_error *error)
{
    TRY(file_read_text(path, MAX_TABLE_BYTES, &table->content, error));
    unsigned fewest = ~0U;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        table->separator = *separator;
        table->cursor = table->content.data ? table->content.data : "";
        for (int titles = 0;
             titles <= MAX_TITLE_ROWS && csv_read(&table->cursor, *separator, &table->header);) {
            unsigned missing = find_columns(table);
            if (!missing)
                return ACLSIM_OK;
            if (__builtin_popcount(missing) < __builtin_popcount(fewest))
                fewest = missing;
            titles += table->header.count > 0;
        }
    }
    if (table->header.text.failed)
        return out_of_memory(error);
    return set_error(
        error, ACLSIM_MALFORMED,
        "%s: no header row with the columns op, input_shapes and input_dtypes (in a "
        "profiler's export: Type or OP Type, Input Shapes and Input Data Types); missing:%s%s%s",
        path, fewest >> COLUMN_OP & 1 ? " op" : "",
        fewest >> COLUMN_INPUT_SHAPES & 1 ? " input_shapes" : "",
        fewest >> COLUMN_INPUT_TYPES & 1 ? " input_dtypes" : "");
}

void table_close(kernel_table *table)
{
    buffer_free(&table->content);
    csv_record_free(&table->header);
    csv_record_free(&table->row);
}

bool table_next(kernel_table *table)
{
    while (csv_read(&table->cursor, table->separator, &table->row))
        if (table->row.count)
            return true;
    return false;
}

const char *table_cell(const kernel_table *table, table_column column)
{
    const char *cell = csv_cell(&table->row, table->columns[column]);
    return same_name(cell, "N/A") ? "" : cell;
}

/* The last point or comma is the decimal mark, but for a lone comma that separates thousands. */
static double parse_number(const kernel_table *table, const char *text)
{
    char digits[64], *end;
    const char *mark = strrchr(text, '.'), *comma = strrchr(text, ',');
    if (comma > mark && (mark || table->separator != ',' || strlen(comma) != strlen(",000")))
        mark = comma;
    size_t count = 0;
    for (; *text && count < sizeof digits - 1; text++)
        if (text == mark || !strchr("., '" NO_BREAK_SPACES, *text))
            digits[count++] = text == mark ? '.' : *text;
    digits[count] = '\0';
    double value = strtod(digits, &end);
    return *end || *text || end == digits ? NAN : value;
}

double table_measured_us(const kernel_table *table)
{
    double value = parse_number(table, table_cell(table, COLUMN_DURATION));
    return value >= 1e-6 && value <= 1e12 ? value : 0;
}

aclsim_status table_whole_number(const kernel_table *table, table_column column, int64_t least,
                                 int64_t most, int64_t *number, aclsim_error *error)
{
    const char *cell = table_cell(table, column);
    char digits[64] = "";
    bool grouped =
        strchr(cell, ',') != strrchr(cell, ',') || strchr(cell, '.') != strrchr(cell, '.');
    for (size_t from = 0, to = 0; cell[from] && to < sizeof digits - 1; from++) {
        if (!grouped || !strchr(".,", cell[from]))
            digits[to++] = cell[from];
    }
    double value = parse_number(table, digits);
    if (!(value >= (double)least && value <= (double)most) || value != floor(value))
        return set_error(error, ACLSIM_MALFORMED,
                         "%s must be a whole number from %lld to %lld, not '%.40s'",
                         column_names[column][0], (long long)least, (long long)most, cell);
    *number = (int64_t)value;
    return ACLSIM_OK;
}

/* Copies the next item of a list, without blanks, quotes or brackets. False past the last. */
static bool next_item(const char **list, char *item, size_t size)
{
    if (!*list)
        return false;
    size_t length = 0;
    for (; **list && **list != ';'; ++*list)
        if (!strchr(" \t\"[]()", **list) && length < size - 1)
            item[length++] = **list;
    item[length] = '\0';
    *list = **list ? *list + 1 : NULL;
    return true;
}

static aclsim_status parse_shape(const char *text, tensor_shape *shape, aclsim_error *error)
{
    int64_t dims[SHAPE_MAX_RANK + 1], rank = 0;
    for (const char *at = text; *at && rank <= SHAPE_MAX_RANK;) {
        char *end;
        dims[rank++] = strtoll(at, &end, 10);
        if (end == at || (*end && (!strchr(",xX", *end) || (!end[1] && *end != ','))))
            return set_error(error, ACLSIM_MALFORMED, "'%s' is not a shape such as 8x16 or 8,16",
                             text);
        at = end + (*end != '\0');
    }
    return shape_make(shape, rank, dims, error);
}

static aclsim_status parse_type(const char *text, aclsim_dtype *type, aclsim_error *error)
{
    *type = dtype_from_name(text);
    if (*type != ACLSIM_NO_TYPE || !*text || strcasestr(text, "UNDEFINED"))
        return ACLSIM_OK;
    return set_error(error, ACLSIM_UNSUPPORTED, "data type '%s' is not supported", text);
}

static row_format parse_format(const char *text)
{
    static const char *const names[] = {[FORMAT_NHWC] = "NHWC",
                                        [FORMAT_NC1HWC0] = "NC1HWC0",
                                        [FORMAT_NZ] = "FRACTAL_NZ",
                                        [FORMAT_Z] = "FRACTAL_Z"};
    text += strncasecmp(text, "FORMAT_", strlen("FORMAT_")) == 0 ? strlen("FORMAT_") : 0;
    for (row_format format = FORMAT_NHWC; format < COUNT_OF(names); format++)
        if (strcasecmp(text, names[format]) == 0)
            return format;
    return FORMAT_PLAIN;
}

/* `first` is the column of the shapes; those of the types and formats follow it. */
static aclsim_status parse_tensors(const kernel_table *table, table_column first,
                                   row_tensor *tensors, size_t *count, aclsim_error *error)
{
    const char *role = first == COLUMN_INPUT_SHAPES ? "input" : "output";
    const char *shapes = table_cell(table, first), *types = table_cell(table, first + 1);
    const char *formats = table_cell(table, first + 2);
    char shape[256], type[64] = "", format[64];
    *count = 0;
    /* A scalar's shape is empty, so only its type shows that there is one. */
    if (!*shapes && (!*types || strchr(types, ';')))
        return ACLSIM_OK;
    for (; next_item(&shapes, shape, sizeof shape); ++*count) {
        if (*count == ROW_MAX_TENSORS)
            return set_error(error, ACLSIM_UNSUPPORTED, "more than %d %ss", ROW_MAX_TENSORS, role);
        next_item(&types, type, sizeof type); /* the last type stands for the rest */
        row_tensor *tensor = &tensors[*count];
        tensor->format =
            next_item(&formats, format, sizeof format) ? parse_format(format) : FORMAT_PLAIN;
        aclsim_status status = parse_shape(shape, &tensor->shape, error);
        if (status != ACLSIM_OK || (status = parse_type(type, &tensor->type, error)) != ACLSIM_OK) {
            error_prefix(error, "%s %zu", role, *count);
            return status;
        }
    }
    return ACLSIM_OK;
}

aclsim_status table_parse_row(const kernel_table *table, kernel_row *row, aclsim_error *error)
{
    if (table->row.count > table->header.count)
        return set_error(error, ACLSIM_MALFORMED, "the row has %zu cells, and the header only %zu",
                         table->row.count, table->header.count);
    const char *op = table_cell(table, COLUMN_OP), *rotate = table_cell(table, COLUMN_ROTATE);
    row->settings = op + strcspn(op, ":");
    snprintf(row->op, sizeof row->op, "%.*s", (int)(row->settings - op), op);
    if (!row->op[0])
        return set_error(error, ACLSIM_MALFORMED, "the row names no operator");
    double copies = *rotate ? parse_number(table, rotate) : 0;
    if (!(copies >= 0 && copies <= ROW_MAX_ROTATE) || copies != floor(copies))
        return set_error(error, ACLSIM_MALFORMED,
                         "rotate must be a whole number up to %d, not '%.40s'", ROW_MAX_ROTATE,
                         rotate);
    row->rotate = (int64_t)copies;
    TRY(parse_tensors(table, COLUMN_INPUT_SHAPES, row->inputs, &row->input_count, error));
    return parse_tensors(table, COLUMN_OUTPUT_SHAPES, row->outputs, &row->output_count, error);
}
