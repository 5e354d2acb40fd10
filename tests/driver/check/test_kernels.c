/* The checker's view inside kernels, and the sets of bytes that it rests on. */
#include <stdlib.h>
#include <string.h>

#include "driver/check/shadow.h"
#include "driver/kernels/steps.h"
#include "sim/check/watch.h"
#include "tests/sim/fixture.h"

#define CLEAN (-1)

static unsigned seed = 1;

static int below(int limit)
{
    return (int)((unsigned)rand_r(&seed) % (unsigned)limit);
}

static strided random_set(bool bytes[1024])
{
    int start = 400 + below(60), length = 1 + below(6), rows = 1 + below(4), planes = 1 + below(4);
    int row_stride = below(41) - 20, plane_stride = below(81) - 40;
    memset(bytes, 0, 1024);
    for (int i = 0; i < planes * rows; i++)
        memset(bytes + start + i / rows * plane_stride + i % rows * row_stride, 1, length);
    return strided_make(start, length, rows, row_stride, planes, plane_stride);
}

static void strided_sets_overlap_as_their_bytes_do(void **state)
{
    (void)state;
    for (int round = 0; round < 5000; round++) {
        bool in_a[1024], in_b[1024], expected = false;
        strided a = random_set(in_a), b = random_set(in_b);
        for (int i = 0; i < 1024; i++)
            expected |= in_a[i] && in_b[i];
        uint64_t shared = 0;
        assert_int_equal(strided_overlap(&a, &b, &shared), expected);
        assert_true(!expected || (in_a[shared] && in_b[shared]));
    }
}

static void shadows_follow_plain_arrays(void **state)
{
    (void)state;
    enum { BYTES = 300, PADDED = 332 };
    for (int round = 0; round < 300; round++) {
        shadow shadows[2] = {{.bytes = BYTES}, {.bytes = BYTES}};
        bool plain[2][PADDED] = {{false}};
        for (int step = 0; step < 20; step++) {
            int to = below(2), low = below(3) ? below(PADDED) : 0, count = 1 + below(PADDED - low);
            int from = below(PADDED - count + 1);
            memset(plain[!to] + BYTES, 1, PADDED - BYTES);
            if (below(3)) {
                shadow_set(&shadows[to], low, low + count, true);
                memset(plain[to] + low, 1, count);
            } else {
                shadow_copy(&shadows[to], low, &shadows[!to], from, count);
                memcpy(plain[to] + low, plain[!to] + from, count);
            }
            for (int i = 0; i < BYTES; i++)
                assert_int_equal(shadow_find(&shadows[to], i, i + 1, false) > (uint64_t)i,
                                 plain[to][i]);
        }
        shadow_free(&shadows[0]);
        shadow_free(&shadows[1]);
    }
}

/* The rule of the launch's first flaw. */
static int first_flaw(fixture *f, const aclsim_kernel *kernel, uint32_t blocks,
                      const uint64_t *args, size_t arg_count)
{
    sim_watch *watch = sim_watch_new(&f->config.params, kernel, blocks, false);
    f->observer = sim_watch_observer(watch);
    bool ran = fixture_launch(f, kernel, blocks, args, arg_count);
    const kernel_audit *audit = sim_watch_finish(watch, ran ? NULL : &f->fault);
    int rule = audit->flaw_count ? (int)audit->flaws[0].rule : CLEAN;
    sim_watch_free(watch);
    return rule;
}

#define START(engine)                                                                              \
    ".kernel k " engine "\narg r1, 0\nblock_id r2\nmul r2, r2, 64\nadd r3, r1, r2\n"
#define FILL "vdup.f32 dst=0, value=1, count=16\nbarrier all\n"
#define OWN_STORE START("vector") FILL "store dst=r3, src=0, bytes=64\n"
#define LOAD_ALL "load dst=256, src=r1, bytes=128\n"

