#include "sim/timing/pipes.h"

#include <stdlib.h>
#include <string.h>

#include "isa/base/shape.h"
#include "sim/timing/stamps.h"

typedef struct queue_slot {
    sim_event event;
    int64_t cycle; /* of its issue while it is queued; afterwards, when it left the queue */
} queue_slot;

typedef struct pipe_state {
    queue_slot *slots; /* a ring of queue_depth */
    uint32_t head, tail, count;
    bool wrapped;    /* the slot at `tail` has been used in this part */
    int64_t free;    /* it may start its next instruction */
    int64_t worked;  /* its last work left the front; any later start finds it idle */
    int64_t done;    /* all of its work so far is visible */
    int64_t counted; /* cycles before this are in the totals already */
} pipe_state;

struct sim_pipes {
    uint32_t depth;
    int64_t flag_cycles, cross_flag_cycles;
    sim_pipes_host host;
    sim_record record; /* what is left of the current piece */
    bool decoded;      /* the scalar unit has spent its cycles on the record's first event */
    bool ended, cut, no_memory;
    unsigned queued; /* set of the pipes with a queue that is not empty */
    pipe_state pipe[ACLSIM_PIPES];
    stamp_pool pool;
    stamp_queue flags[ACLSIM_PIPES][ACLSIM_PIPES][SIM_MAX_FLAG_IDS];
    queue_slot slots[];
};

sim_pipes *sim_pipes_new(const sim_params *params)
{
    size_t depth = (size_t)params->queue_depth;
    sim_pipes *pipes = calloc(1, sizeof *pipes + ACLSIM_PIPES * depth * sizeof(queue_slot));
    if (pipes) {
        pipes->depth = (uint32_t)depth;
        pipes->flag_cycles = params->flag_cycles;
        pipes->cross_flag_cycles = params->cross_flag_cycles;
    }
    return pipes;
}

void sim_pipes_free(sim_pipes *pipes)
{
    if (pipes)
        free(pipes->pool.stamps);
    free(pipes);
}

void sim_pipes_begin(sim_pipes *pipes, const sim_pipes_host *host, int64_t cycle)
{
    pipes->host = *host;
    pipes->record.count = 0;
    pipes->decoded = pipes->ended = pipes->cut = pipes->no_memory = false;
    pipes->queued = 0;
    for (size_t i = 0; i < ACLSIM_PIPES; i++)
        pipes->pipe[i] = (pipe_state){.slots = pipes->slots + i * pipes->depth,
                                      .free = cycle,
                                      .worked = -1,
                                      .done = cycle,
                                      .counted = cycle};
    if (pipes->pool.queued) {
        memset(pipes->flags, 0, sizeof pipes->flags);
        pipes->pool.used = pipes->pool.spare = pipes->pool.queued = 0;
    }
}

static void report(sim_pipes *pipes, const sim_event *event, int64_t start, int64_t end)
{
    if (pipes->host.executed)
        pipes->host.executed(pipes->host.context, event, start, end);
}

/* Counts what is new of [start, end), so that a pipe is never busy and stalled at once. */
static int64_t count_span(pipe_state *pipe, int64_t start, int64_t end)
{
    int64_t cycles = max_i64(0, end - max_i64(start, pipe->counted));
    pipe->counted = max_i64(pipe->counted, end);
    return cycles;
}

static int64_t stall(sim_pipes *pipes, unsigned index, int64_t start, int64_t until, unsigned cause)
{
    pipe_state *pipe = &pipes->pipe[index];
    pipe->free = max_i64(start, until);
    int64_t cycles = count_span(pipe, start, pipe->free);
    pipes->host.totals[index].stall_cycles += cycles;
    pipes->host.totals[index].waited_cycles[cause] += cycles;
    return cycles;
}

static void stall_at(sim_pipes *pipes, const sim_event *event, unsigned index, int64_t start,
                     int64_t until, unsigned cause)
{
    int64_t cycles = stall(pipes, index, start, until, cause);
    report(pipes, event, pipes->pipe[index].free - cycles, pipes->pipe[index].free);
}

