/* The report for a terminal. */
#include <stdio.h>
#include <string.h>

#include "traces/report/report.h"
#include "traces/report/table.h"

#define BAR_WIDTH 40

static int append_json(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void report_print_json(const json_t *value, byte_buffer *out)
{
    out->failed |=
        json_dump_callback(value, append_json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) != 0;
    buffer_append(out, "\n", 1);
}

static quantity format_rate(double gb_per_s)
{
    quantity result;
    bool slow = gb_per_s < 1;
    snprintf(result.text, sizeof result.text, "%.1f %s/s", slow ? 1000 * gb_per_s : gb_per_s,
             slow ? "MB" : "GB");
    return result;
}

static void print_heading(const json_t *report, byte_buffer *out)
{
    const json_t *counts = json_object_get(report, "counts");
    buffer_printf(out, "Program  ");
    print_plain(out, text_at(report, "command"));
    buffer_printf(out, "\nChip     ");
    print_plain(out, text_at(report, "soc"));
    buffer_printf(out, ", mode ");
    print_plain(out, text_at(report, "mode"));
    buffer_printf(out, "\nWork     kernels %s, copies %s, collectives %s, API calls %s",
                  format_count(number_at(counts, "kernels")).text,
                  format_count(number_at(counts, "copies")).text,
                  format_count(number_at(counts, "collectives")).text,
                  format_count(number_at(counts, "api_calls")).text);
    if (number_at(counts, "processes") > 1)
        buffer_printf(out, ", in %.0f processes", number_at(counts, "processes"));
    buffer_printf(out, "\nMemory   peak %s of %s on a device\n",
                  format_bytes(number_at(report, "peak_memory_bytes")).text,
                  format_bytes(number_at(json_object_get(report, "chip"), "memory_bytes")).text);
}

static const table_column device_columns[] = {{"", "name", NULL},
                                              {"compute", "compute_ns", format_time},
                                              {"copies", "copies_ns", format_time},
                                              {"communication", "communication_ns", format_time},
                                              {"host-bound", "host_bound_ns", format_time},
                                              {"idle", "idle_ns", format_time},
                                              {"peak memory", "peak_memory_bytes", format_bytes},
                                              {0}};

static void print_time(const json_t *report, size_t rows, byte_buffer *out)
{
    const json_t *devices = json_object_get(report, "devices");
    double total_ns = number_at(report, "total_ns");
    if (total_ns > 0)
        buffer_printf(out, "\nWhere the %s of simulated time went%s\n", format_time(total_ns).text,
                      json_array_size(devices) > 1 ? " (mean of the devices that worked)" : "");
    for (const table_column *c = device_columns + 1; total_ns > 0 && c->format == format_time;
         c++) {
        double ns = number_at(json_object_get(report, "time"), c->key);
        int bar = (int)(BAR_WIDTH * ns / total_ns + 0.5);
        buffer_printf(out, "  %-13s %9s %7s%s%.*s\n", c->title, format_time(ns).text,
                      format_share(ns / total_ns).text, bar ? "  " : "", bar,
                      "########################################");
    }
    if (json_array_size(devices) > 1)
        print_table(out, "Devices", device_columns, devices, rows);
}

static void print_sums(const json_t *report, size_t rows, byte_buffer *out)
{
    static const table_column columns[] = {{"", "name", NULL},
                                           {"algorithm", "algorithm", NULL},
                                           {"count", "count", format_count},
                                           {"total", "total_ns", format_time},
                                           {"share", "share", format_share},
                                           {"mean", "mean_ns", format_time},
                                           {"FLOP", "flops", format_flops},
                                           {"bytes", "bytes", format_bytes},
                                           {"rate", "gb_per_s", format_rate},
                                           {"device time", "device_ns", format_time},
                                           {"failed", "failures", format_count},
                                           {0}};
    static const char *const lists[][2] = {{"op_types", "Kernel time by operator type"},
                                           {"layers", "Kernel time by layer"},
                                           {"copies", "Copies"},
                                           {"collectives", "Collectives"},
                                           {"ranges", "Named ranges"},
                                           {"api_calls", "Host calls"}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        print_table(out, lists[i][1], columns, json_object_get(report, lists[i][0]),
                    i + 1 < COUNT_OF(lists) ? rows : rows / 2 + 1);
}

static void print_communication(const json_t *report, size_t rows, byte_buffer *out)
{
    static const table_column ranks[] = {{"", "name", NULL},
                                         {"in collectives", "collective_ns", format_time},
                                         {"overlapped", "overlapped_share", format_share},
                                         {"waiting", "waiting_ns", format_time},
                                         {"came last", "times_last", format_count},
                                         {"held up peers", "delay_ns", format_time},
                                         {0}};
    static const table_column links[] = {{"", "name", NULL},
                                         {"link", "link", NULL},
                                         {"bytes", "bytes", format_bytes},
                                         {"busy", "busy_ns", format_time},
                                         {"of the run", "share", format_share},
                                         {"of collectives", "collective_share", format_share},
                                         {0}};
    print_table(out, "Communication (overlapped: while a kernel ran too)", ranks,
                json_object_get(report, "communication"), rows);
    if (*text_at(report, "straggler"))
        buffer_printf(out, "  The straggler is %s.\n", text_at(report, "straggler"));
    print_table(out, "Links, busiest first", links, json_object_get(report, "links"), rows);
}

static void print_host_ops(const json_t *report, size_t rows, byte_buffer *out)
{
    static const table_column columns[] = {{"", "name", NULL},
                                           {"type", "op_type", NULL},
                                           {"count", "count", format_count},
                                           {"reason", "reason", NULL},
                                           {0}};
    print_table(out, "Operators that ran on the host (their time is not simulated)", columns,
                json_object_get(report, "host_ops"), rows);
}

static void print_pipe(json_t *pipe, double cycles, byte_buffer *out)
{
    buffer_printf(out, "    %-8s busy %6s  stalled %6s  idle %6s", text_at(pipe, "pipe"),
                  format_share(ratio(number_at(pipe, "busy_cycles"), cycles)).text,
                  format_share(ratio(number_at(pipe, "stall_cycles"), cycles)).text,
                  format_share(ratio(number_at(pipe, "idle_cycles"), cycles)).text);
    const char *other, *lead = "  waits for";
    json_t *waited;
    json_object_foreach(json_object_get(pipe, "stalled_on"), other, waited)
    {
        double share = ratio(json_number_value(waited), cycles);
        if (share < 0.02)
            continue;
        buffer_printf(out, "%s %s %.0f%%", lead,
                      strcmp(other, text_at(pipe, "pipe")) ? other : "its barriers", 100 * share);
        lead = ",";
    }
    buffer_append(out, "\n", 1);
}

static void print_kernel(const json_t *kernel, byte_buffer *out)
{
    const json_t *pipes = json_object_get(kernel, "pipes");
    double cycles = number_at(kernel, "cycles");
    buffer_printf(out, "  ");
    print_plain(out, text_at(kernel, "name"));
    if (*text_at(kernel, "input_shapes")) {
        buffer_printf(out, " [");
        print_plain(out, text_at(kernel, "input_shapes"));
        buffer_printf(out, "]");
    }
    buffer_printf(out, ": %s cycles on %.0f of %.0f cores, bound by %s\n",
                  format_count(cycles).text, number_at(kernel, "cores_used"),
                  number_at(kernel, "cores_available"), text_at(kernel, "bound"));
    for (size_t i = 0; i < json_array_size(pipes); i++)
        print_pipe(json_array_get(pipes, i), cycles, out);
}

static void print_kernels(const json_t *report, size_t rows, byte_buffer *out)
{
    static const table_column columns[] = {{"", "name", NULL},
                                           {"engine", "engine", NULL},
                                           {"count", "count", format_count},
                                           {"total", "total_ns", format_time},
                                           {"share", "share", format_share},
                                           {"mean", "mean_ns", format_time},
                                           {"arithmetic", "compute_share", format_share},
                                           {"HBM", "bandwidth_share", format_share},
                                           {"L2", "l2_share", format_share},
                                           {"bound", "bound", NULL},
                                           {0}};
    const json_t *kernels = json_object_get(report, "kernels");
    print_table(out, "Kernels (arithmetic, HBM and L2 as shares of their peak rates)", columns,
                kernels, rows);
    const char *title = "\nPipes of the costliest kernels (shares of the kernel's cycles)\n";
    for (size_t i = 0; i < json_array_size(kernels) && i < rows; i++) {
        const json_t *kernel = json_array_get(kernels, i);
        if (*text_at(kernel, "bound") &&
            (i < (rows + 1) / 2 || number_at(kernel, "share") > 0.05)) {
            buffer_printf(out, "%s", title);
            title = "";
            print_kernel(kernel, out);
        }
    }
}

static void print_item(byte_buffer *out, const char *lead, byte_buffer *text)
{
    out->failed |= text->failed;
    print_wrapped(out, lead, text->failed ? "" : text->data);
    buffer_free(text);
}

static void print_notes(const json_t *report, size_t rows, byte_buffer *out)
{
    const json_t *notes = json_object_get(report, "notes");
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings) && i < rows; i++) {
        const json_t *finding = json_array_get(findings, i);
        byte_buffer text = {0};
        if (i == 0)
            buffer_printf(out, "\nFindings (%zu)\n", json_array_size(findings));
        buffer_printf(&text, "%s, %s: %s", text_at(finding, "severity"), text_at(finding, "kind"),
                      text_at(finding, "message"));
        print_item(out, "  - ", &text);
    }
    for (size_t i = 0; i < json_array_size(notes); i++) {
        buffer_printf(out, "%s", i ? "" : "\nNotes\n");
        print_wrapped(out, "  - ", json_string_value(json_array_get(notes, i)));
    }
}