static void the_rules_inside_a_kernel(void **state)
{
    (void)state;
    static const struct {
        int rule;
        const char *text;
    } cases[] = {
        {CLEAN, OWN_STORE "set_cross all, mte3\nwait_cross 0\n" LOAD_ALL},
        {AUDIT_CORE_RACE, OWN_STORE "barrier all\n" LOAD_ALL},
        {AUDIT_CORE_RACE, OWN_STORE "set_cross all, v\nwait_cross 0\nbarrier all\n" LOAD_ALL},
        {AUDIT_PIPE_HAZARD, OWN_STORE "load dst=256, src=r3, bytes=64\n"},
        {CLEAN, OWN_STORE "set_flag mte3, s\nwait_flag mte3, s\nload dst=0, src=r3, bytes=64\n"},
        {CLEAN, START("vector") FILL "store.f32 dst=r1, src=0, bytes=64, atomic=add\n"},
        {CLEAN, START("vector") FILL
         "store dst=r3, src=0, bytes=32, rows=2, src_stride=32, dst_stride=96\n"},
        {AUDIT_PIPE_HAZARD, START("vector") "vdup.f32 dst=0, value=1, count=16\n"
                                            "vmuls.f32 dst=64, src=0, value=2, count=16\n"},
        {CLEAN, START("vector") FILL "vmuls.f32 dst=0, src=0, value=2, count=16\n"},
        {AUDIT_PIPE_HAZARD,
         START("vector") FILL "again: vmuls.f32 dst=0, src=0, value=2, count=16\n"
                              "add r4, r4, 1\nblt r4, 2, again\n"},
        {AUDIT_PIPE_HAZARD, START("vector") LOAD_ALL "ld_ub.i32 r4, 256\n"},
        {AUDIT_UNWRITTEN, START("vector") "store dst=r3, src=0, bytes=64\n"},
        {AUDIT_OTHER_FAULT, START("vector") "trap 1\n"},
    };
    fixture *f = fixture_open(fixture_split());
    uint64_t memory = fixture_alloc(f, NULL, 1024);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        byte_buffer text = {0};
        buffer_printf(&text, "%send\n", cases[i].text);
        aclsim_kernel *kernel = fixture_assemble(text.data);
        int rule = first_flaw(f, kernel, 2, FIXTURE_ARGS(memory));
        if (rule != cases[i].rule)
            fail_msg("case %zu broke rule %d", i, rule);
        aclsim_kernel_release(kernel);
        buffer_free(&text);
    }
    fixture_close(f);
}

/* ---- Taking flags out of the operator library's kernels ---- */

typedef struct trial {
    fixture *f;
    const plan_step *step;
    uint64_t args[PLAN_MAX_ARGS];
    uint8_t *runs; /* by pc: whether the whole kernel runs that flag instruction */
} trial;

static void note_run(void *context, uint32_t part, const sim_event *event)
{
    (void)part;
    if (event->kind == SIM_EVENT_SET_FLAG || event->kind == SIM_EVENT_WAIT_FLAG) {
        bool sets = event->kind == SIM_EVENT_SET_FLAG;
        int from = sets ? event->pipe : event->peer, to = sets ? event->peer : event->pipe;
        ((trial *)context)->runs[event->pc] = 1 + from * ACLSIM_PIPES + to;
    }
}

/* Without one instruction; or, if `whole_way`, without every flag between its two pipes. */
static int flaw_without(const trial *t, uint32_t removed, bool whole_way)
{
    const aclsim_kernel *kernel = t->step->kernel;
    aclsim_kernel *idle = fixture_assemble(".kernel idle\nmov r255, r255\nend\n");
    uint32_t *starts = malloc((kernel->count + 1) * sizeof *starts);
    size_t size = kernel->starts[kernel->count], idle_size = idle->starts[1];
    uint64_t *words = malloc((size + idle_size) * sizeof *words);
    memcpy(words, kernel->words, size * sizeof *words);
    memcpy(words + size, idle->words, idle_size * sizeof *words);
    for (uint32_t pc = 0; pc < kernel->count; pc++) {
        bool goes = whole_way ? t->runs[pc] == t->runs[removed] : pc == removed;
        starts[pc] = goes ? size : kernel->starts[pc];
    }
    aclsim_kernel *changed = malloc(sizeof *changed);
    memcpy(changed, kernel, sizeof *changed);
    changed->words = words;
    changed->starts = starts;
    int rule = first_flaw(t->f, changed, t->step->blocks, t->args, t->step->arg_count);
    free(changed);
    free(words);
    free(starts);
    aclsim_kernel_release(idle);
    return rule;
}

static int remove_each_flag(trial *t)
{
    const aclsim_kernel *kernel = t->step->kernel;
    bool tried[256] = {false};
    int count = 0;
    t->runs = calloc(kernel->count, 1);
    assert_int_equal(first_flaw(t->f, kernel, t->step->blocks, t->args, t->step->arg_count), CLEAN);
    t->f->observer = &(sim_observer){.sync = note_run, .context = t};
    assert_true(fixture_launch(t->f, kernel, t->step->blocks, t->args, t->step->arg_count));
    for (uint32_t pc = 0; pc < kernel->count; pc++) {
        if (!t->runs[pc])
            continue;
        if (flaw_without(t, pc, false) == CLEAN)
            fail_msg("%s passes without pc %u", kernel->name, pc);
        if (!tried[t->runs[pc]] && flaw_without(t, pc, true) != AUDIT_PIPE_HAZARD)
            fail_msg("%s has no hazard without the flags of pc %u", kernel->name, pc);
        tried[t->runs[pc]] = true;
        count++;
    }
    free(t->runs);
    return count;
}

