/*
 * An x86 SIMD level, written once for any width. The including file selects its target and defines:
 *
 *   LEVEL, LANES                    the vector_level's name; 32-bit lanes in a register
 *   floats, ints, native, flags     vector types, and one truth value for each lane
 *   INTRINSIC, COMPARE, ROUND       intrinsics that differ only in name
 *   greater, equal, choose, any     making and using flags
 *   load_quarter, load_half         that share of a register's bytes
 *   load_block                      32 bytes, repeated to fill a register
 *   narrow_to_8, _16, _f16          packs the lanes into the register's low bytes
 *   store_all, store_some           LANES packed elements; fewer bytes than that
 *   alternate_lanes                 the even or odd lanes of two registers
 *   scale, gather_words             x * 2^exponent, rounded once; loads at byte offsets
 *   pick_lanes                      the lanes of a register that another numbers
 *
 * The loops are inlined with a constant opcode and type, which leaves only that case's code.
 */
#include <float.h>

#include "sim/vector/blocks_template.h"
#include "sim/vector/simd_math_template.h"

#include "sim/vector/simd_casts_template.h"
#include "sim/vector/simd_moves_template.h"

VECTOR_INLINE outcome outcome_for(const vector_job *job, aclsim_dtype type)
{
    return (outcome){.saturate = num_saturates(&job->env, type)};
}

VECTOR_INLINE ints widen_second(aclsim_dtype type, const uint8_t *row, int64_t i, bool broadcast)
{
    int64_t size = size_of(type);
    if (size * LANES > VECTOR_BLOCK)
        return broadcast ? load_block(row) : load_words(row + i * size);
    return widen(type, row + (i * size & ((int64_t)broadcast * VECTOR_BLOCK - 1)));
}

#define STRETCH 8 /* the most vectors that share one test for Inf and NaN */

/*
 * Whole stretches of plain fp32 arithmetic from lane `done`, up to the first that may need the
 * overflow rules. A stretch's total is finite only if all its results are.
 */
VECTOR_INLINE int64_t plain_stretches(aclsim_opcode opcode, uint8_t *dst, const uint8_t *first,
                                      const uint8_t *second, bool broadcast, int64_t done,
                                      int64_t count, int64_t vectors)
{
    for (; done + vectors * LANES <= count; done += vectors * LANES) {
        floats x[STRETCH];
#pragma GCC unroll 8
        for (int64_t i = 0; i < vectors; i++) {
            floats a = (floats)load_words(first + (done + i * LANES) * 4);
            floats b = (floats)widen_second(ACLSIM_F32, second, done + i * LANES, broadcast);
            x[i] = opcode == ACLSIM_OP_vmul ? a * b : (opcode == ACLSIM_OP_vadd ? a + b : a - b);
        }
        floats total = (x[0] + x[1]) + (x[2] + x[3]);
        if (vectors == STRETCH)
            total += (x[4] + x[5]) + (x[6] + x[7]);
        if (any(greater((ints)magnitude(total), all_ints(NUM_F32_MAX))))
            break;
#pragma GCC unroll 8
        for (int64_t i = 0; i < vectors; i++)
            store_all(dst + (done + i * LANES) * 4, (ints)x[i], 4);
    }
    return done;
}

VECTOR_INLINE int64_t plain_lanes(aclsim_opcode opcode, uint8_t *dst, const uint8_t *first,
                                  const uint8_t *second, bool broadcast, int64_t count)
{
    int64_t done = plain_stretches(opcode, dst, first, second, broadcast, 0, count, STRETCH);
    return plain_stretches(opcode, dst, first, second, broadcast, done, count, STRETCH / 2);
}

