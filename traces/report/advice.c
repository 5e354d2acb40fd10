/*
 * Each rule spots one flaw and estimates the time without it. Advice is given only if that saves
 * enough to matter, so a kernel that is already held by the memory's rate, or by the cost of a
 * launch, gets none. docs/traces.md lists the rules.
 */
#include "traces/report/advice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/shape.h"
#include "traces/report/units.h"

#define LEAST_SAVING_NS 1500    /* for each launch */
#define LEAST_KERNEL_SHARE 0.15 /* of the kernel's own time */
#define LEAST_RUN_SHARE 0.005   /* of all kernels' time */
#define LEAST_HABIT_SHARE 0.10  /* of a device's working time */
#define LEAST_MODEL_SHARE 0.25  /* of all kernels' time, for a flaw that they share */
#define LEAST_REPEATS 8         /* that make a habit of the host program */
#define REACHABLE_BANDWIDTH 0.8 /* of the memory's peak rate */
#define GOOD_BURST_BYTES 256
#define GOOD_TRANSFER_BYTES 4096

static int busiest_pipe(const trace_kernel_stats *stats)
{
    int best = 0;
    for (int pipe = 1; pipe < ACLSIM_PIPES; pipe++) {
        if (stats->pipes[pipe].busy_cycles > stats->pipes[best].busy_cycles)
            best = pipe;
    }
    return best;
}

/* ---- Kernels. A rule gives the cycles that one launch would save. ---- */

typedef struct pipe_load {
    double busy[ACLSIM_PIPES];
} pipe_load;

/* The mean launch, on its mean core, in cycles. */
typedef struct kernel_view {
    const trace_run *run;
    const run_kernel *kernel;
    const trace_kernel_stats *stats;
    pipe_load load;
    double running; /* from first instruction to last, over the core's blocks */
    double held;    /* the same with the time to start those blocks */
    double overlap; /* 0 if the pipes take turns, 1 if the busiest hides the others */
    double bytes;
} kernel_view;

static double largest(const pipe_load *load)
{
    double most = 0;
    for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++)
        most = fmax(most, load->busy[pipe]);
    return most;
}

/* Issue runs ahead of the other pipes even in the plainest code, so it is no part of the sum. */
static double in_turn(const pipe_load *load)
{
    double sum = 0;
    for (int pipe = ACLSIM_PIPE_S + 1; pipe < ACLSIM_PIPES; pipe++)
        sum += load->busy[pipe];
    return fmax(sum, load->busy[ACLSIM_PIPE_S]);
}

static double saved_by(const kernel_view *k, const pipe_load *lighter)
{
    return k->overlap * (largest(&k->load) - largest(lighter)) +
           (1 - k->overlap) * (in_turn(&k->load) - in_turn(lighter));
}

static double no_overlap(const kernel_view *k, byte_buffer *why)
{
    int first = busiest_pipe(k->stats), second = ACLSIM_PIPE_S;
    for (int pipe = ACLSIM_PIPE_S + 1; pipe < ACLSIM_PIPES; pipe++) {
        if (pipe != first && (!second || k->load.busy[pipe] > k->load.busy[second]))
            second = pipe;
    }
    if (k->overlap > 0.35 || first == ACLSIM_PIPE_S)
        return 0;
    buffer_printf(why,
                  "no overlap of load and compute: %s is busy for %s of the time and %s for %s, "
                  "but they take turns. Double-buffer the tiles, so that the next one loads while "
                  "this one is computed and stored, and use flags in place of barriers.",
                  run_pipe_name(first), format_share(ratio(k->load.busy[first], k->running)).text,
                  run_pipe_name(second),
                  format_share(ratio(k->load.busy[second], k->running)).text);
    return fmin(k->running, in_turn(&k->load)) - largest(&k->load);
}

static double bank_conflicts(const kernel_view *k, byte_buffer *why)
{
    const trace_kernel_stats *s = k->stats;
    double lost = ratio((double)s->conflict_cycles, (double)s->vector_cycles);
    if (lost < 0.2)
        return 0;
    buffer_printf(
        why,
        "bank conflicts cost %s of the vector pipe's cycles, most of them at pc %u "
        "(`%s`). Move an operand or pad its stride by a 32-byte block, so that the blocks "
        "of a repeat fall in different banks of the unified buffer.",
        format_share(lost).text, s->conflict_pc,
        run_text(k->run, run_line_id(k->run, k->kernel, s->conflict_pc)));
    pipe_load lighter = k->load;
    lighter.busy[ACLSIM_PIPE_V] *= 1 - lost;
    return saved_by(k, &lighter);
}

