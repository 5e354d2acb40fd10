/* A finished kernel, AI CPU function or other task that reaches device memory. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/task_state.h"

static const check_kind rule_kinds[] = {
    [AUDIT_PIPE_HAZARD] = CHECK_PIPE_HAZARD,
    [AUDIT_FLAG_MISUSE] = CHECK_FLAG_MISUSE,
    [AUDIT_CORE_RACE] = CHECK_RACE,
    [AUDIT_UNWRITTEN] = CHECK_UNINITIALIZED_READ,
    [AUDIT_OUT_OF_BOUNDS] = CHECK_OUT_OF_BOUNDS,
    [AUDIT_MISALIGNED] = CHECK_MISALIGNED,
    [AUDIT_DEADLOCK] = CHECK_DEADLOCK,
    [AUDIT_OTHER_FAULT] = CHECK_KERNEL_FAULT,
};

typedef struct reach {
    check_buffer *buffer;
    check_use uses[2]; /* its reads and its writes */
} reach;

typedef struct verdict {
    const check_task *task;
    const char *name, *layer;
    bool is_kernel;
    reach *reached;
    size_t count, capacity, latest;
    bool read_blank;
} verdict;

static check_finding finding_of(const check_task *task, check_kind kind)
{
    return (check_finding){
        .kind = kind, .site = task->act.site, .task_id = task->task_id, .call_id = task->call_id};
}

static buffer_text layer_of(const verdict *v)
{
    buffer_text words = {""};
    if (v->layer && *v->layer)
        snprintf(words.text, sizeof words.text, " (layer %.100s)", v->layer);
    return words;
}

static void report_flaw(const verdict *v, const audit_flaw *flaw)
{
    check_finding finding = finding_of(v->task, rule_kinds[flaw->rule]);
    const check_buffer *buffer = flaw->address ? buffer_at(flaw->address) : NULL;
    if (flaw->address)
        finding.kind = buffer && !buffer->is_pinned ? CHECK_USE_AFTER_FREE : CHECK_WRONG_MEMORY;
    /* What check_operand has said of this call is not said again. */
    if (flaw->rule == AUDIT_OUT_OF_BOUNDS &&
        (check_has_reported(finding.kind, finding.site) ||
         check_has_reported(CHECK_OUT_OF_BOUNDS, finding.site)))
        return;
    finding.detail = hash_bytes(v->name, strlen(v->name), flaw->pc);
    finding.fix = *flaw->fix ? flaw->fix : NULL;
    buffer_explain(buffer, &finding, 0);
    check_report(&finding, "%s%s", flaw->message, layer_of(v).text);
}

static reach *reach_of(verdict *v, uint64_t address)
{
    for (size_t i = 0; i < v->count; i++) {
        reach *r = &v->reached[(v->latest + i) % v->count];
        if (address - r->buffer->address < r->buffer->padded_bytes) {
            v->latest = (size_t)(r - v->reached);
            return r;
        }
    }
    check_buffer *buffer = buffer_at(address);
    if (!buffer || !RESERVE(v->reached, v->capacity, v->count + 1))
        return NULL;
    v->reached[v->count] = (reach){.buffer = buffer};
    return &v->reached[v->count++];
}

static void mark_written(check_buffer *buffer, const strided *range)
{
    for (int64_t run = 0;
         buffer->written.prefix < buffer->written.bytes && run < strided_runs(range); run++) {
        uint64_t offset = strided_start(range, run) - buffer->address;
        shadow_set(&buffer->written, offset, offset + range->bytes, true);
    }
}

static void check_written(verdict *v, const check_buffer *buffer, const audit_access *access)
{
    const strided *range = &access->range;
    uint64_t high = strided_high(range) - buffer->address;
    if (shadow_find(&buffer->written, range->low - buffer->address, high, false) == high)
        return;
    for (int64_t run = 0; run < strided_runs(range); run++) {
        uint64_t offset = strided_start(range, run) - buffer->address, end = offset + range->bytes;
        uint64_t blank = shadow_find(&buffer->written, offset, end, false);
        if (blank == end)
            continue;
        char place[48] = "";
        if (v->is_kernel)
            snprintf(place, sizeof place, ", block %u, pc %u", access->block, access->pc);
        check_finding finding = finding_of(v->task, CHECK_UNINITIALIZED_READ);
        buffer_explain(buffer, &finding, 0);
        check_report(&finding, "%s%s%s reads byte %" PRIu64 " of %s, which nothing has written",
                     v->name, layer_of(v).text, place, blank, buffer_name(buffer).text);
        v->read_blank = true;
        return;
    }
}