static void print_advice(const json_t *report, size_t rows, byte_buffer *out)
{
    const json_t *list = json_object_get(report, "advice");
    if (number_at(report, "total_ns") > 0)
        buffer_printf(out, "\nAdvice\n%s",
                      json_array_size(list) ? "" : "  None: the trace shows no clear flaw.\n");
    for (size_t i = 0; i < json_array_size(list) && i < rows; i++) {
        const json_t *item = json_array_get(list, i);
        const char *kernel = text_at(item, "kernel");
        char lead[32];
        byte_buffer text = {0};
        snprintf(lead, sizeof lead, "  %zu. ", i + 1);
        size_t first = *kernel == '/' ? strcspn(kernel, ",") : strlen(kernel); /* of fused layers */
        buffer_printf(&text, "%.*s%s: %s Saves up to %s.", (int)first, kernel,
                      *kernel ? "" : "The program", text_at(item, "message"),
                      format_time(number_at(item, "saving_ns")).text);
        print_item(out, lead, &text);
    }
}

void report_print(const json_t *report, size_t rows, byte_buffer *out)
{
    print_heading(report, out);
    print_time(report, rows, out);
    print_sums(report, rows, out);
    print_communication(report, rows, out);
    print_kernels(report, rows, out);
    print_host_ops(report, rows, out);
    print_notes(report, rows, out);
    print_advice(report, rows, out);
}
