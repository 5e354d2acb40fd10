/* Two runs side by side. Kernels are matched by name. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "traces/report/report.h"
#include "traces/report/table.h"

/* The launches of one name in one run. */
typedef struct side {
    double count, total_ns, bytes, flops;
    const run_kernel *costliest;
} side;

typedef struct pair {
    text_id name;
    side sides[2];
} pair;

typedef struct comparison {
    const trace_run *runs[2];
    text_pool names; /* a name's number is its pair's index plus one */
    ARRAY(pair, pairs);
    double kernel_ns[2];
} comparison;

static bool gather(comparison *c, int which)
{
    const trace_run *run = c->runs[which];
    for (size_t i = 0; i < run->kernels_count; i++) {
        const run_kernel *kernel = &run->kernels[i];
        text_id name = text_add(&c->names, run_text(run, kernel->label.name));
        if (!name || (name > c->pairs_count && !APPEND(c->pairs)))
            return false;
        c->pairs[name - 1].name = name;
        side *sum = &c->pairs[name - 1].sides[which];
        double count = (double)kernel->launches;
        sum->costliest = sum->costliest ? sum->costliest : kernel;
        sum->count += count;
        sum->total_ns += (double)kernel->total_ns;
        sum->bytes += count * (double)(kernel->mean.bytes_read + kernel->mean.bytes_written);
        sum->flops += count * (double)(kernel->mean.cube_flops + kernel->mean.vector_flops);
        c->kernel_ns[which] += (double)kernel->total_ns;
    }
    return true;
}

static int by_change(const void *left, const void *right)
{
    const pair *a = left, *b = right;
    double change_a = fabs(a->sides[1].total_ns - a->sides[0].total_ns);
    double change_b = fabs(b->sides[1].total_ns - b->sides[0].total_ns);
    return change_a != change_b ? COMPARE(change_b, change_a) : COMPARE(a->name, b->name);
}

static void mention(byte_buffer *out, const char *what, quantity (*format)(double), double before,
                    double after)
{
    if (fabs(after - before) > 0.02 * fmax(before, after))
        buffer_printf(out, "%s%s %s -> %s", out->size ? ", " : "", what, format(before).text,
                      format(after).text);
}

static quantity format_mean(double value)
{
    quantity result;
    snprintf(result.text, sizeof result.text, "%.2f", value);
    return result;
}

static double pipes_at_once(const trace_kernel_stats *stats)
{
    double busy = 0;
    for (int i = 0; i < ACLSIM_PIPES; i++)
        busy += (double)stats->pipes[i].busy_cycles;
    return ratio(busy, (double)stats->cycles);
}

static void describe(const pair *p, byte_buffer *out)
{
    const side *a = &p->sides[0], *b = &p->sides[1];
    if (!a->costliest || !b->costliest) {
        buffer_printf(out, "only in %s", a->costliest ? "A" : "B");
        return;
    }
    const trace_kernel_stats *x = &a->costliest->mean, *y = &b->costliest->mean;
    buffer_append(out, "", 0);
    mention(out, "launches", format_count, a->count, b->count);
    mention(out, "cores", format_count, x->cores_used, y->cores_used);
    mention(out, "FLOP", format_flops, ratio(a->flops, a->count), ratio(b->flops, b->count));
    mention(out, "traffic", format_bytes, ratio(a->bytes, a->count), ratio(b->bytes, b->count));
    mention(out, "conflict cycles", format_count, (double)x->conflict_cycles,
            (double)y->conflict_cycles);
    mention(out, "pipes busy at once", format_mean, pipes_at_once(x), pipes_at_once(y));
    int most = 0;
    for (int i = 1; i < ACLSIM_PIPES; i++) {
        if (llabs(y->pipes[i].busy_cycles - x->pipes[i].busy_cycles) >
            llabs(y->pipes[most].busy_cycles - x->pipes[most].busy_cycles))
            most = i;
    }
    char what[32];
    snprintf(what, sizeof what, "%s busy cycles", run_pipe_name(most));
    mention(out, what, format_count, (double)x->pipes[most].busy_cycles,
            (double)y->pipes[most].busy_cycles);
}

static json_t *change_object(const char *name, double before_ns, double after_ns)
{
    return json_pack(
        "{ss sI sI sI so}", "name", name, "before_ns", (json_int_t)before_ns, "after_ns",
        (json_int_t)after_ns, "change_ns", (json_int_t)(after_ns - before_ns), "change_percent",
        before_ns > 0 ? json_real(100 * (after_ns - before_ns) / before_ns) : json_null());
}

