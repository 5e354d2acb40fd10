/* Building expressions. Equal nodes are shared. */
#include "driver/kernels/expr.h"

#include <assert.h>
#include <math.h>

#include "isa/numbers/formats.h"

#define NONE (-1)

void expr_init(expr *e, const tensor_shape *shape, unsigned reduced_axes)
{
    e->shape = *shape;
    e->reduced = reduced_axes;
    e->mistake = NULL;
    e->node_count = e->input_count = e->output_count = 0;
    ex_constant_bits(e, ACLSIM_F32, 0); /* node 0 stands in after a mistake */
}

static ex fail(expr *e, const char *mistake)
{
    if (!e->mistake)
        e->mistake = mistake;
    return (ex){e, {.node = 0}};
}

static bool same_node(const expr_node *a, const expr_node *b)
{
    return a->kind == b->kind && a->opcode == b->opcode && a->mode == b->mode &&
           a->type == b->type && a->bits == b->bits && !memcmp(a->args, b->args, sizeof a->args);
}

ex expr_add_node(expr *e, expr_node node)
{
    int id = 0;
    while (id < e->node_count && !same_node(&e->nodes[id], &node))
        id++;
    if (id == EXPR_MAX_NODES)
        return fail(e, "it has too many operations");
    if (id == e->node_count)
        e->nodes[e->node_count++] = node;
    return (ex){e, {.node = id}};
}

static ex add_leaf(expr *e, expr_kind kind, aclsim_dtype type, int mode, uint64_t bits)
{
    return expr_add_node(e, (expr_node){kind, 0, mode, type, {NONE, NONE, NONE}, {bits}});
}

static ex add_unary(expr_kind kind, aclsim_opcode opcode, int mode, aclsim_dtype type, ex x)
{
    return expr_add_node(x.owner, (expr_node){kind, opcode, mode, type, {x.node, NONE, NONE}, {0}});
}

static const expr_node *node_of(ex x)
{
    return &x.owner->nodes[x.node];
}

aclsim_dtype ex_type(ex x)
{
    return node_of(x)->type;
}

bool ex_is_constant(ex x, double *value)
{
    if (node_of(x)->kind != EXPR_CONSTANT)
        return false;
    *value = num_to_double(ex_type(x), node_of(x)->bits);
    return true;
}

/* ---- Tensors and other leaves ---- */

static bool broadcast(const expr *e, const plan_tensor *tensor, plan_tensor *result)
{
    const op_tensor *view = &tensor->view;
    *result = (plan_tensor){{.type = view->type, .shape = e->shape}, tensor->ref};
    for (int d = 0, to = e->shape.rank - view->shape.rank; d < view->shape.rank; d++, to++) {
        if (view->shape.dims[d] == 1)
            continue;
        if (to < 0 || view->shape.dims[d] != e->shape.dims[to])
            return false;
        result->view.strides[to] = view->strides[d];
    }
    return dtype_is_valid(view->type);
}

static bool same_tensor(const plan_tensor *a, const plan_tensor *b)
{
    return a->ref.base == b->ref.base && a->ref.index == b->ref.index &&
           a->ref.offset == b->ref.offset && a->view.type == b->view.type &&
           !memcmp(a->view.strides, b->view.strides, sizeof a->view.strides);
}

ex ex_input(expr *e, const plan_tensor *tensor)
{
    const op_tensor *view = &tensor->view;
    plan_tensor input;
    if (!broadcast(e, tensor, &input))
        return fail(e, "an input does not broadcast to its shape");
    if (view->constant && shape_elements(&view->shape) == 1)
        return ex_constant_bits(e, view->type, num_load(view->type, view->constant));
    int index = 0;
    while (index < e->input_count && !same_tensor(&e->inputs[index], &input))
        index++;
    if (index == EXPR_MAX_INPUTS)
        return fail(e, "it has too many inputs");
    if (index == e->input_count)
        e->inputs[e->input_count++] = input;
    return add_leaf(e, EXPR_INPUT, view->type, index, 0);
}

