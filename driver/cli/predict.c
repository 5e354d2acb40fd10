/* `aclsim predict`: the time of each kernel in a table. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/cli/cli.h"
#include "driver/predict/accuracy.h"
#include "driver/predict/collective.h"
#include "driver/predict/measure.h"
#include "driver/predict/recorded.h"
#include "driver/runtime/runtime.h"

/* A profile repeats its kernels many times, and each is timed once. */
typedef struct prediction {
    byte_buffer key, note;
    bool ran;
    int64_t duration_ns;
    op_family family;
} prediction;

typedef struct session {
    run_options options;
    bool cold;
    kernel_table table;
    void *predictions; /* a tsearch tree */
    comparison *comparisons;
    size_t comparison_count, comparison_capacity;
    size_t rows, timed_rows;
    double total_us, compared_us, measured_us;
    byte_buffer out;
} session;

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const prediction *)a)->key.data, ((const prediction *)b)->key.data);
}

static void prediction_free(void *item)
{
    prediction *p = item;
    buffer_free(&p->key);
    buffer_free(&p->note);
    free(p);
}

static run_options row_options(const session *s)
{
    run_options options = s->options;
    if (!options.soc[0])
        snprintf(options.soc, sizeof options.soc, "%s", table_cell(&s->table, COLUMN_SOC));
    return options;
}

static aclsim_status measure_row(const session *s, const prediction *p, measure_request request,
                                 measurement *result, aclsim_error *error)
{
    run_options options = row_options(s);
    request.cold = s->cold;
    request.has_weights = p->family == FAMILY_PRODUCT || p->family == FAMILY_CONVOLUTION;
    return measure_call(&options, &request, result, error);
}

/* Our own export has a row for each kernel, and another chip may need more of them, or fewer. */
static aclsim_status time_recorded(const session *s, const kernel_row *row, prediction *p,
                                   aclsim_error *error)
{
    recorded_call call;
    measurement m;
    TRY(recorded_read(row, table_cell(&s->table, COLUMN_ATTRIBUTES), &call, error));
    TRY(measure_row(s, p, (measure_request){&call.call, row->rotate, .kernel = call.kernel}, &m,
                    error));
    if (call.kernels > 1 && call.kernels == m.kernels)
        p->duration_ns = m.kernel_ns;
    else if (call.kernel == 1)
        p->duration_ns = m.duration_ns;
    else
        buffer_printf(&p->note, "counted with the operator's first kernel");
    return ACLSIM_OK;
}

static aclsim_status time_row(const session *s, prediction *p, aclsim_error *error)
{
    if (row_is_collective(&s->table)) {
        run_options options = row_options(s);
        p->family = FAMILY_COLLECTIVE;
        return measure_collective(&options, &s->table, &p->duration_ns, error);
    }
    kernel_row row;
    TRY(table_parse_row(&s->table, &row, error));
    p->family = row_family(&row);
    if (s->table.columns[COLUMN_ATTRIBUTES] != SIZE_MAX && op_exists(row.op))
        return time_recorded(s, &row, p, error);
    row_call call;
    measurement m;
    TRY(infer_call(&row, &call, error));
    TRY(measure_row(s, p, (measure_request){&call.call, .rotate = row.rotate}, &m, error));
    p->duration_ns = m.duration_ns;
    return ACLSIM_OK;
}

/* NULL if the host is out of memory. */
static const prediction *predict_row(session *s)
{
    prediction *p = calloc(1, sizeof *p);
    if (!p)
        return NULL;
    for (table_column column = 0; column < COLUMN_DURATION; column++)
        buffer_printf(&p->key, "%s\r", table_cell(&s->table, column));
    buffer_printf(&p->key, "%d", s->table.row.count > s->table.header.count);
    prediction **known = p->key.failed ? NULL : tsearch(p, &s->predictions, compare_keys);
    if (!known || *known != p) {
        prediction_free(p);
        return known ? *known : NULL;
    }
    aclsim_error error;
    p->ran = time_row(s, p, &error) == ACLSIM_OK;
    if (!p->ran)
        buffer_printf(&p->note, "%s", error.message);
    return p->note.failed ? NULL : p;
}

static void write_record(session *s, const csv_record *record, const char *time, const char *note)
{
    for (size_t i = 0; i < s->table.header.count; i++) {
        if (i == s->table.columns[COLUMN_SIMULATED] || i == s->table.columns[COLUMN_NOTE])
            continue;
        csv_write_cell(&s->out, csv_cell(record, i));
        buffer_append(&s->out, ",", 1);
    }
    buffer_printf(&s->out, "%s,", time);
    csv_write_cell(&s->out, note ? note : "");
    buffer_append(&s->out, "\n", 1);
}

