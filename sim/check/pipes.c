/* One core as it runs: the order among its pipes, and its on-chip accesses. */
#include <stdlib.h>
#include <string.h>

#include "isa/base/bitmap.h"
#include "isa/base/buffer.h"
#include "sim/check/state.h"

#define HISTORY 256 /* reads or writes that are kept, for each pipe and buffer */
#define JOIN_REACH 4

typedef struct touch {
    strided range;
    uint64_t high, instruction;
    uint32_t time, pc;
} touch;

typedef struct history {
    touch *items; /* oldest first */
    size_t count, capacity;
} history;

typedef struct raised_flag {
    uint8_t from, to, id;
    uint32_t pc, sets;
    pipe_clock carries;
} raised_flag;

typedef struct watch_pipes {
    uint32_t now[ACLSIM_PIPES];
    pipe_clock past[ACLSIM_PIPES];
    uint64_t instruction;
    watch_stamp acquired;
    size_t first_unreleased;
    raised_flag *flags;
    size_t flag_count, flag_capacity;
    uint64_t *ub_written;
    uint8_t users[SIM_LOCAL_SPACES][2]; /* a bit for each pipe with a history */
    history histories[SIM_LOCAL_SPACES][2][ACLSIM_PIPES];
} watch_pipes;

void watch_pipes_free(watch_pipes *pipes)
{
    if (!pipes)
        return;
    for (int space = 0; space < SIM_LOCAL_SPACES; space++)
        for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++) {
            free(pipes->histories[space][0][pipe].items);
            free(pipes->histories[space][1][pipe].items);
        }
    free(pipes->flags);
    free(pipes->ub_written);
    free(pipes);
}

/* NULL if the host is out of memory: the core then goes unwatched. */
static watch_core *core_of(sim_watch *watch, uint32_t part)
{
    watch_core **core = &watch->cores[part];
    if (!*core && (*core = calloc(1, sizeof **core))) {
        (*core)->stray_low = UINT64_MAX;
        (*core)->pipes = calloc(1, sizeof(watch_pipes));
    }
    return *core && (*core)->pipes ? *core : NULL;
}

static void add_flaw(watch_core *core, const watch_flaw *flaw)
{
    watch_add_flaw(core->flaws, &core->flaw_count, WATCH_CORE_FLAWS, flaw);
}

static void learn(pipe_clock *clock, const pipe_clock *more)
{
    for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++)
        if (clock->ended[pipe] < more->ended[pipe])
            clock->ended[pipe] = more->ended[pipe];
}

/* The scalar unit issues all work, and its own has ended by then. */
static const pipe_clock *past_of(watch_pipes *pipes, int pipe)
{
    pipes->past[ACLSIM_PIPE_S].ended[ACLSIM_PIPE_S] = UINT32_MAX;
    learn(&pipes->past[pipe], &pipes->past[ACLSIM_PIPE_S]);
    return &pipes->past[pipe];
}

/* What has ended once a pipe, or every pipe, has drained. */
static pipe_clock drained(watch_pipes *pipes, int which)
{
    pipe_clock clock = *past_of(pipes, which == ACLSIM_PIPE_ALL ? ACLSIM_PIPE_S : which);
    for (int pipe = ACLSIM_PIPE_S + 1; pipe < ACLSIM_PIPES; pipe++)
        if (which == pipe || which == ACLSIM_PIPE_ALL)
            clock.ended[pipe] = ++pipes->now[pipe];
    return clock;
}

/* ---- Accesses ---- */

static void find_hazards(watch_core *core, watch_flaw *flaw, const touch *new, bool among_writes)
{
    watch_pipes *pipes = core->pipes;
    const pipe_clock *past = &pipes->past[flaw->later.pipe];
    for (unsigned users = pipes->users[flaw->space][among_writes]; users; users &= users - 1) {
        int pipe = __builtin_ctz(users);
        if (pipe == ACLSIM_PIPE_M && flaw->later.pipe == ACLSIM_PIPE_M)
            continue; /* the cube keeps its sums in order */
        const history *h = &pipes->histories[flaw->space][among_writes][pipe];
        for (size_t i = h->count; i-- > 0 && h->items[i].time > past->ended[pipe];) {
            const touch *old = &h->items[i];
            if (old->range.low < new->high &&new->range.low < old->high &&
                old->instruction !=
                    new->instruction &&strided_overlap(&old->range, &new->range, &flaw->address)) {
                flaw->earlier = (watch_place){flaw->later.part, old->pc, pipe, among_writes};
                add_flaw(core, flaw);
                /* We go on as if the flag were there, so that one mistake gives one flaw. */
                pipe_clock mended = drained(pipes, pipe);
                learn(&pipes->past[flaw->later.pipe], &mended);
                break;
            }
        }
    }
}