static json_t *kernel_changes(const comparison *c)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < c->pairs_count; i++) {
        const pair *p = &c->pairs[i];
        json_t *row =
            change_object(text_get(&c->names, p->name), p->sides[0].total_ns, p->sides[1].total_ns);
        byte_buffer cause = {0};
        describe(p, &cause);
        int failed = json_object_set_new(row, "changes", json_string(cause.data));
        buffer_free(&cause);
        if (json_array_append_new(list, row) != 0 || failed) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

static void note_setting(json_t *list, const char *key, const char *before, const char *after)
{
    if (!before || !after || strcmp(before, after) != 0)
        json_array_append_new(
            list, json_pack("{ss ss? ss?}", "key", key, "before", before, "after", after));
}

static json_t *profile_changes(const trace_run *a, const trace_run *b)
{
    static const char *const facts[] = {"soc", "mode", "overflow", "schedule", "aclsim_version"};
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        note_setting(list, facts[i], run_fact(a, facts[i]), run_fact(b, facts[i]));
    for (size_t i = 0; i < a->profile_count; i++) {
        const char *key = run_text(a, a->profile[i].key);
        note_setting(list, key, run_text(a, a->profile[i].value), run_profile_value(b, key));
    }
    for (size_t i = 0; i < b->profile_count; i++) {
        const char *key = run_text(b, b->profile[i].key);
        if (!run_profile_value(a, key))
            note_setting(list, key, NULL, run_text(b, b->profile[i].value));
    }
    return list;
}

static json_int_t failed_tasks(const trace_run *run)
{
    json_int_t count = 0;
    for (size_t i = 0; i < run->tasks_count; i++)
        count += run->tasks[i].failed;
    return count;
}

aclsim_status diff_runs(const trace_run *before, const trace_run *after, json_t **diff,
                        aclsim_error *error)
{
    comparison c = {.runs = {before, after}};
    for (int which = 0; which < 2; which++) {
        if (!c.runs[which]->timed)
            return set_error(error, ACLSIM_INVALID,
                             "%s: has no times to compare: it was recorded in values mode",
                             c.runs[which]->set.paths[0]);
    }
    *diff = NULL;
    if (gather(&c, 0) && gather(&c, 1)) {
        sort_array(c.pairs, c.pairs_count, sizeof *c.pairs, by_change);
        *diff = json_pack(
            "{s[oo] so so sI}", "totals",
            change_object("the whole run", (double)before->total_ns, (double)after->total_ns),
            change_object("all kernels", c.kernel_ns[0], c.kernel_ns[1]), "profile",
            profile_changes(before, after), "kernels", kernel_changes(&c), "more_failed_tasks",
            failed_tasks(after) - failed_tasks(before));
    }
    text_pool_free(&c.names);
    free(c.pairs);
    return *diff ? ACLSIM_OK : out_of_memory(error);
}

static quantity format_change(double ns)
{
    quantity result;
    snprintf(result.text, sizeof result.text, "%s%.32s", ns > 0 ? "+" : "", format_time(ns).text);
    return result;
}

static quantity format_percent(double percent)
{
    quantity result;
    snprintf(result.text, sizeof result.text, percent == 0 ? "%.1f%%" : "%+.1f%%", percent);
    return result;
}

void diff_print(const json_t *diff, size_t rows, byte_buffer *out)
{
    static const table_column times[] = {{"", "name", NULL},
                                         {"A", "before_ns", format_time},
                                         {"B", "after_ns", format_time},
                                         {"change", "change_ns", format_change},
                                         {"", "change_percent", format_percent},
                                         {0}};
    static const table_column settings[] = {
        {"", "key", NULL}, {"A", "before", NULL}, {"B", "after", NULL}, {0}};
    const json_t *profile = json_object_get(diff, "profile");
    const json_t *kernels = json_object_get(diff, "kernels");
    print_table(out, "Simulated time", times, json_object_get(diff, "totals"), SIZE_MAX);
    print_table(out, "Kernels, largest change first", times, kernels, rows);
    const char *title = "\nWhat changed in them\n";
    for (size_t i = 0; i < json_array_size(kernels) && i < rows; i++) {
        const json_t *kernel = json_array_get(kernels, i);
        if (!*text_at(kernel, "changes"))
            continue;
        buffer_printf(out, "%s  ", title);
        title = "";
        print_plain(out, text_at(kernel, "name"));
        buffer_printf(out, ": %s\n", text_at(kernel, "changes"));
    }
    print_table(out, "What changed in the profile", settings, profile, SIZE_MAX);
    if (json_array_size(profile) == 0)
        buffer_printf(out, "\nThe profile is the same.\n");
}

void diff_find_slowdowns(const json_t *diff, double percent, byte_buffer *text)
{
    if (number_at(diff, "more_failed_tasks") > 0) /* a task that fails ends early */
        buffer_printf(text, "more tasks failed in B");
    const json_t *totals = json_object_get(diff, "totals");
    for (size_t i = 0; i < json_array_size(totals); i++) {
        const json_t *row = json_array_get(totals, i);
        if (number_at(row, "change_ns") * 100 > percent * number_at(row, "before_ns"))
            buffer_printf(text, "%s%s went from %s to %s", text->size ? "; " : "",
                          text_at(row, "name"), format_time(number_at(row, "before_ns")).text,
                          format_time(number_at(row, "after_ns")).text);
    }
}
