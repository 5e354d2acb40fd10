/* The vector templates on seeded shapes and strided views, with buffers down to 2 KiB. */
#include <math.h>
#include <stdlib.h>

#include "driver/kernels/fusion.h"
#include "driver/kernels/steps.h"
#include "isa/numbers/formats.h"
#include "sim/check/watch.h"
#include "tests/sim/fixture.h"

#define MAX_ELEMENTS 12000
#define MAX_TENSORS 4
#define UNTOUCHED 0x5a
#define INT_ATTR(name, value)                                                                      \
    {                                                                                              \
        name, OP_ATTR_INTS, 1, .ints = &(int64_t)                                                  \
        {                                                                                          \
            value                                                                                  \
        }                                                                                          \
    }

typedef struct tensor {
    op_tensor view;
    uint64_t address;
    double values[MAX_ELEMENTS]; /* broadcast to the case's shape; an output's are those expected */
} tensor;

static fixture *machine;
static dev_chip chip;
static tensor_shape shape;
static int64_t elements;
static tensor tensors[MAX_TENSORS];
static unsigned seed;

static int64_t below(int64_t limit)
{
    return rand_r(&seed) % limit;
}

static void start_case(void)
{
    static const int64_t lengths[] = {1, 2, 3, 5, 8, 16, 17, 32, 64, 67, 128, 300, 2049};
    static const int64_t ub_kib[] = {2, 4, 16, 192};
    do {
        shape.rank = 1 + (int)below(5);
        for (int d = 0; d < shape.rank; d++)
            shape.dims[d] = lengths[below(COUNT_OF(lengths))];
    } while (shape_check(&shape, NULL) || (elements = shape_elements(&shape)) > MAX_ELEMENTS);
    chip = (dev_chip){.vector_cores = 1 + below(5),
                      .ub_bytes = ub_kib[below(4)] << 10,
                      .flag_ids = 4,
                      .has_bf16 = true};
    sim_config config = below(2) ? fixture_split() : fixture_coupled();
    config.params.bytes[SIM_UB] = chip.ub_bytes;
    machine = fixture_open(config);
}

/* Where a view that broadcasts to the case's shape has the element. */
static int64_t offset_of(const op_tensor *view, int64_t index)
{
    int64_t offset = 0;
    for (int d = shape.rank - 1; d >= 0; index /= shape.dims[d--])
        offset += index % shape.dims[d] % view->shape.dims[d] * view->strides[d];
    return offset;
}

static char *element(const tensor *t, int64_t index)
{
    return (char *)fixture_data(machine, t->address) +
           offset_of(&t->view, index) * (int64_t)dtype_bytes(t->view.type);
}

