/*
 * Decides which kernels an expression becomes.
 *
 * It is one kernel if a tile can cover the reduced axes. Otherwise its first reduction runs alone:
 * each tile leaves a partial result in the workspace, and those are reduced in turn. What is left
 * of the expression then reads the result as an input.
 */
#include <stdlib.h>

#include "driver/kernels/vector/vector.h"

static aclsim_status plan_expression(planner *p, expr *e, aclsim_error *error);

/* Plans a copy of the expression in which only the chosen outputs remain. */
static aclsim_status plan_outputs(planner *p, const expr *e, unsigned chosen, aclsim_error *error)
{
    expr *part = malloc(sizeof *part);
    if (!part)
        return out_of_memory(error);
    *part = *e;
    part->output_count = 0;
    for (int i = 0; i < e->output_count; i++) {
        if (chosen >> i & 1) {
            part->outputs[part->output_count] = e->outputs[i];
            part->results[part->output_count++] = e->results[i];
        }
    }
    aclsim_status status = plan_expression(p, part, error);
    free(part);
    return status;
}

/* Shrinks the tile until the program fits the unified buffer. */
static bool fit(const dev_chip *chip, tile_program *program)
{
    int64_t most = chip->ub_bytes / 2;
    while (
        tiling_choose(program->e, chip->vector_cores, most, program->partial, &program->tiling) &&
        program_lower(program)) {
        int64_t elements = program->tiling.elements, bytes = program->scratch_offset;
        if (bytes <= chip->ub_bytes && (bytes = program_ub_bytes(program)) <= chip->ub_bytes)
            return true;
        most =
            max_i64(elements / 4, min_i64(elements * chip->ub_bytes / bytes, elements * 31 / 32));
    }
    return false;
}

static aclsim_status too_small(const planner *p, aclsim_error *error)
{
    return set_error(error, ACLSIM_UNSUPPORTED, "no tile fits a unified buffer of %lld bytes",
                     (long long)plan_chip(p)->ub_bytes);
}

/* A temporary as an operand of `e`, whose reduced axes have the given lengths. */
static plan_tensor reduced_temporary(planner *p, const expr *e, aclsim_dtype type,
                                     const int64_t *lengths)
{
    tensor_shape shape = e->shape;
    for (int d = 0; d < shape.rank; d++)
        if (has_axis(e->reduced, d))
            shape.dims[d] = lengths ? lengths[d] : 1;
    plan_tensor tensor = plan_temporary(p, type, &shape);
    for (int d = 0; d < shape.rank; d++)
        tensor.view.strides[d] *= shape.dims[d] > 1;
    return tensor;
}

static void keep_only(expr *e, int node, const plan_tensor *output)
{
    e->outputs[0] = *output;
    e->outputs[0].view.shape = e->shape;
    e->results[0] = (int16_t)node;
    e->output_count = 1;
}

static aclsim_status replace_with_input(expr *e, int node, const plan_tensor *tensor,
                                        aclsim_error *error)
{
    if (e->input_count == EXPR_MAX_INPUTS)
        return set_error(error, ACLSIM_UNSUPPORTED, "the expression has too many inputs");
    e->inputs[e->input_count] = *tensor;
    e->nodes[node] =
        (expr_node){EXPR_INPUT, 0, e->input_count++, e->nodes[node].type, {-1, -1, -1}, {0}};
    return ACLSIM_OK;
}

/* Working space for one level of the split: too large for a host thread's stack. */
typedef struct split_work {
    tile_program program;
    expr part;
} split_work;

/* Emits a kernel in which each tile reduces its own part of the node's operand. */
static aclsim_status plan_partials(planner *p, const expr *e, int node, split_work *work,
                                   plan_tensor *partials, aclsim_error *error)
{
    work->part = *e;
    keep_only(&work->part, node, &e->outputs[0]);
    expr_prune(&work->part);
    work->program.e = &work->part;
    work->program.partial = true;
    if (!fit(plan_chip(p), &work->program))
        return too_small(p, error);
    *partials = reduced_temporary(p, e, e->nodes[node].type, work->program.tiling.count);
    work->part.outputs[0] = *partials;
    return program_emit(p, &work->program, error);
}

/* Whether the partial results can stand in for the operand, so that the rest needs no kernel. */
static bool ends_reduced(const expr *e, int node)
{
    int operand = e->nodes[node].args[0];
    for (int n = 0; n < e->node_count; n++) {
        const int16_t *args = e->nodes[n].args;
        if (n != node && (crosses_lanes(&e->nodes[n]) || args[0] == operand || args[1] == operand ||
                          args[2] == operand))
            return false;
    }
    for (int i = 0; i < e->output_count; i++)
        if (e->results[i] == operand || (varying_axes(&e->outputs[i].view) & e->reduced))
            return false;
    return true;
}