/* The loops work on a copy of the job, which their byte stores cannot alias. */
VECTOR_INLINE void lane_rows(vector_job *shared, aclsim_opcode opcode, aclsim_dtype type)
{
    const vector_job job = *shared;
    const int64_t size = size_of(type);
    const bool unary = opcode >= ACLSIM_OP_vabs && opcode <= ACLSIM_OP_vcopy;
    outcome status = outcome_for(&job, type);
    for (int64_t row = 0; row < job.rows; row++) {
        uint8_t *dst = job.dst + row * job.dst_stride;
        const uint8_t *first = job.src[0] + row * job.src_stride[0];
        const uint8_t *second = job.src[1] + row * job.src_stride[1];
        const uint8_t *pick = job.src[2] + row * job.src_stride[2];
        int64_t i = 0;
        if (type == ACLSIM_F32 && opcode <= ACLSIM_OP_vmul)
            i = job.broadcast ? plain_lanes(opcode, dst, first, second, true, job.count)
                              : plain_lanes(opcode, dst, first, second, false, job.count);
        for (; i < job.count; i += LANES) {
            status.live = job.count - i;
            ints a = widen(type, first + i * size), x;
            ints b = unary ? a : widen_second(type, second, i, job.broadcast);
            if (opcode == ACLSIM_OP_viota) {
                a = lane_numbers() + (int32_t)(job.index + row * job.index_stride + i);
                a = is_float(type) ? (ints)to_floats(a) : a;
            }
            if (opcode == ACLSIM_OP_vcmp) {
                store(ACLSIM_BOOL, dst + i, compare_lanes(job.function.cond, type, a, b),
                      status.live);
                continue;
            }
            if (opcode == ACLSIM_OP_vsel)
                x = choose(equal(widen(ACLSIM_BOOL, pick + i), all_ints(0)), b, a);
            else if (is_float(type))
                x = float_lanes(opcode, type, (floats)a, (floats)b,
                                (floats)widen(type, dst + i * size), &status);
            else
                x = integer_lanes(opcode, type, a, b, &status);
            store(type, dst + i * size, x, status.live);
        }
    }
    shared->env.overflowed |= status.overflowed;
}

VECTOR_INLINE void pair_row(vector_job *job, aclsim_opcode opcode, aclsim_dtype type)
{
    const int64_t size = size_of(type);
    const uint8_t *src = job->src[0];
    uint8_t *dst = job->dst;
    outcome status = outcome_for(job, type);
    for (status.live = job->count; status.live > 0; status.live -= LANES) {
        ints low = widen(type, src), high = widen(type, src + LANES * size);
        ints a = alternate_lanes(low, high, false), b = alternate_lanes(low, high, true);
        ints x = is_float(type)
                     ? float_lanes(opcode, type, (floats)a, (floats)b, (floats)b, &status)
                     : integer_lanes(opcode, type, a, b, &status);
        store(type, dst, x, status.live);
        src += 2 * LANES * size;
        dst += LANES * size;
    }
    job->env.overflowed |= status.overflowed;
}

/* Within each half: a's two pairs, then b's. */
VECTOR_INLINE __m256 add_neighbours(__m256 a, __m256 b)
{
    return _mm256_shuffle_ps(a, b, 0x88) + _mm256_shuffle_ps(a, b, 0xdd);
}

/* Two steps for each of four blocks. */
VECTOR_INLINE __m256 sum_halves(const float *from)
{
    return add_neighbours(add_neighbours(_mm256_loadu_ps(from), _mm256_loadu_ps(from + 8)),
                          add_neighbours(_mm256_loadu_ps(from + 16), _mm256_loadu_ps(from + 24)));
}

VECTOR_INLINE __m256 sum_eight_blocks(const uint8_t *src)
{
    __m256 low = sum_halves((const float *)src), high = sum_halves((const float *)src + 32);
    return _mm256_blend_ps(low, high, 0xf0) + _mm256_permute2f128_ps(low, high, 0x21);
}

