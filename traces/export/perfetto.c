/*
 * The two formats that Perfetto reads: Chrome's trace events as JSON, and its own TrackEvent
 * protobuf, which is smaller and keeps groups of tracks. Field numbers are those of
 * protos/perfetto/trace/perfetto_trace.proto.
 *
 * Perfetto's flows run forwards in time, and a wait begins before its flag is set. A flag's flow
 * therefore ends in an instant at the end of the wait. Events of equal time keep the order of the
 * file, so all the set_flags are written first.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/file.h"
#include "traces/export/export.h"
#include "traces/quote.h"
#include "traces/timeline.h"

#define MAX_ARGUMENTS 12
#define TRACKS_PER_LANE 256

static const char *const categories[] = {"kernel", "collective",  "copy",  "api_call",
                                         "range",  "instruction", "stall", "wait"};

typedef struct argument {
    const char *name, *text; /* NULL text for a number */
    int64_t number;
} argument;

static size_t describe(const trace_run *run, const timeline_span *span, argument *out)
{
    argument *next = out;
    if (span->kind == SPAN_CALL)
        *next++ = (argument){"result", NULL, run->calls[span->item].result};
    if (span->kind == SPAN_INSTRUCTION || span->kind == SPAN_STALL)
        *next++ = (argument){"pc", NULL, span->pc};
    if (span->kind > SPAN_COPY)
        return (size_t)(next - out);
    const run_task *task = &run->tasks[span->item];
    *next++ = (argument){"id", NULL, task->id};
    *next++ = (argument){"bytes", NULL, task->bytes};
    if (span->kind == SPAN_COLLECTIVE)
        *next++ = (argument){"algorithm", run_text(run, task->algorithm), 0};
    if (span->kind == SPAN_KERNEL) {
        const run_kernel *kernel = run_kernel_of(run, task);
        const trace_kernel_stats *stats = &run->variants[task->variant].stats;
        *next++ = (argument){"op_type", run_text(run, kernel->label.op_type), 0};
        *next++ = (argument){"engine", run_text(run, kernel->engine), 0};
        *next++ = (argument){"input_shapes", run_text(run, kernel->label.input_shapes), 0};
        *next++ = (argument){"blocks", NULL, stats->blocks};
        *next++ = (argument){"flops", NULL, stats->cube_flops + stats->vector_flops};
        if (kernel->label.layer)
            *next++ = (argument){"layer", run_text(run, kernel->label.layer), 0};
    }
    return (size_t)(next - out);
}

/* A group is numbered after its first lane. */
static size_t group_of(const timeline *line, size_t lane)
{
    while (lane > 0 && strcmp(line->lanes[lane - 1].group, line->lanes[lane].group) == 0)
        lane--;
    return lane + 1;
}

static size_t track_of(size_t lane, unsigned row)
{
    return (lane + 1) * TRACKS_PER_LANE + row;
}

/* Perfetto has whole nanoseconds. Rounding both ends alike keeps neighbours from overlapping. */
static int64_t start_ns(const timeline_span *span)
{
    return span->start_ps / 1000;
}

static int64_t end_ns(const timeline_span *span)
{
    return (span->start_ps + span->duration_ps) / 1000;
}

static bool sets_flag(const timeline_span *span)
{
    return span->is_cause && span->kind == SPAN_INSTRUCTION;
}

static uint64_t flow_of(size_t lane, size_t span)
{
    return (uint64_t)(lane + 1) << 32 | span;
}

/* ---- JSON ---- */

static void json_time(FILE *out, const char *key, int64_t ns)
{
    fprintf(out, ",\"%s\":%" PRId64 ".%03" PRId64, key, ns / 1000, ns % 1000);
}

static void json_event(FILE *out, const char *phase, const char *name, size_t group, size_t track)
{
    fprintf(out, ",\n{\"ph\":\"%s\",\"pid\":%zu,\"tid\":%zu,\"name\":", phase, group, track);
    quote_json(out, name);
}

