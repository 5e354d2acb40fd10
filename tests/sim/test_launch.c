/* Many cores at once: flags between them, atomics, records, and the host's threads. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/fixture.h"

/* Long enough for other threads to join, and longer in lower blocks, so that these end last. */
#define DAWDLE                                                                                     \
    "block_id r20\nrem r20, r20, 4\nsub r20, 4, r20\nmul r20, r20, 20000\n"                        \
    "dawdle: sub r20, r20, 1\nblt 0, r20, dawdle\n"

static const int thread_counts[] = {1, 2, 5};

static fixture *open_with(int threads)
{
    sim_config config = fixture_split();
    config.threads = threads;
    return fixture_open(config);
}

/* In each round the cube core squares a tile, and each vector core adds 1 to half of it. */
static void cube_and_vector_cores_exchange_tiles(void **state)
{
    (void)state;
    enum { BLOCKS = 30, N = 16, ROUNDS = 2 };
    const char *text =
        ".kernel exchange mixed\n" DAWDLE
        "arg r1, 0\nblock_id r2\nmul r2, r2, 1024\nadd r1, r1, r2\n"
        "square: load_nz.f32 dst=0, src=r1, rows=16, cols=16, src_stride=64, pitch=16\n"
        "load_a.f32 dst=0, src=0, rows=16, cols=16, pitch=16\n"
        "load_b.f32 dst=0, src=0, rows=16, cols=16, pitch=16\n"
        "mmad.f32 dst=0, a=0, b=0, m=16, k=16, n=16\n"
        "store_c.f32 dst=r1, src=0, rows=16, cols=16, dst_stride=64\n"
        "set_cross group, fix, 0\nwait_cross 1\nadd r3, r3, 1\nblt r3, 2, square\nend\n"
        ".vector_part\narg r1, 0\nblock_id r2\nmul r2, r2, 1024\nadd r1, r1, r2\n"
        "sub_id r2\nmul r2, r2, 512\nadd r1, r1, r2\n"
        "raise: wait_cross 0\nload dst=0, src=r1, bytes=512\n"
        "vadds.f32 dst=0, src=0, value=1.0, count=128\nstore dst=r1, src=0, bytes=512\n"
        "set_cross pair, mte3, 2\nwait_cross 2\n"
        "set_cross group, mte3, 1\nadd r3, r3, 1\nblt r3, 2, raise\nend";
    static float input[BLOCKS][N][N], expected[BLOCKS][N][N];
    for (int b = 0; b < BLOCKS; b++) {
        for (int i = 0; i < N * N; i++)
            input[b][i / N][i % N] = expected[b][i / N][i % N] = (float)((b + i * i) % 5 - 2);
        for (int round = 0; round < ROUNDS; round++) {
            float x[N][N];
            memcpy(x, expected[b], sizeof x);
            for (int i = 0; i < N * N; i++) {
                float sum = 1;
                for (int k = 0; k < N; k++)
                    sum += x[i / N][k] * x[k][i % N];
                expected[b][i / N][i % N] = sum;
            }
        }
    }
    for (size_t t = 0; t < COUNT_OF(thread_counts); t++) {
        fixture *f = open_with(thread_counts[t]);
        uint64_t tiles = fixture_alloc(f, input, sizeof input);
        assert_runs(f, fixture_assemble(text), BLOCKS, FIXTURE_ARGS(tiles));
        assert_memory_equal(fixture_data(f, tiles), expected, sizeof expected);
        assert_int_equal(f->stats.cube_flops, BLOCKS * ROUNDS * 2 * N * N * N);
        fixture_close(f);
    }
}

static void a_producer_may_run_far_ahead(void **state)
{
    (void)state;
    fixture *f = open_with(1);
    assert_runs(f,
                fixture_assemble(".kernel k mixed\nset: set_cross group, m, 5\nadd r1, r1, 1\n"
                                 "blt r1, 100, set\nend\n.vector_part\n"
                                 "get: wait_cross 5\nadd r1, r1, 1\nblt r1, 100, get\nend"),
                1, NULL, 0);
    assert_int_equal(f->event_count, 3 * 101);
    const sim_event *set = fixture_event(f, 0);
    assert_true(set->kind == SIM_EVENT_SET_CROSS && set->pipe == ACLSIM_PIPE_M &&
                set->peer == ACLSIM_SCOPE_GROUP && set->id == 5);
    fixture_close(f);
}