static void mark_all_written(verdict *v, const kernel_audit *audit)
{
    for (size_t i = 0; i < audit->access_count; i++) {
        reach *r = audit->accesses[i].writes ? reach_of(v, audit->accesses[i].range.low) : NULL;
        if (r)
            mark_written(r->buffer, &audit->accesses[i].range);
    }
    for (size_t i = 0; audit->is_partial && i < v->count; i++) {
        check_buffer *buffer = v->reached[i].buffer;
        if (buffer->address < audit->stray_high &&
            audit->stray_low < buffer->address + buffer->bytes)
            shadow_free(&buffer->written);
    }
}

static void judge_accesses(verdict *v, const kernel_audit *audit)
{
    if (audit->has_met || audit->is_partial)
        mark_all_written(v, audit);
    for (size_t i = 0; i < audit->access_count; i++) {
        const audit_access *access = &audit->accesses[i];
        reach *r = reach_of(v, access->range.low);
        if (!r)
            continue;
        if (access->reads && !v->read_blank)
            check_written(v, r->buffer, access);
        if (access->writes || !access->reads)
            mark_written(r->buffer, &access->range);
        if (access->writes || access->reads)
            use_add_range(&r->uses[access->writes], &access->range);
    }
    for (size_t i = 0; i < 2 * v->count; i++) {
        check_use *use = &v->reached[i / 2].uses[i % 2];
        if (!use->count)
            continue;
        use->act = v->task->act;
        use->writes = i % 2;
        snprintf(use->name, sizeof use->name, "%s", v->name);
        races_check(v->reached[i / 2].buffer, use, &v->task->stream->clock);
    }
}

/* Later ones mostly follow from the first. */
static void report_overflow(const verdict *v, dev_device *device, const kernel_audit *audit)
{
    static bool reported;
    if (reported)
        return;
    reported = true;
    byte_buffer element = {0};
    for (size_t i = 0; i < v->task->output_count && !element.size; i++) {
        const check_tensor *output = &v->task->outputs[i];
        for (size_t j = 0; j < v->count && !element.size; j++) {
            const check_use *writes = &v->reached[j].uses[1];
            if (writes->low < output->low + output->bytes && output->low < writes->high)
                operator_find_overflow(device, output, &element);
        }
    }
    check_finding finding = finding_of(v->task, CHECK_OVERFLOW);
    check_report(&finding, "%s%s is the first to overflow%s%s",
                 audit && *audit->overflow ? audit->overflow : v->name, layer_of(v).text,
                 element.size            ? ": "
                 : v->task->output_count ? ", in a value on the way to its outputs"
                                         : "",
                 element.size ? element.data : "");
    buffer_free(&element);
}

void kernel_judge(const check_task *task, dev_device *device, const dev_result *result,
                  const char *name, const char *layer)
{
    const kernel_audit *audit = result->audit;
    if (!audit && !task->declared_count && !name)
        return;
    char subject[160];
    snprintf(subject, sizeof subject, "%s%s", audit ? "kernel " : "", name ? name : "a task");
    verdict v = {.task = task, .name = subject, .layer = layer, .is_kernel = audit};
    for (size_t i = 0; audit && i < audit->flaw_count; i++)
        report_flaw(&v, &audit->flaws[i]);
    if (audit) {
        judge_accesses(&v, audit);
    } else if (result->outcome == DEV_DONE) {
        judge_accesses(
            &v, &(kernel_audit){.accesses = task->declared, .access_count = task->declared_count});
    } else if (result->stats && result->message) {
        check_finding finding = finding_of(task, CHECK_KERNEL_FAULT);
        check_report(&finding, "%s%s: %s", subject, layer_of(&v).text, result->message);
    }
    if (result->stats && result->stats->overflowed)
        report_overflow(&v, device, audit);
    free(v.reached);
}
