#include "driver/check/shadow.h"

#include <stdlib.h>

#include "isa/base/bitmap.h"

void shadow_free(shadow *s)
{
    free(s->bits);
    s->bits = NULL;
    s->prefix = s->bytes;
}

void shadow_set(shadow *s, uint64_t low, uint64_t high, bool written)
{
    high = high < s->bytes ? high : s->bytes;
    if (low >= high || (written && high <= s->prefix))
        return;
    if (written && low <= s->prefix) {
        s->prefix = s->bits && high < s->bytes ? bitmap_find(s->bits, high, s->bytes, false) : high;
        if (s->prefix == s->bytes)
            shadow_free(s);
        return;
    }
    if (!s->bits && !(s->bits = calloc(bitmap_words(s->bytes), sizeof *s->bits))) {
        shadow_free(s);
        return;
    }
    if (low < s->prefix) {
        bitmap_fill(s->bits, low, s->prefix, true);
        s->prefix = low;
    }
    bitmap_fill(s->bits, low, high, written);
}

uint64_t shadow_find(const shadow *s, uint64_t low, uint64_t high, bool written)
{
    if (written && (low < s->prefix || low >= s->bytes))
        return low;
    uint64_t from = low > s->prefix ? low : s->prefix, end = high < s->bytes ? high : s->bytes;
    if (from >= end)
        return high;
    uint64_t at = s->bits ? bitmap_find(s->bits, from, end, written) : written ? end : from;
    return at < end || written ? at : high;
}

void shadow_copy(shadow *to, uint64_t to_low, const shadow *from, uint64_t from_low, uint64_t bytes)
{
    bool overlaps = to == from && to_low < from_low + bytes && from_low < to_low + bytes;
    if (overlaps) {
        shadow_set(to, to_low, to_low + bytes, true);
        return;
    }
    bool written = true;
    for (uint64_t at = 0; at < bytes; written = !written) {
        uint64_t end = shadow_find(from, from_low + at, from_low + bytes, !written) - from_low;
        shadow_set(to, to_low + at, to_low + end, written);
        at = end;
    }
}