static double few_cores(const kernel_view *k, byte_buffer *why)
{
    const trace_kernel_stats *s = k->stats;
    double used = ratio(s->cores_used, s->cores_available);
    if (used > 0.7 || used == 0)
        return 0;
    buffer_printf(why,
                  "only %u of %u cores used. Split the work into more blocks than its %u, so that "
                  "every core has one.",
                  s->cores_used, s->cores_available, s->blocks);
    return k->running * (1 - used);
}

/* Cores then idle because the next block has not been dispatched, however even the blocks are. */
static bool waits_for_dispatch(const kernel_view *k)
{
    return k->stats->blocks * k->run->chip.block_dispatch_cycles > 0.7 * (double)k->stats->cycles;
}

static double uneven_blocks(const kernel_view *k, byte_buffer *why)
{
    const trace_kernel_stats *s = k->stats;
    /* The last core starts this long after the first, whatever the blocks do. */
    double cycles = (double)s->cycles - s->cores_used * k->run->chip.block_dispatch_cycles;
    if (k->held > 0.7 * cycles || k->held == 0 || waits_for_dispatch(k))
        return 0;
    buffer_printf(why,
                  "uneven load: with %u blocks on %u cores, the mean core is done after %s of the "
                  "kernel and waits for the slowest. Give the blocks equal work, and make their "
                  "number a multiple of %u.",
                  s->blocks, s->cores_used, format_share(ratio(k->held, (double)s->cycles)).text,
                  s->cores_available);
    return cycles - k->held;
}

static double many_blocks(const kernel_view *k, byte_buffer *why)
{
    const trace_kernel_stats *s = k->stats;
    double rounds = ratio(s->blocks, s->cores_used);
    if (rounds < 2)
        return 0;
    double held = waits_for_dispatch(k) ? (double)s->cycles : k->held;
    buffer_printf(why,
                  "too many small blocks: starting %u blocks takes %s of the cores' time. Launch "
                  "%u, and loop over the work inside each.",
                  s->blocks, format_share(ratio(held - k->running, held)).text, s->cores_available);
    return (held - k->running) * (1 - 1 / rounds);
}

static double small_transfers(const kernel_view *k, byte_buffer *why)
{
    double burst = ratio(k->bytes, (double)k->stats->bursts);
    double transfer = ratio(k->bytes, (double)k->stats->transfers);
    double left = fmin(burst / GOOD_BURST_BYTES, transfer / GOOD_TRANSFER_BYTES);
    if (left > 0.3 || left == 0)
        return 0;
    buffer_printf(why,
                  "small transfers: the mean one moves %s in bursts of %s, so start-up costs "
                  "outweigh the data. %s",
                  format_bytes(transfer).text, format_bytes(burst).text,
                  burst < GOOD_BURST_BYTES
                      ? "Lay the data out so that each burst is 256 contiguous bytes or more."
                      : "Move larger tiles, of several KiB.");
    pipe_load lighter = k->load;
    lighter.busy[ACLSIM_PIPE_MTE2] *= left;
    lighter.busy[ACLSIM_PIPE_MTE3] *= left;
    lighter.busy[ACLSIM_PIPE_FIX] *= left;
    return saved_by(k, &lighter);
}

static double scalar_bound(const kernel_view *k, byte_buffer *why)
{
    double busy = k->load.busy[ACLSIM_PIPE_S];
    if (busiest_pipe(k->stats) != ACLSIM_PIPE_S || busy < 0.5 * k->running)
        return 0;
    buffer_printf(
        why,
        "scalar-bound: the scalar unit is busy for %s of the time, with %s instructions a "
        "core, and starves the other pipes. Let each vector or transfer instruction cover "
        "more data, and take scalar loads and arithmetic out of inner loops.",
        format_share(ratio(busy, k->running)).text,
        format_count(ratio((double)k->stats->instructions, k->stats->cores_used)).text);
    pipe_load lighter = k->load;
    lighter.busy[ACLSIM_PIPE_S] = 0;
    return busy - largest(&lighter);
}

