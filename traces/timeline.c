#include "traces/timeline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "isa/base/shape.h"

#define MAX_ROWS 64
#define PS_PER_NS 1000

typedef struct flag_state {
    size_t sets, waits;
} flag_state;

typedef struct builder {
    const trace_run *run;
    timeline *line;
    key_index lanes;
    size_t instructions_left;

    /* For the kernel whose instructions are being added. */
    uint32_t task;
    int64_t origin_ps;
    double ps_per_cycle;
    key_index flag_index, set_index;
    ARRAY(flag_state, flags);
    ARRAY(uint32_t, set_spans);
} builder;

bool instruction_stalls(const trace_instruction *row)
{
    return row->opcode == ACLSIM_OP_wait_flag || row->opcode == ACLSIM_OP_wait_cross ||
           row->opcode == ACLSIM_OP_barrier || row->opcode == ACLSIM_OP_end;
}

static void name_lane(const trace_run *run, timeline_lane *lane, int32_t major, int minor)
{
    if (lane->kind == LANE_HOST) {
        snprintf(lane->group, sizeof lane->group, "%shost",
                 run_process_name(run, lane->owner).text);
        snprintf(lane->name, sizeof lane->name, "thread %d %s", major, minor ? "calls" : "ranges");
        return;
    }
    run_name device = run_device_name(run, lane->owner);
    if (lane->kind == LANE_DEVICE) {
        snprintf(lane->group, sizeof lane->group, "%s", device.text);
        snprintf(lane->name, sizeof lane->name, major < 0 ? "blocking copies" : "stream %d", major);
        return;
    }
    const char *kind = !run->chip.split ? "" : major < run->chip.cube_cores ? "cube " : "vector ";
    snprintf(lane->group, sizeof lane->group, "%s, %score %d", device.text, kind, major);
    snprintf(lane->name, sizeof lane->name, "%s", run_pipe_name(minor));
}

/* `major` is a thread, stream or core. Gives RUN_NONE if memory runs out. */
static uint32_t find_lane(builder *b, lane_kind kind, uint32_t owner, int32_t major, int minor)
{
    uint64_t place = kind == LANE_HOST ? owner : (uint32_t)b->run->devices[owner].number;
    uint64_t process = kind == LANE_HOST ? owner : b->run->devices[owner].process;
    uint64_t order = process << 48 | (uint64_t)kind << 46 | (place & 0x3ff) << 36 |
                     (uint64_t)((uint32_t)major + 1) << 4 | (uint64_t)minor;
    uint32_t number = key_add(&b->lanes, order);
    if (number != b->line->lanes_count)
        return number < b->line->lanes_count ? number : RUN_NONE;
    timeline_lane *lane = APPEND(b->line->lanes);
    if (!lane)
        return RUN_NONE;
    *lane = (timeline_lane){.order = order, .number = number, .kind = kind, .owner = owner};
    name_lane(b->run, lane, major, minor);
    return number;
}

static bool add_span(builder *b, uint32_t lane, timeline_span span)
{
    timeline_span *place = lane == RUN_NONE ? NULL : APPEND(b->line->lanes[lane].spans);
    if (place) {
        *place = span;
        place->number = (uint32_t)(place - b->line->lanes[lane].spans);
    }
    return place;
}

static uint32_t host_lane(builder *b, const run_span *span, span_kind kind)
{
    return find_lane(b, LANE_HOST, span->process, span->thread, kind == SPAN_CALL);
}

static bool add_host_spans(builder *b, const run_span *spans, size_t count, span_kind kind,
                           uint32_t *numbers)
{
    for (size_t i = 0; i < count; i++) {
        timeline_span span = {spans[i].start_ns * PS_PER_NS, spans[i].duration_ns * PS_PER_NS,
                              .cause_lane = RUN_NONE,        .name = spans[i].name,
                              .item = (uint32_t)i,           .kind = kind};
        uint32_t lane = host_lane(b, &spans[i], kind);
        if (!add_span(b, lane, span))
            return false;
        if (numbers)
            numbers[i] = (uint32_t)b->line->lanes[lane].spans_count - 1;
    }
    return true;
}

static bool add_wait(builder *b, uint32_t lane, uint32_t index)
{
    const trace_run *run = b->run;
    const run_task *task = &run->tasks[index];
    int64_t ns = run_waiting_ns(run, task);
    if (ns == 0)
        return true;
    text_id name = run->devices[run->meetings[task->meeting].last_device].awaited;
    return add_span(b, lane,
                    (timeline_span){task->start_ns * PS_PER_NS, ns * PS_PER_NS,
                                    .cause_lane = RUN_NONE, .name = name, .item = index,
                                    .kind = SPAN_WAIT});
}

