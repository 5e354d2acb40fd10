/* Convolution on the cube: the left factor is the image's windows, which im2col unfolds from L1. */
#include "driver/kernels/conv/conv.h"
#include "driver/kernels/product/cube.h"
#include "driver/kernels/product/product.h"
#include "driver/kernels/product/ring.h"
#include "driver/kernels/product/views.h"

#define MAX_GEOMETRY                                                                               \
    255 /* of taps, strides, dilations and pads; beyond it, unfolding is better                    \
         */
#define MAX_SLOWDOWN 8

enum { HEIGHT, WIDTH, PAD_TOP, PAD_LEFT }; /* cube_tile.window */

conv_span conv_emit_span(aclsim_builder *b, const conv *c, int axis, aclsim_value first_result,
                         aclsim_value results)
{
    int64_t size = view_dim(&c->x, axis + 1), stride = c->axes[axis].stride;
    aclsim_value start = emit_offset(b, -c->axes[axis].pad, first_result, stride);
    aclsim_value end = emit_offset(b, start + conv_reach(c, axis, 0), results, stride);
    aclsim_value first = aclsim_min(b, aclsim_max(b, start, 0), size);
    aclsim_value count = aclsim_sub(b, aclsim_max(b, aclsim_min(b, end, size), first), first);
    /* A reach that lies wholly past the image reads nothing, wherever it starts. */
    return (conv_span){first, count, aclsim_max(b, aclsim_sub(b, first, start), 0)};
}

/* A tile is some whole rows of the result, or a piece of one, so its pixels are consecutive. */
static int64_t tile_extent(const conv *c, int64_t pixels, int axis)
{
    int64_t width = view_dim(&c->y, 2);
    return axis == 0 ? max_i64(pixels / width, 1) : min_i64(pixels, width);
}

static cube_cut cut_pixels(const cube_job *job, int64_t rows)
{
    const conv *c = job->context;
    cube_cut cut = {1, 1, 1};
    for (int axis = 0; axis < 2; axis++) {
        int64_t size = view_dim(&c->y, axis + 1),
                tiles = ceil_div(size, tile_extent(c, rows, axis));
        int64_t extent = ceil_div(size, tiles);
        cut.rows *= extent;
        cut.tiles *= tiles;
        cut.held *= min_i64(conv_reach(c, axis, extent), view_dim(&c->x, axis + 1));
    }
    return cut;
}

static void locate(aclsim_builder *b, const cube_job *job, const cube_cut *cut, aclsim_value index,
                   cube_tile *tile)
{
    const conv *c = job->context;
    int64_t across = ceil_div(view_dim(&c->y, 2), tile_extent(c, cut->rows, 1));
    const aclsim_value place[] = {aclsim_div(b, index, across), aclsim_rem(b, index, across)};
    tile->row = 0;
    tile->rows = 1;
    for (int axis = 0; axis < 2; axis++) {
        int64_t size = view_dim(&c->y, axis + 1), extent = tile_extent(c, cut->rows, axis);
        aclsim_value first = aclsim_mul(b, place[axis], extent);
        aclsim_value count = emit_piece(b, size, first, extent);
        conv_span span = conv_emit_span(b, c, axis, first, count);
        tile->row = emit_offset(b, first, tile->row, size);
        tile->rows = aclsim_mul(b, tile->rows, count);
        tile->window[HEIGHT + axis] = span.count;
        tile->window[PAD_TOP + axis] = span.pad;
        tile->address[PRODUCT_A] = emit_offset(b, tile->address[PRODUCT_A], span.first,
                                               view_stride_bytes(&c->x, axis + 1));
    }
}

static void fetch(aclsim_builder *b, const cube_job *job, const cube_cut *cut,
                  const cube_tile *tile, const cube_chunk *chunk)
{
    const conv *c = job->context;
    int64_t size = (int64_t)dtype_bytes(job->type);
    ACLSIM_EMIT(b, load_nz, .type = job->type, .dst = chunk->address,
                .src = emit_offset(b, tile->address[PRODUCT_A], chunk->first, size),
                .rows = tile->window[WIDTH], .cols = chunk->depth, .src_stride = job->a.stride,
                .pitch = cut->held, .planes = tile->window[HEIGHT],
                .dst_plane = aclsim_mul(b, tile->window[WIDTH], ACLSIM_BLOCK_BYTES),
                .src_plane = view_stride_bytes(&c->x, 1));
}

static void feed(aclsim_builder *b, const cube_job *job, const cube_cut *cut, const cube_tile *tile,
                 const cube_chunk *chunk, aclsim_value dst, aclsim_value first_col,
                 aclsim_value cols)
{
    const conv *c = job->context;
    ACLSIM_EMIT(b, im2col, .type = job->type, .dst = dst, .src = chunk->address, .rows = tile->rows,
                .cols = cols, .pitch = cut->held, .first_col = first_col,
                .height = tile->window[HEIGHT], .width = tile->window[WIDTH],
                .out_width = tile_extent(c, cut->rows, 1), .filter_h = view_dim(&c->filter, 1),
                .filter_w = view_dim(&c->filter, 2), .stride_h = c->axes[0].stride,
                .stride_w = c->axes[1].stride, .dilation_h = c->axes[0].dilation,
                .dilation_w = c->axes[1].dilation, .pad_top = tile->window[PAD_TOP],
                .pad_left = tile->window[PAD_LEFT]);
}

