/* The cube instructions against plain loops and hand arithmetic, at every SIMD level. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "isa/base/dtype.h"
#include "isa/base/shape.h"
#include "tests/sim/fixture.h"

#define L1_B 0x20000
#define L1_BIAS 0x40000
#define MOST 80

static const sim_simd levels[] = {SIM_SIMD_PORTABLE, SIM_SIMD_AVX2, SIM_SIMD_AVX512};
static uint32_t seed = 1;

static uint32_t draw(uint32_t limit)
{
    seed = seed * 1664525U + 1013904223U;
    return (seed >> 8) % limit;
}

/* Writes a random element, made from its fields, and returns its value. */
static float put_random(aclsim_dtype type, uint8_t *element)
{
    int fraction = type == ACLSIM_F16 ? 10 : type == ACLSIM_BF16 ? 7 : 23;
    int width = 8 * (int)dtype_bytes(type), exponent = (int)draw(8) - 4;
    uint32_t sign = draw(2), digits = draw(1U << fraction);
    uint32_t bits = sign << (width - 1) | digits |
                    (uint32_t)(exponent + (type == ACLSIM_F16 ? 15 : 127)) << fraction;
    memcpy(element, &bits, dtype_bytes(type));
    if (type == ACLSIM_I8)
        return (float)(int8_t)bits;
    return ldexpf((float)(digits + (1U << fraction)), exponent - fraction) * (sign ? -1.0F : 1.0F);
}

typedef struct product {
    aclsim_dtype type, result;
    int64_t m, k, n;
    bool transpose[2], bias, relu;
} product;

/* Arguments: A, B, the bias and the result. The sum over k takes two `mmad`s. */
static aclsim_kernel *product_kernel(const product *p, bool split)
{
    aclsim_builder *b = aclsim_builder_new("product", ACLSIM_ENGINE_CUBE);
    int64_t size = dtype_table[p->type].bytes, half = round_down(p->k / 2, 32 / size);
    int64_t row_bytes = p->n * (int64_t)dtype_bytes(p->result);
    for (int i = 0; i < 2; i++) {
        int64_t side = i ? p->n : p->m, cols = p->transpose[i] == i ? p->k : side;
        ACLSIM_EMIT(b, load_nz, .type = p->type, .dst = i * L1_B, .src = aclsim_arg(b, i),
                    .rows = p->transpose[i] == i ? side : p->k, .cols = cols,
                    .src_stride = cols * size, .pitch = MOST);
    }
    ACLSIM_EMIT(b, load_l1, .dst = L1_BIAS, .src = aclsim_arg(b, 2), .bytes = p->bias * 4 * p->n);
    ACLSIM_EMIT(b, load_bias, .type = p->type == ACLSIM_I8 ? ACLSIM_I32 : ACLSIM_F32, .dst = 0,
                .src = L1_BIAS, .count = p->n);
    for (int part = 0; part < 2; part++) {
        int64_t depth = part ? p->k - half : half, down = part * half * 32;
        int64_t across = part * half * size * MOST;
        ACLSIM_EMIT(b, load_a, .type = p->type, .dst = 0, .src = p->transpose[0] ? down : across,
                    .rows = p->m, .cols = depth, .pitch = MOST, .transpose = p->transpose[0]);
        ACLSIM_EMIT(b, load_b, .type = p->type, .dst = 0,
                    .src = L1_B + (p->transpose[1] ? across : down), .rows = depth, .cols = p->n,
                    .pitch = MOST, .transpose = p->transpose[1]);
        ACLSIM_EMIT(b, mmad, .type = p->type, .dst = 0, .a = 0, .b = 0, .m = p->m, .k = depth,
                    .n = p->n, .accumulate = part, .bias = p->bias ? 0 : -1);
    }
    if (split) {
        ACLSIM_EMIT(b, store_c, .type = p->result, .dst = aclsim_arg(b, 3), .src = 0, .rows = p->m,
                    .cols = p->n, .dst_stride = row_bytes, .relu = p->relu);
    } else {
        ACLSIM_EMIT(b, move_c, .type = p->result, .dst = 0, .src = 0, .rows = p->m, .cols = p->n,
                    .dst_stride = 512, .relu = p->relu);
        ACLSIM_EMIT(b, store, .dst = aclsim_arg(b, 3), .src = 0, .bytes = row_bytes, .rows = p->m,
                    .dst_stride = row_bytes, .src_stride = 512);
    }
    return fixture_build(b);
}