static void occupy(sim_pipes *pipes, const sim_event *event, int64_t start, int64_t end)
{
    pipe_state *pipe = &pipes->pipe[event->pipe];
    int64_t cycles = count_span(pipe, start, end);
    pipes->host.totals[event->pipe].busy_cycles += cycles;
    report(pipes, event, end - cycles, end);
}

static void set_cross(sim_pipes *pipes, const sim_event *event, int64_t drained)
{
    if (!pipes->host.set_cross(pipes->host.context, event, drained + pipes->cross_flag_cycles))
        pipes->no_memory = true;
}

/* Runs an event that has reached the front of its pipe. False if it has to wait. */
static bool execute(sim_pipes *pipes, const sim_event *event, int64_t start)
{
    pipe_state *pipe = &pipes->pipe[event->pipe];
    int64_t drained = max_i64(start, pipe->done), raised;
    switch (event->kind) {
    case SIM_EVENT_WORK:
        pipe->free =
            start + event->work.cycles + (start > pipe->worked ? event->work.start_cycles : 0);
        pipe->worked = pipe->free;
        pipe->done = max_i64(pipe->done, pipe->free + event->work.drain_cycles);
        occupy(pipes, event, start, pipe->free);
        return true;
    case SIM_EVENT_SET_FLAG:
        pipes->no_memory |=
            !stamp_push(&pipes->pool, &pipes->flags[event->pipe][event->peer][event->id],
                        drained + pipes->flag_cycles);
        break;
    case SIM_EVENT_SET_CROSS:
        set_cross(pipes, event, drained);
        break;
    case SIM_EVENT_WAIT_FLAG:
        if (!stamp_pop(&pipes->pool, &pipes->flags[event->peer][event->pipe][event->id], &raised))
            return false;
        stall_at(pipes, event, event->pipe, start, raised, event->peer);
        return true;
    case SIM_EVENT_BARRIER:
        stall_at(pipes, event, event->pipe, start, drained, event->pipe);
        return true;
    default:
        return false;
    }
    pipe->free = start;
    report(pipes, event, drained, drained);
    return true;
}

static int64_t front_start(const pipe_state *pipe)
{
    return max_i64(pipe->slots[pipe->head].cycle, pipe->free);
}

static void leave_queue(sim_pipes *pipes, unsigned index, int64_t cycle)
{
    pipe_state *pipe = &pipes->pipe[index];
    pipe->slots[pipe->head].cycle = cycle;
    pipe->head = pipe->head + 1 == pipes->depth ? 0 : pipe->head + 1;
    if (--pipe->count == 0)
        pipes->queued &= ~(1U << index);
}

static bool run_queue(sim_pipes *pipes, unsigned index)
{
    pipe_state *pipe = &pipes->pipe[index];
    uint32_t before = pipe->count;
    while (pipe->count) {
        int64_t start = front_start(pipe);
        if (!execute(pipes, &pipe->slots[pipe->head].event, start))
            break;
        leave_queue(pipes, index, start);
    }
    return pipe->count != before;
}

static bool enqueue(sim_pipes *pipes, const sim_event *event)
{
    pipe_state *scalar = &pipes->pipe[ACLSIM_PIPE_S], *pipe = &pipes->pipe[event->pipe];
    if (pipe->count == pipes->depth)
        return false;
    queue_slot *slot = &pipe->slots[pipe->tail];
    if (pipe->wrapped && slot->cycle > scalar->free)
        stall(pipes, ACLSIM_PIPE_S, scalar->free, slot->cycle, event->pipe);
    if (++pipe->tail == pipes->depth) {
        pipe->tail = 0;
        pipe->wrapped = true;
    }
    int64_t start = max_i64(scalar->free, pipe->free);
    if (pipe->count == 0 && execute(pipes, event, start)) {
        slot->cycle = start;
        pipe->head = pipe->tail;
        return true;
    }
    *slot = (queue_slot){*event, scalar->free};
    pipe->count++;
    pipes->queued |= 1U << event->pipe;
    return true;
}