static double short_vectors(const kernel_view *k, byte_buffer *why)
{
    const trace_kernel_stats *s = k->stats;
    double busy = (double)(s->pipe_cycles[0][ACLSIM_PIPE_V] + s->pipe_cycles[1][ACLSIM_PIPE_V]);
    double working = ratio((double)s->vector_cycles, busy);
    if (working > 0.3 || working == 0)
        return 0;
    buffer_printf(why,
                  "short vector instructions: %s of the vector pipe's busy cycles go to starting "
                  "them. Cover more elements with each, through `count` or `repeat`.",
                  format_share(1 - working).text);
    pipe_load lighter = k->load;
    lighter.busy[ACLSIM_PIPE_V] *= working;
    return saved_by(k, &lighter);
}

static const struct {
    const char *kind;
    double (*saved_cycles)(const kernel_view *k, byte_buffer *why);
} kernel_rules[] = {
    {"few_cores", few_cores},           {"no_overlap", no_overlap},
    {"bank_conflicts", bank_conflicts}, {"small_transfers", small_transfers},
    {"scalar_bound", scalar_bound},     {"short_vectors", short_vectors},
    {"uneven_blocks", uneven_blocks},   {"many_blocks", many_blocks},
};

static kernel_view view_kernel(const trace_run *run, const run_kernel *kernel)
{
    const trace_kernel_stats *s = &kernel->mean;
    kernel_view k = {.run = run, .kernel = kernel, .stats = s};
    for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++)
        k.load.busy[pipe] = (double)s->pipes[pipe].busy_cycles;
    k.running = k.load.busy[ACLSIM_PIPE_S] + (double)s->pipes[ACLSIM_PIPE_S].stall_cycles;
    k.held = ratio((double)(s->core_cycles[0] + s->core_cycles[1]), s->cores_used);
    k.bytes = (double)(s->bytes_read + s->bytes_written);
    double hideable = in_turn(&k.load) - largest(&k.load);
    k.overlap = hideable > 0 ? fmin(fmax((in_turn(&k.load) - k.running) / hideable, 0), 1) : 1;
    return k;
}

/* What a launch costs before any instruction: its own start, and that of the mean core's blocks. */
static double start_up_ns(const kernel_view *k)
{
    double outside_cycles = (double)k->stats->cycles - (k->held - k->running);
    return fmax(0, ratio((double)k->kernel->total_ns, (double)k->kernel->launches) -
                       ratio(1000 * outside_cycles, k->run->chip.clock_mhz));
}

const char *kernel_bound(const trace_run *run, const run_kernel *kernel)
{
    kernel_view k = view_kernel(run, kernel);
    double busy_ns = ratio(1000 * largest(&k.load), run->chip.clock_mhz);
    if (busy_ns == 0)
        return NULL;
    return start_up_ns(&k) > busy_ns ? "start-up" : run_pipe_name(busiest_pipe(k.stats));
}

/* Takes over the message if the advice is worth giving, and otherwise frees it. */
static void offer(advice_list *list, advice item, bool worth_it)
{
    advice *place = worth_it ? APPEND(list->items) : NULL;
    list->failed |= item.message.failed || (worth_it && !place);
    if (place)
        *place = item;
    else
        buffer_free(&item.message);
}

static bool is_on_ai_cpu(const trace_run *run, const run_kernel *kernel)
{
    return strcmp(run_text(run, kernel->engine), "ai_cpu") == 0;
}

