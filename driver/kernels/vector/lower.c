/* Turns an expression into steps on one tile, and lays their values out in the unified buffer. */
#include "driver/kernels/vector/vector.h"

#define NONE (-1)

typedef struct lowering {
    tile_program *program;
    unsigned wide, split, ragged; /* axes: longer than 1 in a tile; of several tiles; with a tail */
    bool full;
    int step_of[EXPR_MAX_NODES];
} lowering;

static const uint8_t scalar_forms[ISA_OPCODES] = {
    [ACLSIM_OP_vadd] = ACLSIM_OP_vadds,    [ACLSIM_OP_vmul] = ACLSIM_OP_vmuls,
    [ACLSIM_OP_vmax] = ACLSIM_OP_vmaxs,    [ACLSIM_OP_vmin] = ACLSIM_OP_vmins,
    [ACLSIM_OP_vand] = ACLSIM_OP_vands,    [ACLSIM_OP_vcmp] = ACLSIM_OP_vcmps,
    [ACLSIM_OP_vshl] = ACLSIM_OP_vshl,     [ACLSIM_OP_vshr] = ACLSIM_OP_vshr,
    [ACLSIM_OP_vlrelu] = ACLSIM_OP_vlrelu, [ACLSIM_OP_vmla] = ACLSIM_OP_vaxpy,
};

bool vector_unit_has(const expr *e, const expr_node *node)
{
    if (node->kind == EXPR_LIBRARY)
        return false;
    if (crosses_lanes(node))
        return dtype_in_set(node->type, ACLSIM_TYPES_REDUCE);
    if (node->kind != EXPR_LANES)
        return true;
    uint32_t types = isa_table[node->opcode].types;
    return dtype_in_set(e->nodes[node->args[0]].type, types) &&
           (node->opcode == ACLSIM_OP_vcmp || dtype_in_set(node->type, types));
}

/* ---- Steps ---- */

static tile_step new_step(step_kind kind, aclsim_dtype type, unsigned axes, int source)
{
    return (tile_step){
        .kind = kind, .type = type, .axes = axes, .sources = {source, NONE, NONE, NONE}};
}

/* Whether a step gives the same in every tile. A tail tile must then need just the start of it. */
static bool is_invariant(const lowering *l, const tile_step *step)
{
    const tile_program *program = l->program;
    unsigned outermost = step->axes & -step->axes;
    if (!program->loops || step->kind == STEP_FILL || step->kind == STEP_COPY ||
        (step->axes & l->ragged & ~outermost))
        return false;
    if (step->kind == STEP_LOAD)
        return !(varying_axes(&program->e->inputs[step->index].view) & l->split);
    if (step->kind == STEP_INDEX)
        return !has_axis(l->split, step->axis);
    for (int i = 0; i < STEP_SOURCES; i++) {
        const tile_step *source =
            step->sources[i] == NONE ? NULL : &program->steps[step->sources[i]];
        if (source && !source->once && source->kind != STEP_FILL)
            return false;
    }
    return step->kind != STEP_FOLD || !(program->e->reduced & l->split);
}

static int add_step(lowering *l, tile_step step)
{
    tile_program *program = l->program;
    if (program->step_count == PROGRAM_MAX_STEPS) {
        l->full = true;
        return 0;
    }
    step.once = is_invariant(l, &step);
    step.last_use = program->step_count;
    for (int i = 0; i < STEP_SOURCES; i++) {
        if (step.sources[i] != NONE) {
            program->steps[step.sources[i]].last_use = program->step_count;
            program->steps[step.sources[i]].once |= step.once; /* a fill follows its one user */
        }
    }
    program->steps[program->step_count] = step;
    return program->step_count++;
}

/* The innermost run of `wanted` axes that are adjacent among `axes`. */
static unsigned innermost_run(unsigned wanted, unsigned axes)
{
    unsigned run = 0;
    for (int d = SHAPE_MAX_RANK - 1; d >= 0; d--) {
        if (has_axis(wanted, d))
            run |= 1U << d;
        else if (run && has_axis(axes, d))
            break;
    }
    return run;
}