/* Whole stretches of some repeats. A sum that was Inf or NaN at any step makes their total so. */
VECTOR_INLINE int64_t sum_stretches(uint8_t *dst, const uint8_t *src, int64_t done, int64_t blocks,
                                    int64_t repeats)
{
    for (; done + repeats * VECTOR_BLOCKS <= blocks; done += repeats * VECTOR_BLOCKS) {
        __m256 sums[STRETCH], total = _mm256_setzero_ps();
#pragma GCC unroll 8
        for (int64_t i = 0; i < repeats; i++) {
            sums[i] = sum_eight_blocks(src + (done + i * VECTOR_BLOCKS) * VECTOR_BLOCK);
            total += sums[i];
        }
        if (_mm256_movemask_ps(_mm256_cmp_ps(_mm256_andnot_ps(_mm256_set1_ps(-0.0F), total),
                                             _mm256_set1_ps(FLT_MAX), _CMP_NLE_UQ)))
            break;
#pragma GCC unroll 8
        for (int64_t i = 0; i < repeats; i++)
            _mm256_storeu_ps((float *)dst + done + i * VECTOR_BLOCKS, sums[i]);
    }
    return done;
}

static int64_t sum_blocks(uint8_t *dst, const uint8_t *src, int64_t blocks)
{
    return sum_stretches(dst, src, sum_stretches(dst, src, 0, blocks, STRETCH / 2), blocks, 1);
}

VECTOR_INLINE ints bit_lanes(aclsim_opcode opcode, bool logical, ints a, ints b)
{
    typedef int8_t bytes __attribute__((vector_size(4 * LANES)));
    switch (opcode) {
    case ACLSIM_OP_vand:
        return a & b;
    case ACLSIM_OP_vor:
        return a | b;
    case ACLSIM_OP_vxor:
        return a ^ b;
    case ACLSIM_OP_vnot:
        return logical ? (ints)(((bytes)a == 0) & 1) : ~a;
    case ACLSIM_OP_vcopy:
        return a;
    default: /* vdup */
        return b;
    }
}

/* These ignore the bounds between elements. */
VECTOR_INLINE void bit_rows(const vector_job *shared, aclsim_opcode opcode)
{
    const vector_job job = *shared;
    const int64_t bytes = job.count * size_of(job.function.type);
    for (int64_t row = 0; row < job.rows; row++) {
        uint8_t *dst = job.dst + row * job.dst_stride;
        const uint8_t *first = job.src[0] + row * job.src_stride[0];
        const uint8_t *second = job.src[1] + row * job.src_stride[1];
        for (int64_t at = 0; at < bytes; at += 4 * LANES) {
            ints x = bit_lanes(opcode, job.function.type == ACLSIM_BOOL, load_words(first + at),
                               widen_second(ACLSIM_U32, second, at / 4, job.broadcast));
            if (__builtin_expect(bytes - at >= 4 * LANES, 1))
                store_all(dst + at, x, 4);
            else
                store_some(dst + at, x, bytes - at);
        }
    }
}

/* clang-format off */
#define ON_FLOATS(X, name) X(name, F16) X(name, F32)
#define ON_NUMBERS(X, name) ON_FLOATS(X, name) X(name, I16) X(name, I32)
#define ON_INTEGERS(X, name) X(name, I16) X(name, U16) X(name, I32) X(name, U32)
#define LANE_KERNELS(X) \
    ON_NUMBERS(X, vadd) ON_NUMBERS(X, vsub) ON_NUMBERS(X, vmul) ON_FLOATS(X, vdiv) \
    ON_NUMBERS(X, vmax) ON_NUMBERS(X, vmin) ON_FLOATS(X, vmla) ON_FLOATS(X, vmadd) \
    ON_FLOATS(X, vlrelu) ON_INTEGERS(X, vshl) ON_INTEGERS(X, vshr) ON_NUMBERS(X, vabs) \
    ON_NUMBERS(X, vrelu) ON_FLOATS(X, vexp) ON_FLOATS(X, vln) ON_FLOATS(X, vsqrt) \
    ON_FLOATS(X, vrsqrt) ON_FLOATS(X, vrec) ON_NUMBERS(X, viota) ON_NUMBERS(X, vcmp) \
    X(vsel, U8) X(vsel, U16) X(vsel, U32)
