/* Instructions that only move elements: vbrcb, vgather, vscatter and vtranspose. */
#include "isa/base/shape.h"
#include "sim/vector/cost.h"
#include "sim/vector/run.h"

#define MAX_COUNT (INT64_C(1) << 24)
#define TILE 16

/* Checked rows in the unified buffer; `bytes` reaches from the first to the end of the last. */
typedef struct region {
    uint8_t *data;
    int64_t bytes;
} region;

static bool claim(sim_core *core, region *found, const char *name, sim_access access,
                  int64_t alignment, uint64_t address, int64_t bytes, int64_t rows, int64_t stride)
{
    sim_range range = {address, bytes, rows, stride, 1, 0};
    *found = (region){sim_local(core, SIM_UB, &range, access, alignment, name),
                      (rows - 1) * stride + bytes};
    return found->data != NULL;
}

/* Moves a source that dst overlaps into one half of the scratch memory. */
static bool protect(sim_core *core, region *src, const region *dst, int half)
{
    const int64_t room = SIM_SCRATCH_BYTES / 2;
    if (src->data >= dst->data + dst->bytes || dst->data >= src->data + src->bytes)
        return true;
    if (src->bytes > room - SIM_BUFFER_SLACK)
        return sim_raise(core, SIM_FAULT_UNSUPPORTED,
                         "`dst` overlaps a source of %lld bytes; the limit for that is %lld",
                         (long long)src->bytes, (long long)(room - SIM_BUFFER_SLACK));
    if (core->compute)
        src->data = memcpy((uint8_t *)core->scratch + half * room, src->data, (size_t)src->bytes);
    return true;
}

bool vector_spread(sim_core *core, const vector_level *level, const aclsim_vspread_format *given,
                   sim_event *event)
{
    int64_t element = dtype_table[given->type].bytes, count = given->count;
    if (!vector_check(core, "count", count, 0, MAX_COUNT) ||
        !vector_check(core, "dst_block", given->dst_block, 1, VECTOR_MAX_STRIDE))
        return false;
    if (count == 0)
        return true;
    int64_t stride = given->dst_block * VECTOR_BLOCK;
    region dst, src;
    if (!claim(core, &src, "src", SIM_READ, element, given->src, count * element, 1, 0) ||
        !claim(core, &dst, "dst", SIM_WRITE, VECTOR_BLOCK, given->dst, VECTOR_BLOCK, count,
               stride) ||
        !protect(core, &src, &dst, 0))
        return false;
    if (core->timed) {
        vector_plan writes = {.dst = {given->dst, element, stride, stride * VECTOR_BLOCKS},
                              .lanes = ACLSIM_REPEAT_BYTES / element,
                              .repeats = ceil_div(count, VECTOR_BLOCKS)};
        vector_cost(core, SIM_VECTOR_SIMPLE, &writes, event);
    }
    if (core->compute)
        level->spread((vector_matrix){dst.data, stride}, src.data, count, element);
    return true;
}

VECTOR_INLINE void scatter(uint8_t *dst, const uint8_t *src, const uint8_t *index, int64_t count,
                           int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + vector_index_at(index, i) * size, src + i * size, (size_t)size);
}

/* The indexed side counts as touched from the smallest index to the largest. */
bool vector_indexed(sim_core *core, const vector_level *level, bool scatters,
                    const aclsim_vindexed_format *given, sim_event *event)
{
    int64_t element = dtype_table[given->type].bytes, count = given->count;
    if (!vector_check(core, "count", count, 0, MAX_COUNT))
        return false;
    if (count == 0)
        return true;
    region dst, src, index;
    if (!claim(core, &index, "index", SIM_READ, 4, given->index, count * 4, 1, 0))
        return false;
    int32_t least = 0, most = 0; /* `timing` mode has no indices */
    if (core->compute)
        level->index_bounds(index.data, count, &least, &most);
    int64_t skip = least * element, span = ((int64_t)most - least + 1) * element;
    int64_t dst_skip = scatters ? skip : 0, src_skip = scatters ? 0 : skip;
    if (!claim(core, &src, scatters ? "src" : "src[index]", SIM_READ, element,
               (uint64_t)given->src + src_skip, scatters ? count * element : span, 1, 0) ||
        !claim(core, &dst, scatters ? "dst[index]" : "dst", SIM_WRITE, element,
               (uint64_t)given->dst + dst_skip, scatters ? span : count * element, 1, 0) ||
        !protect(core, &src, &dst, 0) || !protect(core, &index, &dst, 1))
        return false;
    vector_cost_plain(core->params, SIM_VECTOR_INDEXED, element,
                      ceil_div(count * element, ACLSIM_REPEAT_BYTES), event);
    if (!core->compute)
        return true;
    if (scatters) {
        VECTOR_WITH_SIZE(element, size, scatter(dst.data - skip, src.data, index.data, count, size))
    } else {
        level->gather(dst.data, src.data - skip, index.data, count, element);
    }
    return true;
}

bool vector_transpose(sim_core *core, const vector_level *level,
                      const aclsim_vtranspose_format *given, sim_event *event)
{
    int64_t element = dtype_table[given->type].bytes, rows = given->rows, cols = given->cols;
    if (!vector_check(core, "rows", rows, 0, MAX_COUNT) ||
        !vector_check(core, "cols", cols, 0, MAX_COUNT))
        return false;
    if (rows == 0 || cols == 0)
        return true;
    int64_t dst_stride = given->dst_stride == -1 ? rows * element : given->dst_stride;
    int64_t src_stride = given->src_stride == -1 ? cols * element : given->src_stride;
    region dst, src;
    if (!vector_check(core, "dst_stride", dst_stride, cols > 1 ? rows * element : 0, INT32_MAX) ||
        !vector_check(core, "src_stride", src_stride, 0, INT32_MAX) ||
        !claim(core, &src, "src", SIM_READ, element, given->src, cols * element, rows,
               src_stride) ||
        !claim(core, &dst, "dst", SIM_WRITE, element, given->dst, rows * element, cols,
               dst_stride) ||
        !protect(core, &src, &dst, 0))
        return false;
    vector_cost_plain(core->params, SIM_VECTOR_TRANSPOSE, element,
                      ceil_div(rows, TILE) * ceil_div(cols, TILE) * element, event);
    if (core->compute)
        level->transpose((vector_matrix){dst.data, dst_stride},
                         (vector_matrix){src.data, src_stride}, rows, cols, element);
    return true;
}