static int spread_step(lowering *l, int source, unsigned axes)
{
    const tile_program *program = l->program;
    while (!l->full && program->steps[source].axes != axes) {
        const tile_step *from = &program->steps[source];
        unsigned wider = from->axes | innermost_run(axes & ~from->axes, from->axes);
        int found = source + 1;
        while (found < program->step_count &&
               !(program->steps[found].kind == STEP_SPREAD && program->steps[found].axes == wider &&
                 program->steps[found].sources[0] == source))
            found++;
        source = found < program->step_count
                     ? found
                     : add_step(l, new_step(STEP_SPREAD, from->type, wider, source));
    }
    return source;
}

static int lower_node(lowering *l, int id);

static bool is_constant(const lowering *l, int id)
{
    return l->program->e->nodes[id].kind == EXPR_CONSTANT;
}

/* A step that holds the node's value along exactly these axes. */
static int operand(lowering *l, int id, unsigned axes)
{
    if (!is_constant(l, id))
        return spread_step(l, lower_node(l, id), axes);
    const expr_node *node = &l->program->e->nodes[id];
    tile_step fill = new_step(STEP_FILL, node->type, axes, NONE);
    fill.bits = node->bits;
    return add_step(l, fill);
}

static unsigned axes_of(lowering *l, int id)
{
    return id == NONE || is_constant(l, id) ? 0 : l->program->steps[lower_node(l, id)].axes;
}

static int lower_input(lowering *l, const expr_node *node)
{
    const op_tensor *view = &l->program->e->inputs[node->mode].view;
    tile_step step = new_step(STEP_LOAD, node->type, varying_axes(view) & l->wide, NONE);
    step.index = node->mode;
    step.axis = transposed_axis(view, step.axes);
    int load = add_step(l, step);
    if (step.axis < 0)
        return load;
    step.kind = STEP_TRANSPOSE;
    step.sources[0] = load;
    return add_step(l, step);
}

static int lower_lanes(lowering *l, const expr_node *node)
{
    const expr_node *nodes = l->program->e->nodes;
    int args[STEP_SOURCES] = {node->args[0], node->args[1], node->args[2], NONE};
    step_kind kind = node->kind == EXPR_HALF   ? STEP_HALF
                     : node->kind == EXPR_JOIN ? STEP_JOIN
                                               : STEP_LANES;
    tile_step step = new_step(kind, node->type, 0, NONE);
    step.opcode = node->opcode;
    step.mode = node->mode;
    step.source_type = nodes[args[0]].type;
    for (int i = 0; i < 3; i++)
        step.axes |= axes_of(l, args[i]);

    if (step.opcode == ACLSIM_OP_vmla && is_constant(l, args[2]) && !is_constant(l, args[1])) {
        step.opcode = ACLSIM_OP_vhorner;
        step.bits = nodes[args[2]].bits;
        memcpy(args, (int[]){args[1], NONE, NONE, args[0]}, sizeof args);
    } else {
        if (step.opcode == ACLSIM_OP_vmla)
            memcpy(args, (int[]){args[0], args[1], NONE, args[2]}, sizeof args);
        aclsim_opcode scalar = scalar_forms[step.opcode];
        if (scalar && is_constant(l, args[1]) &&
            dtype_in_set(step.source_type, isa_table[scalar].types)) {
            step.opcode = scalar;
            step.bits = nodes[args[1]].bits;
            args[1] = NONE;
        }
    }
    for (int i = 0; i < STEP_SOURCES; i++)
        step.sources[i] = args[i] == NONE ? NONE : operand(l, args[i], step.axes);
    return add_step(l, step);
}

static int lower_crossing(lowering *l, const expr_node *node)
{
    unsigned reduced = l->program->e->reduced & l->wide;
    unsigned axes = axes_of(l, node->args[0]) | reduced;
    int source = operand(l, node->args[0], axes);
    if (node->kind == EXPR_SCAN)
        return add_step(l, new_step(STEP_SCAN, node->type, axes, source));
    while (axes & reduced) {
        axes &= ~innermost_run(axes & reduced, axes);
        tile_step fold = new_step(STEP_FOLD, node->type, axes, source);
        fold.opcode = node->opcode;
        source = add_step(l, fold);
    }
    return source;
}

/* Depth first from the outputs, which keeps few values alive at once. */
static int lower_node(lowering *l, int id)
{
    const expr_node *node = &l->program->e->nodes[id];
    int *result = &l->step_of[id];
    if (*result != NONE)
        return *result;
    if (node->kind == EXPR_INPUT)
        return *result = lower_input(l, node);
    if (node->kind == EXPR_BITS)
        return *result = lower_node(l, node->args[0]);
    if (node->kind != EXPR_INDEX)
        return *result = crosses_lanes(node) ? lower_crossing(l, node) : lower_lanes(l, node);
    tile_step index = new_step(STEP_INDEX, node->type, l->wide & 1U << node->mode, NONE);
    index.axis = node->mode;
    return *result = add_step(l, index);
}