static void json_arguments(FILE *out, const argument *arguments, size_t count)
{
    fputs(",\"args\":{", out);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%s\"%s\":", i ? "," : "", arguments[i].name);
        if (arguments[i].text)
            quote_json(out, arguments[i].text);
        else
            fprintf(out, "%" PRId64, arguments[i].number);
    }
    fputs("}}", out);
}

static void json_metadata(FILE *out, const char *name, size_t group, size_t track, argument value)
{
    json_event(out, "M", name, group, track);
    json_arguments(out, &value, 1);
}

static void json_tracks(FILE *out, const timeline_lane *lane, size_t index, size_t group)
{
    if (group == index + 1) {
        json_metadata(out, "process_name", group, 0, (argument){"name", lane->group, 0});
        json_metadata(out, "process_sort_index", group, 0,
                      (argument){"sort_index", NULL, (int64_t)group});
    }
    for (unsigned row = 0; row < lane->rows; row++)
        json_metadata(out, "thread_name", group, track_of(index, row),
                      (argument){"name", lane->name, 0});
}

static void json_flow(FILE *out, const timeline *line, const size_t *groups, size_t lane,
                      const timeline_span *span)
{
    size_t track = track_of(lane, span->row);
    if (span->kind == SPAN_STALL) {
        json_event(out, "X", "flag", groups[lane], track);
        json_time(out, "ts", end_ns(span));
        fprintf(out, ",\"dur\":0,\"cat\":\"flag\",\"flow_in\":true,\"bind_id\":\"0x%" PRIx64 "\"}",
                flow_of(span->cause_lane, span->cause_span));
        return;
    }
    const timeline_span *call = timeline_cause(line, span);
    json_event(out, "s", "HostToDevice", groups[span->cause_lane],
               track_of(span->cause_lane, call->row));
    json_time(out, "ts", start_ns(call));
    fprintf(out, ",\"cat\":\"HostToDevice\",\"id\":%u}", span->item + 1);
    json_event(out, "f", "HostToDevice", groups[lane], track);
    json_time(out, "ts", start_ns(span));
    fprintf(out, ",\"cat\":\"HostToDevice\",\"id\":%u,\"bp\":\"e\"}", span->item + 1);
}

static void json_spans(FILE *out, const trace_run *run, const timeline *line, const size_t *groups,
                       size_t index, bool flags)
{
    const timeline_lane *lane = &line->lanes[index];
    for (size_t i = 0; i < lane->spans_count; i++) {
        const timeline_span *span = &lane->spans[i];
        if (sets_flag(span) != flags)
            continue;
        argument arguments[MAX_ARGUMENTS];
        json_event(out, "X", run_text(run, span->name), groups[index], track_of(index, span->row));
        fprintf(out, ",\"cat\":\"%s\"", categories[span->kind]);
        json_time(out, "ts", start_ns(span));
        json_time(out, "dur", end_ns(span) - start_ns(span));
        if (flags)
            fprintf(out, ",\"flow_out\":true,\"bind_id\":\"0x%" PRIx64 "\"", flow_of(index, i));
        json_arguments(out, arguments, describe(run, span, arguments));
        if (span->cause_lane != RUN_NONE)
            json_flow(out, line, groups, index, span);
    }
}

static bool write_json(FILE *out, const trace_run *run, const timeline *line, const size_t *groups)
{
    size_t memory_group = line->lanes_count + 1;
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%zu,\"tid\":0,"
            "\"name\":\"process_name\",\"args\":{\"name\":\"memory\"}}",
            memory_group);
    for (size_t i = 0; i < line->lanes_count; i++) {
        json_tracks(out, &line->lanes[i], i, groups[i]);
        json_spans(out, run, line, groups, i, true);
    }
    for (size_t i = 0; i < line->lanes_count; i++)
        json_spans(out, run, line, groups, i, false);
    for (const run_memory *m = run->memory; m < run->memory + run->memory_count; m++) {
        json_event(out, "C", run_device_name(run, m->device).text, memory_group, 0);
        json_time(out, "ts", m->time_ns);
        json_arguments(out, &(argument){"bytes", NULL, m->in_use_bytes}, 1);
    }
    fputs("\n]}\n", out);
    return true;
}