/* After the meeting every block copies the sum, which must be whole by then. */
static void an_atomic_sum_follows_block_order(void **state)
{
    (void)state;
    enum { BLOCKS = 48, N = 100 };
    const char *text = ".kernel sum vector\n" DAWDLE "arg r1, 0\narg r2, 1\nblock_id r3\n"
                       "mul r3, r3, 800\nadd r1, r1, r3\nload dst=0, src=r1, bytes=800\n"
                       "store.f32 dst=r2, src=0, bytes=400, atomic=add\n"
                       "store.f32 dst=r2, src=400, bytes=400, atomic=add, packed=1\n"
                       "set_cross all, mte3, 0\nwait_cross 0\n"
                       "load dst=0, src=r2, bytes=400\nstore dst=r1, src=0, bytes=400\nend";
    static float terms[2 * BLOCKS][N];
    float forwards[N] = {0}, backwards[N] = {0};
    for (int i = 0; i < 2 * BLOCKS * N; i++)
        terms[i / N][i % N] = ldexpf((float)(i * 7919 % 2003 - 1001), i % 23 - 11);
    for (int i = 0; i < 2 * BLOCKS * N; i++) {
        forwards[i % N] += terms[i / N][i % N];
        backwards[i % N] += terms[2 * BLOCKS - 1 - i / N][i % N];
    }
    assert_memory_not_equal(forwards, backwards, sizeof forwards);
    for (size_t t = 0; t < COUNT_OF(thread_counts); t++) {
        fixture *f = open_with(thread_counts[t]);
        uint64_t in = fixture_alloc(f, terms, sizeof terms), sum = fixture_alloc(f, NULL, 400);
        assert_runs(f, fixture_assemble(text), BLOCKS, FIXTURE_ARGS(in, sum));
        for (int block = 0; block < BLOCKS; block++)
            assert_memory_equal(fixture_data(f, in + block * 800), forwards, sizeof forwards);
        fixture_close(f);
    }
}

static void no_block_sees_what_another_left(void **state)
{
    (void)state;
    const char *text = ".kernel k vector\n" DAWDLE "arg r1, 0\nblock_id r2\nmul r2, r2, 65536\n"
                       "add r1, r1, r2\nstore dst=r1, src=0, bytes=65536\nbeq r9, 0, fresh\ntrap\n"
                       "fresh: mov r9, 1\nvdup.u8 dst=96, value=1, count=40000\n"
                       "st_ub.u8 65535, 1\nset_flag v, mte3, 0\nend";
    fixture *f = open_with(2);
    uint64_t out = fixture_alloc(f, NULL, 8 << 16);
    assert_runs(f, fixture_assemble(text), 8, FIXTURE_ARGS(out));
    assert_null(memchr(fixture_data(f, out), 1, 8 << 16));
    assert_false(fixture_run(f, fixture_assemble(".kernel k vector\nwait_flag v, mte3, 0\nend"), 1,
                             NULL, 0));
    fixture_close(f);
}

static void records_and_statistics_ignore_the_threads(void **state)
{
    (void)state;
    const char *text = ".kernel k vector\narg r1, 0\nagain: add r3, r1, r2\n"
                       "load dst=0, src=r3, bytes=32\nset_flag mte2, v, 1\nwait_flag mte2, v, 1\n"
                       "vabs.f16 dst=8192, src=0, src_block=16\nbarrier v\n"
                       "add r2, r2, 32\nblt r2, 32000, again\nend";
    fixture *runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = open_with(1 + 3 * i);
        assert_runs(runs[i], fixture_assemble(text), 12,
                    FIXTURE_ARGS(fixture_alloc(runs[i], NULL, 32000)));
        assert_int_equal(runs[i]->event_count, 12 * 5001);
    }
    assert_memory_equal(runs[0]->events, runs[1]->events, 12 * 5001 * sizeof(sim_event));
    assert_memory_equal(&runs[0]->stats, &runs[1]->stats, sizeof runs[0]->stats);
    assert_int_equal(runs[1]->stats.conflict_pc, 5);
    const sim_event *last = runs[1]->events + 11 * 5001 + 999 * 5; /* these were packed */
    assert_int_equal(last[0].global.address, 512 + 999 * 32);
    assert_true(last[1].kind == SIM_EVENT_SET_FLAG && last[1].pipe == ACLSIM_PIPE_MTE2 &&
                last[1].peer == ACLSIM_PIPE_V && last[1].id == 1);
    assert_true(last[2].kind == SIM_EVENT_WAIT_FLAG && last[2].pipe == ACLSIM_PIPE_V &&
                last[2].peer == ACLSIM_PIPE_MTE2);
    assert_true(last[4].kind == SIM_EVENT_BARRIER && last[4].pipe == ACLSIM_PIPE_V);
    fixture_close(runs[0]);
    fixture_close(runs[1]);
}