static void lower_outputs(lowering *l)
{
    tile_program *program = l->program;
    const expr *e = program->e;
    for (int i = 0; i < e->output_count; i++) {
        unsigned axes = program->partial ? ~e->reduced : varying_axes(&e->outputs[i].view);
        int result = operand(l, e->results[i], axes & l->wide);
        const tile_step *step = &program->steps[result];
        bool plain_copy = program->step_count == 1 && e->output_count == 1;
        if (step->once || step->stored || (step->kind == STEP_LOAD && !plain_copy))
            result = add_step(l, new_step(STEP_COPY, step->type, step->axes, result));
        program->steps[result].stored = true;
        program->results[i] = result;
    }
}

/* ---- Slots ---- */

/* A source's slot that the step may overwrite, or else a free one of its shape. */
static int find_shared_slot(const tile_program *program, int index)
{
    const tile_step *step = &program->steps[index];
    bool accumulates = step->sources[ACCUMULATOR] != NONE;
    for (int i = accumulates ? ACCUMULATOR : 0; step->kind == STEP_LANES && i < STEP_SOURCES; i++) {
        const tile_step *source =
            step->sources[i] == NONE ? NULL : &program->steps[step->sources[i]];
        if (source && source->last_use == index && program->slots[source->slot].shared &&
            dtype_bytes(source->type) == dtype_bytes(step->type))
            return source->slot;
    }
    for (int i = 0; i < program->slot_count; i++) {
        const tile_slot *slot = &program->slots[i];
        if (slot->shared && slot->busy_until < index && slot->axes == step->axes)
            return i;
    }
    return NONE;
}

static void assign_slots(tile_program *program)
{
    program->slot_count = 0;
    for (int i = 0; i < program->step_count; i++) {
        tile_step *step = &program->steps[i];
        bool transferred = step->kind == STEP_LOAD || step->stored;
        bool shared = !transferred && !step->once;
        step->slot = shared ? find_shared_slot(program, i) : NONE;
        if (step->slot == NONE) {
            step->slot = program->slot_count++;
            program->slots[step->slot] =
                (tile_slot){.axes = step->axes,
                            .shared = shared,
                            .doubled = transferred && !step->once && program->loops};
        }
        tile_slot *slot = &program->slots[step->slot];
        int64_t bytes =
            extent_product(program->tiling.extent, step->axes) * (int64_t)dtype_bytes(step->type);
        /* Large slots start on a repeat, where the host's SIMD loads are aligned too. */
        bytes = round_up(bytes, bytes > 8 * ACLSIM_REPEAT_BYTES ? ACLSIM_REPEAT_BYTES
                                                                : ACLSIM_BLOCK_BYTES);
        slot->bytes = max_i64(slot->bytes, bytes);
        slot->busy_until = step->last_use;
    }
}

static int64_t place_slots(tile_program *program, bool doubled, int64_t offset)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < program->slot_count; i++) {
            tile_slot *slot = &program->slots[i];
            if (slot->doubled == doubled && (slot->bytes % ACLSIM_REPEAT_BYTES != 0) == pass) {
                slot->offset = offset;
                offset += slot->bytes;
            }
        }
    }
    return round_up(offset, 2 * ACLSIM_BLOCK_BYTES);
}

bool program_lower(tile_program *program)
{
    const expr *e = program->e;
    const tiling *t = &program->tiling;
    lowering l = {.program = program};
    for (int d = 0; d < e->shape.rank; d++) {
        l.wide |= (unsigned)(t->extent[d] > 1) << d;
        l.split |= (unsigned)(t->count[d] > 1) << d;
        l.ragged |= (unsigned)(e->shape.dims[d] % t->extent[d] != 0) << d;
    }
    for (int n = 0; n < e->node_count; n++)
        l.step_of[n] = NONE;
    program->loops = t->tiles > t->blocks;
    program->step_count = 0;
    lower_outputs(&l);
    if (l.full)
        return false;
    assign_slots(program);
    program->twin_bytes = place_slots(program, true, 0);
    program->scratch_offset = place_slots(program, false, 2 * program->twin_bytes);
    return true;
}