/* ---- Protobuf ---- */

enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_TRACK = 60 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PARENT = 5, TRACK_COUNTER = 8 };
enum { TRACK_CHILD_ORDERING = 11, TRACK_SIBLING_RANK = 12, ORDERING_EXPLICIT = 3 };
enum { COUNTER_UNIT = 3, UNIT_BYTES = 3 };
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_CATEGORY = 22 };
enum { EVENT_NAME = 23, EVENT_COUNTER = 30, EVENT_FLOW = 47 };
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4 };
enum { ANNOTATION_INT = 4, ANNOTATION_STRING = 6, ANNOTATION_NAME = 10 };
enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

/* One buffer for each depth of message. */
typedef struct encoder {
    FILE *out;
    byte_buffer trace, packet, body, inner;
} encoder;

static void put_varint(byte_buffer *message, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    buffer_append(message, bytes, size);
}

static void put_int(byte_buffer *message, unsigned field, uint64_t value)
{
    put_varint(message, field << 3 | WIRE_VARINT);
    put_varint(message, value);
}

static void put_bytes(byte_buffer *message, unsigned field, const void *data, size_t size)
{
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, size);
    buffer_append(message, data, size);
}

static void put_text(byte_buffer *message, unsigned field, const char *text)
{
    put_bytes(message, field, text, strlen(text));
}

/* Empties `part`. */
static void put_message(byte_buffer *message, unsigned field, byte_buffer *part)
{
    put_bytes(message, field, part->data, part->size);
    message->failed |= part->failed;
    part->size = 0;
}

static void send_packet(encoder *e, unsigned field)
{
    put_int(&e->packet, PACKET_SEQUENCE, 1);
    put_message(&e->packet, field, &e->body);
    put_message(&e->trace, TRACE_PACKET, &e->packet);
    if (!e->trace.failed)
        fwrite(e->trace.data, 1, e->trace.size, e->out);
    e->trace.size = 0;
}

static void send_track(encoder *e, uint64_t uuid, uint64_t parent, const char *name, size_t rank)
{
    put_int(&e->body, TRACK_UUID, uuid);
    put_text(&e->body, TRACK_NAME, name);
    put_int(&e->body, TRACK_CHILD_ORDERING, ORDERING_EXPLICIT);
    put_int(&e->body, TRACK_SIBLING_RANK, rank);
    if (parent)
        put_int(&e->body, TRACK_PARENT, parent);
    send_packet(e, PACKET_TRACK);
}

static void send_event(encoder *e, unsigned type, uint64_t track, int64_t ns)
{
    put_int(&e->body, EVENT_TYPE, type);
    put_int(&e->body, EVENT_TRACK, track);
    put_int(&e->packet, PACKET_TIME, (uint64_t)ns);
    send_packet(e, PACKET_EVENT);
}

static void put_flow(encoder *e, size_t lane, size_t span)
{
    put_varint(&e->body, EVENT_FLOW << 3 | WIRE_FIXED64);
    buffer_put_u64(&e->body, flow_of(lane, span));
}

static void send_span(encoder *e, const trace_run *run, size_t lane, size_t index,
                      const timeline_span *span)
{
    argument arguments[MAX_ARGUMENTS];
    for (size_t i = 0, count = describe(run, span, arguments); i < count; i++) {
        put_text(&e->inner, ANNOTATION_NAME, arguments[i].name);
        if (arguments[i].text)
            put_text(&e->inner, ANNOTATION_STRING, arguments[i].text);
        else
            put_int(&e->inner, ANNOTATION_INT, (uint64_t)arguments[i].number);
        put_message(&e->body, EVENT_ANNOTATION, &e->inner);
    }
    put_text(&e->body, EVENT_NAME, run_text(run, span->name));
    put_text(&e->body, EVENT_CATEGORY, categories[span->kind]);
    if (span->is_cause)
        put_flow(e, lane, index);
    bool caused = span->cause_lane != RUN_NONE, lasts = end_ns(span) > start_ns(span);
    if (caused && span->kind != SPAN_STALL)
        put_flow(e, span->cause_lane, span->cause_span);
    uint64_t track = track_of(lane, span->row);
    send_event(e, lasts ? TYPE_BEGIN : TYPE_INSTANT, track, start_ns(span));
    if (lasts)
        send_event(e, TYPE_END, track, end_ns(span));
    if (caused && span->kind == SPAN_STALL) {
        put_text(&e->body, EVENT_NAME, "flag");
        put_text(&e->body, EVENT_CATEGORY, "flag");
        put_flow(e, span->cause_lane, span->cause_span);
        send_event(e, TYPE_INSTANT, track, end_ns(span));
    }
}

