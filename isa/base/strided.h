/* Sets of bytes that lie in evenly spaced runs. */
#ifndef ISA_BASE_STRIDED_H
#define ISA_BASE_STRIDED_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `planes` times `rows` runs of `bytes`, never empty. Strides in use are positive. */
typedef struct strided {
    uint64_t low;
    int64_t bytes, rows, row_stride, planes, plane_stride;
} strided;

static inline strided strided_run(uint64_t low, uint64_t bytes)
{
    return (strided){low, (int64_t)bytes, 1, 0, 1, 0};
}

/* Takes counts above 0 and any strides, and joins runs that touch. */
strided strided_make(uint64_t address, int64_t bytes, int64_t rows, int64_t row_stride,
                     int64_t planes, int64_t plane_stride);

static inline uint64_t strided_high(const strided *s) /* past its last byte */
{
    return s->low + (s->rows - 1) * s->row_stride + (s->planes - 1) * s->plane_stride + s->bytes;
}

static inline int64_t strided_runs(const strided *s)
{
    return s->rows * s->planes;
}

static inline uint64_t strided_start(const strided *s, int64_t run)
{
    if (s->planes == 1)
        return s->low + run * s->row_stride;
    return s->low + run / s->rows * s->plane_stride + run % s->rows * s->row_stride;
}

/* Whether they share a byte, and if so one of them. */
bool strided_overlap(const strided *a, const strided *b, uint64_t *shared);

/* Grows `s` by `more`, if both are single runs that touch. */
bool strided_join(strided *s, const strided *more);

#ifdef __cplusplus
}
#endif

#endif
