/* RNN, GRU and LSTM, unrolled over time. One product handles the inputs of all steps. */
#include <string.h>
#include <strings.h>

#include "driver/graph/onnx/convert.h"

#define MAX_STEPS 4096

enum { X, W, R, B, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES };

/* One direction of a layer. */
typedef struct cell {
    int64_t hidden;
    const char *activations[3];
    float clip;
    bool variant;                            /* linear_before_reset, or input_forget */
    graph_value *weights, *bias, *peepholes; /* of the recurrence; the last two may be NULL */
    graph_value *states[2];                  /* hidden, and an LSTM's cell */
} cell;

typedef struct cell_kind {
    int gates, states, activation_count;
    const char *activations[3], *variant;
    void (*step)(conversion *c, cell *s, graph_value *projected);
} cell_kind;

static graph_value *gate(conversion *c, const cell *s, graph_value *all, int index)
{
    return cv_slice(c, all, max_i64(all->shape.rank - 1, 0), index * s->hidden,
                    (index + 1) * s->hidden);
}

static graph_value *activate(conversion *c, const cell *s, int which, graph_value *x)
{
    if (s->clip > 0)
        x = OP("ClipByValue", x, cv_scalar(c, x->type, -s->clip), cv_scalar(c, x->type, s->clip));
    return OP(s->activations[which], x);
}

static graph_value *project(conversion *c, graph_value *x, graph_value *weights, graph_value *bias)
{
    return OP_WITH("MatMulV2", INPUTS(x, weights, bias), INT_ATTR("transpose_x2", 1));
}

/* What the gates from `first` to before `end` get from a hidden state. */
static graph_value *recur(conversion *c, const cell *s, graph_value *h, int first, int end)
{
    int64_t from = first * s->hidden, to = end * s->hidden;
    return project(c, h, cv_slice(c, s->weights, 0, from, to),
                   s->bias ? cv_slice(c, s->bias, 0, from, to) : NULL);
}

static void rnn_step(conversion *c, cell *s, graph_value *projected)
{
    s->states[0] = activate(c, s, 0, OP("Add", projected, recur(c, s, s->states[0], 0, 1)));
}

static void gru_step(conversion *c, cell *s, graph_value *projected)
{
    graph_value *h = s->states[0];
    graph_value *both = activate(
        c, s, 0, OP("Add", cv_slice(c, projected, 1, 0, 2 * s->hidden), recur(c, s, h, 0, 2)));
    graph_value *update = gate(c, s, both, 0), *reset = gate(c, s, both, 1);
    graph_value *recalled = s->variant ? OP("Mul", reset, recur(c, s, h, 2, 3))
                                       : recur(c, s, OP("Mul", reset, h), 2, 3);
    graph_value *fresh = activate(c, s, 1, OP("Add", gate(c, s, projected, 2), recalled));
    s->states[0] = OP("Add", fresh, OP("Mul", update, OP("Sub", h, fresh)));
}

static graph_value *lstm_gate(conversion *c, const cell *s, graph_value *sums, int index)
{
    graph_value *sum = gate(c, s, sums, index);
    if (s->peepholes)
        sum = OP("Add", sum, OP("Mul", gate(c, s, s->peepholes, index), s->states[1]));
    return activate(c, s, 0, sum);
}

static void lstm_step(conversion *c, cell *s, graph_value *projected)
{
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    graph_value *sums = OP("Add", projected, recur(c, s, s->states[0], 0, 4));
    graph_value *input = lstm_gate(c, s, sums, INPUT);
    graph_value *forget =
        s->variant ? OP("Sub", cv_scalar(c, input->type, 1), input) : lstm_gate(c, s, sums, FORGET);
    graph_value *fresh = OP("Mul", input, activate(c, s, 1, gate(c, s, sums, CANDIDATE)));
    s->states[1] = OP("Add", OP("Mul", forget, s->states[1]), fresh);
    graph_value *output = lstm_gate(c, s, sums, OUTPUT);
    s->states[0] = OP("Mul", output, OP(s->activations[2], s->states[1]));
}

/* ---- The layer ---- */

static const char *activation(conversion *c, const cell_kind *kind, int direction, int which)
{
    static const char *const known[] = {"Sigmoid", "Tanh", "Relu", "Softsign", "Softplus"};
    const pb_attribute *names = cv_attribute(c, "activations");
    size_t at = direction * kind->activation_count + which;
    if (!names || at >= names->n_texts)
        return kind->activations[which];
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!strcasecmp(names->texts[at], known[i]))
            return known[i];
    refuse(c, "the activation %s is not supported", names->texts[at]);
    return known[0];
}

static graph_value *of_direction(conversion *c, size_t input, int axis, int direction)
{
    return cv_optional(c, input) ? cv_pick(c, cv_input(c, input), axis, direction) : NULL;
}

