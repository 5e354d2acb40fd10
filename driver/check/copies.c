/* Copies and fills, queued or blocking. */
#include <stdio.h>

#include "driver/check/guards.h"
#include "driver/check/task_state.h"

static bool has_source(const dev_copy *copy)
{
    return copy->kind != DEV_COPY_FILL_DEVICE && copy->kind != DEV_COPY_FILL_HOST &&
           !(copy->skip_data && copy->kind == DEV_COPY_HOST_TO_DEVICE);
}

static strided end_of(const dev_copy *copy, bool is_dst)
{
    return strided_make(is_dst ? copy->dst : copy->src, (int64_t)copy->bytes, (int64_t)copy->rows,
                        (int64_t)(is_dst ? copy->dst_pitch : copy->src_pitch), 1, 0);
}

static check_buffer *buffer_of(const dev_copy *copy, bool is_dst)
{
    return is_dst ? buffer_at(copy->dst) : has_source(copy) ? buffer_at(copy->src) : NULL;
}

static void judge_end(check_buffer *buffer, const strided *range, bool writes, const char *name,
                      const check_act *act, const check_clock *clock)
{
    check_use use = {.act = *act, .writes = writes};
    snprintf(use.name, sizeof use.name, "%s", name);
    if (buffer->is_pinned && act->actor == CHECK_HOST) {
        use.ranges = (strided *)range;
        if (buffer->freed.site) {
            races_report_freed(buffer, &use);
            guards_apply(buffer, buffer->address, buffer->address + buffer->padded_bytes);
        }
        guards_check(buffer, &use);
    } else if (!buffer->is_pinned || !buffer->freed.site) { /* its guard has spoken of the free */
        use_add_range(&use, range);
        races_check(buffer, &use, clock);
    }
}

/* The host's acts are in order among themselves. */
static const check_clock *host_clock(void)
{
    check_clock_raise(&check_host.clock, CHECK_HOST, check_host.now);
    return &check_host.clock;
}

void copy_judge(const dev_copy *copy, const check_act *act, const check_clock *clock)
{
    bool fills = copy->kind == DEV_COPY_FILL_DEVICE || copy->kind == DEV_COPY_FILL_HOST;
    const char *name = act->actor == CHECK_HOST ? fills ? "a blocking fill" : "a blocking copy"
                       : fills                  ? "a fill"
                                                : "a copy";
    check_buffer *to = buffer_of(copy, true), *from = buffer_of(copy, false);
    strided dst = end_of(copy, true), src = end_of(copy, false);
    if (from)
        judge_end(from, &src, false, name, act, clock);
    if (!to)
        return;
    judge_end(to, &dst, true, name, act, clock);
    for (uint64_t row = 0; !to->is_pinned && row < copy->rows; row++) {
        uint64_t offset = copy->dst + row * copy->dst_pitch - to->address;
        if (from)
            shadow_copy(&to->written, offset, &from->written,
                        copy->src + row * copy->src_pitch - from->address, copy->bytes);
        else
            shadow_set(&to->written, offset, offset + copy->bytes, true);
    }
}

static void use_alias(uint64_t *address)
{
    const check_buffer *buffer = buffer_at(*address);
    if (buffer && buffer->alias)
        *address += buffer->alias - buffer->address;
}

void check_task_copies(check_task *task, dev_copy *copy)
{
    check_lock();
    if (task) {
        task->is_copy = true;
        task->copy = *copy;
    }
    for (int is_dst = 0; task && is_dst < 2; is_dst++) {
        check_buffer *buffer = buffer_of(copy, is_dst);
        if (buffer && buffer->is_pinned && !buffer->freed.site)
            guards_add(&(guard){buffer, end_of(copy, is_dst), task->act, is_dst});
    }
    use_alias(&copy->dst);
    use_alias(&copy->src);
    check_unlock();
}

void check_host_copies(dev_copy *copy)
{
    const check_site *site = check_here();
    check_lock();
    check_act act = check_host_act(site);
    copy_judge(copy, &act, host_clock());
    use_alias(&copy->dst);
    use_alias(&copy->src);
    check_unlock();
}

void check_host_copies_on_host(uint64_t *dst, uint64_t *src, uint64_t bytes)
{
    dev_copy copy = {
        .kind = DEV_COPY_DEVICE_TO_DEVICE, .dst = *dst, .src = *src, .bytes = bytes, .rows = 1};
    check_host_copies(&copy);
    *dst = copy.dst;
    *src = copy.src;
}
