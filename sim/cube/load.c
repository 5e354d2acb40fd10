/* The ways in: global memory to L1 as NZ, and L1 to L0A, L0B and the bias table. */
#include "isa/numbers/formats.h"
#include "sim/cube/host.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define BLOCK ACLSIM_BLOCK_BYTES
#define LINE_BYTES 64
#define BAND_ROWS 8

/* A band of rows at a time: whole host cache lines are written while the next band is fetched. */
static void copy_to_nz(uint8_t *dst, int64_t panel_bytes, const uint8_t *src, int64_t stride,
                       int64_t rows, int64_t bytes)
{
    int64_t whole = round_down(bytes, BLOCK);
    for (int64_t first = 0; first < rows; first += BAND_ROWS) {
        int64_t end = min_i64(first + BAND_ROWS, rows);
        int64_t ahead = end + BAND_ROWS <= rows ? BAND_ROWS * stride : 0;
        uint8_t *panel = dst;
        for (int64_t at = 0; at < whole; at += BLOCK, panel += panel_bytes)
            for (int64_t row = first; row < end; row++) {
                if (at % LINE_BYTES == 0)
                    __builtin_prefetch(src + row * stride + at + ahead, 0, 2);
                memcpy(panel + row * BLOCK, src + row * stride + at, BLOCK);
            }
        for (int64_t row = first; whole < bytes && row < end; row++) {
            memset(panel + row * BLOCK, 0, BLOCK);
            memcpy(panel + row * BLOCK, src + row * stride + whole, (size_t)(bytes - whole));
        }
    }
}

bool cube_load_nz(sim_core *core, const aclsim_load_nz_operands *o, sim_event *event)
{
    if (!CUBE_CHECK(core, o, rows, 0) || !CUBE_CHECK(core, o, cols, 0) ||
        !CUBE_CHECK(core, o, pitch, o->rows) || !CUBE_CHECK(core, o, planes, 0))
        return false;
    int64_t bytes = o->cols * (int64_t)dtype_bytes(o->type), panels = ceil_div(bytes, BLOCK);
    if (o->planes * panels * o->rows > core->bytes[SIM_L1] / BLOCK)
        return sim_raise(core, SIM_FAULT_RANGE, "the source is larger than L1");
    sim_range to = {(uint64_t)o->dst, o->rows * BLOCK, panels,
                    o->pitch * BLOCK, o->planes,       o->dst_plane};
    sim_range from = {(uint64_t)o->src, bytes, o->rows, o->src_stride, o->planes, o->src_plane};
    uint8_t *dst = sim_local(core, SIM_L1, &to, SIM_WRITE, BLOCK, "dst"), *src;
    if (!dst || !sim_global(core, &from, SIM_READ, SIM_ROUTE_GM_TO_L1_NZ, event, &src))
        return false;
    if (!core->compute || !src || !bytes || !o->rows)
        return true;
    for (int64_t plane = 0; plane < o->planes; plane++)
        copy_to_nz(dst + plane * o->dst_plane, o->pitch * BLOCK, src + plane * o->src_plane,
                   o->src_stride, o->rows, bytes);
    return true;
}

/* ---- L1 to L0 ---- */

#ifdef __SSE2__
#define SQUARE_BYTES 16

/* Interleaving the first half of the rows with the second, log2(side) times, transposes them. */
static inline __attribute__((always_inline)) void
transpose_square(uint8_t *dst, int64_t dst_stride, const uint8_t *src, int64_t src_stride, int size)
{
    const int side = SQUARE_BYTES / size;
    __m128i rows[SQUARE_BYTES], mixed[SQUARE_BYTES];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        rows[i] = _mm_loadu_si128((const __m128i *)(src + i * src_stride));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(side); round++) {
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; i++) {
            __m128i x = rows[i], y = rows[i + side / 2];
            mixed[2 * i] = size == 1   ? _mm_unpacklo_epi8(x, y)
                           : size == 2 ? _mm_unpacklo_epi16(x, y)
                                       : _mm_unpacklo_epi32(x, y);
            mixed[2 * i + 1] = size == 1   ? _mm_unpackhi_epi8(x, y)
                               : size == 2 ? _mm_unpackhi_epi16(x, y)
                                           : _mm_unpackhi_epi32(x, y);
        }
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        _mm_storeu_si128((__m128i *)(dst + i * dst_stride), rows[i]);
}
#else
#define SQUARE_BYTES 4