static void remember(history *h, const touch *new)
{
    if (h->count == HISTORY) {
        h->count = HISTORY / 2;
        memcpy(h->items, h->items + HISTORY / 2, h->count * sizeof *new);
    }
    if (RESERVE(h->items, h->capacity, h->count + 1))
        h->items[h->count++] = *new;
}

static void follow_contents(const sim_watch *watch, watch_core *core, watch_flaw *flaw,
                            const strided *range, sim_access access)
{
    uint64_t **written = &core->pipes->ub_written;
    if (!*written && !(*written = calloc(bitmap_words(watch->ub_bytes), sizeof **written)))
        return;
    /* A strict watch looks for an unwritten byte, and any other for a written one. */
    bool found = false;
    flaw->address = range->low;
    for (int64_t run = 0; access & SIM_READ && !found && run < strided_runs(range); run++) {
        uint64_t low = strided_start(range, run), high = low + range->bytes;
        uint64_t at = bitmap_find(*written, low, high, !watch->strict);
        if ((found = at < high))
            flaw->address = at;
    }
    if (access & SIM_READ && found == watch->strict) {
        flaw->rule = AUDIT_UNWRITTEN;
        add_flaw(core, flaw);
    }
    for (int64_t run = 0; access & SIM_WRITE && run < strided_runs(range); run++) {
        uint64_t low = strided_start(range, run);
        bitmap_fill(*written, low, low + range->bytes, true);
    }
}

static void log_transfer(const sim_watch *watch, watch_core *core, const watch_transfer *new)
{
    /* Loops of scalar loads and stores would fill the log. */
    for (size_t back = 1;
         new->place.pipe == ACLSIM_PIPE_S &&back <= JOIN_REACH &&back <= core->count; back++) {
        watch_transfer *old = &core->transfers[core->count - back];
        if (old->place.pc == new->place.pc && old->released == WATCH_NEVER &&
            old->acquired == new->acquired &&memcmp(&old->after, &new->after, sizeof new->after) ==
                0 &&
            (new->place.writes || back == 1) && strided_join(&old->range, &new->range))
            return;
    }
    if (core->count < watch->transfer_limit &&
        RESERVE(core->transfers, core->capacity, core->count + 1)) {
        core->transfers[core->count++] = *new;
        return;
    }
    uint64_t high = strided_high(&new->range);
    core->is_partial = true;
    if (new->place.writes &&new->range.low < core->stray_low)
        core->stray_low = new->range.low;
    if (new->place.writes && high > core->stray_high)
        core->stray_high = high;
}

static void on_access(void *context, uint32_t part, const sim_event *event, sim_space space,
                      const sim_range *r, sim_access access)
{
    watch_core *core = core_of(context, part);
    if (!core)
        return;
    watch_pipes *pipes = core->pipes;
    watch_place place = {part, event->pc, event->pipe, access & SIM_WRITE};
    strided range =
        strided_make(r->address, r->bytes, r->rows, r->row_stride, r->planes, r->plane_stride);
    const pipe_clock *past = past_of(pipes, place.pipe);
    uint32_t time = pipes->now[place.pipe] + 1;
    if (space == SIM_GM) {
        log_transfer(context, core,
                     &(watch_transfer){range, place, access & SIM_READ, time, *past,
                                       pipes->acquired, WATCH_NEVER});
        return;
    }
    touch new = {range, strided_high(&range), pipes->instruction, time, place.pc};
    watch_flaw flaw = {.rule = AUDIT_PIPE_HAZARD, .later = place, .space = space};
    find_hazards(core, &flaw, &new, true);
    if (place.writes)
        find_hazards(core, &flaw, &new, false);
    if (place.pipe != ACLSIM_PIPE_S) {
        remember(&pipes->histories[space][place.writes][place.pipe], &new);
        pipes->users[space][place.writes] |= 1U << place.pipe;
    }
    if (space == SIM_UB)
        follow_contents(context, core, &flaw, &range, access);
}

/* ---- Synchronisation ---- */

