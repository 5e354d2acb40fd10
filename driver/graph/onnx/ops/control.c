/* Branches, loops and sequences. Graphs are static, so all three are resolved while importing. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/onnx/convert.h"

#define MAX_ITERATIONS 4096

static void identity(conversion *c)
{
    c->results[0] = c->items[0];
}

/* ---- Subgraphs ---- */

static const pb_graph *body_of(conversion *c, const char *name)
{
    const pb_attribute *a = cv_attribute(c, name);
    return require(c, a && a->graph, "%s must be a graph", name) ? a->graph : NULL;
}

static bool run_body(conversion *c, const pb_graph *body, const onnx_item *inputs,
                     onnx_item *outputs)
{
    return !failed(c) && succeeds(c, import_subgraph(c->frame, c->name, body, inputs, outputs));
}

static graph_value *tensor_of(conversion *c, onnx_item item)
{
    require(c, item.tensor, "its body gives a sequence where a tensor belongs");
    return item.tensor ? item.tensor : c->importer->placeholder;
}

static void branch(conversion *c)
{
    const pb_graph *yes = body_of(c, "then_branch"), *no = body_of(c, "else_branch");
    const pb_graph *body = cv_known_int(c, cv_input(c, 0)) ? yes : no;
    if (body && require(c, !body->n_inputs && body->n_outputs == c->node->n_outputs,
                        "a branch must have no inputs, and the node's outputs"))
        run_body(c, body, NULL, c->results);
}

/* A body that runs again and again. Some outputs feed the next turn; the rest are collected. */
typedef struct repetition {
    const pb_graph *body;
    size_t carried, first_carried; /* how many, and the first among the body's inputs */
    onnx_item *inputs, *outputs;
    graph_value ***collected; /* for each of those outputs, its value in each turn */
    size_t collected_count, turns, capacity;
} repetition;

static bool start_repetition(conversion *c, repetition *r, size_t input_count)
{
    r->body = body_of(c, "body");
    if (!r->body ||
        !require(c, r->body->n_inputs == input_count && r->body->n_outputs >= r->carried,
                 "its body's inputs and outputs do not match its own"))
        return false;
    r->collected_count = r->body->n_outputs - r->carried;
    r->inputs = cv_alloc(c, input_count, sizeof *r->inputs);
    r->outputs = cv_alloc(c, r->body->n_outputs, sizeof *r->outputs);
    r->collected = cv_alloc(c, r->collected_count, sizeof *r->collected);
    return r->inputs && r->outputs && r->collected;
}

static void take_turn(conversion *c, repetition *r)
{
    if (!require(c, r->turns < MAX_ITERATIONS, "loops are unrolled, up to %d iterations",
                 MAX_ITERATIONS) ||
        !run_body(c, r->body, r->inputs, r->outputs))
        return;
    memcpy(r->inputs + r->first_carried, r->outputs, r->carried * sizeof *r->inputs);
    bool grows = r->turns == r->capacity;
    r->capacity = grows ? 2 * r->capacity + 8 : r->capacity;
    for (size_t i = 0; i < r->collected_count; i++) {
        graph_value **list =
            grows ? cv_alloc(c, r->capacity, sizeof(graph_value *)) : r->collected[i];
        if (!list)
            return;
        if (grows && r->turns)
            memcpy(list, r->collected[i], r->turns * sizeof(graph_value *));
        list[r->turns] = tensor_of(c, r->outputs[r->carried + i]);
        r->collected[i] = list;
    }
    r->turns++;
}

static int64_t item_or_zero(int_list list, size_t index)
{
    return index < list.count ? list.items[index] : 0;
}

/* The node's outputs are the carried values but the first `skipped`, then the collected ones. */
static void give_repeated(conversion *c, const repetition *r, size_t skipped, int_list axes,
                          int_list reversed)
{
    for (size_t out = 0; out < c->output_count && !failed(c); out++) {
        size_t at = out + skipped, i = at - r->carried;
        if (at < r->carried) {
            c->results[out] = r->inputs[r->first_carried + at];
        } else if (i < r->collected_count && require(c, r->turns, "its body never runs")) {
            int64_t axis = item_or_zero(axes, i);
            graph_value *all = cv_stack(c, r->collected[i], r->turns, axis);
            give(c, out, item_or_zero(reversed, i) ? OP("ReverseV2", all, LIST(axis)) : all);
        }
    }
}

