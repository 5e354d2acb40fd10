/* The matrix product. Factors stay narrow in L0, and are widened a cache-sized piece at a time. */
#include <fenv.h>
#include <string.h>

#include "sim/cube/host.h"

#define PIECE_ROWS 256
#define EXACT_PRODUCTS_PER_UNIT 32
#define FUSED_PRODUCTS_PER_UNIT 2

typedef struct scratch {
    float b[CUBE_PIECE][CUBE_PIECE];
    float a[PIECE_ROWS][CUBE_PIECE];
    uint8_t start[CUBE_PIECE * CUBE_SUM_BYTES];
} scratch;
_Static_assert(sizeof(scratch) <= SIM_SCRATCH_BYTES, "the pieces must fit a core's scratch");

typedef struct product {
    const aclsim_mmad_operands *o;
    const cube_host *host;
    scratch *room;
    const uint8_t *a, *b, *bias;
    uint8_t *dst;
    int64_t depth, k_tiles, n_tiles;
} product;

static bool is_exact(const aclsim_mmad_operands *o)
{
    return o->type == ACLSIM_I8 || o->type == ACLSIM_F16;
}

static void widen_a(const product *p, int64_t row, int64_t rows, int64_t first_k, int64_t depth)
{
    for (int64_t i = 0; i < rows; i += CUBE_SIDE) {
        const uint8_t *tile =
            p->a + ((row + i) / CUBE_SIDE * p->k_tiles + first_k / p->depth) * CUBE_TILE_BYTES;
        for (int64_t k = 0; k < depth; k += p->depth, tile += CUBE_TILE_BYTES)
            p->host->widen(&p->room->a[i][k], tile, (aclsim_dtype)p->o->type,
                           min_i64(CUBE_SIDE, rows - i), p->depth);
    }
}

static void widen_b(const product *p, const uint8_t *tiles, int64_t depth, int64_t cols)
{
    for (int64_t k = 0; k < depth; k += p->depth, tiles += p->n_tiles * CUBE_TILE_BYTES)
        for (int64_t j = 0; j < cols; j += CUBE_SIDE)
            p->host->widen(&p->room->b[k][j], tiles + j / CUBE_SIDE * CUBE_TILE_BYTES,
                           (aclsim_dtype)p->o->type, p->depth, CUBE_SIDE);
}

static void multiply_rows(const product *p, int64_t row, int64_t rows, int64_t first_k)
{
    const aclsim_mmad_operands *o = p->o;
    cube_piece piece = {.dst_stride = cube_sum_stride(o->n),
                        .a = p->room->a[0],
                        .b = p->room->b[0],
                        .m = rows,
                        .k = min_i64(CUBE_PIECE, o->k - first_k),
                        .integer = o->type == ACLSIM_I8,
                        .exact = is_exact(o)};
    widen_a(p, row, rows, first_k, piece.k);
    for (int64_t col = 0; col < o->n; col += CUBE_PIECE) {
        int64_t cols = min_i64(CUBE_PIECE, o->n - col);
        piece.n = round_up(cols, CUBE_SIDE);
        piece.dst = p->dst + row * piece.dst_stride + col * CUBE_SUM_BYTES;
        if (o->accumulate || first_k > 0) {
            piece.start = piece.dst;
            piece.start_stride = piece.dst_stride;
        } else {
            piece.start = memset(p->room->start, 0, sizeof p->room->start);
            if (p->bias)
                memcpy(p->room->start, p->bias + col * CUBE_SUM_BYTES,
                       (size_t)cols * CUBE_SUM_BYTES);
        }
        const uint8_t *tiles =
            p->b + (first_k / p->depth * p->n_tiles + col / CUBE_SIDE) * CUBE_TILE_BYTES;
        if (rows == 1 && o->type == ACLSIM_F16 && p->host->multiply_row) {
            p->host->multiply_row(&piece, tiles, p->n_tiles * CUBE_TILE_BYTES);
        } else {
            widen_b(p, tiles, piece.k, piece.n);
            p->host->multiply(&piece);
        }
    }
}

/* Returns whether a sum overflowed. The host's own flag says so, at no cost for each element. */
static bool multiply(const product *p)
{
    if (fetestexcept(FE_OVERFLOW))
        feclearexcept(FE_OVERFLOW);
    for (int64_t row = 0; row < p->o->m; row += PIECE_ROWS)
        for (int64_t k = 0; k < max_i64(p->o->k, 1); k += CUBE_PIECE)
            multiply_rows(p, row, min_i64(PIECE_ROWS, p->o->m - row), k);
    return fetestexcept(FE_OVERFLOW) != 0;
}

/* Widening a factor costs about as much as a tile of rows; an inexact product calls fmaf. */
static int64_t portable_work(const product *p)
{
    int64_t products = (p->o->m + CUBE_SIDE) * p->o->k * p->n_tiles * CUBE_SIDE;
    return products / (is_exact(p->o) ? EXACT_PRODUCTS_PER_UNIT : FUSED_PRODUCTS_PER_UNIT);
}

bool cube_mmad(sim_core *core, const aclsim_mmad_operands *o, sim_event *event)
{
    const sim_params *params = core->params;
    if (!dtype_in_set(o->type, params->cube_types))
        return sim_raise(core, SIM_FAULT_UNSUPPORTED, "this chip's cube unit has no %s product",
                         dtype_name(o->type));
    if (!CUBE_CHECK(core, o, m, 0) || !CUBE_CHECK(core, o, k, 0) || !CUBE_CHECK(core, o, n, 0))
        return false;
    int64_t m_tiles = ceil_div(o->m, CUBE_SIDE), depth = cube_depth(o->type);
    product p = {.o = o,
                 .host = cube_host_for(core->simd),
                 .room = core->scratch,
                 .depth = depth,
                 .k_tiles = ceil_div(o->k, depth),
                 .n_tiles = ceil_div(o->n, CUBE_SIDE)};
    p.a = cube_span(core, SIM_L0A, o->a, m_tiles * p.k_tiles * CUBE_TILE_BYTES, SIM_READ, "a");
    if (!p.a)
        return false;
    p.b = cube_span(core, SIM_L0B, o->b, p.k_tiles * p.n_tiles * CUBE_TILE_BYTES, SIM_READ, "b");
    if (!p.b)
        return false;
    if (!o->accumulate && o->bias != -1) {
        p.bias = cube_span(core, SIM_BIAS, o->bias, o->n * CUBE_SUM_BYTES, SIM_READ, "bias");
        if (!p.bias)
            return false;
    }
    p.dst = cube_span(core, SIM_L0C, o->dst, o->m * cube_sum_stride(o->n),
                      o->accumulate ? SIM_READ_WRITE : SIM_WRITE, "dst");
    if (!p.dst)
        return false;

    int64_t step_depth = o->type == ACLSIM_F32 ? max_i64(params->cube_fp32_depth, 1) : depth;
    int64_t steps = m_tiles * p.n_tiles * ceil_div(o->k, step_depth);
    int64_t cycles = max_i64(steps, m_tiles * p.n_tiles);
    event->work.cycles = (uint32_t)(cycles + cycles * params->cube_extra_cycles / 1000);
    event->work.start_cycles = (uint32_t)params->cube_start_cycles;
    event->work.drain_cycles = (uint32_t)params->cube_drain_cycles;
    core->cube_flops += 2 * o->m * o->k * o->n;
    core->cube_peak_cycles += steps;
    if (core->compute && p.host == &cube_host_portable)
        core->slow_work += portable_work(&p);
    if (core->compute && o->n > 0 && multiply(&p))
        core->overflowed = true;
    return true;
}
