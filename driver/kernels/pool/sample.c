/* Sampling images at positions that are data: GridSample and RoiAlign. */
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/indexed.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"
#include "driver/kernels/pool/taps.h"

#define MOST_SAMPLES 1024 /* along one side of a bin */
#define LONGEST_SIDE (1 << 24)

/* Along the image's height, and its width. */
typedef struct tap_tables {
    plan_tensor indices[2], weights[2];
} tap_tables;

static aclsim_status write_taps(planner *p, tap_tables *t, int side, ex index, ex weight,
                                aclsim_error *error)
{
    expr *e = index.owner;
    t->indices[side] = plan_temporary(p, ACLSIM_I32, &e->shape);
    t->weights[side] = plan_temporary(p, ACLSIM_F32, &e->shape);
    expr_output(&t->indices[side], index);
    expr_output(&t->weights[side], weight);
    return expr_plan(p, e, error);
}

/*
 * Gathers the taps that `job` has begun to describe, and reduces them, weighted, over the axes in
 * which y has a length of 1. The dense tensor's channels are its last axis.
 */
static aclsim_status plan_samples(planner *p, indexed *job, const tensor_shape *shape,
                                  const tap_tables *t, aclsim_opcode reduction,
                                  const plan_tensor *y, aclsim_error *error)
{
    TRY(shape_check(shape, error));
    job->dense = plan_temporary(p, job->table.view.type, shape);
    job->table_strides[shape->rank - 1] = job->table.view.strides[1];
    for (int side = 0; side < 2; side++)
        job->picks[job->count++] = (index_axis){2 + side, t->indices[side]};
    TRY(plan_gather(p, job, error));

    expr e;
    expr_init(&e, shape, 0);
    for (int d = 0; d < shape->rank; d++)
        e.reduced |= (unsigned)(y->view.shape.dims[d] != shape->dims[d]) << d;
    ex value = ex_widen(ex_input(&e, &job->dense));
    ex weight = ex_mul(ex_input(&e, &t->weights[0]), ex_input(&e, &t->weights[1]));
    expr_output(y, ex_reduce(reduction, ex_mul(value, ex_cast(ex_type(value), weight))));
    return expr_plan(p, &e, error);
}

/* Sees [N, C, H, W] as [taps..., N, H, W, C]. */
static plan_tensor under_taps(plan_tensor y, int tap_axes)
{
    view_move_axis(&y.view, 1, 3);
    for (int i = 0; i < tap_axes; i++)
        view_insert_axis(&y.view, 0, 1, 0, NULL);
    return y;
}

static aclsim_status check_image(const op_call *call, aclsim_error *error)
{
    const tensor_shape *x = &call->inputs[0].shape;
    TRY(check_type(&call->inputs[0], 0, TYPES_FLOAT, error));
    TRY(check_type(&call->inputs[1], 1, TYPES_FLOAT, error));
    TRY(check_rank(call, 0, 4, 4, error));
    if (min_i64(x->dims[2], x->dims[3]) < 1 || max_i64(x->dims[2], x->dims[3]) > LONGEST_SIDE)
        return set_error(error, ACLSIM_INVALID, "cannot sample %s", shape_format(x).text);
    return ACLSIM_OK;
}

/* ---- GridSample ---- */

enum { ZEROS, BORDER, REFLECTION };

typedef struct grid {
    filter filter;
    int padding;
    bool corners;
} grid;

static aclsim_status read_grid(const op_call *call, grid *g, aclsim_error *error)
{
    static const filter filters[] = {FILTER_LINEAR, FILTER_LINEAR, FILTER_NEAREST, FILTER_CUBIC,
                                     FILTER_CUBIC};
    int mode;
    TRY(read_choice(call, "mode", CHOICES("bilinear", "linear", "nearest", "bicubic", "cubic"),
                    &mode, error));
    *g = (grid){filters[mode], ZEROS, op_attr_int(call, "align_corners", 0)};
    return read_choice(call, "padding_mode", CHOICES("zeros", "border", "reflection"), &g->padding,
                       error);
}