static void advise_kernel(const trace_run *run, uint32_t index, double kernel_ns, advice_list *list)
{
    const run_kernel *kernel = &run->kernels[index];
    if (is_on_ai_cpu(run, kernel)) {
        advice item = {"ai_cpu", index, (double)kernel->total_ns, {0}};
        buffer_printf(&item.message, "runs on the AI CPU, which is far slower than the AI cores. "
                                     "Use an operator or a type that they have.");
        offer(list, item, item.saving_ns >= LEAST_HABIT_SHARE * kernel_ns);
        return;
    }
    kernel_view k = view_kernel(run, kernel);
    double ns_per_cycle = ratio(1000, run->chip.clock_mhz);
    double memory_ns =
        ratio((double)k.stats->hbm_bytes, run->chip.memory_gb_per_s * REACHABLE_BANDWIDTH);
    double room_ns = (double)k.stats->cycles * ns_per_cycle - memory_ns;
    for (size_t i = 0; i < COUNT_OF(kernel_rules); i++) {
        advice item = {kernel_rules[i].kind, index, 0, {0}};
        double hoped_ns = kernel_rules[i].saved_cycles(&k, &item.message) * ns_per_cycle;
        /* Among flaws that each reach the memory's limit, the larger hope breaks the tie. */
        double each_ns = fmin(hoped_ns, room_ns + (hoped_ns - room_ns) / 1000);
        item.saving_ns = each_ns * (double)kernel->launches;
        offer(list, item,
              each_ns >= LEAST_SAVING_NS &&
                  item.saving_ns >= LEAST_KERNEL_SHARE * (double)kernel->total_ns);
    }
}

static int by_message(const void *left, const void *right)
{
    const advice *a = left, *b = right;
    int order = strcmp(a->message.data, b->message.data);
    return order ? order : COMPARE(a->kernel, b->kernel);
}

/* A model repeats its layers. Their advice is given once, if together they save enough. */
static void join_repeats(advice_list *list, double least_ns)
{
    size_t kept = 0;
    sort_array(list->items, list->items_count, sizeof *list->items, by_message);
    for (size_t first = 0, end; first < list->items_count; first = end) {
        advice item = list->items[first];
        for (end = first + 1; end < list->items_count &&
                              strcmp(list->items[end].message.data, item.message.data) == 0;
             end++) {
            item.saving_ns += list->items[end].saving_ns;
            buffer_free(&list->items[end].message);
        }
        if (end - first > 1)
            buffer_printf(&item.message, " The same holds for %zu more kernel%s.", end - first - 1,
                          end - first > 2 ? "s" : "");
        list->failed |= item.message.failed;
        if (item.saving_ns >= least_ns)
            list->items[kept++] = item;
        else
            buffer_free(&item.message);
    }
    list->items_count = kept;
}

/* ---- Flaws that all kernels share, which whoever runs a model can mend. ---- */

static bool multiplies_float32(const trace_run *run, const run_kernel *kernel)
{
    return kernel->mean.cube_flops &&
           strncmp(run_text(run, kernel->label.input_types), "FLOAT;", 6) == 0;
}

static void advise_all_kernels(const trace_run *run, double kernel_ns, double devices,
                               advice_list *list)
{
    double launches = 0, starting_ns = 0, float32_ns = 0;
    for (const run_kernel *kernel = run->kernels; kernel < run->kernels + run->kernels_count;
         kernel++) {
        if (kernel->in_collective || kernel->failures || !kernel->mean.cores_used ||
            is_on_ai_cpu(run, kernel))
            continue;
        kernel_view k = view_kernel(run, kernel);
        double start_ns = start_up_ns(&k) * (double)kernel->launches;
        launches += (double)kernel->launches;
        starting_ns += start_ns;
        if (multiplies_float32(run, kernel))
            float32_ns += (double)kernel->total_ns - start_ns;
    }
    advice small = {"small_kernels", RUN_NONE, starting_ns, {0}};
    buffer_printf(&small.message,
                  "the kernels are too small for the chip: starting them takes %s of their time, "
                  "%s each. Give each more work, with a larger batch or by fusing operators.",
                  format_share(ratio(starting_ns, kernel_ns)).text,
                  format_time(ratio(starting_ns, launches)).text);
    offer(list, small,
          launches >= LEAST_REPEATS * devices && starting_ns >= LEAST_MODEL_SHARE * kernel_ns);

    advice wide = {"float32_products", RUN_NONE, float32_ns / 2, {0}};
    buffer_printf(&wide.message,
                  "matrix products and convolutions in float32 take %s of the kernels' time, "
                  "start-up apart. In float16 they move half the bytes, and the cube is faster: if "
                  "the accuracy allows, use it (for a model, --precision-mode force_fp16).",
                  format_share(ratio(float32_ns, kernel_ns)).text);
    offer(list, wide, float32_ns >= LEAST_MODEL_SHARE * kernel_ns);
}

