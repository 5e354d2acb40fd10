/*
 * Finds LayerNorm, GELU and softmax where an exporter has spelt them out.
 *
 * A pattern is `Type(term,...)`, a number (a constant of one element), a letter (any value, the
 * same each time), `letter=term`, or `{term|term}`. Add and Mul match in either order. A
 * reduction's axes are read from its result's shape.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/passes/pass.h"
#include "isa/base/dtype.h"

#define MAX_MATCHED 32
#define TOLERANCE 1e-3 /* an fp16 model rounds its constants */

typedef struct match {
    graph_value *letters['z' - 'a' + 1];
    graph_node *nodes[MAX_MATCHED]; /* producers first */
    size_t count;
} match;

static const char *end_of_term(const char *at)
{
    for (int depth = 0; *at && (depth || !strchr(",|)}", *at)); at++)
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
    return at;
}

/* Not strtod, which follows the host program's locale. */
static double read_number(const char *at)
{
    char *end;
    double number = (double)strtol(at, &end, 10), scale = 0.1;
    for (at = end + (*end == '.'); *at >= '0' && *at <= '9'; at++) {
        number += (*at - '0') * scale;
        scale /= 10;
    }
    return number;
}

static bool match_term(pass_context *c, const char *term, graph_value *value, match *m);

static bool match_inputs(pass_context *c, const char *terms, graph_node *node, size_t swap,
                         match *m)
{
    match attempt = *m;
    for (size_t i = 0; *terms != ')'; i++, terms = end_of_term(terms + 1))
        if (!match_term(c, terms + 1, pass_input(node, i ^ swap), &attempt))
            return false;
    if (attempt.count == MAX_MATCHED)
        return false;
    *m = attempt;
    m->nodes[m->count++] = node;
    return true;
}

static bool match_term(pass_context *c, const char *term, graph_value *value, match *m)
{
    double number;
    if (!value)
        return false;
    if (*term == '{') {
        for (; *term != '}'; term = end_of_term(term + 1))
            if (match_term(c, term + 1, value, m))
                return true;
        return false;
    }
    if (*term >= '0' && *term <= '9')
        return pass_scalar(c, value, &number) && fabs(number / read_number(term) - 1) < TOLERANCE;
    if (*term >= 'a' && *term <= 'z') {
        graph_value **bound = &m->letters[*term - 'a'];
        if ((*bound && *bound != value) || (term[1] == '=' && !match_term(c, term + 2, value, m)))
            return false;
        *bound = value;
        return true;
    }
    graph_node *node = value->producer;
    size_t length = strcspn(term, "(");
    if (!node || strncmp(node->type, term, length) != 0 || node->type[length])
        return false;
    return match_inputs(c, term + length, node, 0, m) ||
           (pass_in_list(node->type, "Add,Mul") && match_inputs(c, term + length, node, 1, m));
}

#define LETTER(m, letter) ((m)->letters[(letter) - 'a'])

/* The dimensions of x that a reduction which kept its rank has summed; their count, or 0. */
static size_t reduced_axes(const graph_value *x, const graph_value *reduced, int64_t *axes)
{
    size_t count = 0;
    for (int i = 0; reduced->shape.rank == x->shape.rank && i < x->shape.rank; i++)
        if (reduced->shape.dims[i] != x->shape.dims[i])
            axes[count++] = i;
    return count;
}

static bool make_layer_norm(pass_context *c, match *m)
{
    graph_value *x = LETTER(m, 'x'), *gamma = LETTER(m, 'g'), *beta = LETTER(m, 'b');
    int64_t axes[SHAPE_MAX_RANK];
    double epsilon;
    size_t count = reduced_axes(x, LETTER(m, 'm'), axes);
    if (!count || axes[0] != x->shape.rank - (int64_t)count ||
        !shape_equal(&LETTER(m, 'm')->shape, &LETTER(m, 'v')->shape) ||
        !pass_scalar(c, LETTER(m, 'e'), &epsilon))
        return false;
    tensor_shape row;
    shape_make(&row, count, x->shape.dims + axes[0], NULL);
    if (gamma && !(shape_equal(&gamma->shape, &row) && shape_equal(&beta->shape, &row)))
        return false;
    return pass_replace(c, m->nodes, m->count,
                        (graph_node){"LayerNorm", WITH_INPUTS(x, gamma, beta),
                                     WITH_ATTRS(INT_ATTR("begin_norm_axis", axes[0]),
                                                INT_ATTR("begin_params_axis", axes[0]),
                                                FLOAT_ATTR("epsilon", epsilon))});
}

static bool make_softmax(pass_context *c, match *m)
{
    graph_value *x = LETTER(m, 'x'), *largest = LETTER(m, 'm');
    int64_t axes[SHAPE_MAX_RANK];
    size_t count = reduced_axes(x, LETTER(m, 's'), axes);
    return count && (!largest || shape_equal(&largest->shape, &LETTER(m, 's')->shape)) &&
           pass_replace(c, m->nodes, m->count,
                        (graph_node){"SoftmaxV2", WITH_INPUTS(x),
                                     WITH_ATTRS({"axes", OP_ATTR_INTS, count, .ints = axes})});
}

static bool make_gelu(pass_context *c, match *m)
{
    op_attr form = {"approximate", OP_ATTR_STRING, 1, .string = LETTER(m, 't') ? "tanh" : "none"};
    return pass_replace(c, m->nodes, m->count,
                        (graph_node){"GeluV2", WITH_INPUTS(LETTER(m, 'x')), WITH_ATTRS(form)});
}

#define NORMALISED                                                                                 \
    "RealDiv(d=Sub(x,m=ReduceMean(x)),Sqrt(Add(v=ReduceMean({Pow(d,2)|Mul(d,d)|Square(d)}),e)))"
#define CUBE "{Pow(x,3)|Mul(Mul(x,x),x)}"
#define STEP                                                                                       \
    "Add({Erf({RealDiv(x,1.4142136)|Mul(x,0.7071068)})|"                                           \
    "t=Tanh(Mul(0.7978846,Add(x,Mul(0.044715," CUBE "))))},1)"

static const struct {
    const char *pattern;
    bool (*make)(pass_context *c, match *m);
} patterns[] = {
    {"Add(Mul(" NORMALISED ",g),b)", make_layer_norm},
    {NORMALISED, make_layer_norm},
    {"{Mul(Mul(" STEP ",x),0.5)|Mul(" STEP ",Mul(x,0.5))|Mul(Mul(" STEP ",0.5),x)}", make_gelu},
    {"RealDiv(e=Exp({Sub(x,m=ReduceMax(x))|x}),s=ReduceSum(e))", make_softmax},
};

/* From the end, so that the longest pattern gets its nodes first. */
void pass_fuse_patterns(pass_context *c)
{
    for (graph_node *node = c->graph->last, *previous; node; node = previous) {
        previous = node->previous;
        graph_value *result = node->outputs[0];
        for (size_t i = 0;
             i < COUNT_OF(patterns) && !result->constant && dtype_is_float(result->type); i++) {
            match m = {0};
            if (match_term(c, patterns[i].pattern, result, &m) && patterns[i].make(c, &m))
                break;
        }
    }
}