/* Each block marks its byte, so memory shows how far the values pass has run ahead. */
static void records_are_bounded(void **state)
{
    (void)state;
    enum { BLOCKS = 5000 };
    aclsim_builder *b = aclsim_builder_new("long", ACLSIM_ENGINE_VECTOR);
    aclsim_value marks = aclsim_arg(b, 0);
    for (int i = 0; i < 500; i++)
        ACLSIM_EMIT(b, load, .dst = 0, .src = marks + BLOCKS + i, .bytes = 1);
    ACLSIM_EMIT(b, st_gm, .type = ACLSIM_U8, .address = aclsim_add(b, marks, aclsim_block_id(b)),
                .value = 1);
    aclsim_kernel *kernel = fixture_build(b);
    fixture *f = open_with(2);
    uint64_t address = fixture_alloc(f, NULL, BLOCKS + 500);
    const uint8_t *done = fixture_data(f, address);
    const sim_launch_spec spec = {
        .kernel = kernel, .blocks = BLOCKS, .args = &address, .arg_bytes = 8};
    sim_launch *launch;
    assert_int_equal(sim_launch_start(f->machine, &spec, &launch, NULL), ACLSIM_OK);
    assert_true(done[47] && !done[BLOCKS - 2]);
    assert_runs(f, fixture_assemble(".kernel beside vector\nend"), 3, NULL, 0);
    assert_int_equal(sim_launch_take(launch, BLOCKS - 9).events[0].kind, SIM_EVENT_READ);
    assert_true(done[BLOCKS - 9] && !done[BLOCKS - 1]);
    assert_true(sim_launch_finish(launch, &f->stats, &f->fault));
    assert_null(memchr(done, 0, BLOCKS));
    aclsim_kernel_release(kernel);
    fixture_close(f);
}

static const char *const third =
    ".kernel k vector\n" DAWDLE "arg r1, 0\nblock_id r2\nmul r2, r2, 4\n"
    "add r1, r1, r2\nfdiv r3, 1.0, 3.0\nst_gm.f32 r1, r3\nend";

static bool thirds_are_right(fixture *f)
{
    uint64_t out = fixture_alloc(f, NULL, 32);
    bool right = fixture_run(f, fixture_assemble(third), 8, FIXTURE_ARGS(out));
    for (int i = 0; i < 8; i++)
        right &= ((const uint32_t *)fixture_data(f, out))[i] == 0x3eaaaaab;
    return right;
}

static void the_hosts_rounding_stays_outside(void **state)
{
    (void)state;
    fixture *f = open_with(2);
    fesetround(FE_TOWARDZERO);
    feclearexcept(FE_ALL_EXCEPT);
    bool right = thirds_are_right(f);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    volatile float one = 1, quotient = one / 3;
    fesetround(FE_TONEAREST);
    assert_true(right && raised == 0 && quotient == 0x1.555554p-2F);
    fixture_close(f);
}

static void a_forked_child_needs_no_threads(void **state)
{
    (void)state;
    fixture *f = open_with(3);
    assert_true(thirds_are_right(f));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool right = thirds_are_right(f);
        fixture_close(f);
        _exit(!right);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    fixture_close(f);
}

static void log_access(void *context, uint32_t part, const sim_event *event, sim_space space,
                       const sim_range *range, sim_access access)
{
    buffer_printf(context, "%u@%u:%s%s%d ", part, event->pc, access == SIM_READ ? "read" : "write",
                  space == SIM_GM ? "GM" : "UB", (int)range->bytes);
}

static void log_sync(void *context, uint32_t part, const sim_event *event)
{
    buffer_printf(context, "%u@%u:sync ", part, event->pc);
}

static void the_observer_sees_program_order(void **state)
{
    (void)state;
    byte_buffer log = {0};
    sim_config config = fixture_split();
    config.mode = SIM_MODE_VALUES;
    fixture *f = fixture_open(config);
    f->observer = &(sim_observer){.access = log_access, .sync = log_sync, .context = &log};
    assert_runs(f,
                fixture_assemble(".kernel k vector\narg r1, 0\nload dst=0, src=r1, bytes=8\n"
                                 "barrier\nld_ub.u16 r2, 0\nend"),
                2, FIXTURE_ARGS(fixture_alloc(f, NULL, 8)));
    assert_string_equal(log.data, "0@1:writeUB8 0@1:readGM8 0@2:sync 0@3:readUB2 0@4:sync "
                                  "1@1:writeUB8 1@1:readGM8 1@2:sync 1@3:readUB2 1@4:sync ");
    buffer_free(&log);
    fixture_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cube_and_vector_cores_exchange_tiles),
        cmocka_unit_test(a_producer_may_run_far_ahead),
        cmocka_unit_test(an_atomic_sum_follows_block_order),
        cmocka_unit_test(no_block_sees_what_another_left),
        cmocka_unit_test(records_and_statistics_ignore_the_threads),
        cmocka_unit_test(records_are_bounded),
        cmocka_unit_test(the_hosts_rounding_stays_outside),
        cmocka_unit_test(a_forked_child_needs_no_threads),
        cmocka_unit_test(the_observer_sees_program_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