static aclsim_status grid_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    const int64_t *x = call->inputs[0].shape.dims, *points = call->inputs[1].shape.dims;
    grid g;
    TRY(read_grid(call, &g, error));
    TRY(check_image(call, error));
    TRY(check_rank(call, 1, 4, 4, error));
    outputs[0] =
        (op_tensor){.type = call->inputs[0].type, .shape = {4, {x[0], x[1], points[1], points[2]}}};
    return check_input(call, 1, call->inputs[1].type,
                       &(tensor_shape){4, {x[0], points[1], points[2], 2}}, error);
}

static ex reflect(ex position, double low, double span)
{
    if (span == 0)
        return position;
    ex offset = ex_sub(position, low);
    ex turns = ex_convert(ACLSIM_F32, ex_div(offset, 2 * span), ACLSIM_ROUND_RINT);
    return ex_add(ex_abs(ex_fma(turns, -2 * span, offset)), low);
}

/* The axes are [taps down, taps across, N, H, W, C]. */
static aclsim_status grid_taps(planner *p, const plan_call *c, const grid *g, tensor_shape shape,
                               int side, tap_tables *t, aclsim_error *error)
{
    int64_t length = c->inputs[0].view.shape.dims[2 + side];
    double last = (double)length - 1, span = g->corners ? last : last + 1;
    plan_tensor points = plan_slice(&c->inputs[1], 3, 1 - side, 1, 1);
    shape.dims[1 - side] = shape.dims[5] = 1;
    expr e;
    expr_init(&e, &shape, 0);
    ex position = ex_mul(ex_add(ex_cast(ACLSIM_F32, ex_input(&e, &points)), 1), span / 2);
    position = ex_sub(position, g->corners ? 0 : 0.5);
    if (g->padding == REFLECTION && g->filter == FILTER_NEAREST)
        position = reflect(position, (last - span) / 2, span);
    ex tap = ex_convert(ACLSIM_F32, position, ACLSIM_ROUND_RINT);
    ex weight = ex_constant(&e, ACLSIM_F32, 1);
    if (g->filter != FILTER_NEAREST) {
        tap =
            ex_add(ex_floor(position), ex_add(ex_position(&e, side), 1 - filter_radius(g->filter)));
        weight = tap_weight(g->filter, CUBIC_COEFFICIENT, ex_sub(tap, position));
    }
    if (g->padding == ZEROS)
        weight = ex_select(ex_within(tap, 0, last), weight, 0);
    if (g->padding == REFLECTION)
        tap = reflect(tap, (last - span) / 2, span);
    return write_taps(p, t, side, tap_index(tap, length), weight, error);
}

static aclsim_status grid_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    grid g;
    tap_tables t;
    TRY(read_grid(c->call, &g, error));
    plan_tensor y = under_taps(c->outputs[0], 2);
    tensor_shape shape = y.view.shape;
    shape.dims[0] = shape.dims[1] = g.filter == FILTER_NEAREST ? 1 : 2 * filter_radius(g.filter);
    for (int side = 0; side < 2; side++)
        TRY(grid_taps(p, c, &g, shape, side, &t, error));
    indexed job = {.table = c->inputs[0], .table_strides = {[2] = c->inputs[0].view.strides[0]}};
    return plan_samples(p, &job, &shape, &t, ACLSIM_OP_vadd, &y, error);
}

/* ---- RoiAlign ---- */

typedef struct regions {
    int takes_maximum, starts_at_corner;
    int64_t samples;
} regions;

static aclsim_status read_regions(const op_call *call, regions *r, aclsim_error *error)
{
    r->samples = op_attr_int(call, "sampling_ratio", 0);
    if (r->samples < 1 || r->samples > MOST_SAMPLES)
        return set_error(error, ACLSIM_UNSUPPORTED, "sampling_ratio must be from 1 to %d",
                         MOST_SAMPLES);
    TRY(read_choice(call, "mode", CHOICES("avg", "max"), &r->takes_maximum, error));
    return read_choice(call, "coordinate_transformation_mode",
                       CHOICES("half_pixel", "output_half_pixel"), &r->starts_at_corner, error);
}

