/* Chooses a tile: long bursts for every operand, and the same share of the work for every core. */
#include "driver/kernels/vector/vector.h"

#define LEAST_TILE_ELEMENTS 1024 /* less is not worth another core's start-up */
#define ALIGNED_ELEMENTS 256     /* tiles that start at a multiple of it move at the full rate */
#define LEAST_BURST_ELEMENTS 16
#define LEAST_PARTIAL_FOLD 64 /* a partial reduction should shrink the data about so much */

int transposed_axis(const op_tensor *view, unsigned axes)
{
    int contiguous = -1, last = -1;
    for (int d = 0; d < view->shape.rank; d++) {
        if (has_axis(axes, d) && view->strides[d]) {
            last = d;
            contiguous = view->strides[d] == 1 ? d : contiguous;
        }
    }
    return contiguous == last ? -1 : contiguous;
}

/* The largest power of two whose square is at most `area`. */
static int64_t square_side(int64_t area)
{
    int64_t side = 1;
    while (4 * side * side <= area)
        side *= 2;
    return side;
}

/* Sets what the tile needs before it grows from the inside out. */
static bool seed(const expr *e, int64_t most, bool partial, int64_t *extent)
{
    const int64_t *dims = e->shape.dims;
    int last = e->shape.rank - 1;
    int64_t elements = 1, fold = min_i64(LEAST_PARTIAL_FOLD, max_i64(2, square_side(most)));
    for (int d = last; d >= 0; d--) {
        extent[d] = 1;
        if (has_axis(e->reduced, d))
            extent[d] = partial ? min_i64(dims[d], ceil_div(fold, elements)) : dims[d];
        elements *= extent[d];
    }
    if (e->reduced && !partial && !has_axis(e->reduced, last)) {
        /* A scan has no other way, so it puts up with short bursts. */
        bool scans = false;
        for (int n = 0; n < e->node_count; n++)
            scans |= e->nodes[n].kind == EXPR_SCAN;
        extent[last] = scans ? 1 : min_i64(dims[last], LEAST_BURST_ELEMENTS);
        elements *= extent[last];
    }
    for (int i = 0; i < e->input_count && elements <= most; i++) {
        int axis = transposed_axis(&e->inputs[i].view, ~0U);
        if (axis >= 0 && extent[axis] == 1) {
            extent[axis] = min_i64(dims[axis], square_side(most / elements));
            elements *= extent[axis];
        }
    }
    return elements <= most;
}

/* An extent near `wanted` that shares out `length` evenly, and keeps the tiles' starts aligned. */
static int64_t even_extent(int64_t length, int64_t wanted, int64_t most, int64_t inner)
{
    int64_t unit = ALIGNED_ELEMENTS;
    while (unit > 1 && (unit * inner % (2 * ALIGNED_ELEMENTS) == 0 || unit > wanted / 8))
        unit /= 2;
    if (inner == 1 && wanted >= ACLSIM_BLOCK_BYTES)
        unit = max_i64(unit, LEAST_BURST_ELEMENTS);
    int64_t extent = min_i64(round_up(wanted, unit), round_down(most, unit));
    return min_i64(length, round_up(ceil_div(length, ceil_div(length, extent)), unit));
}

bool tiling_choose(const expr *e, int64_t cores, int64_t most, bool partial, tiling *t)
{
    const int64_t *dims = e->shape.dims;
    unsigned all = (1U << e->shape.rank) - 1;
    int64_t total = shape_elements(&e->shape);
    if (most < 1)
        return false;
    int64_t rounds = ceil_div(ceil_div(total, cores), most);
    int64_t wanted = min_i64(most, max_i64(ceil_div(total, cores * rounds), LEAST_TILE_ELEMENTS));
    if (!seed(e, wanted, partial, t->extent) && !seed(e, most, partial, t->extent))
        return false;

    for (int d = e->shape.rank - 1; d >= 0; d--) {
        int64_t others = extent_product(t->extent, all & ~(1U << d));
        int64_t extent = min_i64(ceil_div(wanted, others), most / others);
        if (extent >= dims[d] || t->extent[d] == dims[d]) {
            t->extent[d] = dims[d];
            continue;
        }
        int64_t inner = extent_product(t->extent, all & ~((2U << d) - 1));
        extent = even_extent(dims[d], extent, most / others, inner);
        t->extent[d] = max_i64(t->extent[d], extent);
        break;
    }
    for (int d = 0; d < e->shape.rank; d++)
        t->count[d] = ceil_div(dims[d], t->extent[d]);
    t->elements = extent_product(t->extent, all);
    t->tiles = extent_product(t->count, all);
    t->blocks = ceil_div(t->tiles, ceil_div(t->tiles, cores));
    return true;
}
