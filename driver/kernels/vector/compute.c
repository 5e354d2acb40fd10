/* Emits the vector instructions of a tile's steps. */
#include "driver/kernels/vector/vector.h"

static void emit_lanes(vector_emitter *v, const tile_step *step, aclsim_value dst,
                       const aclsim_value *src, int64_t count)
{
    aclsim_dtype type = step->source_type;
    aclsim_value value = num_to_register(type, step->bits);
    if (step->sources[ACCUMULATOR] >= 0 && src[ACCUMULATOR] != dst)
        emit_copy(v, dst, src[ACCUMULATOR], count * (int64_t)dtype_bytes(type));
    vector_order(v);
    switch (isa_table[step->opcode].format) {
    case ISA_FORMAT_vunary:
        ACLSIM_EMIT_AS(v->b, vunary, step->opcode, .type = type, .dst = dst, .src = src[0],
                       .count = count);
        break;
    case ISA_FORMAT_vscalar:
        ACLSIM_EMIT_AS(v->b, vscalar, step->opcode, .type = type, .dst = dst, .src = src[0],
                       .value = value, .count = count);
        break;
    case ISA_FORMAT_vbinary:
        ACLSIM_EMIT_AS(v->b, vbinary, step->opcode, .type = type, .dst = dst, .src0 = src[0],
                       .src1 = src[1], .count = count);
        break;
    case ISA_FORMAT_vcompare:
        ACLSIM_EMIT(v->b, vcmp, .type = type, .dst = dst, .src0 = src[0], .src1 = src[1],
                    .count = count, .cond = step->mode);
        break;
    case ISA_FORMAT_vcompare_scalar:
        ACLSIM_EMIT(v->b, vcmps, .type = type, .dst = dst, .src = src[0], .value = value,
                    .count = count, .cond = step->mode);
        break;
    case ISA_FORMAT_vselect:
        ACLSIM_EMIT(v->b, vsel, .type = type, .dst = dst, .src0 = src[0], .src1 = src[1],
                    .count = count, .pick = src[2]);
        break;
    default:
        ACLSIM_EMIT(v->b, vcast, .type = step->type, .src_type = type, .dst = dst, .src = src[0],
                    .count = count, .round = step->mode,
                    .wrap = !dtype_is_float(type) && !dtype_is_float(step->type));
    }
}

/* Sees an array over `axes` as a box whose middle is the adjacent axes `run`. */
static ub_box box_around(aclsim_dtype type, const int64_t *extent, unsigned axes, unsigned run)
{
    unsigned outer = axes & ((run & -run) - 1);
    return (ub_box){type, extent_product(extent, outer), extent_product(extent, run),
                    extent_product(extent, axes & ~outer & ~run)};
}

static void emit_step(vector_emitter *v, const tile_program *program, const tile_place *place,
                      int index)
{
    const tile_step *step = &program->steps[index];
    const int64_t *extent = place->extent;
    aclsim_value dst = step_address(program, place, index), src[STEP_SOURCES];
    for (int i = 0; i < STEP_SOURCES; i++)
        src[i] = step->sources[i] < 0 ? 0 : step_address(program, place, step->sources[i]);
    unsigned axes = step->axes,
             from = step->sources[0] < 0 ? 0 : program->steps[step->sources[0]].axes;
    int64_t count = extent_product(extent, axes);

    switch (step->kind) {
    case STEP_LOAD:
        break;
    case STEP_TRANSPOSE: {
        int64_t cols = extent_product(extent, axes & ((2U << step->axis) - 1));
        emit_transpose(v, step->type, dst, src[0], count / cols, cols);
        break;
    }
    case STEP_FILL:
        emit_fill(v, step->type, dst, step->bits, count);
        break;
    case STEP_INDEX: {
        aclsim_value first =
            aclsim_mul(v->b, place->position[step->axis], program->tiling.extent[step->axis]);
        EMIT_AFTER(v, viota, .type = step->type, .dst = dst, .value = first, .count = count);
        break;
    }
    case STEP_COPY:
        emit_copy(v, dst, src[0], count * (int64_t)dtype_bytes(step->type));
        break;
    case STEP_LANES:
        emit_lanes(v, step, dst, src, count);
        break;
    case STEP_HALF:
        emit_half(v, dst, src[0], step->mode, count);
        break;
    case STEP_JOIN:
        emit_join(v, dst, src[0], src[1], count);
        break;
    case STEP_SPREAD:
        emit_spread(v, box_around(step->type, extent, axes, axes & ~from), dst, src[0]);
        break;
    case STEP_FOLD:
        emit_fold(v, box_around(step->type, extent, from, from & ~axes), step->opcode, dst, src[0]);
        break;
    case STEP_SCAN:
        emit_scan(v, box_around(step->type, extent, axes, program->e->reduced), dst, src[0]);
        break;
    }
}

void emit_compute(vector_emitter *v, const tile_program *program, const tile_place *place,
                  bool once)
{
    for (int i = 0; i < program->step_count; i++) {
        if (program->steps[i].once != once)
            continue;
        v->scratch_end = v->scratch;
        aclsim_begin(v->b);
        emit_step(v, program, place, i);
        aclsim_end(v->b);
    }
}
