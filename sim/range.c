#include "sim/range.h"

#include <string.h>

#define PREFETCH_ROWS 8

/* Two moves of a constant size that may overlap cover any length from `unit` to twice that. */
static inline __attribute__((always_inline)) void copy_short(uint8_t *dst, int64_t dst_stride,
                                                             const uint8_t *src, int64_t src_stride,
                                                             int64_t rows, size_t bytes,
                                                             size_t unit)
{
    for (int64_t row = 0; row < rows; row++) {
        uint8_t *to = dst + row * dst_stride;
        const uint8_t *from = src + row * src_stride;
        memcpy(to, from, unit);
        if (bytes != unit)
            memcpy(to + bytes - unit, from + bytes - unit, unit);
    }
}

static void copy_rows(uint8_t *dst, int64_t dst_stride, const uint8_t *src, int64_t src_stride,
                      int64_t rows, size_t bytes)
{
    if (rows == 1 || (dst_stride == (int64_t)bytes && src_stride == (int64_t)bytes))
        memcpy(dst, src, bytes * rows);
    else if (bytes < 2)
        copy_short(dst, dst_stride, src, src_stride, rows, 1, 1);
    else if (bytes < 4)
        copy_short(dst, dst_stride, src, src_stride, rows, bytes, 2);
    else if (bytes < 8)
        copy_short(dst, dst_stride, src, src_stride, rows, bytes, 4);
    else if (bytes < 16)
        copy_short(dst, dst_stride, src, src_stride, rows, bytes, 8);
    else if (bytes < 32)
        copy_short(dst, dst_stride, src, src_stride, rows, bytes, 16);
    else if (bytes <= 64)
        copy_short(dst, dst_stride, src, src_stride, rows, bytes, 32);
    else
        for (int64_t row = 0; row < rows; row++) {
            /* The host's own prefetcher does not follow strides across pages. */
            if (row + PREFETCH_ROWS < rows)
                __builtin_prefetch(src + (row + PREFETCH_ROWS) * src_stride);
            memcpy(dst + row * dst_stride, src + row * src_stride, bytes);
        }
}

void sim_range_copy(uint8_t *dst, const sim_range *to, const uint8_t *src, const sim_range *from)
{
    if (to->rows == 1) {
        copy_rows(dst, to->plane_stride, src, from->plane_stride, to->planes, to->bytes);
        return;
    }
    for (int64_t plane = 0; plane < to->planes; plane++)
        copy_rows(dst + plane * to->plane_stride, to->row_stride, src + plane * from->plane_stride,
                  from->row_stride, to->rows, to->bytes);
}

void sim_range_fill(uint8_t *dst, const sim_range *to, uint8_t value)
{
    for (int64_t plane = 0; plane < to->planes; plane++)
        for (int64_t row = 0; row < to->rows; row++)
            memset(dst + plane * to->plane_stride + row * to->row_stride, value, to->bytes);
}
