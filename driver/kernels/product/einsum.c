#include "driver/kernels/product/einsum.h"

#include <string.h>

#include "driver/kernels/product/product.h"
#include "driver/kernels/product/views.h"

/* Labels are numbered: the dimensions of "...", counted so that they align at the end, then these.
 */
static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
#define LABELS (SHAPE_MAX_RANK + (int)sizeof letters - 1)
#define BIT(label) (UINT64_C(1) << (label))
typedef uint64_t label_set;

typedef struct subscripts {
    int count, labels[SHAPE_MAX_RANK];
} subscripts;

typedef struct equation {
    subscripts inputs[EINSUM_MAX_INPUTS], output;
    int64_t sizes[LABELS];
    int uses[LABELS];
} equation;

/* ---- The equation ---- */

/* Reads one term, in which "..." stands for `spread` dimensions, or `rank` less the letters. */
static bool read_term(const char **text, int rank, int spread, subscripts *term)
{
    const char *end = *text + strcspn(*text, ",-");
    if (spread < 0) {
        spread = rank;
        for (const char *c = *text; c < end; c++)
            spread -= strchr(letters, *c) != NULL;
    }
    bool dotted = false;
    for (term->count = 0; *text < end; ++*text) {
        const char *letter = strchr(letters, **text);
        if (letter && term->count < SHAPE_MAX_RANK) {
            term->labels[term->count++] = SHAPE_MAX_RANK + (int)(letter - letters);
        } else if (!dotted && strncmp(*text, "...", 3) == 0 && spread >= 0 &&
                   term->count + spread <= SHAPE_MAX_RANK) {
            for (int i = spread; i > 0; i--)
                term->labels[term->count++] = SHAPE_MAX_RANK - i;
            dotted = true;
            *text += 2;
        } else if (**text != ' ') {
            return false;
        }
    }
    return true;
}

static aclsim_status read_output(const char *text, equation *e, aclsim_error *error)
{
    int spread = 0;
    for (int label = 0; label < SHAPE_MAX_RANK; label++)
        spread += e->uses[label] > 0;
    subscripts *output = &e->output;
    if (*text == '\0') { /* NumPy's implicit form */
        for (int label = 0; label < LABELS; label++) {
            if (label < SHAPE_MAX_RANK ? e->uses[label] == 0 : e->uses[label] != 1)
                continue;
            if (output->count == SHAPE_MAX_RANK)
                return set_error(error, ACLSIM_UNSUPPORTED, "the result's rank is above %d",
                                 SHAPE_MAX_RANK);
            output->labels[output->count++] = label;
        }
        return ACLSIM_OK;
    }
    if (strncmp(text, "->", 2) != 0)
        return set_error(error, ACLSIM_INVALID,
                         "`->` or the end must follow the last input's term");
    text += 2;
    if (!read_term(&text, 0, spread, output) || *text)
        return set_error(error, ACLSIM_INVALID, "the result's term is malformed or too long");
    label_set seen = 0;
    for (int i = 0; i < output->count; seen |= BIT(output->labels[i++]))
        if (!e->uses[output->labels[i]] || seen & BIT(output->labels[i]))
            return set_error(error, ACLSIM_INVALID,
                             "a label of the result repeats, or no input has it");
    return ACLSIM_OK;
}

static aclsim_status read_equation(const op_call *call, equation *e, aclsim_error *error)
{
    const char *text = op_attr_string(call, "equation", NULL);
    if (!text)
        return set_error(error, ACLSIM_INVALID, "the attribute `equation` is missing");
    *e = (equation){0};
    for (size_t i = 0; i < call->input_count; i++) {
        const tensor_shape *shape = &call->inputs[i].shape;
        subscripts *term = &e->inputs[i];
        if ((i > 0 && *text++ != ',') || !read_term(&text, shape->rank, -1, term) ||
            term->count != shape->rank)
            return set_error(error, ACLSIM_INVALID,
                             "the equation has no term that fits input %zu, %s", i,
                             shape_format(shape).text);
        for (int d = 0; d < shape->rank; d++) {
            int64_t *size = &e->sizes[term->labels[d]];
            if (e->uses[term->labels[d]]++ == 0 || *size == 1)
                *size = shape->dims[d];
            else if (shape->dims[d] != *size && shape->dims[d] != 1)
                return set_error(error, ACLSIM_INVALID,
                                 "dimension %d of input %zu is %lld, but its label stands for %lld",
                                 d, i, (long long)shape->dims[d], (long long)*size);
        }
    }
    return read_output(text, e, error);
}

aclsim_status einsum_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error)
{
    (void)def;
    equation e;
    TRY(read_equation(call, &e, error));
    aclsim_dtype type = call->inputs[0].type;
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].type != type || type == ACLSIM_BOOL)
            return set_error(error, ACLSIM_INVALID, "the inputs must have one numeric type");
    tensor_shape shape = {.rank = e.output.count};
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = e.sizes[e.output.labels[d]];
    TRY(shape_check(&shape, error));
    outputs[0] = op_packed(type, &shape);
    return ACLSIM_OK;
}

/* ---- The plan ---- */

/* A tensor by its labels. It lacks those of size 1, and a repeated one is a diagonal. */
typedef struct term {
    plan_ref ref;
    aclsim_dtype type;
    label_set labels;
    int64_t strides[LABELS];
} term;