#define PAIR_KERNELS(X) \
    ON_FLOATS(X, vcadd) ON_FLOATS(X, vcmax) ON_FLOATS(X, vcmin) \
    X(vcadd, I32) X(vcmax, I32) X(vcmin, I32)
#define BIT_KERNELS(X) X(vand, U8) X(vor, U8) X(vxor, U8) X(vnot, U8) X(vcopy, U8) X(vdup, U8)

#define DEFINE_LANES(name, type) static void name##_##type(vector_job *job) \
    { lane_rows(job, ACLSIM_OP_##name, ACLSIM_##type); }
#define DEFINE_PAIRS(name, type) static void name##_##type(vector_job *job) \
    { pair_row(job, vector_reduction_step(ACLSIM_OP_##name), ACLSIM_##type); }
#define DEFINE_BITS(name, type) static void name##_##type(vector_job *job) \
    { bit_rows(job, ACLSIM_OP_##name); }
LANE_KERNELS(DEFINE_LANES) PAIR_KERNELS(DEFINE_PAIRS) BIT_KERNELS(DEFINE_BITS)

#define KERNEL_ENTRY(name, type) [ACLSIM_OP_##name - ACLSIM_OP_vadd][ACLSIM_##type] = name##_##type,
static vector_kernel *const kernels[][ACLSIM_U32 + 1] = {
    LANE_KERNELS(KERNEL_ENTRY) PAIR_KERNELS(KERNEL_ENTRY) BIT_KERNELS(KERNEL_ENTRY)
};

/* Instructions that share a kernel: a scalar is a broadcast source, and a step is a step. */
static const uint8_t twins[ISA_OPCODES] = {
    [ACLSIM_OP_vadds] = ACLSIM_OP_vadd, [ACLSIM_OP_vmuls] = ACLSIM_OP_vmul,
    [ACLSIM_OP_vmaxs] = ACLSIM_OP_vmax, [ACLSIM_OP_vmins] = ACLSIM_OP_vmin,
    [ACLSIM_OP_vaxpy] = ACLSIM_OP_vmla, [ACLSIM_OP_vhorner] = ACLSIM_OP_vmadd,
    [ACLSIM_OP_vands] = ACLSIM_OP_vand, [ACLSIM_OP_vcmps] = ACLSIM_OP_vcmp,
    [ACLSIM_OP_vcgadd] = ACLSIM_OP_vcadd, [ACLSIM_OP_vcgmax] = ACLSIM_OP_vcmax,
    [ACLSIM_OP_vcgmin] = ACLSIM_OP_vcmin,
};
/* clang-format on */

static vector_kernel *find_kernel(const vector_function *f)
{
    if (f->opcode == ACLSIM_OP_vcast)
        return find_cast(f);
    size_t row = (twins[f->opcode] ? twins[f->opcode] : f->opcode) - ACLSIM_OP_vadd;
    if (row >= COUNT_OF(kernels))
        return vector_reference;
    vector_kernel *const *by_type = kernels[row];
    if (f->opcode == ACLSIM_OP_vsel && size_of(f->type) > 1)
        return by_type[size_of(f->type) == 2 ? ACLSIM_U16 : ACLSIM_U32];
    if (by_type[ACLSIM_U8]) /* a kernel for bytes serves every type */
        return by_type[ACLSIM_U8];
    return f->type <= ACLSIM_U32 && by_type[f->type] ? by_type[f->type] : vector_reference;
}

const vector_level LEVEL = {find_kernel, copy_blocks, pack_blocks,  spread_blocks,
                            transpose,   gather,      index_bounds, sum_blocks};