static fixture *open_chip(bool split, sim_simd simd)
{
    sim_config config = split ? fixture_split() : fixture_coupled();
    config.simd = simd;
    return fixture_open(config);
}

static void check_random_product(fixture *f, const product *p)
{
    static uint8_t factors[2][MOST * MOST * 4];
    static float values[2][MOST][MOST]; /* by row or column, then k */
    for (int i = 0; i < 2; i++)
        for (int64_t s = 0, side = i ? p->n : p->m; s < side; s++)
            for (int64_t k = 0; k < p->k; k++) {
                int64_t at = p->transpose[i] == i ? s * p->k + k : k * side + s;
                values[i][s][k] = put_random(p->type, factors[i] + at * dtype_bytes(p->type));
            }
    union {
        float real;
        int32_t whole;
    } bias[MOST], sum, *got;
    for (int j = 0; j < MOST; j++)
        if (p->type == ACLSIM_I8)
            bias[j].whole = p->bias * (j - 40) * 1000003;
        else
            bias[j].real = p->bias ? (float)(j - 40) / 3 : 0;
    uint64_t c = fixture_alloc(f, NULL, (size_t)(p->m * p->n) * 4);
    assert_runs(f, product_kernel(p, f->config.params.split), 1,
                FIXTURE_ARGS(fixture_alloc(f, factors[0], sizeof factors[0]),
                             fixture_alloc(f, factors[1], sizeof factors[1]),
                             fixture_alloc(f, bias, sizeof bias), c));
    got = fixture_data(f, c);
    for (int64_t at = 0; at < p->m * p->n; at++) {
        const float *x = values[0][at / p->n], *y = values[1][at % p->n];
        sum = bias[at % p->n];
        for (int64_t k = 0; k < p->k; k++)
            if (p->type == ACLSIM_I8)
                sum.whole += (int32_t)x[k] * (int32_t)y[k];
            else
                sum.real = fmaf(x[k], y[k], sum.real);
        assert_int_equal(got[at].whole, p->relu && sum.whole < 0 ? 0 : sum.whole);
    }
    assert_int_equal(f->stats.cube_flops, 2 * p->m * p->k * p->n);
    assert_false(f->stats.overflowed);
}

static void products_are_fused_sums_in_the_order_of_k(void **state)
{
    (void)state;
    static const aclsim_dtype types[] = {ACLSIM_F16, ACLSIM_I8, ACLSIM_BF16, ACLSIM_F32};
    static const int64_t sizes[] = {0, 1, 2, 7, 16, 17, 31, 33, 48, 65, 79, MOST};
    for (int run = 0; run < 6; run++) {
        fixture *f = open_chip(run % 2, levels[run / 2]);
        for (int i = 0; f && i < 100; i++) {
            aclsim_dtype type = types[draw(run % 2 ? 4 : 2)];
            int64_t dims[3];
            for (int d = 0; d < 3; d++)
                dims[d] = sizes[draw(COUNT_OF(sizes))];
            product p = {type,    type == ACLSIM_I8 ? ACLSIM_I32 : ACLSIM_F32,
                         dims[0], dims[1],
                         dims[2], {i & 1, i & 2},
                         i & 4,   i & 8};
            check_random_product(f, &p);
        }
        if (f)
            fixture_close(f);
    }
}