void expr_output(const plan_tensor *tensor, ex value)
{
    expr *e = value.owner;
    if (e->output_count == EXPR_MAX_OUTPUTS) {
        fail(e, "it has too many outputs");
    } else if (!broadcast(e, tensor, &e->outputs[e->output_count])) {
        fail(e, "an output has the wrong shape");
    } else if (shape_elements(&tensor->view.shape)) {
        int result = ex_cast(tensor->view.type, value).node;
        e->results[e->output_count++] = (int16_t)result;
    }
}

ex ex_constant_bits(expr *e, aclsim_dtype type, uint64_t bits)
{
    return add_leaf(e, EXPR_CONSTANT, type, 0, bits);
}

ex ex_constant(expr *e, aclsim_dtype type, double value)
{
    return ex_constant_bits(e, type, num_from_double(type, value, NULL));
}

ex ex_index(expr *e, int axis)
{
    if (e->shape.dims[axis] > INT32_MAX)
        return fail(e, "an index would pass 2^31");
    return e->shape.dims[axis] <= 1 ? ex_constant(e, ACLSIM_I32, 0)
                                    : add_leaf(e, EXPR_INDEX, ACLSIM_I32, axis, 0);
}

/* ---- Conversions ---- */

ex ex_convert(aclsim_dtype type, ex x, aclsim_round round)
{
    aclsim_dtype from = ex_type(x);
    if (type == from && !dtype_is_float(type))
        return x;
    if (node_of(x)->kind == EXPR_CONSTANT) {
        /* Where the overflow mode matters, the device must convert. */
        uint64_t bits =
            num_convert(type, from, node_of(x)->bits, round, !dtype_is_float(from), NULL);
        if (isfinite(num_to_double(type, bits)) || dtype_bytes(type) > dtype_bytes(from))
            return ex_constant_bits(x.owner, type, bits);
    }
    return add_unary(EXPR_LANES, ACLSIM_OP_vcast, round, type, x);
}

ex ex_cast(aclsim_dtype type, ex x)
{
    if (type == ex_type(x))
        return x;
    bool truncates = dtype_is_float(ex_type(x)) && !dtype_is_float(type) && type != ACLSIM_BOOL;
    return ex_convert(type, x, truncates ? ACLSIM_ROUND_TRUNC : ACLSIM_ROUND_NONE);
}

ex ex_bits(aclsim_dtype type, ex x)
{
    if (dtype_bytes(type) != dtype_bytes(ex_type(x)))
        return fail(x.owner, "it reads bits as a type of another size");
    if (node_of(x)->kind == EXPR_CONSTANT)
        return ex_constant_bits(x.owner, type, node_of(x)->bits);
    return type == ex_type(x) ? x : add_unary(EXPR_BITS, 0, 0, type, x);
}

ex ex_widen(ex x)
{
    aclsim_dtype type = ex_type(x);
    if (dtype_bytes(type) < 4)
        return ex_cast(dtype_is_float(type) ? ACLSIM_F32 : ACLSIM_I32, x);
    return type == ACLSIM_U32 ? ex_cast(ACLSIM_I64, x) : x;
}

/* ---- Arithmetic ---- */

/* Turns plain numbers into constants of the other operands' type. At least one is a node. */
static void unify(ex *operands, int count)
{
    ex model = operands[0];
    for (int i = 1; i < count && !model.owner; i++)
        model = operands[i];
    assert(model.owner);
    for (int i = 0; i < count; i++) {
        if (!operands[i].owner)
            operands[i] = ex_constant(model.owner, ex_type(model), operands[i].number);
        if (ex_type(operands[i]) != ex_type(model))
            fail(model.owner, "its operands differ in type");
    }
}

static ex add_lanes(aclsim_opcode opcode, int mode, aclsim_dtype type, const ex *args, int count)
{
    expr_node node = {EXPR_LANES, opcode, mode, type, {NONE, NONE, NONE}, {0}};
    for (int i = 0; i < count; i++)
        node.args[i] = (int16_t)args[i].node;
    return expr_add_node(args[0].owner, node);
}

/* Only an instruction's second operand can be a scalar. */
static bool put_constant_second(ex *args)
{
    if (node_of(args[0])->kind != EXPR_CONSTANT)
        return false;
    ex constant = args[0];
    args[0] = args[1];
    args[1] = constant;
    return true;
}