static inline void transpose_square(uint8_t *dst, int64_t dst_stride, const uint8_t *src,
                                    int64_t src_stride, int size)
{
    for (int i = 0; i < SQUARE_BYTES / size; i++)
        for (int j = 0; j < SQUARE_BYTES / size; j++)
            memcpy(dst + j * dst_stride + i * size, src + i * src_stride + j * size, (size_t)size);
}
#endif

static inline __attribute__((always_inline)) void
transpose_tile(uint8_t *dst, const uint8_t *src, int64_t rows, int64_t cols, int size)
{
    for (int64_t i = 0; i < rows; i += SQUARE_BYTES / size)
        for (int64_t j = 0; j < cols; j += SQUARE_BYTES / size)
            transpose_square(dst + (j * rows + i) * size, rows * size, src + (i * cols + j) * size,
                             cols * size, size);
}

/* A matrix in L1, as it is stored, and the shape of the tiles to cut it into. */
typedef struct nz_matrix {
    const uint8_t *data;
    int64_t size, rows, cols, panel_bytes;
    int64_t tile_rows, tile_cols;
} nz_matrix;

/* One tile, row-major and padded with zeros: in place if L1 already has it so, else in `room`. */
static const uint8_t *find_tile(const nz_matrix *m, int64_t row, int64_t col, uint8_t *room)
{
    int64_t first = col * m->size, width = m->tile_cols * m->size;
    int64_t rows = min_i64(m->tile_rows, m->rows - row);
    int64_t bytes = min_i64(width, (m->cols - col) * m->size);
    const uint8_t *src = m->data + first / BLOCK * m->panel_bytes + row * BLOCK + first % BLOCK;
    bool whole = rows * bytes == CUBE_TILE_BYTES;
    if (whole && width == BLOCK)
        return src;
    if (!whole)
        memset(room, 0, CUBE_TILE_BYTES);
    for (int64_t at = 0; at < bytes; at += BLOCK) {
        const uint8_t *panel = src + at / BLOCK * m->panel_bytes;
        for (int64_t i = 0; i < rows; i++)
            if (bytes - at >= BLOCK)
                memcpy(room + i * width + at, panel + i * BLOCK, BLOCK);
            else
                memcpy(room + i * width + at, panel + i * BLOCK, (size_t)(bytes - at));
    }
    return room;
}

/* A tile of whole blocks, of which the last rows may be padding. */
static inline void copy_blocks(uint8_t *dst, const uint8_t *src, int64_t rows)
{
#pragma GCC unroll 16
    for (int64_t row = 0; row < CUBE_SIDE; row++)
        if (row < rows)
            memcpy(dst + row * BLOCK, src + row * BLOCK, BLOCK);
        else
            memset(dst + row * BLOCK, 0, BLOCK);
}

static void copy_tiles(uint8_t *dst, const nz_matrix *m, bool transpose, const cube_host *host)
{
    _Alignas(LINE_BYTES) uint8_t room[CUBE_TILE_BYTES];
    int64_t down = ceil_div(m->rows, m->tile_rows), across = ceil_div(m->cols, m->tile_cols);
    for (int64_t j = 0; j < across; j++) {
        int64_t i = 0;
        bool is_panel = m->tile_rows == CUBE_SIDE && (j + 1) * m->tile_cols <= m->cols;
        if (is_panel && !transpose) {
            for (; i < down; i++)
                copy_blocks(dst + (i * across + j) * CUBE_TILE_BYTES,
                            m->data + j * m->panel_bytes + i * CUBE_TILE_BYTES,
                            m->rows - i * CUBE_SIDE);
        } else if (is_panel && m->size == 2 && host->transpose) {
            i = m->rows / CUBE_SIDE;
            host->transpose(dst + j * down * CUBE_TILE_BYTES, m->data + j * m->panel_bytes, i);
        }
        for (; i < down; i++) {
            const uint8_t *tile = find_tile(m, i * m->tile_rows, j * m->tile_cols, room);
            uint8_t *to = dst + (transpose ? j * down + i : i * across + j) * CUBE_TILE_BYTES;
            if (!transpose)
#pragma GCC unroll 8
                for (int at = 0; at < CUBE_TILE_BYTES; at += LINE_BYTES)
                    memcpy(to + at, tile + at, LINE_BYTES);
            else if (m->size == 2)
                transpose_tile(to, tile, CUBE_SIDE, CUBE_SIDE, 2);
            else if (m->size == 4)
                transpose_tile(to, tile, m->tile_rows, m->tile_cols, 4);
            else
                transpose_tile(to, tile, m->tile_rows, m->tile_cols, 1);
        }
    }
}