/* One row of 19 equal results of x * y, so that both the wide and the ragged ways out are taken. */
static void results_round_and_overflow_on_the_way_out(void **state)
{
    (void)state;
    static const struct {
        float x, y;
        aclsim_dtype type;
        bool relu, overflows;
        uint32_t ieee, saturated;
    } cases[] = {
        {2049, 1, ACLSIM_F16, false, false, 0x6800, 0x6800}, /* ties go to even */
        {2051, -1, ACLSIM_F16, false, false, 0xe802, 0xe802},
        {0x1.8p-24F, 1, ACLSIM_F16, false, false, 2, 2},
        {257, 1, ACLSIM_BF16, false, false, 0x4380, 0x4380},
        {259, 1, ACLSIM_BF16, false, false, 0x4382, 0x4382},
        {65519, 1, ACLSIM_F16, false, false, 0x7bff, 0x7bff},
        {65520, 1, ACLSIM_F16, false, true, 0x7c00, 0x7bff},
        {60000, -2, ACLSIM_F16, false, true, 0xfc00, 0xfbff},
        {60000, -2, ACLSIM_F16, true, false, 0, 0},
        {INFINITY, 1, ACLSIM_F16, false, false, 0x7c00, 0x7bff},
        {INFINITY, 0, ACLSIM_F16, true, false, 0x7e00, 0},
        {1e30F, 1e30F, ACLSIM_BF16, false, true, 0x7f80, 0x7f7f},
        {1e30F, 1e30F, ACLSIM_F32, false, true, 0x7f800000, 0x7f800000},
    };
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        fixture *f = open_chip(true, levels[level]);
        for (size_t run = 0; f && run < 2 * COUNT_OF(cases); run++) {
            size_t i = run / 2, size = dtype_bytes(cases[i].type);
            product p = {ACLSIM_F32, cases[i].type, 1, 1, 19, .relu = cases[i].relu};
            float row[19];
            for (int j = 0; j < p.n; j++)
                row[j] = cases[i].y;
            uint64_t c = fixture_alloc(f, NULL, sizeof row);
            f->saturate = run % 2;
            assert_runs(f, product_kernel(&p, true), 1,
                        FIXTURE_ARGS(fixture_alloc(f, &cases[i].x, sizeof(float)),
                                     fixture_alloc(f, row, sizeof row), c, c));
            for (int j = 0; j < p.n; j++)
                assert_memory_equal((uint8_t *)fixture_data(f, c) + j * size,
                                    f->saturate ? &cases[i].saturated : &cases[i].ieee, size);
            assert_int_equal(f->stats.overflowed, cases[i].overflows);
        }
        if (f)
            fixture_close(f);
    }
}