static aclsim_status regions_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    const op_tensor *x = &call->inputs[0], *batches = &call->inputs[2];
    int64_t count = shape_elements(&batches->shape);
    regions r;
    TRY(read_regions(call, &r, error));
    TRY(check_image(call, error));
    TRY(check_type(batches, 2, TYPES_INTEGER, error));
    TRY(check_rank(call, 2, 1, 1, error));
    outputs[0] =
        (op_tensor){.type = x->type,
                    .shape = {4,
                              {count, x->shape.dims[1], op_attr_int(call, "output_height", 1),
                               op_attr_int(call, "output_width", 1)}}};
    return check_input(call, 1, call->inputs[1].type, &(tensor_shape){2, {count, 4}}, error);
}

/* The axes are [taps down, taps across, samples down, samples across, regions, H, W, C]. */
enum { SAMPLES = 2, REGIONS = 4, BINS, REGION_CHANNELS = BINS + 2 };

static plan_tensor along_regions(plan_tensor tensor)
{
    op_tensor view = {.type = tensor.view.type,
                      .shape = {SHAPE_MAX_RANK, {1, 1, 1, 1, 1, 1, 1, 1}}};
    view.shape.dims[REGIONS] = tensor.view.shape.dims[0];
    view.strides[REGIONS] = tensor.view.strides[0];
    return (plan_tensor){view, tensor.ref};
}

static ex region_edge(expr *e, const plan_call *c, const regions *r, int column)
{
    plan_tensor edges = along_regions(plan_slice(&c->inputs[1], 1, column, 1, 1));
    return ex_fma(ex_cast(ACLSIM_F32, ex_input(e, &edges)),
                  op_attr_float(c->call, "spatial_scale", 1), r->starts_at_corner ? 0 : -0.5);
}

static aclsim_status region_taps(planner *p, const plan_call *c, const regions *r,
                                 tensor_shape shape, int side, tap_tables *t, aclsim_error *error)
{
    int64_t length = c->inputs[0].view.shape.dims[2 + side];
    int other = 1 - side;
    shape.dims[other] = shape.dims[SAMPLES + other] = shape.dims[BINS + other] = 1;
    shape.dims[REGION_CHANNELS] = 1;
    expr e;
    expr_init(&e, &shape, 0);
    ex start = region_edge(&e, c, r, other), size = ex_sub(region_edge(&e, c, r, other + 2), start);
    ex bin = ex_div(r->starts_at_corner ? ex_max(size, 1) : size, (double)shape.dims[BINS + side]);
    ex part = ex_div(ex_add(ex_position(&e, SAMPLES + side), 0.5), (double)r->samples);
    ex position = ex_fma(ex_add(ex_position(&e, BINS + side), part), bin, start);
    ex inside = ex_clamp(position, 0, (double)length - 1);
    ex tap = ex_add(ex_floor(inside), ex_position(&e, side));
    ex weight = tap_weight(FILTER_LINEAR, 0, ex_sub(tap, inside));
    weight = ex_select(ex_within(position, -1, (double)length), weight, 0);
    return write_taps(p, t, side, tap_index(tap, length),
                      r->takes_maximum ? weight : ex_div(weight, (double)r->samples), error);
}

static aclsim_status regions_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    regions r;
    tap_tables t;
    TRY(read_regions(c->call, &r, error));
    plan_tensor y = under_taps(c->outputs[0], REGIONS);
    tensor_shape shape = y.view.shape;
    shape.dims[0] = shape.dims[1] = 2;
    shape.dims[SAMPLES] = shape.dims[SAMPLES + 1] = r.samples;
    TRY(shape_check(&shape, error));
    for (int side = 0; side < 2; side++)
        TRY(region_taps(p, c, &r, shape, side, &t, error));
    indexed job = {.table = c->inputs[0], .count = 1, .picks = {{0, along_regions(c->inputs[2])}}};
    return plan_samples(p, &job, &shape, &t, r.takes_maximum ? ACLSIM_OP_vmax : ACLSIM_OP_vadd, &y,
                        error);
}

const op_def op_sample_defs[] = {
    {"GridSample", 2, 2, 1, 1, 0, grid_infer, grid_plan, NULL},
    {"RoiAlign", 3, 3, 1, 1, 0, regions_infer, regions_plan, NULL},
    {0},
};
