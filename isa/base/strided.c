#include "isa/base/strided.h"

static void turn_forward(uint64_t *low, int64_t *count, int64_t *stride)
{
    if (*count == 1 || *stride == 0) {
        *count = 1;
        *stride = 0;
    } else if (*stride < 0) {
        *low += (uint64_t)((*count - 1) * *stride);
        *stride = -*stride;
    }
}

strided strided_make(uint64_t address, int64_t bytes, int64_t rows, int64_t row_stride,
                     int64_t planes, int64_t plane_stride)
{
    strided s = {address, bytes, rows, row_stride, planes, plane_stride};
    turn_forward(&s.low, &s.rows, &s.row_stride);
    turn_forward(&s.low, &s.planes, &s.plane_stride);
    if (s.planes > 1 && s.plane_stride < s.row_stride)
        s = (strided){s.low, s.bytes, s.planes, s.plane_stride, s.rows, s.row_stride};
    for (int level = 0; level < 2 && s.row_stride <= s.bytes; level++)
        s = (strided){s.low, s.bytes + (s.rows - 1) * s.row_stride, s.planes, s.plane_stride, 1, 0};
    return s;
}

static bool meets_run(const strided *s, uint64_t low, uint64_t high, uint64_t *shared)
{
    for (int64_t plane = 0; plane < s->planes; plane++) {
        uint64_t start = s->low + plane * s->plane_stride;
        if (start >= high)
            return false;
        if (start + s->bytes <= low) { /* on to the first row that ends after `low` */
            uint64_t row = s->rows > 1 ? (low - start - s->bytes) / s->row_stride + 1 : 1;
            if (row >= (uint64_t)s->rows)
                continue;
            start += row * s->row_stride;
        }
        if (start < high) {
            *shared = start > low ? start : low;
            return true;
        }
    }
    return false;
}

bool strided_overlap(const strided *a, const strided *b, uint64_t *shared)
{
    if (a->low >= strided_high(b) || b->low >= strided_high(a))
        return false;
    const strided *walked = a->rows <= b->rows ? a : b, *other = walked == a ? b : a;
    for (int64_t run = 0; run < strided_runs(walked); run++) {
        uint64_t start = strided_start(walked, run);
        if (meets_run(other, start, start + walked->bytes, shared))
            return true;
    }
    return false;
}

bool strided_join(strided *s, const strided *more)
{
    uint64_t high = s->low + s->bytes, more_high = more->low + more->bytes;
    if (strided_runs(s) > 1 || strided_runs(more) > 1 || more->low > high || s->low > more_high)
        return false;
    s->low = more->low < s->low ? more->low : s->low;
    s->bytes = (int64_t)((more_high > high ? more_high : high) - s->low);
    return true;
}
