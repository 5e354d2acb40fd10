/*
 * From an expression to kernels.
 *
 *   split.c      decides how many kernels an expression takes, and where they run
 *   simplify.c   drops dead nodes and merges axes
 *   narrow.c     rewrites 64-bit integer operations as 32-bit ones
 *   tiling.c     chooses the tile, a box of the expression's shape
 *   lower.c      turns nodes into steps on one tile, and gives each a place in the unified buffer
 *   compute.c    emits a step's vector instructions; rearrange.c those that cross lanes
 *   pipeline.c   emits the transfers, the flags and the loop over tiles
 *   interpret.c  runs an expression on the AI CPU
 *
 * In the unified buffer a value is a packed array over just those axes of the tile along which it
 * varies. Arithmetic is therefore always on packed operands, and broadcasting is a step of its own.
 */
#ifndef DRIVER_KERNELS_VECTOR_VECTOR_H
#define DRIVER_KERNELS_VECTOR_VECTOR_H

#include "driver/kernels/expr.h"
#include "isa/numbers/formats.h"

/* ---- Expressions ---- */

/* A set of axes has bit N for axis N. */
static inline bool has_axis(unsigned axes, int axis)
{
    return axes >> axis & 1;
}

static inline unsigned varying_axes(const op_tensor *view)
{
    unsigned axes = 0;
    for (int d = 0; d < view->shape.rank; d++)
        axes |= (unsigned)(view->strides[d] != 0) << d;
    return axes;
}

static inline bool crosses_lanes(const expr_node *node)
{
    return node->kind == EXPR_REDUCE || node->kind == EXPR_SCAN;
}

void expr_prune(expr *e);

/* Afterwards every node is used, no axis is 1, and `reduced` is 0 unless a node needs it. */
void expr_simplify(expr *e);

bool vector_unit_has(const expr *e, const expr_node *node);

/* Gives an equal expression that the vector unit can run, or false. */
bool expr_narrow(const expr *e, expr *result);

/* For an expression in which only the last node crosses lanes, or none. */
aclsim_status expr_plan_on_cpu(planner *p, const expr *e, aclsim_error *error);

/* ---- Tiles ---- */

typedef struct tiling {
    int64_t extent[SHAPE_MAX_RANK]; /* of a whole tile; the last along an axis may be shorter */
    int64_t count[SHAPE_MAX_RANK];  /* tiles along each axis */
    int64_t elements, tiles, blocks;
} tiling;

/*
 * A tile of at most `most` elements; false if there is none. It covers the reduced axes, unless
 * `partial` lets each tile reduce only its own part of them.
 */
bool tiling_choose(const expr *e, int64_t cores, int64_t most, bool partial, tiling *t);

/* The axis along which a view is contiguous, if that is not the last of `axes`; else -1. */
int transposed_axis(const op_tensor *view, unsigned axes);

/* ---- Programs ---- */

typedef enum step_kind {
    STEP_LOAD,      /* of input `index`, with `axis` innermost unless that is -1 */
    STEP_TRANSPOSE, /* puts such a load back in the tile's order */
    STEP_FILL,      /* with `bits` */
    STEP_INDEX,     /* along `axis` */
    STEP_COPY,
    STEP_LANES, /* `opcode`, with `mode`, and `bits` if it takes a scalar */
    STEP_HALF,  /* the upper one if `mode` is 1 */
    STEP_JOIN,
    STEP_SPREAD, /* along adjacent axes that the source lacks */
    STEP_FOLD,   /* by `opcode`, along adjacent axes that the result lacks */
    STEP_SCAN
} step_kind;

/* Sources are earlier steps, or -1. An instruction that reads its result starts from ACCUMULATOR.
 */
enum { ACCUMULATOR = 3, STEP_SOURCES };

typedef struct tile_step {
    step_kind kind;
    aclsim_opcode opcode;
    aclsim_dtype type, source_type;
    int mode, index, axis;
    uint64_t bits;
    int sources[STEP_SOURCES];
    unsigned axes;
    bool once;   /* the same in every tile, so done before the loop */
    bool stored; /* it is an output's value */
    int last_use, slot;
} tile_step;

typedef struct tile_slot {
    int64_t offset, bytes;
    unsigned axes;
    bool shared;  /* steps take turns in it */
    bool doubled; /* odd tiles use a twin, `twin_bytes` further on */
    int busy_until;
} tile_slot;