/* A product with the identity shows what im2col made. */
static void im2col_unfolds_windows(void **state)
{
    (void)state;
    enum { HEIGHT = 5, WIDTH = 7, CHANNELS = 64, PIXELS = 19, COLS = 128 };
    static int8_t image[HEIGHT][WIDTH][CHANNELS], identity[COLS][COLS];
    for (size_t i = 0; i < sizeof image; i++)
        ((int8_t *)image)[i] = (int8_t)draw(256);
    for (int i = 0; i < COLS; i++)
        identity[i][i] = 1;
    fixture *f = open_chip(true, SIM_SIMD_AUTO);
    uint64_t c = fixture_alloc(f, NULL, sizeof(int32_t[PIXELS][COLS]));
    aclsim_kernel *kernel = fixture_assemble(
        ".kernel unfold cube\n arg r1, 0\n arg r2, 1\n arg r3, 2\n"
        "load_nz.i8 dst=0, src=r1, rows=7, cols=64, src_stride=64, pitch=40, planes=5,\n"
        "  dst_plane=7*32, src_plane=7*64\n"
        "load_nz.i8 dst=8192, src=r2, rows=128, cols=128, src_stride=128, pitch=128\n"
        "im2col.i8 dst=0, src=0, rows=19, cols=128, pitch=40, first_row=2, first_col=4*32,\n"
        "  height=5, width=7, out_width=4, filter_h=2, filter_w=3, stride_w=2, dilation_h=2,\n"
        "  pad_top=1, pad_left=1, pad_value=-9\n"
        "load_b.i8 dst=0, src=8192, rows=128, cols=128, pitch=128\n"
        "mmad.i8 dst=0, a=0, b=0, m=19, k=128, n=128\n"
        "store_c.i32 dst=r3, src=0, rows=19, cols=128, dst_stride=512\n end\n");
    assert_runs(f, kernel, 1,
                FIXTURE_ARGS(fixture_alloc(f, image, sizeof image),
                             fixture_alloc(f, identity, sizeof identity), c));
    const int32_t *got = fixture_data(f, c);
    for (int pixel = 2; pixel < 2 + PIXELS; pixel++)
        for (int col = 4 * 32; col < 4 * 32 + COLS; col++) {
            int tap = col / 32 % 6, y = pixel / 4 + tap / 3 * 2 - 1,
                x = pixel % 4 * 2 + tap % 3 - 1;
            bool inside = y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH;
            assert_int_equal(*got++, inside ? image[y][x][col / (6 * 32) * 32 + col % 32] : -9);
        }
    fixture_close(f);
}

static bool run_line(fixture *f, const char *engine, const char *line)
{
    char text[400];
    snprintf(text, sizeof text, ".kernel k %s\n arg r1, 0\n %s\n end\n", engine, line);
    return fixture_run(f, fixture_assemble(text), 1, FIXTURE_ARGS(fixture_alloc(f, NULL, 1024)));
}

static void costs_count_whole_tiles_in_full_and_timing_mode(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        int cycles;
    } cases[] = {
        {"mmad.f16 dst=0, a=0, b=0, m=128, k=64, n=256", 8 * 4 * 16},
        {"mmad.f16 dst=0, a=0, b=0, m=17, k=1, n=33", 2 * 1 * 3},
        {"mmad.i8 dst=0, a=0, b=0, m=16, k=96, n=16", 3},
        {"mmad.f32 dst=0, a=0, b=0, m=16, k=18, n=16", 5},
        {"load_a.f16 dst=0, src=0, rows=17, cols=64, pitch=32", 2 + 8 * 512 / 256},
        {"load_b.f16 dst=0, src=0, rows=64, cols=17, pitch=64", 2 + 8 * 512 / 128},
        {"load_bias.f16 dst=0, src=0, count=256", 512 / 32},
        {"im2col.f16 dst=0, src=0, rows=16, cols=48, pitch=64, height=1, width=64, out_width=16, "
         "stride_w=2",
         2 + 3 * 512 / 128},
    };
    for (int timing = 0; timing < 2; timing++) {
        sim_config config = fixture_split();
        config.mode = timing ? SIM_MODE_TIMING : SIM_MODE_FULL;
        fixture *f = fixture_open(config);
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            assert_true(run_line(f, "cube", cases[i].line));
            assert_int_equal(fixture_event(f, 1)->work.cycles, cases[i].cycles);
        }
        fixture_close(f);
    }
}