/* Past its sequence's length, a row keeps its state and gives zeros. */
static graph_value *masked_step(conversion *c, const cell_kind *kind, cell *s,
                                graph_value *projected, int64_t time)
{
    cell before = *s;
    kind->step(c, s, projected);
    graph_value *lengths = cv_optional(c, LENGTHS), *h = s->states[0];
    if (!lengths)
        return h;
    graph_value *live =
        OP("Greater", cv_along(c, lengths, 0, 2), cv_scalar(c, lengths->type, (double)time));
    for (int i = 0; i < kind->states; i++)
        s->states[i] = OP("SelectV2", live, s->states[i], before.states[i]);
    return OP("SelectV2", live, h, cv_scalar(c, h->type, 0));
}

/* Gives the hidden states of all steps, then the final states. */
static void run_direction(conversion *c, const cell_kind *kind, int direction, bool backwards,
                          graph_value **results)
{
    graph_value *x = cv_input(c, X), *biases = of_direction(c, B, 0, direction);
    int batch_first = cv_int(c, "layout", 0) != 0;
    int64_t steps = x->shape.dims[batch_first], batch = x->shape.dims[!batch_first];
    cell s = {.hidden = cv_input(c, R)->shape.dims[2],
              .clip = cv_float(c, "clip", 0),
              .variant = kind->variant && cv_int(c, kind->variant, 0),
              .weights = of_direction(c, R, 0, direction),
              .peepholes = of_direction(c, PEEPHOLES, 0, direction)};
    int64_t width = kind->gates * s.hidden;
    require(c, steps > 0 && steps <= MAX_STEPS, "it is unrolled, for 1 to %d steps", MAX_STEPS);
    require(c, cv_int(c, "hidden_size", s.hidden) == s.hidden, "hidden_size does not match R");
    s.bias = biases ? cv_slice(c, biases, 0, width, 2 * width) : NULL;
    for (int i = 0; i < kind->activation_count; i++)
        s.activations[i] = activation(c, kind, direction, i);
    for (int i = 0; i < kind->states; i++) {
        s.states[i] = of_direction(c, INITIAL_H + i, batch_first, direction);
        if (!s.states[i])
            s.states[i] = cv_filled(c, cv_scalar(c, x->type, 0), SHAPE(batch, s.hidden));
    }
    graph_value *projected = project(c, x, of_direction(c, W, 0, direction),
                                     biases ? cv_slice(c, biases, 0, 0, width) : NULL);
    graph_value **hidden = cv_alloc(c, steps, sizeof(graph_value *));
    for (int64_t step = 0; hidden && step < steps; step++) {
        int64_t time = backwards ? steps - 1 - step : step;
        hidden[time] = masked_step(c, kind, &s, cv_pick(c, projected, batch_first, time), time);
    }
    results[0] = hidden ? cv_stack(c, hidden, steps, batch_first) : x;
    memcpy(results + 1, s.states, sizeof s.states);
}

static void layer(conversion *c, const cell_kind *kind)
{
    const char *direction = cv_text(c, "direction", "forward");
    int directions = strcmp(direction, "bidirectional") ? 1 : 2;
    bool batch_first = cv_int(c, "layout", 0);
    cv_int(c, "output_sequence", 0); /* in opset 1; the outputs' names say the same */
    require(c, pass_in_list(direction, "forward,reverse,bidirectional"), "direction is '%s'",
            direction);
    for (size_t i = X; i <= R; i++)
        require(c, cv_input(c, i)->shape.rank == 3, "X, W and R must have rank 3");
    graph_value *results[2][3] = {0};
    for (int i = 0; i < directions && !failed(c); i++)
        run_direction(c, kind, i, i || !strcmp(direction, "reverse"), results[i]);
    for (int i = 0; i <= kind->states && !failed(c); i++)
        give(c, i,
             cv_stack(c, (graph_value *[]){results[0][i], results[1][i]}, directions,
                      (i == 0) + batch_first));
}

static void rnn(conversion *c)
{
    layer(c, &(cell_kind){1, 1, 1, {"Tanh"}, NULL, rnn_step});
}

static void gru(conversion *c)
{
    layer(c, &(cell_kind){3, 1, 2, {"Sigmoid", "Tanh"}, "linear_before_reset", gru_step});
}

static void lstm(conversion *c)
{
    layer(c, &(cell_kind){4, 2, 3, {"Sigmoid", "Tanh", "Tanh"}, "input_forget", lstm_step});
}

const onnx_converter onnx_recurrent[] = {
    {"RNN", 3, 6, .function = rnn},
    {"GRU", 3, 6, .function = gru},
    {"LSTM", 3, 8, .function = lstm},
    {0},
};
