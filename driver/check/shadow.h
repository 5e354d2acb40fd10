/* Which bytes of one allocation hold something. Offsets beyond its size count as written. */
#ifndef DRIVER_CHECK_SHADOW_H
#define DRIVER_CHECK_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

/* Starts as all zeros but for `bytes`. Most buffers fill from the start, and never need bits. */
typedef struct shadow {
    uint64_t bytes;
    uint64_t prefix; /* all below it is written */
    uint64_t *bits;  /* one for each byte, true from `prefix` on; NULL if none is set */
} shadow;

void shadow_set(shadow *s, uint64_t low, uint64_t high, bool written);
uint64_t shadow_find(const shadow *s, uint64_t low, uint64_t high, bool written); /* or `high` */
void shadow_copy(shadow *to, uint64_t to_low, const shadow *from, uint64_t from_low,
                 uint64_t bytes);
void shadow_free(shadow *s); /* all then counts as written */

#endif
