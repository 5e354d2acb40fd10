/* Vector clocks: a pipe's time rises at each of its barriers and flags, which pass times on. */
#include "tests/driver/kernels/hazards.h"

#include <string.h>

#include "tests/sim/fixture.h"

#define FLAG_IDS 2

/* Time 0 stands for no access. */
typedef struct byte_history {
    uint32_t writer, write_pc, written, read[ACLSIM_PIPES], read_pc[ACLSIM_PIPES];
} byte_history;

static struct {
    uint32_t now[ACLSIM_PIPES];
    uint32_t past[ACLSIM_PIPES]
                 [ACLSIM_PIPES]; /* [p][q]: q's work up to then ends before p's next */
    uint32_t flags[ACLSIM_PIPES][ACLSIM_PIPES][FLAG_IDS][ACLSIM_PIPES];
    int raised;
    int64_t ub_used;
} core;
static byte_history ub[HAZARDS_UB_BYTES];
static uint32_t launch, written_in[HAZARDS_GM_BYTES];

static void forget_core(void)
{
    memset(ub, 0, core.ub_used * sizeof *ub);
    memset(&core, 0, sizeof core);
}

static void touch_ub(const sim_event *event, uint64_t address, sim_access access)
{
    byte_history *byte = &ub[address];
    const uint32_t *past = core.past[event->pipe];
    if (access & SIM_READ && !byte->written)
        fail_msg("pc %u reads UB+%d, which holds nothing", event->pc, (int)address);
    if (byte->written > past[byte->writer] && byte->write_pc != event->pc)
        fail_msg("pc %u races with the write of UB+%d at pc %u", event->pc, (int)address,
                 byte->write_pc);
    for (int pipe = 0; access & SIM_WRITE && pipe < ACLSIM_PIPES; pipe++)
        if (byte->read[pipe] > past[pipe] && byte->read_pc[pipe] != event->pc)
            fail_msg("pc %u races with the read of UB+%d at pc %u", event->pc, (int)address,
                     byte->read_pc[pipe]);
    if (access & SIM_WRITE) {
        *byte = (byte_history){event->pipe, event->pc, core.now[event->pipe] + 1, {0}, {0}};
        core.ub_used = (int64_t)address < core.ub_used ? core.ub_used : (int64_t)address + 1;
    } else {
        byte->read[event->pipe] = core.now[event->pipe] + 1;
        byte->read_pc[event->pipe] = event->pc;
    }
}

static void write_global(const sim_event *event, uint64_t address)
{
    if (written_in[address % HAZARDS_GM_BYTES] == launch)
        fail_msg("pc %u writes a byte of global memory for the second time", event->pc);
    written_in[address % HAZARDS_GM_BYTES] = launch;
}

static void on_access(void *context, uint32_t part, const sim_event *event, sim_space space,
                      const sim_range *range, sim_access access)
{
    (void)context, (void)part;
    if (space == SIM_GM && access == SIM_READ)
        return;
    for (int64_t burst = 0; burst < range->planes * range->rows; burst++) {
        uint64_t start = range->address + burst / range->rows * range->plane_stride +
                         burst % range->rows * range->row_stride;
        for (int64_t i = 0; i < range->bytes; i++) {
            if (space == SIM_GM)
                write_global(event, start + i);
            else
                touch_ub(event, start + i, access);
        }
    }
}

static void on_sync(void *context, uint32_t part, const sim_event *event)
{
    (void)context, (void)part;
    uint32_t *past = core.past[event->pipe];
    if (event->kind == SIM_EVENT_BARRIER) {
        past[event->pipe] = ++core.now[event->pipe];
    } else if (event->kind == SIM_EVENT_SET_FLAG) {
        uint32_t *flag = core.flags[event->pipe][event->peer][event->id];
        assert_int_equal(flag[event->pipe], 0);
        memcpy(flag, past, sizeof core.past[0]);
        flag[event->pipe] = ++core.now[event->pipe];
        core.raised++;
    } else if (event->kind == SIM_EVENT_WAIT_FLAG) {
        uint32_t *flag = core.flags[event->peer][event->pipe][event->id];
        for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++)
            past[pipe] = flag[pipe] > past[pipe] ? flag[pipe] : past[pipe];
        flag[event->peer] = 0;
        core.raised--;
    } else {
        assert_int_equal(core.raised, 0);
        forget_core();
    }
}

const sim_observer *hazards_watch(void)
{
    static const sim_observer observer = {on_access, on_sync, NULL};
    forget_core();
    launch++;
    return &observer;
}