/* ---- The host program's habits. A rule gives the nanoseconds that it would save. ---- */

/* One device between its first kernel's start and its last one's end. */
typedef struct habits {
    int64_t kernels, span_ns;
    int64_t copy_pauses, copy_ns;             /* the cores had nothing to do during copies */
    int64_t collective_pauses, collective_ns; /* or during collectives */
    int64_t syncs, sync_ns;                   /* gaps in which the host woke from a synchronise */
    int64_t allocations, allocation_ns;       /* or allocated or freed */
    int64_t starved, starved_ns;              /* or only had not launched yet */
} habits;

#define CALLS_LOOKED_AT 64 /* before each launch; a bound keeps the report linear */

/* Looks at what the launching thread did since the device ran out of work. */
static void explain_gap(const trace_run *run, const run_task *task, int64_t since_ns, habits *h)
{
    int64_t gap_ns = task->start_ns - since_ns, allocation_ns = 0;
    if (task->call == RUN_NONE || gap_ns <= 0 || task->start_ns - task->queued_ns <= since_ns)
        return;
    const run_span *launch = &run->calls[task->call];
    bool synchronised = false;
    for (uint32_t back = 1; back <= CALLS_LOOKED_AT && back <= task->call; back++) {
        const run_span *call = launch - back;
        if (call->process != launch->process || call->thread != launch->thread)
            continue;
        if (call->start_ns + call->duration_ns <= since_ns)
            break;
        const char *name = run_text(run, call->name);
        synchronised |= strstr(name, "Synchronize") != NULL;
        if (strncmp(name, "aclrtMalloc", 11) == 0 || strncmp(name, "aclrtFree", 9) == 0)
            allocation_ns += call->duration_ns;
    }
    allocation_ns = min_i64(allocation_ns, gap_ns);
    h->allocations += allocation_ns > 0;
    h->allocation_ns += allocation_ns;
    if (synchronised) {
        h->syncs++;
        h->sync_ns += gap_ns - allocation_ns;
    } else if (!allocation_ns) {
        h->starved++;
        h->starved_ns += gap_ns;
    }
}

static habits find_habits(const trace_run *run, const device_time *device)
{
    habits h = {0};
    int64_t first_ns = 0, busy_until = 0, exposed[RUN_COPY + 1] = {0};
    for (size_t i = 0; i < device->task_count; i++) {
        const run_task *task = &device->tasks[i];
        int64_t end = task->start_ns + task->duration_ns;
        if (h.kernels)
            explain_gap(run, task, busy_until, &h);
        if (task->counts_as != RUN_KERNEL) {
            exposed[task->counts_as] += max_i64(0, end - max_i64(task->start_ns, busy_until));
        } else {
            if (h.kernels++ == 0) {
                first_ns = task->start_ns;
            } else if (task->start_ns >= busy_until) {
                h.copy_pauses += exposed[RUN_COPY] > 0;
                h.copy_ns += exposed[RUN_COPY];
                h.collective_pauses += exposed[RUN_COLLECTIVE] > 0;
                h.collective_ns += exposed[RUN_COLLECTIVE];
            }
            memset(exposed, 0, sizeof exposed);
            h.span_ns = max_i64(h.span_ns, end - first_ns);
        }
        busy_until = max_i64(busy_until, end);
    }
    return h;
}

