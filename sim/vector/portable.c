/* The portable level: the reference semantics, applied one lane at a time. */
#include "isa/numbers/lanes.h"
#include "sim/vector/blocks_template.h"

static uint64_t reference_lane(vector_job *job, int64_t row, int64_t i, const uint8_t *dst)
{
    const vector_function *f = &job->function;
    int64_t size = dtype_table[f->src_type].bytes;
    const uint8_t *first = job->src[0] + row * job->src_stride[0];
    isa_format_id format = isa_table[f->opcode].format;
    if (format == ISA_FORMAT_vreduce)
        return num_lane(vector_reduction_step(f->opcode), f->type,
                        num_load(f->type, first + 2 * i * size),
                        num_load(f->type, first + (2 * i + 1) * size), 0, &job->env);
    uint64_t a = num_load(f->src_type, first + i * size);
    if (format == ISA_FORMAT_vconvert)
        return num_convert(f->type, f->src_type, a, f->round, f->wrap, &job->env);
    if (format == ISA_FORMAT_vunary)
        return num_lane(f->opcode, f->type, a, 0, 0, &job->env);

    int64_t offset = job->broadcast ? i * size % VECTOR_BLOCK : i * size;
    uint64_t b = num_load(f->type, job->src[1] + row * job->src_stride[1] + offset);
    switch (f->opcode) {
    case ACLSIM_OP_vdup:
        return b;
    case ACLSIM_OP_viota:
        return num_iota(f->type, b, (int32_t)(job->index + row * job->index_stride + i), &job->env);
    case ACLSIM_OP_vcmp:
    case ACLSIM_OP_vcmps:
        return num_compare(f->cond, f->type, a, b);
    case ACLSIM_OP_vsel:
        return job->src[2][row * job->src_stride[2] + i] ? a : b;
    default:
        return num_lane(f->opcode, f->type, a, b, num_load(f->type, dst), &job->env);
    }
}

void vector_reference(vector_job *job)
{
    aclsim_opcode opcode = job->function.opcode;
    aclsim_dtype type =
        opcode == ACLSIM_OP_vcmp || opcode == ACLSIM_OP_vcmps ? ACLSIM_BOOL : job->function.type;
    for (int64_t row = 0; row < job->rows; row++) {
        uint8_t *dst = job->dst + row * job->dst_stride;
        for (int64_t i = 0; i < job->count; i++, dst += dtype_table[type].bytes)
            num_store(type, dst, reference_lane(job, row, i, dst));
    }
}

static vector_kernel *find_kernel(const vector_function *function)
{
    (void)function;
    return vector_reference;
}

VECTOR_INLINE void transpose_sized(vector_matrix dst, vector_matrix src, int64_t rows, int64_t cols,
                                   int64_t size)
{
    if (rows < cols) { /* the longer loop goes inside */
        for (int64_t r = 0; r < rows; r++)
            for (int64_t c = 0; c < cols; c++)
                memcpy(dst.data + c * dst.stride + r * size, src.data + r * src.stride + c * size,
                       (size_t)size);
        return;
    }
    for (int64_t c = 0; c < cols; c++)
        for (int64_t r = 0; r < rows; r++)
            memcpy(dst.data + c * dst.stride + r * size, src.data + r * src.stride + c * size,
                   (size_t)size);
}

static void transpose(vector_matrix dst, vector_matrix src, int64_t rows, int64_t cols,
                      int64_t element){
    VECTOR_WITH_SIZE(element, size, transpose_sized(dst, src, rows, cols, size))}

VECTOR_INLINE void gather_sized(uint8_t *dst, const uint8_t *src, const uint8_t *index,
                                int64_t count, int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + i * size, src + vector_index_at(index, i) * size, (size_t)size);
}

static void gather(uint8_t *dst, const uint8_t *src, const uint8_t *index, int64_t count,
                   int64_t element)
{
    VECTOR_WITH_SIZE(element, size, gather_sized(dst, src, index, count, size))
}

static void index_bounds(const uint8_t *index, int64_t count, int32_t *least, int32_t *most)
{
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int64_t i = 0; i < count; i++) {
        int32_t value = vector_index_at(index, i);
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    *least = low;
    *most = high;
}

const vector_level vector_portable = {find_kernel, copy_blocks, pack_blocks,  spread_blocks,
                                      transpose,   gather,      index_bounds, NULL};