/* Otherwise each test of the condition would compute it again from the first turn. */
static void settle_counter(conversion *c, graph_value *state)
{
    if (state && state->constant && shape_elements(&state->shape) == 1)
        cv_known_int(c, state);
}

/* The body takes the iteration's number, the condition and the state; it gives the last two. */
static void loop(conversion *c)
{
    size_t states = max_i64(c->input_count, 2) - 2;
    repetition r = {.carried = 1 + states, .first_carried = 1};
    graph_value *limit = cv_optional(c, 0), *condition = cv_optional(c, 1);
    int64_t turns = limit ? cv_known_int(c, limit) : INT64_MAX;
    if (!start_repetition(c, &r, 2 + states))
        return;
    r.inputs[1].tensor = condition ? condition : cv_scalar(c, ACLSIM_BOOL, 1);
    for (size_t i = 2; i < c->input_count; i++)
        r.inputs[i] = c->items[i];
    while (!failed(c) && (int64_t)r.turns < turns &&
           (!condition || cv_known_int(c, tensor_of(c, r.inputs[1])))) {
        r.inputs[0].tensor = cv_scalar(c, ACLSIM_I64, (double)r.turns);
        take_turn(c, &r);
        for (size_t i = 2; condition && i < 2 + states; i++)
            settle_counter(c, r.inputs[i].tensor);
    }
    give_repeated(c, &r, 1, (int_list){0}, (int_list){0});
}

static void scan(conversion *c)
{
    int64_t scanned = cv_int(c, "num_scan_inputs", 0), length = -1;
    int_list axes = cv_ints(c, "scan_input_axes"), reversed = cv_ints(c, "scan_input_directions");
    require(c, c->opset > 8, "its form in opset 8, with a batch axis, is not supported");
    require(c, scanned > 0 && scanned <= (int64_t)c->input_count,
            "num_scan_inputs is out of range");
    repetition r = {.carried = c->input_count - scanned};
    if (failed(c) || !start_repetition(c, &r, c->input_count))
        return;
    memcpy(r.inputs, c->items, r.carried * sizeof *r.inputs);
    while (!failed(c) && (int64_t)r.turns != length) {
        for (int64_t i = 0, turn = (int64_t)r.turns; i < scanned; i++) {
            graph_value *x = cv_input(c, r.carried + i);
            int axis = cv_axis(c, item_or_zero(axes, i), x->shape.rank);
            length = i ? length : x->shape.dims[axis];
            require(c, length && x->shape.dims[axis] == length,
                    "its scanned inputs must share a length above 0");
            r.inputs[r.carried + i].tensor =
                cv_pick(c, x, axis, item_or_zero(reversed, i) ? length - 1 - turn : turn);
        }
        take_turn(c, &r);
    }
    give_repeated(c, &r, 0, cv_ints(c, "scan_output_axes"), cv_ints(c, "scan_output_directions"));
}

/* ---- Sequences ---- */

static onnx_item input_sequence(conversion *c)
{
    require(c, c->items[0].sequence, "input 0 must be a sequence");
    return c->items[0];
}

/* The node's result, to be filled in; NULL after a failure. */
static graph_value **give_sequence(conversion *c, uint64_t length)
{
    require(c, length <= MAX_ITERATIONS, "a sequence has at most %d tensors", MAX_ITERATIONS);
    c->results[0] = (onnx_item){NULL, cv_alloc(c, length, sizeof(graph_value *)), length};
    return c->results[0].sequence;
}

/* One from 0 to below `places`, which is the default. Negative ones count back from `length`. */
static size_t position(conversion *c, size_t input, int64_t length, int64_t places)
{
    int64_t given = cv_optional(c, input) ? cv_known_int(c, cv_input(c, input)) : places - 1;
    int64_t at = given < 0 ? given + length : given;
    require(c, at >= 0 && at < places, "position %" PRId64 " is outside a sequence of %" PRId64,
            given, length);
    return at;
}