#define PROGRAM_MAX_STEPS (3 * EXPR_MAX_NODES)

typedef struct tile_program {
    const expr *e;
    tiling tiling;
    bool partial; /* the one output has a position for each tile along the reduced axes */
    bool loops;   /* some core takes more than one tile */
    int step_count, slot_count;
    int results[EXPR_MAX_OUTPUTS]; /* each output's step */
    int64_t twin_bytes, scratch_offset;
    tile_step steps[PROGRAM_MAX_STEPS];
    tile_slot slots[PROGRAM_MAX_STEPS];
} tile_program;

/* Fills in what follows `partial`. False if there are too many steps. */
bool program_lower(tile_program *program);

/* Elements of a tile with these extents, along some of its axes. */
static inline int64_t extent_product(const int64_t *extent, unsigned axes)
{
    int64_t product = 1;
    for (int d = 0; axes >> d; d++)
        product *= has_axis(axes, d) ? extent[d] : 1;
    return product;
}

/* What a kernel needs of the unified buffer. */
int64_t program_ub_bytes(const tile_program *program);

aclsim_status program_emit(planner *p, const tile_program *program, aclsim_error *error);

/* ---- Emitting vector instructions ---- */

typedef struct vector_emitter {
    aclsim_builder *b; /* NULL to measure the scratch space only */
    bool busy;         /* the next instruction needs a barrier */
    int64_t scratch, scratch_end, scratch_peak;
} vector_emitter;

/* One tile, as the code for it sees it. */
typedef struct tile_place {
    int64_t extent[SHAPE_MAX_RANK];
    aclsim_value position[SHAPE_MAX_RANK]; /* counted in tiles */
    aclsim_value twin;                     /* 0 or `twin_bytes` */
} tile_place;

static inline aclsim_value step_address(const tile_program *program, const tile_place *place,
                                        int step)
{
    const tile_slot *slot = &program->slots[program->steps[step].slot];
    return (slot->doubled ? place->twin : 0) + slot->offset;
}

/* Emits the steps that are done `once`, or the others, apart from loads. */
void emit_compute(vector_emitter *v, const tile_program *program, const tile_place *place,
                  bool once);

/* Emits an instruction that may depend on the one before. */
#define EMIT_AFTER(v, ...) EMIT_AFTER_WITH(ACLSIM_EMIT, v, __VA_ARGS__)
#define EMIT_AFTER_AS(v, ...) EMIT_AFTER_WITH(ACLSIM_EMIT_AS, v, __VA_ARGS__)
#define EMIT_AFTER_WITH(EMIT, v, ...)                                                              \
    do {                                                                                           \
        vector_order(v);                                                                           \
        EMIT((v)->b, __VA_ARGS__);                                                                 \
    } while (0)

static inline void vector_order(vector_emitter *v)
{
    if (v->busy)
        aclsim_barrier(v->b, ACLSIM_PIPE_V);
    v->busy = true;
}

/* A packed array in the unified buffer, as [outer, length, inner]. */
typedef struct ub_box {
    aclsim_dtype type;
    int64_t outer, length, inner;
} ub_box;

void emit_copy(vector_emitter *v, aclsim_value dst, aclsim_value src, int64_t bytes);
void emit_fill(vector_emitter *v, aclsim_dtype type, aclsim_value dst, uint64_t bits,
               int64_t count);
void emit_transpose(vector_emitter *v, aclsim_dtype type, aclsim_value dst, aclsim_value src,
                    int64_t rows, int64_t cols);

/* Between 64-bit elements and their 32-bit halves. */
void emit_half(vector_emitter *v, aclsim_value dst, aclsim_value src, int half, int64_t count);
void emit_join(vector_emitter *v, aclsim_value dst, aclsim_value low, aclsim_value high,
               int64_t count);

/* From [outer, 1, inner] to the box; the reverse; and running sums along `length`. */
void emit_spread(vector_emitter *v, ub_box box, aclsim_value dst, aclsim_value src);
void emit_fold(vector_emitter *v, ub_box box, aclsim_opcode opcode, aclsim_value dst,
               aclsim_value src);
void emit_scan(vector_emitter *v, ub_box box, aclsim_value dst, aclsim_value src);

#endif
