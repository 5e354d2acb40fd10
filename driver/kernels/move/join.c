/* Operators that are a few copies between views: joining, tiling and regrouping tensors. */
#include <stdlib.h>

#include "driver/kernels/move/concat.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

/* ---- Concat and Pack ---- */

typedef enum join_kind { AXIS_ATTRIBUTE, AXIS_FIRST, AXIS_LAST, AXIS_NEW } join_kind;

typedef struct join {
    size_t first, end; /* the inputs to join */
    int axis;
    bool stacks;
} join;

static aclsim_status read_join(const op_def *def, const op_call *call, join *j, aclsim_error *error)
{
    join_kind kind = *(const join_kind *)def->data;
    *j = (join){kind == AXIS_FIRST, call->input_count - (kind == AXIS_LAST), 0, kind == AXIS_NEW};
    size_t input = kind == AXIS_FIRST ? 0 : kind == AXIS_LAST ? j->end : NO_INPUT;
    const op_tensor *axis = op_input(call, input);
    if (input != NO_INPUT && (!axis || !axis->constant || shape_elements(&axis->shape) != 1))
        return set_error(error, ACLSIM_INVALID, "input %zu must be the axis, known on the host",
                         input);
    return list_axis(call, input, j->stacks ? "axis" : "concat_dim", 0,
                     call->inputs[j->first].shape.rank + j->stacks, &j->axis, error);
}

static aclsim_status join_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    join j;
    TRY(read_join(def, call, &j, error));
    op_tensor y = call->inputs[j.first];
    int64_t length = 0;
    for (size_t i = j.first; i < j.end; i++) {
        const op_tensor *x = &call->inputs[i];
        if (!j.stacks && x->shape.rank == y.shape.rank)
            length += y.shape.dims[j.axis] = x->shape.dims[j.axis];
        TRY(check_input(call, i, y.type, &y.shape, error));
    }
    if (j.stacks)
        TRY(view_insert_axis(&y, j.axis, (int64_t)j.end, 0, error));
    else
        y.shape.dims[j.axis] = length;
    outputs[0] = y;
    return ACLSIM_OK;
}

static aclsim_status join_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    join j;
    TRY(read_join(c->def, c->call, &j, error));
    size_t count = j.end - j.first;
    if (!j.stacks)
        return plan_concat(p, c->inputs + j.first, count, j.axis, &c->outputs[0], error);
    plan_tensor *layers = malloc(count * sizeof *layers);
    if (!layers)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        layers[i] = c->inputs[i];
        view_insert_axis(&layers[i].view, j.axis, 1, 0, NULL); /* `infer` has found room */
    }
    aclsim_status status = plan_concat(p, layers, count, j.axis, &c->outputs[0], error);
    free(layers);
    return status;
}

/* ---- Tile ---- */

static aclsim_status tile_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    int_list multiples;
    op_tensor y = call->inputs[0];
    TRY(list_need(call, 1, "multiples", y.shape.rank, &multiples, error));
    for (int d = 0; d < y.shape.rank; d++)
        if (list_at(&multiples, d) < 0 ||
            __builtin_mul_overflow(y.shape.dims[d], list_at(&multiples, d), &y.shape.dims[d]))
            return set_error(error, ACLSIM_INVALID, "cannot repeat axis %d %lld times", d,
                             (long long)list_at(&multiples, d));
    outputs[0] = y;
    return ACLSIM_OK;
}

/* An axis that repeats becomes two. If that makes too many, the last one is tiled beforehand. */
static aclsim_status tile(planner *p, plan_tensor y, plan_tensor x, aclsim_error *error)
{
    int split = 0, last = 0;
    for (int d = 0; d < x.view.shape.rank; d++) {
        if (x.view.shape.dims[d] != y.view.shape.dims[d] && x.view.shape.dims[d] != 1) {
            split++;
            last = d;
        }
    }
    if (split > 1 && x.view.shape.rank + split > SHAPE_MAX_RANK) {
        tensor_shape shape = x.view.shape;
        shape.dims[last] = y.view.shape.dims[last];
        plan_tensor partly = plan_temporary(p, x.view.type, &shape);
        TRY(tile(p, partly, x, error));
        return tile(p, y, partly, error);
    }
    for (int d = x.view.shape.rank - 1; d >= 0; d--) {
        if (x.view.shape.dims[d] != y.view.shape.dims[d] && x.view.shape.dims[d] != 1) {
            TRY(plan_split_axis(&y, d, x.view.shape.dims[d], error));
            TRY(view_insert_axis(&x.view, d, 1, 0, error));
        }
    }
    return plan_copy(p, &y, &x, error);
}

static aclsim_status tile_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    return tile(p, c->outputs[0], c->inputs[0], error);
}

/* ---- DepthToSpace and SpaceToDepth ---- */

typedef struct blocks {
    int64_t size;
    int channels_first, depth_major;
} blocks;

static aclsim_status read_blocks(const op_call *call, blocks *b, aclsim_error *error)
{
    b->size = op_attr_int(call, "block_size", 0);
    if (b->size < 1 || b->size > UINT16_MAX)
        return set_error(error, ACLSIM_INVALID, "block_size must be from 1 to %d", UINT16_MAX);
    TRY(check_rank(call, 0, 4, 4, error));
    TRY(read_choice(call, "mode", CHOICES("DCR", "CRD"), &b->depth_major, error));
    return read_choice(call, "data_format", CHOICES("NHWC", "NCHW"), &b->channels_first, error);
}