/* A view that may be permuted, padded, stepped or reversed, with `unit_axes` of length 1. */
static tensor *make_tensor(int index, aclsim_dtype type, unsigned unit_axes)
{
    tensor *t = &tensors[index];
    t->view = (op_tensor){.type = type, .shape = shape};
    int order[SHAPE_MAX_RANK] = {0};
    bool permuted = below(3) == 0, plain = below(2);
    for (int i = 0; i < shape.rank; i++) {
        int other = permuted ? (int)below(i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t stride = plain || below(3) ? 1 : 2, first;
    for (int i = shape.rank - 1; i >= 0; i--) {
        int d = order[i];
        t->view.shape.dims[d] = unit_axes >> d & 1 ? 1 : shape.dims[d];
        t->view.strides[d] = plain || below(4) ? stride : -stride;
        stride = stride * t->view.shape.dims[d] + (plain ? 0 : below(3));
    }
    int64_t span = op_span_bytes(&t->view, &first);
    t->address = fixture_alloc(machine, NULL, span) - first;
    memset(fixture_data(machine, t->address + first), UNTOUCHED, span);
    return t;
}

static const double *make_input(int index, aclsim_dtype type, unsigned unit_axes)
{
    tensor *t = make_tensor(index, type, unit_axes);
    for (int64_t i = 0; i < elements; i++)
        num_store(type, element(t, i), num_from_double(type, (double)below(11), NULL));
    for (int64_t i = 0; i < elements; i++)
        t->values[i] = num_to_double(type, num_load(type, element(t, i)));
    return t->values;
}

static void run_plan(const op_plan *plan, size_t input_count)
{
    uint64_t workspace = fixture_alloc(machine, NULL, plan->workspace_bytes + 1);
    for (size_t s = 0; s < plan->step_count; s++) {
        const plan_step *step = &plan->steps[s];
        uint64_t args[PLAN_MAX_ARGS];
        assert_non_null(step->kernel);
        for (size_t i = 0; i < step->arg_count; i++) {
            const plan_ref *ref = &step->args[i];
            size_t index = ref->index + (ref->base == PLAN_OUTPUT ? input_count : 0);
            args[i] =
                (ref->base == PLAN_WORKSPACE ? workspace : tensors[index].address) + ref->offset;
        }
        sim_watch *watch = sim_watch_new(&machine->config.params, step->kernel, step->blocks, true);
        machine->observer = sim_watch_observer(watch);
        if (!fixture_launch(machine, step->kernel, step->blocks, args, step->arg_count))
            fail_msg("%s", machine->fault.message);
        assert_false(machine->stats.overflowed);
        const kernel_audit *audit = sim_watch_finish(watch, NULL);
        if (audit->flaw_count)
            fail_msg("%s", audit->flaws[0].message);
        sim_watch_free(watch);
    }
}

/* Runs the operator on the first tensors, checks the next one, and ends the case. */
static void check(const char *type, size_t input_count, const op_attr *attrs, size_t attr_count,
                  double tolerance)
{
    op_tensor views[MAX_TENSORS];
    for (size_t i = 0; i <= input_count; i++)
        views[i] = tensors[i].view;
    op_call call = {type, views, input_count, &views[input_count], 1, attrs, attr_count};
    op_plan *plan;
    aclsim_error error;
    if (op_plan_get(&chip, &call, &plan, &error) != ACLSIM_OK)
        fail_msg("%s: %s", shape_format(&shape).text, error.message);
    run_plan(plan, input_count);
    op_plan_release(plan);

    const tensor *y = &tensors[input_count];
    for (int64_t i = 0; i < elements; i++) {
        double value = num_to_double(y->view.type, num_load(y->view.type, element(y, i)));
        if (!(fabs(value - y->values[i]) <= tolerance))
            fail_msg("%s of %s: element %d is %g, not %g", type, shape_format(&shape).text, (int)i,
                     value, y->values[i]);
    }
    for (int64_t i = 0; i < elements; i++)
        memset(element(y, i), UNTOUCHED, dtype_bytes(y->view.type));
    int64_t first, span = op_span_bytes(&y->view, &first);
    const uint8_t *bytes = fixture_data(machine, y->address + first);
    assert_true(bytes[0] == UNTOUCHED && memcmp(bytes, bytes + 1, span - 1) == 0);
    fixture_close(machine);
}

static unsigned some_axes(void)
{
    return (unsigned)below(1 << shape.rank);
}

static aclsim_dtype some_type(void)
{
    static const aclsim_dtype types[] = {ACLSIM_F16, ACLSIM_F32, ACLSIM_BF16,
                                         ACLSIM_I8,  ACLSIM_I32, ACLSIM_I64};
    return types[below(COUNT_OF(types))];
}

static void copy_case(void)
{
    aclsim_dtype from = some_type(), to = below(2) ? from : some_type();
    const double *x = make_input(0, from, 0);
    memcpy(make_tensor(1, to, 0)->values, x, elements * sizeof *x);
    check("Cast", 1, NULL, 0, 0);
}

static void fill_case(void)
{
    aclsim_dtype type = some_type();
    make_input(0, type, 0);
    double *y = make_tensor(1, type, 0)->values;
    for (int64_t i = 0; i < elements; i++)
        y[i] = 7;
    check("Fills", 1, (op_attr[]){INT_ATTR("value", 7)}, 1, 0);
}

static void broadcast_case(void)
{
    aclsim_dtype type = some_type();
    unsigned unit_axes = some_axes();
    const double *a = make_input(0, type, unit_axes),
                 *b = make_input(1, type, some_axes() & ~unit_axes);
    double *y = make_tensor(2, type, 0)->values;
    for (int64_t i = 0; i < elements; i++)
        y[i] = a[i] - b[i];
    check("Sub", 2, NULL, 0, 0);
}

/* Indices that turn each line along the axis round. Their other axes may broadcast. */
static const double *make_rotation(int index, int axis)
{
    tensor *t = make_tensor(index, below(2) ? ACLSIM_I32 : ACLSIM_I64, some_axes() & ~(1U << axis));
    int64_t inner = 1, length = shape.dims[axis], turn = below(length);
    for (int d = shape.rank - 1; d >= 0; d--) {
        t->view.strides[d] *= t->view.shape.dims[d] > 1;
        inner *= d > axis ? shape.dims[d] : 1;
    }
    t->view.shape = shape;
    for (int64_t i = 0; i < elements; i++) {
        int64_t from = i / inner % length, to = (from + turn) % length;
        num_store(t->view.type, element(t, i), (uint64_t)(to - from % 2 * length));
        t->values[i] = (double)(i + (to - from) * inner);
    }
    return t->values;
}

static void gather_case(void)
{
    aclsim_dtype type = some_type();
    int axis = (int)below(shape.rank);
    const double *x = make_input(0, type, 0), *sources = make_rotation(1, axis);
    double *y = make_tensor(2, type, 0)->values;
    for (int64_t i = 0; i < elements; i++)
        y[i] = x[(int64_t)sources[i]];
    check("GatherElements", 2, (op_attr[]){INT_ATTR("dim", axis)}, 1, 0);
}

static void scatter_case(void)
{
    static const char *const reductions[] = {"none", "add", "mul"};
    int axis = (int)below(shape.rank), mode = (int)below(3);
    aclsim_dtype type = mode == 2 ? ACLSIM_F16 : some_type();
    const double *x = make_input(0, type, 0), *targets = make_rotation(1, axis);
    const double *updates = make_input(2, type, 0);
    double *y = make_tensor(3, type, 0)->values;
    for (int64_t i = 0; i < elements; i++) {
        int64_t to = (int64_t)targets[i];
        y[to] = mode == 2 ? x[to] * updates[i] : mode * x[to] + updates[i];
    }
    op_attr attrs[] = {INT_ATTR("axis", axis),
                       {"reduction", OP_ATTR_STRING, 1, .string = reductions[mode]}};
    check("ScatterElements", 3, attrs, 2, 0);
}

/* Windows of [N, H, W, C] that start one pixel before the image, and end within its padding. */
static void pooling_case(void)
{
    int64_t height = 1 + below(7), width = 1 + below(17), channels = 1 + below(80);
    int64_t size = 2 + below(2), stride = 1 + below(3);
    channels = below(2) ? round_up(channels, 16) : channels;
    aclsim_dtype type = below(2) ? ACLSIM_F16 : ACLSIM_F32;
    bool averages = below(2);
    shape = (tensor_shape){4, {1, height, width, channels}};
    elements = shape_elements(&shape);
    const double *x = make_input(0, type, 0);
    shape.dims[1] = (height + 2 - size) / stride + 1;
    shape.dims[2] = (width + 2 - size) / stride + 1;
    elements = shape_elements(&shape);
    double *y = make_tensor(1, type, 0)->values;
    for (int64_t i = 0; i < elements; i++) {
        y[i] = 0;
        for (int64_t tap = 0; tap < size * size; tap++) {
            int64_t row = i / channels / shape.dims[2] * stride + tap / size - 1;
            int64_t column = i / channels % shape.dims[2] * stride + tap % size - 1;
            bool inside = row >= 0 && row < height && column >= 0 && column < width;
            double value = inside ? x[(row * width + column) * channels + i % channels] : 0;
            y[i] = averages ? y[i] + value / (double)(size * size) : fmax(y[i], value);
        }
    }
    op_attr attrs[] = {{"ksize", OP_ATTR_INTS, 2, .ints = (int64_t[]){size, size}},
                       {"strides", OP_ATTR_INTS, 2, .ints = (int64_t[]){stride, stride}},
                       {"pads", OP_ATTR_INTS, 4, .ints = (int64_t[]){1, 1, 1, 1}},
                       {"data_format", OP_ATTR_STRING, 1, .string = "NHWC"},
                       INT_ATTR("exclusive", 0)};
    check(averages ? "AvgPoolV2" : "MaxPoolV3", 1, attrs, COUNT_OF(attrs), 0.005);
}

static void fused_case(void)
{
    const double *a = make_input(0, ACLSIM_F16, 0), *b = make_input(1, ACLSIM_F16, some_axes());
    const double *c = make_input(2, ACLSIM_I8, some_axes());
    double *y = make_tensor(3, ACLSIM_F16, 0)->values;
    for (int64_t i = 0; i < elements; i++)
        y[i] = c[i] ? a[i] * b[i] * 0.5 - b[i] : a[i];

    /* The second step passes the largest float16, so it must stay in float32. */
    const op_attr up[] = {INT_ATTR("value", 4096)},
                  down[] = {{"value", OP_ATTR_FLOATS, 1, .floats = &(float){0x1p-13F}}};
    const fusion_step steps[] = {
        {"Mul", NULL, 0, (int64_t[]){0, 1}, 2, ACLSIM_F16},
        {"Muls", up, 1, (int64_t[]){3}, 1, ACLSIM_F16},
        {"Muls", down, 1, (int64_t[]){4}, 1, ACLSIM_F16},
        {"Sub", NULL, 0, (int64_t[]){5, 1}, 2, ACLSIM_F16},
        {"Cast", NULL, 0, (int64_t[]){2}, 1, ACLSIM_BOOL},
        {"Select", NULL, 0, (int64_t[]){7, 6, 0}, 3, ACLSIM_F16},
    };
    const op_tensor inputs[] = {tensors[0].view, tensors[1].view, tensors[2].view};
    fusion_attrs fused;
    assert_true(fusion_describe(inputs, 3, steps, COUNT_OF(steps), &fused));
    check(FUSION_TYPE, 3, fused.attrs, fused.count, 0);
}

/* Each element gets the sum over the axes of those in line with it. */
static void sum_over(unsigned axes, const double *x, double *sums)
{
    static double totals[MAX_ELEMENTS];
    tensor_shape kept = shape;
    for (int d = 0; d < shape.rank; d++)
        kept.dims[d] = axes >> d & 1 ? 1 : shape.dims[d];
    op_tensor view = op_packed(ACLSIM_F64, &kept);
    memset(totals, 0, sizeof totals);
    for (int64_t i = 0; i < elements; i++)
        totals[offset_of(&view, i)] += x[i];
    for (int64_t i = 0; i < elements; i++)
        sums[i] = totals[offset_of(&view, i)];
}

static op_attr axes_attr(unsigned axes)
{
    static int64_t list[SHAPE_MAX_RANK];
    op_attr attr = {"axes", OP_ATTR_INTS, 0, .ints = list};
    for (int d = 0; d < shape.rank; d++)
        if (axes >> d & 1)
            list[attr.count++] = d;
    return attr;
}

static void reduction_case(void)
{
    unsigned axes = some_axes() | 1U << below(shape.rank);
    aclsim_dtype type = below(2) ? ACLSIM_F32 : ACLSIM_I32;
    const double *x = make_input(0, type, 0);
    sum_over(axes, x, make_tensor(1, type, axes)->values);
    check("ReduceSumD", 1, (op_attr[]){axes_attr(axes), INT_ATTR("keep_dims", 1)}, 2, 0);
}

static void softmax_case(void)
{
    unsigned axes = some_axes() | 1U << below(shape.rank);
    const double *x = make_input(0, ACLSIM_F32, 0);
    double *y = make_tensor(1, ACLSIM_F32, 0)->values;
    for (int64_t i = 0; i < elements; i++)
        y[i] = exp(x[i]);
    sum_over(axes, y, y);
    for (int64_t i = 0; i < elements; i++)
        y[i] = exp(x[i]) / y[i];
    check("SoftmaxV2", 1, (op_attr[]){axes_attr(axes)}, 1, 1e-6);
}

static void rms_norm_case(void)
{
    int first = (int)below(shape.rank);
    unsigned outer = (1U << first) - 1;
    const double *x = make_input(0, ACLSIM_F16, 0), *gamma = make_input(1, ACLSIM_F32, outer);
    double *y = make_tensor(2, ACLSIM_F16, 0)->values, count = 1;
    for (int d = first; d < shape.rank; d++)
        count *= (double)shape.dims[d];
    for (int64_t i = 0; i < elements; i++)
        y[i] = x[i] * x[i] / count;
    sum_over(~outer, y, y);
    for (int64_t i = 0; i < elements; i++)
        y[i] = x[i] / sqrt(y[i] + 1e-6) * gamma[i];
    check("RmsNorm", 2, (op_attr[]){INT_ATTR("begin_norm_axis", first)}, 1, 0.02);
}

static void running_sum_case(void)
{
    int axis = (int)below(shape.rank);
    int64_t step = op_packed(ACLSIM_F32, &shape).strides[axis];
    const double *x = make_input(0, ACLSIM_F32, 0);
    double *y = make_tensor(1, ACLSIM_F32, 0)->values;
    for (int64_t i = 0; i < elements; i++)
        y[i] = x[i] + (i / step % shape.dims[axis] ? y[i - step] : 0);
    check("CumsumD", 1, (op_attr[]){INT_ATTR("axis", axis)}, 1, 0);
}

typedef struct property {
    void (*run)(void);
    int cases;
} property;

static void test_property(void **state)
{
    const property *p = *state;
    seed = 1;
    for (int i = 0; i < p->cases; i++) {
        start_case();
        p->run();
    }
}

static void test_small_add_is_one_short_block_and_cached(void **state)
{
    (void)state;
    chip = (dev_chip){.vector_cores = 48, .ub_bytes = 192 << 10, .flag_ids = 8};
    op_tensor x = op_packed(ACLSIM_F16, &(tensor_shape){2, {8, 16}});
    op_call call = {"Add", (op_tensor[]){x, x}, 2, &x, 1, NULL, 0};
    op_plan *plan, *again;
    assert_int_equal(op_plan_get(&chip, &call, &plan, NULL), ACLSIM_OK);
    assert_int_equal(op_plan_get(&chip, &call, &again, NULL), ACLSIM_OK);
    assert_ptr_equal(plan, again);
    assert_int_equal(op_plan_steps(plan), 1);
    assert_int_equal(plan->steps[0].blocks, 1);
    assert_in_range(op_plan_kernel(plan, 0)->count, 4, 20);
    op_plan_release(plan);
    op_plan_release(again);
}

static void test_fusion_refuses_what_is_no_vector_kernel(void **state)
{
    (void)state;
    op_tensor half = op_packed(ACLSIM_F16, &(tensor_shape){1, {8}}), wide = half;
    wide.type = ACLSIM_I64;
    assert_true(fusion_accepts(&(op_call){"Gelu", &half, 1, NULL, 1, NULL, 0}));
    assert_true(fusion_accepts(&(op_call){"Cast", &wide, 1, &half, 1, NULL, 0}));
    assert_false(fusion_accepts(&(op_call){"Div", (op_tensor[]){wide, wide}, 2, NULL, 1, NULL, 0}));
    assert_false(fusion_accepts(&(op_call){"SoftmaxV2", &half, 1, NULL, 1, NULL, 0}));
    fusion_attrs fused;
    fusion_step takes_itself = {"Abs", NULL, 0, (int64_t[]){1}, 1, ACLSIM_F16};
    assert_false(fusion_describe(&half, 1, &takes_itself, 1, &fused));
}

#define PROPERTY(run, cases)                                                                       \
    {                                                                                              \
#run, test_property, NULL, NULL, &(property)                                               \
        {                                                                                          \
            run, cases                                                                             \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(copy_case, 150),
        PROPERTY(fill_case, 20),
        PROPERTY(broadcast_case, 150),
        PROPERTY(gather_case, 150),
        PROPERTY(scatter_case, 100),
        PROPERTY(pooling_case, 150),
        PROPERTY(fused_case, 60),
        PROPERTY(reduction_case, 150),
        PROPERTY(softmax_case, 100),
        PROPERTY(rms_norm_case, 60),
        PROPERTY(running_sum_case, 60),
        cmocka_unit_test(test_small_add_is_one_short_block_and_cached),
        cmocka_unit_test(test_fusion_refuses_what_is_no_vector_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