static void mistakes_are_faults(void **state)
{
    (void)state;
    static const struct {
        bool split;
        sim_fault_kind kind;
        const char *line, *message;
    } cases[] = {
        {true, SIM_FAULT_RANGE, "mmad.f16 dst=0, a=0, b=0, m=256, k=16, n=256", "dst"},
        {true, SIM_FAULT_RANGE, "mmad.f16 dst=0, a=0, b=0, m=16, k=16, n=272, bias=0", "bias"},
        {true, SIM_FAULT_ALIGNMENT, "mmad.f16 dst=0, a=32, b=0, m=16, k=16, n=16", "512"},
        {true, SIM_FAULT_OPERAND, "mmad.f16 dst=0, a=0, b=0, m=16, k=-1, n=16", "`k` is -1"},
        {true, SIM_FAULT_OPERAND, "load_a.i8 dst=0, src=0, rows=1, cols=0x7000000000, pitch=1",
         "`cols`"},
        {true, SIM_FAULT_RANGE, "load_b.f16 dst=0, src=0, rows=16, cols=64, pitch=8192", "src"},
        {true, SIM_FAULT_OPERAND,
         "load_nz.f16 dst=0, src=r1, rows=8, cols=8, src_stride=16, pitch=4", "`pitch`"},
        {true, SIM_FAULT_RANGE,
         "load_nz.f16 dst=0, src=r1, rows=8, cols=8, src_stride=200, pitch=8", "out of bounds"},
        {true, SIM_FAULT_OPERAND,
         "im2col.f16 dst=0, src=0, rows=1, cols=9, pitch=1, height=1, width=1, out_width=1",
         "multiples of 16"},
        {true, SIM_FAULT_RANGE, "store_c.f32 dst=r1, src=0, rows=17, cols=16, dst_stride=64",
         "out of bounds"},
        {true, SIM_FAULT_UNSUPPORTED, "move_c.f32 dst=0, src=0, rows=1, cols=1, dst_stride=32",
         "cannot run `move_c`"},
        {false, SIM_FAULT_UNSUPPORTED, "store_c.f32 dst=r1, src=0, rows=1, cols=1, dst_stride=4",
         "cannot run `store_c`"},
        {false, SIM_FAULT_UNSUPPORTED, "mmad.f32 dst=0, a=0, b=0, m=1, k=1, n=1", "no float32"},
    };
    fixture *chips[] = {open_chip(false, SIM_SIMD_AUTO), open_chip(true, SIM_SIMD_AUTO)};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fixture *f = chips[cases[i].split];
        if (run_line(f, "cube", cases[i].line) || f->fault.kind != cases[i].kind ||
            !strstr(f->fault.message, cases[i].message))
            fail_msg("%s gave: %s", cases[i].line, f->fault.message);
    }
    assert_false(run_line(chips[1], "vector", "mmad.f16 dst=0, a=0, b=0, m=1, k=1, n=1"));
    assert_int_equal(chips[1]->fault.kind, SIM_FAULT_UNSUPPORTED);
    fixture_close(chips[0]);
    fixture_close(chips[1]);
}

static void atomic_stores_add_every_block(void **state)
{
    (void)state;
    fixture *f = open_chip(true, SIM_SIMD_AUTO);
    const float bias[] = {1.5F, -2}, want[] = {4.5F, -6, 0, 4.5F, -6};
    uint64_t c = fixture_alloc(f, NULL, sizeof want);
    aclsim_kernel *kernel = fixture_assemble(
        ".kernel k cube\n arg r1, 0\n arg r2, 1\n load_l1 dst=0, src=r1, bytes=8\n"
        "load_bias.f32 dst=0, src=0, count=2\n mmad.f16 dst=0, a=0, b=0, m=2, k=0, n=2, bias=0\n"
        "store_c.f32 dst=r2, src=0, rows=2, cols=2, dst_stride=12, atomic=add\n end\n");
    assert_runs(f, kernel, 3, FIXTURE_ARGS(fixture_alloc(f, bias, sizeof bias), c));
    assert_memory_equal(fixture_data(f, c), want, sizeof want);
    fixture_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_fused_sums_in_the_order_of_k),
        cmocka_unit_test(results_round_and_overflow_on_the_way_out),
        cmocka_unit_test(im2col_unfolds_windows),
        cmocka_unit_test(costs_count_whole_tiles_in_full_and_timing_mode),
        cmocka_unit_test(mistakes_are_faults),
        cmocka_unit_test(atomic_stores_add_every_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