static void advise_host(const trace_run *run, const device_time *device, advice_list *list)
{
    habits h = find_habits(run, device);
    int64_t compute_ns = device->ns[TIME_COMPUTE];
    const struct {
        const char *kind, *flaw, *cure;
        int64_t count, lost_ns, saving_ns;
    } rules[] = {
        {"sync_every_launch",
         h.syncs * 2 >= h.kernels ? "a synchronise after every launch" : "frequent synchronises",
         "Queue the launches back to back, and synchronise once, where the host needs a result.",
         h.syncs, h.sync_ns, h.sync_ns},
        {"host_bound", "the host launches more slowly than the device runs",
         "Fuse small operators, give each launch more work, or run them as one model.", h.starved,
         h.starved_ns, h.starved_ns},
        {"allocation_in_loop", "memory is allocated or freed between launches",
         "Allocate once, and reuse the buffers.", h.allocations, h.allocation_ns, h.allocation_ns},
        {"copies_not_overlapped", "copies do not overlap kernels",
         "Keep data on the device, or copy it with aclrtMemcpyAsync on a second stream.",
         h.copy_pauses, h.copy_ns, min_i64(h.copy_ns, compute_ns)},
        {"communication_not_overlapped", "collectives do not overlap kernels",
         "Join small ones into fewer, and keep another stream computing while they run.",
         h.collective_pauses, h.collective_ns, min_i64(h.collective_ns, compute_ns)},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        advice item = {rules[i].kind, RUN_NONE, (double)rules[i].saving_ns, {0}};
        buffer_printf(&item.message,
                      "%s: that left the cores of %s waiting %s times in %s launches, for %s in "
                      "all. %s",
                      rules[i].flaw, run_device_name(run, device->tasks[0].device).text,
                      format_count((double)rules[i].count).text,
                      format_count((double)h.kernels).text,
                      format_time((double)rules[i].lost_ns).text, rules[i].cure);
        offer(list, item,
              rules[i].count + 1 >= LEAST_REPEATS &&
                  (double)rules[i].lost_ns >= LEAST_HABIT_SHARE * (double)h.span_ns);
    }
}

static void advise_straggler(const trace_run *run, const device_time *devices, advice_list *list)
{
    uint32_t index = find_straggler(run, devices);
    if (index == RUN_NONE)
        return;
    double peers = 0, peers_ns = 0;
    for (size_t i = 0; i < run->devices_count; i++) {
        if (i != index && devices[i].collective_ns) {
            peers++;
            peers_ns += (double)devices[i].ns[TIME_COMPUTE];
        }
    }
    const device_time *late = &devices[index];
    double extra_ns = (double)late->ns[TIME_COMPUTE] - ratio(peers_ns, peers);
    advice item = {"straggler", RUN_NONE, (double)late->delay_ns, {0}};
    buffer_printf(&item.message,
                  "%s is a straggler: it came last to %s of %s collectives. It computes for %s, "
                  "and its peers for %s. %s",
                  run_device_name(run, index).text, format_count((double)late->times_last).text,
                  format_count((double)run->meetings_count).text,
                  format_time((double)late->ns[TIME_COMPUTE]).text,
                  format_time(ratio(peers_ns, peers)).text,
                  2 * extra_ns >= item.saving_ns
                      ? "Share the work more evenly."
                      : "Look at what its host program and its copies do before them.");
    offer(list, item, true);
}

static int by_saving(const void *left, const void *right)
{
    const advice *a = left, *b = right;
    if (a->saving_ns != b->saving_ns)
        return COMPARE(b->saving_ns, a->saving_ns);
    return a->kernel != b->kernel ? COMPARE(a->kernel, b->kernel) : strcmp(a->kind, b->kind);
}

advice_list advise(const trace_run *run, const device_time *devices)
{
    advice_list list = {0};
    double kernel_ns = 0, working = 0;
    const device_time *busiest = NULL;
    for (size_t i = 0; i < run->kernels_count; i++)
        kernel_ns += (double)run->kernels[i].total_ns;
    for (size_t i = 0; i < run->devices_count; i++) {
        if (devices[i].ns[TIME_COMPUTE] > (busiest ? busiest->ns[TIME_COMPUTE] : 0))
            busiest = &devices[i];
        working += devices[i].ns[TIME_COMPUTE] > 0;
    }
    for (size_t i = 0; busiest && i < run->kernels_count; i++) {
        if (!run->kernels[i].failures && !run->kernels[i].in_collective)
            advise_kernel(run, (uint32_t)i, kernel_ns, &list);
    }
    if (busiest && !list.failed) {
        join_repeats(&list, LEAST_RUN_SHARE * kernel_ns);
        advise_all_kernels(run, kernel_ns, working, &list);
        for (size_t i = 0; i < list.items_count; i++)
            list.items[i].saving_ns /= working; /* the devices work side by side */
        advise_host(run, busiest, &list);
    }
    advise_straggler(run, devices, &list);
    sort_array(list.items, list.items_count, sizeof *list.items, by_saving);
    return list;
}

void advice_list_free(advice_list *list)
{
    for (size_t i = 0; i < list->items_count; i++)
        buffer_free(&list->items[i].message);
    free(list->items);
    *list = (advice_list){0};
}
