/* Measuring, walking and copying strided ranges. */
#ifndef SIM_RANGE_H
#define SIM_RANGE_H

#include <stdbool.h>

#include "sim/record.h"

/* One instruction cannot be interrupted, so its work is limited even where strides are zero. */
#define SIM_MAX_BURSTS (INT64_C(1) << 24)
#define SIM_MAX_MOVED_BYTES (INT64_C(1) << 30)

typedef struct sim_extent {
    int64_t low, high; /* the bytes reached, relative to the range's address */
    int64_t bursts, bytes;
} sim_extent;

/* Null, or why the range is invalid. An empty range has an all-zero extent. */
static inline const char *sim_range_measure(const sim_range *range, sim_extent *extent)
{
    if (range->rows == 1 && range->planes == 1 && range->bytes > 0 &&
        range->bytes <= SIM_MAX_MOVED_BYTES) {
        *extent = (sim_extent){0, range->bytes, 1, range->bytes};
        return NULL;
    }
    *extent = (sim_extent){0};
    if ((range->bytes | range->rows | range->planes) < 0)
        return "has a negative size";
    if (range->bytes == 0 || range->rows == 0 || range->planes == 0)
        return NULL;
    if (__builtin_mul_overflow(range->rows, range->planes, &extent->bursts) ||
        extent->bursts > SIM_MAX_BURSTS)
        return "has more than 2^24 bursts";
    if (__builtin_mul_overflow(extent->bursts, range->bytes, &extent->bytes) ||
        extent->bytes > SIM_MAX_MOVED_BYTES)
        return "has more than 2^30 bytes";
    int64_t rows, planes, far = INT64_C(1) << 60;
    if (__builtin_mul_overflow(range->rows - 1, range->row_stride, &rows) ||
        __builtin_mul_overflow(range->planes - 1, range->plane_stride, &planes) || rows > far ||
        rows < -far || planes > far || planes < -far)
        return "has a stride beyond any memory";
    extent->low = (rows < 0 ? rows : 0) + (planes < 0 ? planes : 0);
    extent->high = (rows > 0 ? rows : 0) + (planes > 0 ? planes : 0) + range->bytes;
    return NULL;
}

/* Whether the address and the strides in use are multiples of a power of two. */
static inline bool sim_range_is_aligned(const sim_range *range, int64_t alignment)
{
    uint64_t rows = range->rows > 1 ? range->row_stride : 0;
    uint64_t planes = range->planes > 1 ? range->plane_stride : 0;
    return ((range->address | rows | planes) & (alignment - 1)) == 0;
}

/* The same bursts, one after the other. */
static inline sim_range sim_range_packed(const sim_range *range)
{
    return (sim_range){
        0, range->bytes, range->rows, range->bytes, range->planes, range->bytes * range->rows};
}

/* These take the first bytes of checked ranges that are not empty; `to` gives the sizes. */
void sim_range_copy(uint8_t *dst, const sim_range *to, const uint8_t *src, const sim_range *from);
void sim_range_fill(uint8_t *dst, const sim_range *to, uint8_t value);

#endif