static aclsim_status split_reduction(planner *p, expr *e, int node, split_work *work,
                                     aclsim_error *error)
{
    expr_node *reduction = &e->nodes[node];
    plan_tensor result;
    TRY(plan_partials(p, e, node, work, &result, error));
    if (varying_axes(&result.view) & e->reduced) {
        plan_tensor partials = result;
        if (ends_reduced(e, node)) {
            e->shape = partials.view.shape;
            node = reduction->args[0];
        } else {
            result = reduced_temporary(p, e, reduction->type, NULL);
            expr_init(&work->part, &partials.view.shape, e->reduced);
            expr_output(&result, ex_reduce(reduction->opcode, ex_input(&work->part, &partials)));
            TRY(plan_expression(p, &work->part, error));
        }
    }
    TRY(replace_with_input(e, node, &result, error));
    return plan_expression(p, e, error);
}

/* The AI CPU takes one node that crosses lanes at a time. */
static aclsim_status split_on_cpu(planner *p, expr *e, int node, expr *part, aclsim_error *error)
{
    const expr_node *crossing = &e->nodes[node];
    if (e->output_count == 1 && e->results[0] == node)
        return expr_plan_on_cpu(p, e, error);
    plan_tensor result =
        reduced_temporary(p, e, crossing->type, crossing->kind == EXPR_SCAN ? e->shape.dims : NULL);
    *part = *e;
    keep_only(part, node, &result);
    TRY(plan_expression(p, part, error));
    TRY(replace_with_input(e, node, &result, error));
    return plan_expression(p, e, error);
}

static aclsim_status plan_simplified(planner *p, expr *e, split_work *work, aclsim_error *error)
{
    int crossing = -1;
    bool on_vector_unit = true;
    for (int n = e->node_count - 1; n >= 0; n--) {
        crossing = crosses_lanes(&e->nodes[n]) ? n : crossing;
        on_vector_unit &= vector_unit_has(e, &e->nodes[n]);
    }
    if (crossing < 0) {
        /* Tiles of the full shape would all write an output of the reduced one. */
        unsigned whole = 0, all = (1U << e->output_count) - 1;
        for (int i = 0; i < e->output_count; i++)
            whole |=
                (unsigned)(varying_axes(&e->outputs[i].view) == varying_axes(&e->outputs[0].view))
                << i;
        if (whole != all) {
            TRY(plan_outputs(p, e, all & ~whole, error));
            return plan_outputs(p, e, whole, error);
        }
    }
    if (!on_vector_unit && expr_narrow(e, &work->part))
        return plan_expression(p, &work->part, error);
    if (!on_vector_unit)
        return crossing < 0 ? expr_plan_on_cpu(p, e, error)
                            : split_on_cpu(p, e, crossing, &work->part, error);

    work->program.e = e;
    work->program.partial = false;
    if (fit(plan_chip(p), &work->program))
        return program_emit(p, &work->program, error);
    if (crossing < 0 || e->nodes[crossing].kind == EXPR_SCAN)
        return too_small(p, error);
    return split_reduction(p, e, crossing, work, error);
}

static aclsim_status plan_expression(planner *p, expr *e, aclsim_error *error)
{
    split_work *work = malloc(sizeof *work);
    if (!work)
        return out_of_memory(error);
    expr_simplify(e);
    aclsim_status status = plan_simplified(p, e, work, error);
    free(work);
    return status;
}

aclsim_status expr_plan(planner *p, expr *e, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    if (e->mistake)
        return set_error(error, ACLSIM_UNSUPPORTED, "cannot build the expression: %s", e->mistake);
    if (chip->flag_ids < 2)
        return set_error(error, ACLSIM_UNSUPPORTED, "vector kernels need 2 flag ids");
    for (int n = 0; n < e->node_count && !chip->has_bf16; n++)
        if (e->nodes[n].type == ACLSIM_BF16)
            return set_error(error, ACLSIM_UNSUPPORTED, "%s has no bfloat16", chip->name);
    return e->output_count ? plan_expression(p, e, error) : ACLSIM_OK;
}

aclsim_status plan_copy(planner *p, const plan_tensor *dst, const plan_tensor *src,
                        aclsim_error *error)
{
    expr e;
    expr_init(&e, &dst->view.shape, 0);
    expr_output(dst, ex_input(&e, src));
    return expr_plan(p, &e, error);
}

aclsim_status plan_fill(planner *p, const plan_tensor *dst, double value, aclsim_error *error)
{
    expr e;
    expr_init(&e, &dst->view.shape, 0);
    expr_output(dst, ex_constant(&e, dst->view.type, value));
    return expr_plan(p, &e, error);
}
