/* Sorting on the AI CPU: Sort, TopK and Unique. NaN is the largest value. */
#include <math.h>
#include <stdlib.h>

#include "driver/kernels/cpu/element.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

#define SIGN (UINT64_C(1) << 63)

/* A number whose order is the element's. */
static uint64_t sort_key(const cpu_tensor *x, int64_t number)
{
    aclsim_dtype type = x->view.type;
    if (!dtype_is_float(type))
        return (uint64_t)num_to_register(type, cpu_bits(x, number)) ^
               (dtype_is_signed(type) ? SIGN : 0);
    double value = cpu_value(x, number);
    uint64_t bits = num_from_double(ACLSIM_F64, fabs(value), NULL);
    return isnan(value) ? UINT64_MAX : value < 0 ? SIGN - bits : SIGN + bits;
}

/* An element, or a slice of `width` of them, and where it came from. */
typedef struct item {
    const uint64_t *keys;
    int64_t width, index;
} item;

static int compare_keys(const item *a, const item *b)
{
    for (int64_t i = 0; i < a->width; i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

static int compare_items(const void *first, const void *second)
{
    const item *a = first, *b = second;
    int order = compare_keys(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Room for items and their keys, in one block. */
static item *new_items(int64_t count, int64_t width)
{
    return malloc((size_t)count * (sizeof(item) + (size_t)width * sizeof(uint64_t)) + 1);
}

/* Sorts the `count` slices that start at element `first`. Equal ones keep their order. */
static void sort_items(item *items, int64_t count, int64_t width, const cpu_tensor *x,
                       int64_t first, bool descending)
{
    uint64_t *keys = (uint64_t *)(items + count);
    for (int64_t i = 0; i < count * width; i++)
        keys[i] = descending ? ~sort_key(x, first + i) : sort_key(x, first + i);
    for (int64_t i = 0; i < count; i++)
        items[i] = (item){keys + i * width, width, i};
    qsort(items, (size_t)count, sizeof *items, compare_items);
}

/* Comparisons for each element, to put `kept` of them in order. */
static int64_t sort_depth(int64_t kept)
{
    return 64 - __builtin_clzll((uint64_t)kept | 1);
}

/* ---- Sort and TopK ---- */

typedef struct ranking {
    int axis;
    int64_t kept;
    bool descending;
} ranking;

static aclsim_status read_ranking(const op_def *def, const op_call *call, ranking *r,
                                  aclsim_error *error)
{
    const tensor_shape *x = &call->inputs[0].shape;
    bool top = def->constant_inputs != 0;
    TRY(list_axis(call, NO_INPUT, top ? "dim" : "axis", -1, x->rank, &r->axis, error));
    r->descending = op_attr_int(call, top ? "largest" : "descending", top);
    r->kept = x->dims[r->axis];
    if (!top)
        return ACLSIM_OK;
    int_list k;
    TRY(list_need(call, 1, "k", 1, &k, error));
    r->kept = list_at(&k, 0);
    if (r->kept < 0 || r->kept > x->dims[r->axis])
        return set_error(error, ACLSIM_INVALID, "k is %lld, but the axis has a length of %lld",
                         (long long)r->kept, (long long)x->dims[r->axis]);
    return ACLSIM_OK;
}

static aclsim_status ranking_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    ranking r;
    TRY(read_ranking(def, call, &r, error));
    outputs[0] = call->inputs[0];
    outputs[0].shape.dims[r.axis] = r.kept;
    if (call->output_count > 1)
        outputs[1] =
            (op_tensor){.type = index_output_type(call, 1, ACLSIM_I32), .shape = outputs[0].shape};
    return ACLSIM_OK;
}

/* The tensors have the axis last. */
static aclsim_status rank_rows(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                               aclsim_error *error)
{
    (void)work;
    const ranking *r = params;
    const cpu_tensor *x = &tensors[0];
    int64_t length = x->view.shape.dims[x->view.shape.rank - 1];
    item *items = new_items(length, 1);
    if (!items)
        return out_of_memory(error);
    for (int64_t row = 0; row < shape_elements(&x->view.shape) / length; row++) {
        sort_items(items, length, 1, x, row * length, r->descending);
        for (int64_t i = 0; i < r->kept; i++) {
            cpu_set_bits(&tensors[1], row * r->kept + i,
                         cpu_bits(x, row * length + items[i].index));
            cpu_set_bits(&tensors[2], row * r->kept + i, (uint64_t)items[i].index);
        }
    }
    free(items);
    return ACLSIM_OK;
}

static aclsim_status ranking_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    ranking r;
    TRY(read_ranking(c->def, c->call, &r, error));
    plan_tensor tensors[] = {c->inputs[0], c->outputs[0], cpu_output(c, 1)};
    for (size_t i = 0; i < COUNT_OF(tensors) && tensors[i].view.type != ACLSIM_NO_TYPE; i++)
        view_move_axis(&tensors[i].view, r.axis, tensors[i].view.shape.rank - 1);
    int64_t operations = shape_elements(&tensors[0].view.shape) * sort_depth(r.kept);
    return plan_cpu(
        p, &(plan_cpu_step){rank_rows, &r, sizeof r, tensors, tensors + 1, 1, 2, operations},
        error);
}

/* ---- Unique ---- */

enum { X, Y, FIRSTS, INVERSE, COUNTS };

/* The tensors have the axis first, or are taken flat. */
typedef struct slices {
    int axis; /* -1 if flat */
    int64_t count, width;
    bool sorted;
} slices;

static aclsim_status read_slices(const op_call *call, slices *s, aclsim_error *error)
{
    const tensor_shape *x = &call->inputs[0].shape;
    *s = (slices){-1, shape_elements(x), 1, op_attr_int(call, "sorted", 1)};
    if (!op_attr_find(call, "axis"))
        return ACLSIM_OK;
    TRY(list_axis(call, NO_INPUT, "axis", 0, x->rank, &s->axis, error));
    s->count = x->dims[s->axis];
    s->width = shape_elements(x) / max_i64(s->count, 1);
    return ACLSIM_OK;
}

/* A run of equal items, among sorted ones. */
typedef struct group {
    const item *items;
    int64_t count;
} group;

static int compare_first_uses(const void *first, const void *second)
{
    int64_t a = ((const group *)first)->items->index, b = ((const group *)second)->items->index;
    return (a > b) - (a < b);
}

static void write_groups(const slices *s, group *groups, int64_t count, const cpu_tensor *tensors)
{
    if (!s->sorted)
        qsort(groups, (size_t)count, sizeof *groups, compare_first_uses);
    for (int64_t g = 0; g < count; g++) {
        int64_t first = groups[g].items->index;
        for (int64_t i = 0; i < s->width; i++)
            cpu_set_bits(&tensors[Y], g * s->width + i,
                         cpu_bits(&tensors[X], first * s->width + i));
        for (int64_t i = 0; i < groups[g].count; i++)
            cpu_set_bits(&tensors[INVERSE], groups[g].items[i].index, (uint64_t)g);
        cpu_set_bits(&tensors[FIRSTS], g, (uint64_t)first);
        cpu_set_bits(&tensors[COUNTS], g, (uint64_t)groups[g].count);
    }
}

/* Counts the distinct slices, and perhaps writes the outputs. */
static aclsim_status find_groups(const slices *s, const cpu_tensor *tensors, bool writes,
                                 int64_t *count, aclsim_error *error)
{
    item *items = new_items(s->count, s->width);
    group *groups = calloc((size_t)s->count + 1, sizeof *groups);
    aclsim_status status = items && groups ? ACLSIM_OK : out_of_memory(error);
    *count = 0;
    if (status == ACLSIM_OK) {
        sort_items(items, s->count, s->width, &tensors[X], 0, false);
        for (int64_t i = 0; i < s->count; i++) {
            if (i == 0 || compare_keys(&items[i - 1], &items[i]))
                groups[(*count)++].items = &items[i];
            groups[*count - 1].count++;
        }
        if (writes)
            write_groups(s, groups, *count, tensors);
    }
    free(items);
    free(groups);
    return status;
}

static aclsim_status unique_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    (void)def;
    slices s;
    int64_t count;
    cpu_tensor x = cpu_constant(&call->inputs[0]);
    TRY(read_slices(call, &s, error));
    outputs[0] = x.view;
    if (s.axis >= 0)
        view_move_axis(&x.view, s.axis, 0);
    else
        outputs[0].shape.rank = 1;
    TRY(find_groups(&s, &x, false, &count, error));
    outputs[0].shape.dims[max_i64(s.axis, 0)] = count;
    for (size_t i = 1; i < call->output_count; i++)
        outputs[i] = (op_tensor){.type = index_output_type(call, i, ACLSIM_I64),
                                 .shape = {1, {Y + i == INVERSE ? s.count : count}}};
    return ACLSIM_OK;
}

static aclsim_status unique(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                            aclsim_error *error)
{
    (void)work;
    int64_t count;
    return find_groups(params, tensors, true, &count, error);
}

static aclsim_status unique_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    slices s;
    TRY(read_slices(c->call, &s, error));
    plan_tensor tensors[] = {cpu_packed(&c->inputs[0]), c->outputs[0], cpu_output(c, 1),
                             cpu_output(c, 2), cpu_output(c, 3)};
    for (int i = X; i <= Y && s.axis >= 0; i++)
        view_move_axis(&tensors[i].view, s.axis, 0);
    int64_t operations = s.count * s.width * sort_depth(s.count);
    return plan_cpu_on_constants(
        p, &(plan_cpu_step){unique, &s, sizeof s, tensors, tensors + Y, 1, COUNTS, operations},
        error);
}

const op_def op_sort_defs[] = {
    {"TopK", 1, 2, 1, 2, 2, ranking_infer, ranking_plan, NULL},
    {"TopKV2", 1, 2, 1, 2, 2, ranking_infer, ranking_plan, NULL},
    {"Sort", 1, 1, 1, 2, 0, ranking_infer, ranking_plan, NULL},
    {"Unique", 1, 1, 1, 4, 1, unique_infer, unique_plan, NULL},
    {0},
};
