/* What collectives cost the host: beside a plain loop, and as the ranks grow in number. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "driver/collectives/collectives.h"
#include "tests/bench/bench.h"

#define BYTES (64 << 20)
#define COUNT (BYTES / 4)
#define MAX_RANKS 256
#define SERVER 8
#define BLOCK 4096 /* elements that the loop sums at a time, so that they stay in the cache */

typedef struct cluster {
    int size;
    uint64_t count;
    rt_device *devices[MAX_RANKS];
    coll_comm *comms[MAX_RANKS];
    uint64_t sends[MAX_RANKS], receives[MAX_RANKS];
} cluster;

static aclsim_error error;
static float *inputs[SERVER], *outputs[SERVER];

static void check(bool passed, const char *message)
{
    if (passed)
        return;
    fprintf(stderr, "%s\n", message);
    exit(1);
}

#define MUST(call) check((call) == ACLSIM_OK, error.message)

static void open_cluster(cluster *c, int size, uint64_t count, dev_mode mode, const char *algorithm)
{
    run_options options;
    coll_meeting meeting = {.key = coll_new_key(), .size = size};
    options_default(&options);
    options.mode = mode;
    options.threads = 1;
    *c = (cluster){.size = size, .count = count};
    for (int rank = 0; rank < size; rank++) {
        MUST(rt_device_open(&options, rank, &c->devices[rank], &error));
        MUST(rt_alloc(c->devices[rank], count * 4, &c->sends[rank], &error));
        MUST(rt_alloc(c->devices[rank], count * 4, &c->receives[rank], &error));
    }
    MUST(coll_settings_from_environment(&meeting.settings, &error));
    MUST(coll_settings_choose(&meeting.settings, algorithm, &error));
    MUST(coll_join_all(c->devices, &meeting, c->comms, &error));
}

static void close_cluster(cluster *c)
{
    for (int rank = 0; rank < c->size; rank++) {
        coll_leave(c->comms[rank]);
        rt_device_close(c->devices[rank]);
    }
}

static void all_reduce(void *context)
{
    const cluster *c = context;
    for (int rank = 0; rank < c->size; rank++) {
        coll_call call = {.op = COLL_ALL_REDUCE,
                          .type = ACLSIM_F32,
                          .count = c->count,
                          .send = c->sends[rank],
                          .receive = c->receives[rank]};
        MUST(coll_launch(c->comms[rank], rt_default_stream(c->devices[rank]), &call, &error));
    }
    for (int rank = 0; rank < c->size; rank++)
        MUST(rt_synchronize(rt_default_stream(c->devices[rank]), &error));
}

static void add_block(float *restrict sum, const float *restrict addend)
{
    for (int i = 0; i < BLOCK; i++)
        sum[i] += addend[i];
}

static void host_loop(void *unused)
{
    (void)unused;
    for (size_t at = 0; at < COUNT; at += BLOCK) {
        memcpy(outputs[0] + at, inputs[0] + at, BLOCK * sizeof(float));
        for (int rank = 1; rank < SERVER; rank++)
            add_block(outputs[0] + at, inputs[rank] + at);
    }
    for (int rank = 1; rank < SERVER; rank++)
        memcpy(outputs[rank], outputs[0], BYTES);
}

static void against_a_loop(cluster *c)
{
    char detail[100];
    open_cluster(c, SERVER, COUNT, DEV_MODE_FULL, "");
    for (int rank = 0; rank < SERVER; rank++) {
        inputs[rank] = malloc(BYTES);
        outputs[rank] = malloc(BYTES);
        check(inputs[rank] && outputs[rank], "the host is out of memory");
        for (int i = 0; i < COUNT; i++)
            inputs[rank][i] = (float)(i % 1000 + rank);
        MUST(rt_write(c->devices[rank], c->sends[rank], inputs[rank], BYTES, &error));
    }
    double loop = bench_best(BENCH_CPU, 3, host_loop, NULL),
           ours = bench_best(BENCH_CPU, 3, all_reduce, c);
    MUST(rt_read(c->devices[SERVER - 1], outputs[1], c->receives[SERVER - 1], BYTES, &error));
    check(memcmp((char *)outputs[0], (char *)outputs[1], BYTES) == 0, "the sums are wrong");
    snprintf(detail, sizeof detail, "%.0f ms of CPU against %.0f ms", ours * 1e3, loop * 1e3);
    bench_at_most("64 MB all-reduce on 8 ranks, to a host loop", ours / loop, "x", 5, detail);
    close_cluster(c);
    for (int rank = 0; rank < SERVER; rank++) {
        free(inputs[rank]);
        free(outputs[rank]);
    }
}

/* Blocks have one size, so a ring's 2 n (n - 1) messages are all alike. */
static double seconds_per_message(cluster *c, int size)
{
    open_cluster(c, size, (uint64_t)size * 4096, DEV_MODE_TIMING, "ring");
    double seconds = bench_best(BENCH_CPU, 3, all_reduce, c);
    close_cluster(c);
    return seconds / (2.0 * size * (size - 1));
}

static void at_scale(cluster *c)
{
    char detail[100];
    struct rusage usage;
    open_cluster(c, MAX_RANKS, COUNT, DEV_MODE_TIMING, "");
    double start = bench_seconds(BENCH_CPU);
    all_reduce(c);
    snprintf(detail, sizeof detail, "%.1f s of CPU", bench_seconds(BENCH_CPU) - start);
    getrusage(RUSAGE_SELF, &usage);
    close_cluster(c);
    bench_at_most("64 MB all-reduce on 256 ranks in timing mode: memory",
                  (double)usage.ru_maxrss / 1e6, "GB", 2, detail);

    double few = seconds_per_message(c, 64), many = seconds_per_message(c, MAX_RANKS);
    snprintf(detail, sizeof detail, "%.0f us of CPU against %.0f us", many * 1e6, few * 1e6);
    bench_at_most("A ring's cost for each message: 256 ranks to 64", many / few, "x", 1, detail);
}

int main(void)
{
    static cluster c;
    at_scale(&c); /* first, since peak memory only rises */
    against_a_loop(&c);
    return 0;
}