static void sequence_construct(conversion *c)
{
    cv_int(c, "dtype", 0); /* of an empty one */
    graph_value **made = give_sequence(c, c->input_count);
    for (size_t i = 0; made && i < c->input_count; i++)
        made[i] = cv_input(c, i);
}

static void sequence_at(conversion *c)
{
    onnx_item s = input_sequence(c);
    size_t at = position(c, 1, s.length, s.length);
    if (!failed(c))
        give(c, 0, s.sequence[at]);
}

static void sequence_length(conversion *c)
{
    give(c, 0, cv_scalar(c, ACLSIM_I64, (double)input_sequence(c).length));
}

static void sequence_insert(conversion *c)
{
    onnx_item s = input_sequence(c);
    size_t at = position(c, 2, s.length, s.length + 1);
    graph_value **made = give_sequence(c, s.length + 1);
    for (size_t i = 0; made && i <= s.length; i++)
        made[i] = i == at ? cv_input(c, 1) : s.sequence[i - (i > at)];
}

static void sequence_erase(conversion *c)
{
    onnx_item s = input_sequence(c);
    size_t at = position(c, 1, s.length, s.length);
    graph_value **made = give_sequence(c, s.length - 1);
    for (size_t i = 0; made && i + 1 < s.length; i++)
        made[i] = s.sequence[i + (i >= at)];
}

static void split_to_sequence(conversion *c)
{
    graph_value *x = cv_input(c, 0), *split = cv_optional(c, 1);
    int axis = cv_axis(c, cv_int(c, "axis", 0), x->shape.rank);
    bool keeps_axis = cv_int(c, "keepdims", 1) || split, even = !split || !split->shape.rank;
    int_list sizes = cv_known_ints(c, split);
    int64_t size = x->shape.dims[axis], start = 0;
    int64_t each = split && even ? min_i64(item_or_zero(sizes, 0), max_i64(size, 1)) : 1;
    if (!require(c, each > 0, "split must be positive"))
        return;
    size_t count = even ? (size_t)ceil_div(size, each) : sizes.count;
    graph_value **made = give_sequence(c, count);
    for (size_t i = 0; made && i < count; i++) {
        int64_t length = even ? min_i64(each, size - start) : sizes.items[i];
        if (!require(c, length >= 0 && length <= size - start, "split does not fit the axis"))
            return;
        made[i] =
            keeps_axis ? cv_slice(c, x, axis, start, start + length) : cv_pick(c, x, axis, start);
        start += length;
    }
    require(c, start == size, "split does not fill the axis");
}

static void concat_from_sequence(conversion *c)
{
    onnx_item s = input_sequence(c);
    if (require(c, s.length, "its sequence is empty"))
        give(c, 0,
             (cv_int(c, "new_axis", 0) ? cv_stack : cv_concat)(c, s.sequence, s.length,
                                                               cv_int(c, "axis", 0)));
}

/* An optional value is a plain one, or absent. */
static void optional_has_element(conversion *c)
{
    give(c, 0, cv_scalar(c, ACLSIM_BOOL, (double)c->input_count));
}

const onnx_converter onnx_control[] = {
    {"Identity", 1, 1, .function = identity, .takes_sequences = true},
    {"If", 1, 1, .function = branch},
    {"Loop", 0, ANY, .function = loop, .takes_sequences = true},
    {"Scan", 0, ANY, .function = scan},
    {"SequenceEmpty", 0, 0, .function = sequence_construct},
    {"SequenceConstruct", 1, ANY, .function = sequence_construct},
    {"SequenceAt", 2, 2, .function = sequence_at, .takes_sequences = true},
    {"SequenceLength", 1, 1, .function = sequence_length, .takes_sequences = true},
    {"SequenceInsert", 2, 3, .function = sequence_insert, .takes_sequences = true},
    {"SequenceErase", 1, 2, .function = sequence_erase, .takes_sequences = true},
    {"SplitToSequence", 1, 2, .function = split_to_sequence},
    {"ConcatFromSequence", 1, 1, .function = concat_from_sequence, .takes_sequences = true},
    {"OptionalGetElement", 1, 1, .function = identity, .takes_sequences = true},
    {"OptionalHasElement", 0, 1, .function = optional_has_element, .takes_sequences = true},
    {0},
};
