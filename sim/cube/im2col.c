/* Unfolds the windows of an image in L1 into the left factor of a product. */
#include "isa/numbers/formats.h"
#include "sim/cube/cube.h"

#define BLOCK ACLSIM_BLOCK_BYTES
#define MAX_SLOWDOWN 8 /* published: strides slow the path down to an eighth at worst */

static bool check(sim_core *core, const aclsim_im2col_operands *o)
{
    if (!CUBE_CHECK(core, o, rows, 0) || !CUBE_CHECK(core, o, cols, 0) ||
        !CUBE_CHECK(core, o, pitch, 0) || !CUBE_CHECK(core, o, first_row, 0) ||
        !CUBE_CHECK(core, o, first_col, 0) || !CUBE_CHECK(core, o, height, 0) ||
        !CUBE_CHECK(core, o, width, 0) || !CUBE_CHECK(core, o, out_width, 1) ||
        !CUBE_CHECK(core, o, filter_h, 1) || !CUBE_CHECK(core, o, filter_w, 1) ||
        !CUBE_CHECK(core, o, stride_h, 1) || !CUBE_CHECK(core, o, stride_w, 1) ||
        !CUBE_CHECK(core, o, dilation_h, 1) || !CUBE_CHECK(core, o, dilation_w, 1) ||
        !CUBE_CHECK(core, o, pad_top, -CUBE_MAX_EXTENT) ||
        !CUBE_CHECK(core, o, pad_left, -CUBE_MAX_EXTENT))
        return false;
    int64_t depth = cube_depth(o->type);
    if (o->cols % depth || o->first_col % depth)
        return sim_raise(core, SIM_FAULT_OPERAND,
                         "`cols` and `first_col` must be multiples of %d for %s", (int)depth,
                         dtype_name(o->type));
    return true;
}

/* Fills one row of tiles: up to 16 output pixels from `pixel` on. */
static void unfold_pixels(uint8_t *dst, const uint8_t *panel, const aclsim_im2col_operands *o,
                          int64_t pixel, int64_t count, const uint8_t *padding)
{
    int64_t top[CUBE_SIDE], left[CUBE_SIDE];
    int64_t out_y = pixel / o->out_width, out_x = pixel % o->out_width;
    for (int64_t i = 0; i < count; i++) {
        top[i] = out_y * o->stride_h - o->pad_top;
        left[i] = out_x * o->stride_w - o->pad_left;
        if (++out_x == o->out_width)
            out_x = 0, out_y++;
    }
    const int64_t depth = cube_depth(o->type), tap = o->first_col / depth;
    const uint64_t height = (uint64_t)o->height, width = (uint64_t)o->width;
    int64_t tap_x = tap % o->filter_w, tap_y = tap / o->filter_w % o->filter_h, panel_at = 0;
    for (int64_t col = 0; col < o->cols; col += depth, dst += CUBE_TILE_BYTES) {
        int64_t down = tap_y * o->dilation_h, across = tap_x * o->dilation_w;
        for (int64_t i = 0; i < count; i++) {
            uint64_t y = (uint64_t)(top[i] + down), x = (uint64_t)(left[i] + across);
            bool inside = y < height && x < width;
            memcpy(dst + i * BLOCK, inside ? panel + panel_at + (y * width + x) * BLOCK : padding,
                   BLOCK);
        }
        if (count < CUBE_SIDE)
            memset(dst + count * BLOCK, 0, (size_t)(CUBE_SIDE - count) * BLOCK);
        if (++tap_x == o->filter_w)
            tap_x = 0, tap_y++;
        if (tap_y == o->filter_h)
            tap_y = 0, panel_at += o->pitch * BLOCK;
    }
}

bool cube_im2col(sim_core *core, const aclsim_im2col_operands *o, sim_event *event)
{
    if (!check(core, o))
        return false;
    aclsim_dtype type = (aclsim_dtype)o->type;
    int64_t depth = cube_depth(type), panel_cols = o->filter_h * o->filter_w * depth;
    int64_t first = o->first_col / panel_cols;
    int64_t panels = o->cols ? ceil_div(o->first_col + o->cols, panel_cols) - first : 0;
    int64_t band_bytes = o->cols / depth * CUBE_TILE_BYTES;
    int64_t bytes = ceil_div(o->rows, CUBE_SIDE) * band_bytes;
    sim_range from = cube_rows(o->src, o->height * o->width * BLOCK, panels, o->pitch * BLOCK);
    from.address += (uint64_t)(first * o->pitch * BLOCK);
    const uint8_t *src = sim_local(core, SIM_L1, &from, SIM_READ, BLOCK, "src");
    uint8_t *dst = src ? cube_span(core, SIM_L0A, o->dst, bytes, SIM_WRITE, "dst") : NULL;
    if (!dst)
        return false;
    cube_charge(event, &core->params->l1_to_l0a, bytes * min_i64(o->stride_w, MAX_SLOWDOWN));
    if (!core->compute || !bytes)
        return true;

    uint8_t padding[BLOCK];
    uint64_t bits = num_from_register(type, o->pad_value, NULL);
    for (size_t at = 0; at < BLOCK; at += dtype_bytes(type))
        num_store(type, padding + at, bits);
    for (int64_t row = 0; row < o->rows; row += CUBE_SIDE, dst += band_bytes)
        unfold_pixels(dst, src, o, o->first_row + row, min_i64(CUBE_SIDE, o->rows - row), padding);
    return true;
}