static bool load_factor(sim_core *core, const aclsim_load_a_operands *o, sim_space space,
                        sim_event *event)
{
    if (!CUBE_CHECK(core, o, rows, 0) || !CUBE_CHECK(core, o, cols, 0) ||
        !CUBE_CHECK(core, o, pitch, 0))
        return false;
    bool transpose = o->transpose != 0, k_along_cols = (space == SIM_L0A) != transpose;
    int64_t depth = cube_depth(o->type);
    nz_matrix m = {.size = (int64_t)dtype_bytes(o->type),
                   .rows = transpose ? o->cols : o->rows,
                   .cols = transpose ? o->rows : o->cols,
                   .panel_bytes = o->pitch * BLOCK,
                   .tile_rows = k_along_cols ? CUBE_SIDE : depth,
                   .tile_cols = k_along_cols ? depth : CUBE_SIDE};
    int64_t bytes = ceil_div(m.rows, m.tile_rows) * ceil_div(m.cols, m.tile_cols) * CUBE_TILE_BYTES;
    sim_range from = cube_rows(o->src, m.rows * BLOCK, ceil_div(m.cols, depth), m.panel_bytes);
    m.data = sim_local(core, SIM_L1, &from, SIM_READ, BLOCK, "src");
    uint8_t *dst = m.data ? cube_span(core, space, o->dst, bytes, SIM_WRITE, "dst") : NULL;
    if (!dst)
        return false;
    cube_charge(event, space == SIM_L0A ? &core->params->l1_to_l0a : &core->params->l1_to_l0b,
                bytes);
    if (core->compute)
        copy_tiles(dst, &m, transpose, cube_host_for(core->simd));
    return true;
}

bool cube_load_a(sim_core *core, const aclsim_load_a_operands *o, sim_event *event)
{
    return load_factor(core, o, SIM_L0A, event);
}

bool cube_load_b(sim_core *core, const aclsim_load_b_operands *o, sim_event *event)
{
    aclsim_load_a_operands same = {.type = o->type,
                                   .dst = o->dst,
                                   .src = o->src,
                                   .rows = o->rows,
                                   .cols = o->cols,
                                   .pitch = o->pitch,
                                   .transpose = o->transpose};
    return load_factor(core, &same, SIM_L0B, event);
}

bool cube_load_bias(sim_core *core, const aclsim_load_bias_operands *o, sim_event *event)
{
    if (core->bytes[SIM_BIAS] == 0)
        return sim_raise(core, SIM_FAULT_UNSUPPORTED, "this chip has no bias table");
    if (!CUBE_CHECK(core, o, count, 0))
        return false;
    aclsim_dtype type = (aclsim_dtype)o->type;
    int64_t size = (int64_t)dtype_bytes(type), bytes = o->count * CUBE_SUM_BYTES;
    const uint8_t *src = cube_span(core, SIM_L1, o->src, o->count * size, SIM_READ, "src");
    uint8_t *dst = src ? cube_span(core, SIM_BIAS, o->dst, bytes, SIM_WRITE, "dst") : NULL;
    if (!dst)
        return false;
    cube_charge(event, &core->params->l1_to_bias, o->count * size);
    for (int64_t i = 0; core->compute && i < o->count; i++)
        num_store(ACLSIM_U32, dst + i * CUBE_SUM_BYTES,
                  (uint64_t)num_to_register(type, num_load(type, src + i * size)));
    return true;
}