static bool add_tasks_and_calls(builder *b)
{
    const trace_run *run = b->run;
    uint32_t *numbers = calloc(run->calls_count + 1, sizeof *numbers);
    bool done = numbers && add_host_spans(b, run->calls, run->calls_count, SPAN_CALL, numbers) &&
                add_host_spans(b, run->ranges, run->ranges_count, SPAN_RANGE, NULL);
    for (size_t i = 0; done && i < run->tasks_count; i++) {
        const run_task *task = &run->tasks[i];
        timeline_span span = {task->start_ns * PS_PER_NS, task->duration_ns * PS_PER_NS,
                              .cause_lane = RUN_NONE,     .name = task->name,
                              .item = (uint32_t)i,        .kind = task->kind};
        if (task->call != RUN_NONE) {
            span.cause_lane = host_lane(b, &run->calls[task->call], SPAN_CALL);
            span.cause_span = numbers[task->call];
        }
        uint32_t lane = find_lane(b, LANE_DEVICE, task->device, task->stream, 0);
        done = add_span(b, lane, span) && add_wait(b, lane, (uint32_t)i);
    }
    free(numbers);
    return done;
}

/* The nth wait for a flag was ended by its nth set, which came in an earlier row. */
static bool pair_flag(builder *b, const trace_instruction *row, uint32_t lane, timeline_span *span)
{
    bool sets = row->opcode == ACLSIM_OP_set_flag;
    uint64_t key[] = {row->core,
                      row->block,
                      sets ? row->pipe : row->peer_pipe,
                      sets ? row->peer_pipe : row->pipe,
                      row->flag_id,
                      0};
    uint32_t flag = key_add(&b->flag_index, hash_bytes(key, sizeof key, 0));
    if (flag == KEY_ABSENT || (flag == b->flags_count && !APPEND(b->flags)))
        return false;
    key[5] = sets ? b->flags[flag].sets++ : b->flags[flag].waits++;
    uint64_t turn = hash_bytes(key, sizeof key, 0);
    if (sets) {
        uint32_t *number = APPEND(b->set_spans);
        if (number)
            *number = (uint32_t)b->line->lanes[lane].spans_count;
        return number && key_add(&b->set_index, turn) != KEY_ABSENT;
    }
    uint32_t set = key_find(&b->set_index, turn);
    if (set != KEY_ABSENT && row->peer_pipe < ACLSIM_PIPES) {
        span->cause_span = b->set_spans[set];
        span->cause_lane =
            find_lane(b, LANE_CORE, b->run->tasks[b->task].device, row->core, row->peer_pipe);
    }
    return true;
}

static int64_t cycle_ps(const builder *b, int64_t cycle)
{
    return b->origin_ps + (int64_t)fmin((double)cycle * b->ps_per_cycle, 1e18);
}

static bool add_instruction(void *context, const trace_instruction *row)
{
    builder *b = context;
    b->line->is_cut |= b->instructions_left == 0;
    if (b->instructions_left == 0)
        return true;
    b->instructions_left--;
    const run_task *task = &b->run->tasks[b->task];
    timeline_span span = {.start_ps = cycle_ps(b, row->start_cycle),
                          .cause_lane = RUN_NONE,
                          .name = run_line_id(b->run, run_kernel_of(b->run, task), row->pc),
                          .item = b->task,
                          .pc = row->pc,
                          .kind = instruction_stalls(row) ? SPAN_STALL : SPAN_INSTRUCTION};
    span.duration_ps = cycle_ps(b, row->end_cycle) - span.start_ps;
    bool is_flag = row->opcode == ACLSIM_OP_set_flag || row->opcode == ACLSIM_OP_wait_flag;
    uint32_t lane = find_lane(b, LANE_CORE, task->device, row->core, row->pipe);
    return lane != RUN_NONE && (!is_flag || pair_flag(b, row, lane, &span)) &&
           add_span(b, lane, span);
}

static aclsim_status add_instructions(builder *b, uint32_t index, aclsim_error *error)
{
    const run_task *task = &b->run->tasks[index];
    b->line->is_cut |= b->instructions_left == 0;
    if (b->instructions_left == 0 || b->run->chip.clock_mhz == 0)
        return ACLSIM_OK;
    b->task = index;
    b->ps_per_cycle = 1e6 / b->run->chip.clock_mhz;
    /* The cores' cycles end with the task; the time before them went to starting it. */
    b->origin_ps = 0;
    int64_t cycles_ps = cycle_ps(b, b->run->variants[task->variant].stats.cycles);
    b->origin_ps =
        task->start_ns * PS_PER_NS + max_i64(0, task->duration_ns * PS_PER_NS - cycles_ps);
    aclsim_status status = run_instructions(b->run, task, add_instruction, b, error);
    key_index_free(&b->flag_index);
    key_index_free(&b->set_index);
    b->flags_count = b->set_spans_count = 0;
    return status;
}