typedef struct subject {
    const char *type;
    size_t input_count;
    tensor_shape shapes[2];
    size_t attr_count;
    op_attr attrs[4];
} subject;

static void remove_flags_of(const char *soc, sim_config config, const subject *op)
{
    size_t input_count = op->input_count;
    dev_profile *profile;
    op_plan *plan;
    op_tensor tensors[3];
    uint64_t addresses[4];
    aclsim_error error;
    assert_int_equal(dev_profile_load(soc, NULL, 0, &profile, &error), ACLSIM_OK);
    dev_chip chip = *dev_profile_chip(profile); /* small, so that every buffer is used again */
    chip.cube_cores = chip.vector_cores = 1;
    chip.ub_bytes = chip.l0c_bytes = 16 << 10;
    chip.l0a_bytes = chip.l0b_bytes = 4 << 10;
    chip.l1_bytes = 32 << 10;
    for (size_t i = 0; i < input_count; i++)
        tensors[i] = op_packed(ACLSIM_F16, &op->shapes[i]);
    op_call call = {op->type, tensors, input_count, NULL, 1, op->attrs, op->attr_count};
    if (op_infer(&call, &tensors[input_count], &error) != ACLSIM_OK)
        fail_msg("%s", error.message);
    call.outputs = &tensors[input_count];
    if (op_plan_get(&chip, &call, &plan, &error) != ACLSIM_OK)
        fail_msg("%s", error.message);

    config.mode = SIM_MODE_TIMING;
    trial t = {.f = fixture_open(config)};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        addresses[i] = fixture_alloc(t.f, NULL, 1 << 20);
    for (t.step = plan->steps; t.step < plan->steps + plan->step_count; t.step++) {
        for (size_t i = 0; i < t.step->arg_count; i++) {
            const plan_ref *ref = &t.step->args[i];
            t.args[i] = addresses[ref->base == PLAN_INPUT    ? ref->index
                                  : ref->base == PLAN_OUTPUT ? 2
                                                             : 3] +
                        ref->offset;
        }
        assert_true(remove_each_flag(&t) >= 4);
    }
    fixture_close(t.f);
    op_plan_release(plan);
    dev_profile_free(profile);
}

#define INTS(name, ...)                                                                            \
    {                                                                                              \
        name, OP_ATTR_INTS, COUNT_OF(((int64_t[]){__VA_ARGS__})), .ints = (int64_t[])              \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static void every_flag_of_our_kernels_is_missed(void **state)
{
    (void)state;
    const subject operators[] = {
        {"Add", 2, .shapes = {{1, {20000}}, {1, {20000}}}},
        {"SoftmaxV2", 1, .shapes = {{2, {64, 300}}}},
        {"MatMul", 2, .shapes = {{2, {200, 300}}, {2, {300, 150}}}},
        {"ReduceSumD", 1, {{2, {64, 600}}}, 1, {INTS("axes", 1)}},
        {"ReduceSumD", 1, {{2, {64, 6000}}}, 1, {INTS("axes", 0)}},
        {"TransposeD", 1, {{2, {160, 300}}}, 1, {INTS("perm", 1, 0)}},
        {"CumsumD", 1, .shapes = {{2, {16, 6000}}}},
        {"MaxPooling", 1, {{4, {1, 32, 30, 30}}}, 1, {INTS("ksize", 3, 3)}},
        {"Conv2D",
         2,
         {{4, {1, 48, 16, 16}}, {4, {96, 48, 3, 3}}},
         2,
         {INTS("strides", 1, 1, 1, 1), INTS("pads", 1, 1, 1, 1)}},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        remove_flags_of("Ascend910B2", fixture_split(), &operators[i]);
        remove_flags_of("Ascend910A", fixture_coupled(), &operators[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strided_sets_overlap_as_their_bytes_do),
        cmocka_unit_test(shadows_follow_plain_arrays),
        cmocka_unit_test(the_rules_inside_a_kernel),
        cmocka_unit_test(every_flag_of_our_kernels_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