ex ex_unary(aclsim_opcode opcode, ex x)
{
    return add_lanes(opcode, 0, ex_type(x), &x, 1);
}

ex ex_binary(aclsim_opcode opcode, ex x, ex y)
{
    ex args[] = {x, y};
    unify(args, 2);
    aclsim_dtype type = ex_type(args[0]);
    double value;
    if (opcode == ACLSIM_OP_vsub && dtype_is_float(type) && ex_is_constant(args[1], &value)) {
        opcode = ACLSIM_OP_vadd;
        args[1] = ex_constant(args[1].owner, type, -value);
    }
    if (opcode != ACLSIM_OP_vsub && opcode != ACLSIM_OP_vdiv && opcode != ACLSIM_OP_vlrelu &&
        opcode != ACLSIM_OP_vshl && opcode != ACLSIM_OP_vshr)
        put_constant_second(args);
    return add_lanes(opcode, 0, type, args, 2);
}

ex ex_compare(aclsim_cond cond, ex x, ex y)
{
    static const aclsim_cond mirrored[] = {ACLSIM_COND_EQ, ACLSIM_COND_NE, ACLSIM_COND_GT,
                                           ACLSIM_COND_GE, ACLSIM_COND_LT, ACLSIM_COND_LE};
    ex args[] = {x, y};
    unify(args, 2);
    if (put_constant_second(args))
        cond = mirrored[cond];
    return add_lanes(ACLSIM_OP_vcmp, cond, ACLSIM_BOOL, args, 2);
}

ex ex_multiply_add(ex x, ex y, ex z)
{
    ex args[] = {x, y, z};
    unify(args, 3);
    if (!dtype_is_float(ex_type(args[0])))
        return ex_add(ex_mul(args[0], args[1]), args[2]);
    put_constant_second(args);
    return add_lanes(ACLSIM_OP_vmla, 0, ex_type(args[0]), args, 3);
}

ex ex_choose(ex pick, ex x, ex y)
{
    ex args[] = {x, y, ex_cast(ACLSIM_BOOL, pick)};
    unify(args, 2);
    double value;
    if (ex_is_constant(args[2], &value))
        return args[value == 0];
    return add_lanes(ACLSIM_OP_vsel, 0, ex_type(args[0]), args, 3);
}

ex ex_library_unary(long double (*function)(long double), ex x)
{
    expr_node node = {EXPR_LIBRARY, 0, 0, ACLSIM_F64, {x.node, NONE, NONE}, {.unary = function}};
    return expr_add_node(x.owner, node);
}

ex ex_library_binary(long double (*function)(long double, long double), ex x, ex y)
{
    expr_node node = {EXPR_LIBRARY, 0, 0, ACLSIM_F64, {x.node, y.node, NONE}, {.binary = function}};
    return expr_add_node(x.owner, node);
}

/* ---- Along the reduced axes ---- */

int64_t expr_reduced_count(const expr *e)
{
    int64_t count = 1;
    for (int d = 0; d < e->shape.rank; d++)
        count *= e->reduced >> d & 1 ? e->shape.dims[d] : 1;
    return count;
}

ex ex_reduce(aclsim_opcode opcode, ex x)
{
    x = ex_widen(x);
    int64_t count = expr_reduced_count(x.owner);
    if (count)
        return count == 1 ? x : add_unary(EXPR_REDUCE, opcode, 0, ex_type(x), x);
    return ex_constant(x.owner, ex_type(x),
                       opcode == ACLSIM_OP_vmax   ? -INFINITY
                       : opcode == ACLSIM_OP_vmin ? INFINITY
                                                  : opcode == ACLSIM_OP_vmul);
}

ex ex_mean(ex x)
{
    return ex_div(ex_sum(x), (double)expr_reduced_count(x.owner));
}

ex ex_scan(ex x)
{
    x = ex_widen(x);
    return expr_reduced_count(x.owner) <= 1
               ? x
               : add_unary(EXPR_SCAN, ACLSIM_OP_vadd, 0, ex_type(x), x);
}