static term make_term(const plan_tensor *t, const subscripts *s)
{
    term result = {.ref = t->ref, .type = t->view.type};
    for (int d = 0; d < s->count; d++)
        if (view_dim(t, d) != 1) {
            result.labels |= BIT(s->labels[d]);
            result.strides[s->labels[d]] += view_stride(t, d);
        }
    return result;
}

static plan_tensor view_term(const equation *e, const term *t, const subscripts *order)
{
    plan_tensor result = {{.type = t->type, .shape.rank = order->count}, t->ref};
    for (int d = 0; d < order->count; d++) {
        result.view.shape.dims[d] = e->sizes[order->labels[d]];
        result.view.strides[d] = t->strides[order->labels[d]];
    }
    return result;
}

/* Some labels, outermost first as `guide` has them, so that they merge there without a copy. */
static subscripts order_labels(label_set labels, const term *guide)
{
    subscripts order = {0};
    for (int label = 0; label < LABELS; label++) {
        if (!(labels & BIT(label)))
            continue;
        int at = order.count++;
        for (; at > 0 && guide->strides[order.labels[at - 1]] < guide->strides[label]; at--)
            order.labels[at] = order.labels[at - 1];
        order.labels[at] = label;
    }
    return order;
}

/* Joins three groups of labels; `shape` keeps the first apart and merges each of the others. */
static subscripts join(const equation *e, const subscripts *batch, const subscripts *rows,
                       const subscripts *cols, tensor_shape *shape)
{
    subscripts all = *batch;
    for (shape->rank = 0; shape->rank < batch->count; shape->rank++)
        shape->dims[shape->rank] = e->sizes[batch->labels[shape->rank]];
    const subscripts *groups[] = {rows, cols};
    for (int g = 0; g < 2; g++) {
        int64_t size = 1;
        for (int i = 0; i < groups[g]->count; i++) {
            all.labels[all.count++] = groups[g]->labels[i];
            size *= e->sizes[groups[g]->labels[i]];
        }
        shape->dims[shape->rank++] = size;
    }
    return all;
}

/* *a = a * b, summed over their shared labels that are not in `keep`; into `result` if given. */
static aclsim_status contract(planner *p, const equation *e, term *a, const term *b, label_set keep,
                              const term *result, aclsim_error *error)
{
    label_set shared = a->labels & b->labels;
    if (__builtin_popcountll(shared & keep) > SHAPE_MAX_RANK - 2 ||
        __builtin_popcountll((a->labels | b->labels) & keep) > SHAPE_MAX_RANK)
        return set_error(error, ACLSIM_UNSUPPORTED, "a partial result has too many dimensions");
    subscripts batch = order_labels(shared & keep, a), k = order_labels(shared & ~keep, a);
    subscripts m = order_labels(a->labels & ~shared, a), n = order_labels(b->labels & ~shared, b);
    tensor_shape shape;
    subscripts order = join(e, &batch, &m, &k, &shape);
    plan_tensor left = view_term(e, a, &order);
    TRY(plan_reshape(p, &left, &shape, error));
    order = join(e, &batch, &k, &n, &shape);
    plan_tensor right = view_term(e, b, &order);
    TRY(plan_reshape(p, &right, &shape, error));

    order = join(e, &batch, &m, &n, &shape);
    TRY(shape_check(&shape, error));
    plan_tensor c = view_term(e, result ? result : a, &order);
    if (!result)
        c = plan_temporary(p, a->type, &c.view.shape);
    plan_tensor staged = plan_stage(p, &c, &shape);
    TRY(plan_product(p, staged, left, right, NULL, error));
    *a = make_term(&c, &order);
    return plan_unstage(p, &c, staged, error);
}

/* Sums over the labels that are not in `keep`, as a product with ones. */
static aclsim_status reduce(planner *p, const equation *e, term *t, label_set keep,
                            const term *result, aclsim_error *error)
{
    if (!(t->labels & ~keep))
        return ACLSIM_OK;
    subscripts order = order_labels(t->labels & ~keep, t);
    plan_tensor ones = view_term(e, t, &order);
    ones = plan_temporary(p, t->type, &ones.view.shape);
    TRY(plan_fill(p, &ones, 1, error));
    term other = make_term(&ones, &order);
    return contract(p, e, t, &other, keep, result, error);
}

aclsim_status einsum_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    equation e;
    TRY(read_equation(call->call, &e, error));
    size_t count = call->call->input_count;
    term result = make_term(&call->outputs[0], &e.output);
    label_set needed[EINSUM_MAX_INPUTS + 1] = {
        0}; /* by the result and the inputs from this one on */
    needed[count] = result.labels;
    for (size_t i = count; i-- > 0;)
        needed[i] = needed[i + 1] | make_term(&call->inputs[i], &e.inputs[i]).labels;

    term sum = make_term(&call->inputs[0], &e.inputs[0]);
    if (count == 1 && sum.labels == result.labels) {
        plan_tensor source = view_term(&e, &sum, &e.output);
        return plan_copy(p, &call->outputs[0], &source, error);
    }
    TRY(reduce(p, &e, &sum, needed[1], count == 1 ? &result : NULL, error));
    for (size_t i = 1; i < count; i++) {
        term next = make_term(&call->inputs[i], &e.inputs[i]);
        TRY(reduce(p, &e, &next, needed[i + 1] | sum.labels, NULL, error));
        TRY(contract(p, &e, &sum, &next, needed[i + 1], i + 1 == count ? &result : NULL, error));
    }
    return ACLSIM_OK;
}