static aclsim_status predict_table(session *s, aclsim_error *error)
{
    write_record(s, &s->table.header, "simulated_us", "note");
    for (; table_next(&s->table); s->rows++) {
        const prediction *p = predict_row(s);
        if (!p || !RESERVE(s->comparisons, s->comparison_capacity, s->comparison_count + 1))
            return out_of_memory(error);
        comparison row = {p->family, table_measured_us(&s->table), (double)p->duration_ns / 1000};
        char time[32] = "";
        if (p->ran)
            snprintf(time, sizeof time, "%.3f", row.simulated_us);
        bool unread = row.measured_us == 0 && *table_cell(&s->table, COLUMN_DURATION);
        write_record(s, &s->table.row, time,
                     unread && !p->note.data ? "the measured time is not a number above 0"
                                             : p->note.data);
        s->timed_rows += p->ran;
        s->total_us += row.simulated_us;
        if (row.measured_us > 0 && row.simulated_us > 0) {
            s->comparisons[s->comparison_count++] = row;
            s->compared_us += row.simulated_us;
            s->measured_us += row.measured_us;
        }
    }
    return s->table.row.text.failed ? out_of_memory(error) : ACLSIM_OK;
}

static int summarise(const session *s, const char *plot_path)
{
    fprintf(stderr, "Timed %zu of %zu rows: %.1f us in all.%s\n", s->timed_rows, s->rows,
            s->total_us,
            s->timed_rows < s->rows ? " The note column says why the rest did not run." : "");
    if (!s->comparison_count)
        return plot_path
                   ? cli_fail(
                         "nothing to plot: no row has both a prediction and a measured duration_us")
                   : 0;
    byte_buffer text = {0}, svg = {0};
    accuracy_print(s->comparisons, s->comparison_count, &text);
    fprintf(stderr, "Rows with a measured time come to %.1f us, against %.1f us measured.\n%s",
            s->compared_us, s->measured_us, text.failed ? "" : text.data);
    buffer_free(&text);
    if (!plot_path)
        return 0;
    accuracy_plot(s->comparisons, s->comparison_count, &svg);
    return cli_output(plot_path, &svg);
}

/* A mistake in --soc or --set is the command's, and not each row's. */
static aclsim_status read_options(run_options *options, aclsim_error *error)
{
    dev_profile *profile;
    TRY(options_from_environment(options, error));
    TRY(options_load_profile(options, &profile, error));
    dev_profile_free(profile);
    options->mode = DEV_MODE_TIMING;
    return ACLSIM_OK;
}

int cli_predict(int argc, char **argv)
{
    const char *plot_path = NULL, *output_path = NULL, *l2 = "warm";
    const cli_flag flags[] = {
        {"l2", 0, "warm|cold", "whether a kernel finds its tensors, weights apart, in L2",
         .value = &l2},
        {"plot", 0, "FILE.svg", "draw predicted against measured time", .value = &plot_path},
        {"output", 'o', "FILE", "write the rows here, and not to standard output",
         .value = &output_path},
        {0}};
    int first = cli_parse(
        &(cli_syntax){
            .usage = "aclsim predict [options] TABLE.csv",
            .about =
                "Times the operator of each row in timing mode, and prints the rows with\n"
                "simulated_us and note added. It reads the profiler's kernel_details and\n"
                "op_summary files, or columns op, input_shapes, input_dtypes and output_shapes.\n"
                "A collective has the columns op, ranks and bytes.",
            .flags = flags,
            .min_operands = 1,
            .max_operands = 1,
            .simulates = true},
        argc, argv);
    session s = {.cold = strcmp(l2, "cold") == 0};
    if (!s.cold && strcmp(l2, "warm") != 0)
        return cli_usage_error("--l2 must be warm or cold, not '%s'", l2);
    aclsim_error error;
    int status;
    if (read_options(&s.options, &error) || table_open(argv[first], &s.table, &error) ||
        predict_table(&s, &error))
        status = cli_fail("%s", error.message);
    else if ((status = cli_output(output_path, &s.out)) == 0)
        status = summarise(&s, plot_path);
    rt_trace_close();
    tdestroy(s.predictions, prediction_free);
    free(s.comparisons);
    buffer_free(&s.out);
    table_close(&s.table);
    return status;
}