static bool drain_all(sim_pipes *pipes, const sim_event *event)
{
    if (pipes->queued)
        return false;
    int64_t last = 0;
    unsigned cause = ACLSIM_PIPE_S;
    for (unsigned i = 0; i < ACLSIM_PIPES; i++) {
        int64_t cycle = max_i64(pipes->pipe[i].free, pipes->pipe[i].done);
        if (cycle > last) {
            last = cycle;
            cause = i;
        }
    }
    stall_at(pipes, event, ACLSIM_PIPE_S, pipes->pipe[ACLSIM_PIPE_S].free, last, cause);
    return true;
}

/* The scalar unit's share of one event. False if it has to wait. */
static bool issue(sim_pipes *pipes, const sim_event *event)
{
    int64_t now = pipes->pipe[ACLSIM_PIPE_S].free, raised;
    switch (event->kind) {
    case SIM_EVENT_SCALAR:
        report(pipes, event, now - event->scalar_cycles, now);
        return true;
    case SIM_EVENT_WAIT_CROSS:
        if (!pipes->host.wait_cross(pipes->host.context, event->id, &raised))
            return false;
        stall_at(pipes, event, ACLSIM_PIPE_S, now, raised, ACLSIM_PIPE_ALL);
        return true;
    case SIM_EVENT_END:
        pipes->ended = drain_all(pipes, event);
        return pipes->ended;
    default:
        break;
    }
    if (event->pipe != ACLSIM_PIPE_ALL)
        return event->pipe == ACLSIM_PIPE_S ? execute(pipes, event, now) : enqueue(pipes, event);
    if (!drain_all(pipes, event))
        return false;
    if (event->kind == SIM_EVENT_SET_CROSS)
        set_cross(pipes, event, pipes->pipe[ACLSIM_PIPE_S].free);
    return true;
}

static void run_scalar(sim_pipes *pipes)
{
    pipe_state *scalar = &pipes->pipe[ACLSIM_PIPE_S];
    while (!pipes->ended && !pipes->cut) {
        if (pipes->record.count == 0) {
            pipes->record = pipes->host.take(pipes->host.context);
            pipes->cut = pipes->record.count == 0;
            continue;
        }
        const sim_event *event = pipes->record.events;
        if (!pipes->decoded) {
            scalar->free += event->scalar_cycles;
            pipes->host.totals[ACLSIM_PIPE_S].busy_cycles += event->scalar_cycles;
        }
        pipes->decoded = !issue(pipes, event);
        if (pipes->decoded)
            return;
        pipes->record.events++;
        pipes->record.count--;
    }
}

sim_pipes_step sim_pipes_advance(sim_pipes *pipes)
{
    for (bool moved = true; moved;) {
        run_scalar(pipes);
        moved = false;
        for (unsigned rest = pipes->queued; rest; rest &= rest - 1)
            moved |= run_queue(pipes, (unsigned)__builtin_ctz(rest));
    }
    sim_pipes_step step = {SIM_PIPES_BLOCKED, pipes->pipe[ACLSIM_PIPE_S].free,
                           pipes->record.events};
    if (pipes->no_memory || pipes->ended || pipes->cut) {
        step.state = pipes->no_memory ? SIM_PIPES_NO_MEMORY
                     : pipes->cut     ? SIM_PIPES_CUT
                                      : SIM_PIPES_ENDED;
        return step;
    }
    for (unsigned rest = pipes->queued; rest; rest &= rest - 1) {
        const pipe_state *pipe = &pipes->pipe[__builtin_ctz(rest)];
        const sim_event *event = &pipe->slots[pipe->head].event;
        if (event->kind != SIM_EVENT_WAIT_FLAG &&
            (step.state == SIM_PIPES_BLOCKED || front_start(pipe) < step.cycle))
            step = (sim_pipes_step){SIM_PIPES_TRANSFER, front_start(pipe), event};
    }
    return step;
}

void sim_pipes_transferred(sim_pipes *pipes, const sim_pipes_step *step, int64_t free_cycle,
                           int64_t done_cycle)
{
    pipe_state *pipe = &pipes->pipe[step->event->pipe];
    pipe->free = pipe->worked = free_cycle;
    pipe->done = max_i64(pipe->done, done_cycle);
    occupy(pipes, step->event, step->cycle, pipe->done);
    leave_queue(pipes, step->event->pipe, step->cycle);
}