static aclsim_status add_all_instructions(builder *b, aclsim_error *error)
{
    const trace_run *run = b->run;
    for (size_t i = 0; i < run->kernels_count; i++) {
        if (run->kernels[i].traced_task != RUN_NONE)
            TRY(add_instructions(b, run->kernels[i].traced_task, error));
    }
    for (uint32_t i = 0; i < run->tasks_count; i++) {
        if (run->tasks[i].has_instructions && run_kernel_of(run, &run->tasks[i])->traced_task != i)
            TRY(add_instructions(b, i, error));
    }
    return ACLSIM_OK;
}

/* Of spans that start together, instants come first, and then the longest. */
static int by_start(const void *left, const void *right)
{
    const timeline_span *a = left, *b = right;
    if (a->start_ps != b->start_ps)
        return COMPARE(a->start_ps, b->start_ps);
    if (a->duration_ps != b->duration_ps)
        return COMPARE((uint64_t)b->duration_ps - 1, (uint64_t)a->duration_ps - 1);
    return COMPARE(a->number, b->number);
}

static int by_order(const void *a, const void *b)
{
    return COMPARE(((const timeline_lane *)a)->order, ((const timeline_lane *)b)->order);
}

static void assign_rows(timeline_lane *lane)
{
    int64_t ends[MAX_ROWS] = {0};
    sort_array(lane->spans, lane->spans_count, sizeof *lane->spans, by_start);
    lane->rows = 1;
    for (timeline_span *span = lane->spans; span < lane->spans + lane->spans_count; span++) {
        while (span->row + 1 < MAX_ROWS && ends[span->row] > span->start_ps)
            span->row++;
        ends[span->row] = span->start_ps + span->duration_ps;
        lane->rows = max_i64(lane->rows, span->row + 1);
    }
}

/* Where a lane and its spans went when they were sorted. */
typedef struct lane_places {
    uint32_t lane, *spans;
} lane_places;

static void follow_causes(timeline *line, timeline_lane *lane, const lane_places *places)
{
    for (timeline_span *span = lane->spans; span < lane->spans + lane->spans_count; span++) {
        if (span->cause_lane == RUN_NONE)
            continue;
        const lane_places *source = &places[span->cause_lane];
        span->cause_lane = source->lane;
        span->cause_span = source->spans[span->cause_span];
        line->lanes[source->lane].spans[span->cause_span].is_cause = true;
    }
}

static bool arrange(timeline *line)
{
    lane_places *places = calloc(line->lanes_count + 1, sizeof *places);
    bool done = places;
    sort_array(line->lanes, line->lanes_count, sizeof *line->lanes, by_order);
    for (uint32_t i = 0; done && i < line->lanes_count; i++) {
        timeline_lane *lane = &line->lanes[i];
        uint32_t *spans = calloc(lane->spans_count + 1, sizeof *spans);
        places[lane->number] = (lane_places){i, spans};
        done = spans;
        assign_rows(lane);
        for (uint32_t j = 0; done && j < lane->spans_count; j++)
            spans[lane->spans[j].number] = j;
    }
    for (size_t i = 0; done && i < line->lanes_count; i++)
        follow_causes(line, &line->lanes[i], places);
    for (size_t i = 0; places && i < line->lanes_count; i++)
        free(places[i].spans);
    free(places);
    return done;
}

aclsim_status timeline_build(const trace_run *run, size_t max_instructions, timeline *result,
                             aclsim_error *error)
{
    *result = (timeline){0};
    if (!run->timed)
        return ACLSIM_OK;
    builder b = {.run = run, .line = result, .instructions_left = max_instructions};
    aclsim_status status =
        add_tasks_and_calls(&b) ? add_all_instructions(&b, error) : out_of_memory(error);
    if (status == ACLSIM_OK && !arrange(result))
        status = out_of_memory(error);
    key_index_free(&b.lanes);
    free(b.flags);
    free(b.set_spans);
    if (status != ACLSIM_OK)
        timeline_free(result);
    return status;
}

void timeline_free(timeline *line)
{
    for (size_t i = 0; i < line->lanes_count; i++)
        free(line->lanes[i].spans);
    free(line->lanes);
    *line = (timeline){0};
}