static raised_flag *find_flag(watch_pipes *pipes, int from, int to, int id)
{
    for (size_t i = 0; i < pipes->flag_count; i++)
        if (pipes->flags[i].from == from && pipes->flags[i].to == to && pipes->flags[i].id == id)
            return &pipes->flags[i];
    return NULL;
}

static watch_flaw flag_flaw(uint32_t part, uint32_t pc, const raised_flag *flag, bool left_set)
{
    return (watch_flaw){.rule = AUDIT_FLAG_MISUSE,
                        .later = {part, pc, flag->to, false},
                        .earlier = {part, flag->pc, flag->from, false},
                        .address = flag->id,
                        .left_set = left_set};
}

static void set_flag(watch_core *core, uint32_t part, const sim_event *event)
{
    watch_pipes *pipes = core->pipes;
    raised_flag *flag = find_flag(pipes, event->pipe, event->peer, event->id);
    if (flag) {
        watch_flaw flaw = flag_flaw(part, event->pc, flag, false);
        add_flaw(core, &flaw);
        flag->sets++;
        flag->carries = drained(pipes, event->pipe);
    } else if (RESERVE(pipes->flags, pipes->flag_capacity, pipes->flag_count + 1)) {
        pipes->flags[pipes->flag_count++] = (raised_flag){
            event->pipe, event->peer, event->id, event->pc, 1, drained(pipes, event->pipe)};
    }
}

static void wait_flag(watch_pipes *pipes, const sim_event *event)
{
    raised_flag *flag = find_flag(pipes, event->peer, event->pipe, event->id);
    if (!flag)
        return;
    learn(&pipes->past[event->pipe], &flag->carries);
    if (--flag->sets == 0)
        *flag = pipes->flags[--pipes->flag_count];
}

static watch_stamp next_stamp(sim_watch *watch, uint32_t part)
{
    return (uint64_t)watch->meetings << 32 | ++watch->block_steps[part / watch->block_parts];
}

static void release_transfers(watch_core *core, const pipe_clock *clock, watch_stamp stamp)
{
    size_t *first = &core->pipes->first_unreleased;
    for (size_t i = *first; i < core->count; i++) {
        watch_transfer *t = &core->transfers[i];
        if (t->released == WATCH_NEVER && t->time <= clock->ended[t->place.pipe])
            t->released = stamp;
        if (i == *first && t->released != WATCH_NEVER)
            ++*first;
    }
}

static void end_core(watch_core *core, uint32_t part, uint32_t pc)
{
    for (size_t i = 0; i < core->pipes->flag_count; i++) {
        watch_flaw flaw = flag_flaw(part, pc, &core->pipes->flags[i], true);
        add_flaw(core, &flaw);
    }
    watch_pipes_free(core->pipes);
    core->pipes = NULL;
}

static void on_sync(void *context, uint32_t part, const sim_event *event)
{
    watch_core *core = core_of(context, part);
    if (!core)
        return;
    watch_pipes *pipes = core->pipes;
    pipe_clock clock;
    switch (event->kind) {
    case SIM_EVENT_SET_FLAG:
        set_flag(core, part, event);
        break;
    case SIM_EVENT_WAIT_FLAG:
        wait_flag(pipes, event);
        break;
    case SIM_EVENT_BARRIER:
        clock = drained(pipes, event->pipe);
        pipes->past[event->pipe == ACLSIM_PIPE_ALL ? ACLSIM_PIPE_S : event->pipe] = clock;
        break;
    case SIM_EVENT_SET_CROSS:
        clock = drained(pipes, event->pipe);
        release_transfers(core, &clock, next_stamp(context, part));
        break;
    case SIM_EVENT_WAIT_CROSS:
        pipes->acquired = next_stamp(context, part);
        core->has_met = true;
        break;
    default:
        end_core(core, part, event->pc);
    }
}

static void on_step(void *context, uint32_t part, const sim_event *event, bool overflowed)
{
    watch_core *core = core_of(context, part);
    if (!core)
        return;
    core->pipes->instruction++;
    if (overflowed && !core->overflowed) {
        core->overflowed = true;
        core->overflow_pc = event->pc;
    }
}

static void on_meeting(void *context)
{
    ((sim_watch *)context)->meetings++;
}

sim_observer watch_observer(sim_watch *watch)
{
    return (sim_observer){.access = on_access,
                          .sync = on_sync,
                          .step = on_step,
                          .meeting = on_meeting,
                          .context = watch};
}