static aclsim_status blocks_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    blocks b;
    TRY(read_blocks(call, &b, error));
    op_tensor y = call->inputs[0];
    for (int d = 1; d < 4; d++) {
        bool depth = d == (b.channels_first ? 1 : 3), to_space = *(const bool *)def->data;
        int64_t factor = depth ? b.size * b.size : b.size, *length = &y.shape.dims[d];
        if (depth == to_space ? *length % factor != 0 : *length > SHAPE_MAX_ELEMENTS / factor)
            return set_error(error, ACLSIM_INVALID, "a block_size of %lld does not fit %s",
                             (long long)b.size, shape_format(&call->inputs[0].shape).text);
        *length = depth == to_space ? *length / factor : *length * factor;
    }
    outputs[0] = y;
    return ACLSIM_OK;
}

/* Sees both tensors as [N, C, H, block, W, block]. */
static aclsim_status blocks_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    blocks b;
    TRY(read_blocks(c->call, &b, error));
    bool to_space = *(const bool *)c->def->data;
    plan_tensor x = c->inputs[0], y = c->outputs[0];
    plan_tensor *deep = to_space ? &x : &y, *wide = to_space ? &y : &x;
    if (!b.channels_first) {
        view_move_axis(&x.view, 3, 1);
        view_move_axis(&y.view, 3, 1);
    }
    TRY(plan_split_axis(wide, 3, b.size, error));
    TRY(plan_split_axis(wide, 2, b.size, error));
    TRY(plan_split_axis(deep, 1, b.depth_major ? b.size : wide->view.shape.dims[1], error));
    TRY(plan_split_axis(deep, 1, b.size, error));
    view_permute(&deep->view,
                 b.depth_major ? (const int[]){0, 1, 4, 2, 5, 3} : (const int[]){0, 3, 4, 1, 5, 2});
    return plan_copy(p, &y, &x, error);
}

/* ---- Writing into a slice ---- */

static aclsim_status check_fits(const op_call *call, op_tensor whole, bool broadcasts,
                                aclsim_error *error)
{
    plan_tensor part = {.view = whole};
    const tensor_shape *given = &call->inputs[4].shape, *wanted = &part.view.shape;
    tensor_shape both;
    TRY(view_strided_slice(call, 1, &part, error));
    if (broadcasts && shape_broadcast(given, wanted, &both, NULL) == ACLSIM_OK &&
        shape_equal(&both, wanted))
        wanted = given;
    return check_input(call, 4, whole.type, wanted, error);
}

static aclsim_status assign_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    (void)def;
    outputs[0] = call->inputs[0];
    return check_fits(call, outputs[0], true, error);
}

static aclsim_status slice_gradient_infer(const op_def *def, const op_call *call,
                                          op_tensor *outputs, aclsim_error *error)
{
    (void)def;
    tensor_shape shape;
    TRY(list_shape(call, 0, "shape", &shape, error));
    outputs[0] = op_packed(call->inputs[4].type, &shape);
    return check_fits(call, outputs[0], false, error);
}

static aclsim_status write_slice(planner *p, const plan_call *c, aclsim_error *error)
{
    plan_tensor part = c->outputs[0];
    TRY(view_strided_slice(c->call, 1, &part, error));
    return plan_copy(p, &part, &c->inputs[4], error);
}

static aclsim_status assign_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    TRY(plan_copy(p, &c->outputs[0], &c->inputs[0], error));
    return write_slice(p, c, error);
}

static aclsim_status slice_gradient_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    TRY(plan_fill(p, &c->outputs[0], 0, error));
    return write_slice(p, c, error);
}

const op_def op_join_defs[] = {
    {"ConcatD", 1, 255, 1, 1, 0, join_infer, join_plan, &(const join_kind){AXIS_ATTRIBUTE}},
    {"ConcatV2D", 1, 255, 1, 1, 0, join_infer, join_plan, &(const join_kind){AXIS_ATTRIBUTE}},
    {"Concat", 2, 255, 1, 1, 1, join_infer, join_plan, &(const join_kind){AXIS_FIRST}},
    {"ConcatV2", 2, 255, 1, 1, 0, join_infer, join_plan, &(const join_kind){AXIS_LAST}},
    {"Pack", 1, 255, 1, 1, 0, join_infer, join_plan, &(const join_kind){AXIS_NEW}},
    {"Tile", 1, 2, 1, 1, 2, tile_infer, tile_plan, NULL},
    {"TileD", 1, 2, 1, 1, 2, tile_infer, tile_plan, NULL},
    {"DepthToSpace", 1, 1, 1, 1, 0, blocks_infer, blocks_plan, &(const bool){true}},
    {"SpaceToDepth", 1, 1, 1, 1, 0, blocks_infer, blocks_plan, &(const bool){false}},
    {"StridedSliceAssign", 5, 5, 1, 1, 0xe, assign_infer, assign_plan, NULL},
    {"StridedSliceGrad", 5, 5, 1, 1, 0xf, slice_gradient_infer, slice_gradient_plan, NULL},
    {0},
};