static void send_spans(encoder *e, const trace_run *run, const timeline *line, size_t index,
                       bool flags)
{
    const timeline_lane *lane = &line->lanes[index];
    for (size_t i = 0; i < lane->spans_count; i++) {
        if (sets_flag(&lane->spans[i]) == flags)
            send_span(e, run, index, i, &lane->spans[i]);
    }
}

static bool write_protobuf(FILE *out, const trace_run *run, const timeline *line,
                           const size_t *groups)
{
    const uint64_t root = 1, first_group = UINT64_C(1) << 48, first_counter = UINT64_C(1) << 49;
    encoder e = {.out = out};
    send_track(&e, root, 0, "aclsim", 0);
    for (size_t i = 0; i < line->lanes_count; i++) {
        const timeline_lane *lane = &line->lanes[i];
        if (groups[i] == i + 1)
            send_track(&e, first_group + groups[i], root, lane->group, i + 1);
        for (unsigned row = 0; row < lane->rows; row++)
            send_track(&e, track_of(i, row), first_group + groups[i], lane->name, i);
        send_spans(&e, run, line, i, true);
    }
    for (size_t i = 0; i < line->lanes_count; i++)
        send_spans(&e, run, line, i, false);
    for (uint32_t i = 0; i < run->devices_count; i++) {
        char name[sizeof(run_name) + 16];
        snprintf(name, sizeof name, "%s memory", run_device_name(run, i).text);
        put_int(&e.inner, COUNTER_UNIT, UNIT_BYTES);
        put_message(&e.body, TRACK_COUNTER, &e.inner);
        send_track(&e, first_counter + i, root, name, 0);
    }
    for (const run_memory *m = run->memory; m < run->memory + run->memory_count; m++) {
        put_int(&e.body, EVENT_COUNTER, (uint64_t)m->in_use_bytes);
        send_event(&e, TYPE_COUNTER, first_counter + m->device, m->time_ns);
    }
    bool done = !e.trace.failed;
    byte_buffer *const buffers[] = {&e.trace, &e.packet, &e.body, &e.inner};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    return done;
}

static bool wants_protobuf(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".pftrace") == 0 || strcasecmp(dot, ".perfetto-trace") == 0 ||
                   strcasecmp(dot, ".pb") == 0);
}

aclsim_status export_perfetto(const trace_run *run, const char *path, aclsim_error *error)
{
    if (!run->timed)
        return set_error(error, ACLSIM_INVALID,
                         "%s: has no times for a timeline: it was recorded in values mode",
                         run->set.paths[0]);
    timeline line;
    TRY(timeline_build(run, SIZE_MAX, &line, error));
    size_t *groups = calloc(line.lanes_count + 1, sizeof *groups);
    for (size_t i = 0; groups && i < line.lanes_count; i++)
        groups[i] = group_of(&line, i);
    file_draft draft;
    aclsim_status status = groups ? file_draft_open(&draft, path, error) : out_of_memory(error);
    if (status == ACLSIM_OK) {
        bool done =
            (wants_protobuf(path) ? write_protobuf : write_json)(draft.stream, run, &line, groups);
        status = done ? file_draft_commit(&draft, error) : out_of_memory(error);
        file_draft_discard(&draft);
    }
    free(groups);
    timeline_free(&line);
    return status;
}