static const cube_left left_windows = {cut_pixels, locate, fetch, feed};

/* Whether the tensor is rows of channels, with one stride from pixel to pixel. */
static bool has_even_pixels(plan_tensor t)
{
    return view_is_dense(&t, -1) &&
           plan_view_reshape(
               &t, DIMS(view_dim(&t, 0), view_dim(&t, 1) * view_dim(&t, 2), view_dim(&t, 3)));
}

static int64_t pixel_stride(const plan_tensor *t)
{
    return view_stride_bytes(t, view_dim(t, 2) > 1 ? 2 : 1);
}

static cube_job describe(const conv *c)
{
    int64_t size = (int64_t)dtype_bytes(c->x.view.type);
    aclsim_dtype bias_type = c->bias ? c->bias->view.type : ACLSIM_NO_TYPE;
    cube_job job = {.type = c->x.view.type,
                    .result_type = c->y.view.type,
                    .bias_type = bias_type,
                    .relu = c->relu,
                    .m = view_dim(&c->y, 1) * view_dim(&c->y, 2),
                    .k = view_dim(&c->filter, -1),
                    .n = view_dim(&c->y, -1) / c->groups,
                    .refs = {c->x.ref, c->filter.ref, c->y.ref, c->bias ? c->bias->ref : c->y.ref},
                    .a = {true, view_stride_bytes(&c->x, 2), 0},
                    .b = {true, view_stride_bytes(&c->filter, 0), pixel_stride(&c->filter)},
                    .c_stride = pixel_stride(&c->y),
                    .left = &left_windows,
                    .context = c,
                    .taps = view_dim(&c->filter, 1) * view_dim(&c->filter, 2),
                    .feed_slowdown = min_i64(c->axes[1].stride, MAX_SLOWDOWN) - 1};
    batch_append(&job.batch, (batch_dim){view_dim(&c->y, 0),
                                         {[PRODUCT_A] = view_stride_bytes(&c->x, 0),
                                          [PRODUCT_C] = view_stride_bytes(&c->y, 0)}});
    batch_append(&job.batch, (batch_dim){c->groups,
                                         {job.k * size, job.n * job.b.stride,
                                          job.n * (int64_t)dtype_bytes(job.result_type),
                                          job.n * (int64_t)dtype_bytes(bias_type)}});
    return job;
}

static bool has_plain_geometry(const conv *c)
{
    for (int axis = 0; axis < 2; axis++) {
        const conv_axis *a = &c->axes[axis];
        if (max_i64(max_i64(a->stride, a->dilation), a->pad) > MAX_GEOMETRY)
            return false;
    }
    return view_dim(&c->filter, 1) * view_dim(&c->filter, 2) <= MAX_GEOMETRY;
}

/* Describes a tensor as its packed copy will be, so that the tiling can be tried first. */
static bool repack_unless(bool usable, plan_tensor *t, aclsim_dtype type)
{
    if (usable && t->view.type == type)
        return false;
    t->view = op_packed(type, &t->view.shape);
    return true;
}

aclsim_status conv_on_cube(planner *p, const conv *c, bool *done, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    aclsim_dtype type = product_factor_type(c->x.view.type, c->filter.view.type);
    *done = false;
    if (!dtype_in_set(type, chip->cube_types) || !has_plain_geometry(c))
        return ACLSIM_OK;
    conv ready = *c;
    bool ends = product_cube_gives(chip, type, c->y.view.type) &&
                (!c->bias || (product_cube_takes_bias(chip, type, c->bias->view.type) &&
                              view_is_dense(c->bias, 0)));
    product_ending rest = {0};
    if (!ends) {
        rest = (product_ending){.bias = c->bias, .relu = c->relu};
        ready.bias = NULL;
        ready.relu = false;
    }
    bool copy_x = repack_unless(view_is_dense(&c->x, -1), &ready.x, type);
    bool copy_filter = repack_unless(has_even_pixels(c->filter), &ready.filter, type);
    bool copy_y = repack_unless(ends && has_even_pixels(c->y), &ready.y,
                                ends ? c->y.view.type : product_sum_type(type));
    cube_job job = describe(&ready);
    cube_tiling tiling;
    *done = cube_choose_tiling(chip, &job, &tiling);
    if (!*done)
        return ACLSIM_OK;

    plan_tensor x = c->x, filter = c->filter;
    if (copy_x)
        TRY(plan_repack(p, &x, type, error));
    if (copy_filter)
        TRY(plan_repack(p, &filter, type, error));
    if (copy_y)
        ready.y = plan_temporary(p, job.result_type, &c->y.view.shape);
    job.refs[PRODUCT_A] = x.ref;
    job.refs[PRODUCT_B] = filter.ref;
    job.refs[PRODUCT_C] = ready.y.ref;
    TRY(cube_plan_kernel(p, &job, &tiling, error));
    return copy_y ? plan_product_ending(p, &c->y, &ready.y, 1, &rest, error) : ACLSIM_OK;
}
