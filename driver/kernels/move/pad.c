#include "driver/kernels/move/pad.h"

#include "driver/kernels/move/list.h"

typedef enum pad_mode { CONSTANT, REFLECT, SYMMETRIC, EDGE, WRAP } pad_mode;

typedef struct padding {
    int mode;
    int64_t before[SHAPE_MAX_RANK], after[SHAPE_MAX_RANK], interior[SHAPE_MAX_RANK];
} padding;

aclsim_status plan_place(planner *p, plan_tensor y, plan_tensor x, const int64_t *before,
                         const int64_t *interior, aclsim_error *error)
{
    for (int d = 0; d < x.view.shape.rank; d++) {
        int64_t step = interior ? interior[d] + 1 : 1;
        int64_t first = ceil_div(max_i64(-before[d], 0), step);
        int64_t end = min_i64(x.view.shape.dims[d],
                              ceil_div(max_i64(y.view.shape.dims[d] - before[d], 0), step));
        if (end <= first)
            return ACLSIM_OK;
        x = plan_slice(&x, d, first, end - first, 1);
        y = plan_slice(&y, d, before[d] + first * step, end - first, end - first > 1 ? step : 1);
    }
    return plan_copy(p, &y, &x, error);
}

static aclsim_status read_padding(const op_call *call, padding *pad, aclsim_error *error)
{
    int64_t rank = call->inputs[0].shape.rank;
    int_list pads, interior;
    *pad = (padding){0};
    TRY(read_choice(call, "mode", CHOICES("constant", "reflect", "symmetric", "edge", "wrap"),
                    &pad->mode, error));
    TRY(list_need(call, 1, "paddings", 2 * rank, &pads, error));
    TRY(list_find(call, NO_INPUT, "interior", &interior, error));
    if (interior.count)
        TRY(list_need(call, NO_INPUT, "interior", rank, &interior, error));
    bool pairs = op_attr_int(call, "paddings_contiguous", 1);
    for (int64_t d = 0; d < rank; d++) {
        pad->before[d] = list_at(&pads, pairs ? 2 * d : d);
        pad->after[d] = list_at(&pads, pairs ? 2 * d + 1 : rank + d);
        pad->interior[d] = interior.count ? list_at(&interior, d) : 0;
        if (min_i64(pad->before[d], pad->after[d]) < -SHAPE_MAX_ELEMENTS ||
            max_i64(pad->before[d], pad->after[d]) > SHAPE_MAX_ELEMENTS || pad->interior[d] < 0 ||
            pad->interior[d] > SHAPE_MAX_ELEMENTS / max_i64(call->inputs[0].shape.dims[d], 1))
            return set_error(error, ACLSIM_INVALID, "the padding of axis %d is out of range",
                             (int)d);
        if (pad->interior[d] && pad->mode != CONSTANT)
            return set_error(error, ACLSIM_INVALID, "interior needs the constant mode");
    }
    return ACLSIM_OK;
}

/* What negative pads leave of an axis. */
static int64_t kept_length(const padding *pad, const op_tensor *x, int axis)
{
    return x->shape.dims[axis] + min_i64(pad->before[axis], 0) + min_i64(pad->after[axis], 0);
}

static aclsim_status pad_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                               aclsim_error *error)
{
    (void)def;
    const op_tensor *x = &call->inputs[0];
    padding pad;
    TRY(read_padding(call, &pad, error));
    if (op_input(call, 2))
        TRY(check_scalar(call, 2, x->type, error));
    op_tensor y = *x;
    for (int d = 0; d < x->shape.rank; d++) {
        y.shape.dims[d] +=
            pad.before[d] + pad.after[d] + max_i64(x->shape.dims[d] - 1, 0) * pad.interior[d];
        if (pad.mode != CONSTANT && y.shape.dims[d] > 0 && kept_length(&pad, x, d) < 1)
            return set_error(error, ACLSIM_INVALID, "axis %d has no element to repeat", d);
    }
    outputs[0] = y;
    return ACLSIM_OK;
}

/* Fills the rest of an axis of y from its first `length` positions. */
static aclsim_status extend(planner *p, const plan_tensor *y, int axis, int64_t length, int mode,
                            aclsim_error *error)
{
    int64_t total = y->view.shape.dims[axis], skip = mode == REFLECT;
    int64_t period = mode == WRAP ? length : 2 * (length - skip);
    for (int64_t done = length, count; done < total; done += count) {
        plan_tensor from;
        count = total - done;
        if (mode == EDGE || length == 1) {
            from = plan_slice(y, axis, length - 1, 1, 1);
        } else if (done < period) {
            count = min_i64(count, period - done);
            from = plan_slice(y, axis, length - 1 - skip, count, -1);
        } else {
            count = min_i64(count, round_down(done, period));
            from = plan_slice(y, axis, done % period, count, 1);
        }
        plan_tensor to = plan_slice(y, axis, done, count, 1);
        TRY(plan_copy(p, &to, &from, error));
    }
    return ACLSIM_OK;
}

/* Each axis in turn grows from what y already holds, corners included. */
static aclsim_status plan_borders(planner *p, const plan_tensor *y, const op_tensor *x,
                                  const padding *pad, aclsim_error *error)
{
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        plan_tensor part = *y;
        for (int d = 0; d < axis; d++)
            part = plan_slice(&part, d, max_i64(pad->before[d], 0), kept_length(pad, x, d), 1);
        int64_t first = max_i64(pad->before[axis], 0), length = kept_length(pad, x, axis);
        plan_tensor forward = plan_slice(&part, axis, first, y->view.shape.dims[axis] - first, 1);
        plan_tensor backward = plan_slice(&part, axis, first + length - 1, first + length, -1);
        TRY(extend(p, &forward, axis, length, pad->mode, error));
        TRY(extend(p, &backward, axis, length, pad->mode, error));
    }
    return ACLSIM_OK;
}

static aclsim_status pad_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *x = &c->inputs[0], *y = &c->outputs[0];
    padding pad;
    TRY(read_padding(c->call, &pad, error));
    bool grows = false;
    for (int d = 0; d < x->view.shape.rank; d++)
        grows |= pad.before[d] > 0 || pad.after[d] > 0 || pad.interior[d] > 0;
    if (grows && pad.mode == CONSTANT)
        TRY(op_input(c->call, 2) ? plan_copy(p, y, &c->inputs[2], error)
                                 : plan_fill(p, y, 0, error));
    TRY(plan_place(p, *y, *x, pad.before, pad.interior, error));
    return pad.mode == CONSTANT ? ACLSIM_OK : plan_borders(p, y, &x->view, &pad, error);
}

static aclsim_status mirror_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    if (!op_attr_string(call, "mode", NULL))
        return set_error(error, ACLSIM_INVALID, "attribute mode is missing");
    return pad_infer(def, call, outputs, error);
}

const op_def op_pad_defs[] = {
    {"Pad", 1, 3, 1, 1, 2, pad_infer, pad_plan, NULL},
    {"PadD", 1, 3, 1, 1, 2, pad_infer, pad_plan, NULL},
    {"PadV2", 1, 3, 1, 1, 2, pad_infer, pad_plan, NULL},
    {"PadV3", 1, 3, 1, 1, 2, pad_infer, pad_plan, NULL},
    {"MirrorPad", 1, 3, 1, 1, 2, mirror_infer, pad_plan, NULL},
    {0},
};
