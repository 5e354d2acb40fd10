/* `aclsim report`, `diff` and `export`: the commands that read traces. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/cli/cli.h"
#include "traces/export/export.h"
#include "traces/report/report.h"

#define DEFAULT_ROWS 10
#define DEFAULT_DIFF_ROWS 20

static size_t row_limit(const char *text, size_t fallback)
{
    char *end;
    long rows = text ? strtol(text, &end, 10) : 0;
    if (text && (*end || rows < 1))
        exit(cli_usage_error("--top: '%s' is not a positive number", text));
    return text ? (size_t)rows : fallback;
}

/* A slip of the hand must not cost a trace. */
static aclsim_status check_output(const char *path, aclsim_error *error)
{
    if (path && trace_file_is_trace(path))
        return set_error(error, ACLSIM_INVALID, "%s: is a trace; refusing to overwrite it", path);
    return ACLSIM_OK;
}

static aclsim_status load(char **paths, int count, trace_run *run, aclsim_error *error)
{
    return run_load_all((const char *const *)paths, (size_t)count, run, error);
}

int cli_report(int argc, char **argv)
{
    bool as_json = false;
    const char *page = NULL, *top = NULL;
    const cli_flag flags[] = {
        {"html", 0, "FILE", "also write a page with a timeline and a roofline", .value = &page},
        {"json", 0, NULL, "print JSON in place of text", .on = &as_json},
        {"top", 0, "N", "rows in each table of the text (10)", .value = &top},
        {0}};
    int first = cli_parse(&(cli_syntax){"aclsim report [options] TRACE...",
                                        "Says where a run's time went, and what to change.", flags,
                                        .min_operands = 1, .max_operands = -1},
                          argc, argv);
    size_t rows = row_limit(top, DEFAULT_ROWS);
    aclsim_error error;
    trace_run run;
    if (check_output(page, &error) || load(argv + first, argc - first, &run, &error))
        return cli_fail("%s", error.message);
    json_t *report = NULL;
    byte_buffer text = {0};
    aclsim_status status = report_summarise(&run, &report, &error);
    if (status == ACLSIM_OK && page)
        status = report_write_page(&run, report, page, &error);
    if (status == ACLSIM_OK && as_json)
        report_print_json(report, &text);
    else if (status == ACLSIM_OK)
        report_print(report, rows, &text);
    json_decref(report);
    run_free(&run);
    return status == ACLSIM_OK ? cli_output(NULL, &text) : cli_fail("%s", error.message);
}

static double percentage(const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
        exit(cli_usage_error("--fail-over: '%s' is not a percentage of 0 or more", text));
    return percent;
}

static aclsim_status compare(char **paths, json_t **diff, aclsim_error *error)
{
    trace_run before, after;
    TRY(run_load(paths[0], &before, error));
    aclsim_status status = run_load(paths[1], &after, error);
    if (status == ACLSIM_OK)
        status = diff_runs(&before, &after, diff, error);
    run_free(&before);
    run_free(&after);
    return status;
}

int cli_diff(int argc, char **argv)
{
    bool as_json = false;
    const char *limit = NULL, *top = NULL;
    const cli_flag flags[] = {{"fail-over", 0, "PERCENT",
                               "exit with 1 if B, or all its kernels, are slower by more",
                               .value = &limit},
                              {"json", 0, NULL, "print JSON in place of text", .on = &as_json},
                              {"top", 0, "N", "kernels to list (20)", .value = &top},
                              {0}};
    int first = cli_parse(&(cli_syntax){"aclsim diff [options] A B",
                                        "Compares trace B with trace A, kernel by kernel.", flags,
                                        .min_operands = 2, .max_operands = 2},
                          argc, argv);
    size_t rows = row_limit(top, DEFAULT_DIFF_ROWS);
    double percent = limit ? percentage(limit) : 0;
    aclsim_error error;
    json_t *diff = NULL;
    if (compare(argv + first, &diff, &error))
        return cli_fail("%s", error.message);
    byte_buffer text = {0}, slowdowns = {0};
    if (as_json) {
        report_print_json(diff, &text);
    } else {
        buffer_printf(&text, "A  %s\nB  %s\n", argv[first], argv[first + 1]);
        diff_print(diff, rows, &text);
    }
    if (limit)
        diff_find_slowdowns(diff, percent, &slowdowns);
    json_decref(diff);
    text.failed |= slowdowns.failed;
    int status = cli_output(NULL, &text);
    fflush(stdout);
    if (slowdowns.size)
        status = cli_fail("over the limit of %g%%: %s", percent, slowdowns.data);
    buffer_free(&slowdowns);
    return status;
}

int cli_export(int argc, char **argv)
{
    const char *format = NULL, *output = NULL;
    const cli_flag flags[] = {
        {"format", 0, "perfetto|msprof", "a timeline, or the vendor profiler's tables",
         .value = &format},
        {"output", 'o', "PATH",
         "perfetto: a file, JSON unless it ends in .pftrace; msprof: a folder", .value = &output},
        {0}};
    int first = cli_parse(&(cli_syntax){"aclsim export TRACE... --format perfetto|msprof -o PATH",
                                        "Writes a trace for other tools.", flags, .min_operands = 1,
                                        .max_operands = -1},
                          argc, argv);
    if (!format || !output)
        return cli_usage_error("give both --format and -o");
    bool perfetto = strcasecmp(format, "perfetto") == 0;
    if (!perfetto && strcasecmp(format, "msprof") != 0)
        return cli_usage_error("--format: '%s' is neither perfetto nor msprof", format);
    aclsim_error error;
    trace_run run;
    if (check_output(output, &error) || load(argv + first, argc - first, &run, &error))
        return cli_fail("%s", error.message);
    aclsim_status status =
        perfetto ? export_perfetto(&run, output, &error) : export_msprof(&run, output, "", &error);
    run_free(&run);
    return status == ACLSIM_OK ? 0 : cli_fail("%s", error.message);
}
