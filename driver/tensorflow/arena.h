/* Memory that is freed all at once. A failure is remembered, so that one check covers many calls.
 */
#ifndef DRIVER_TENSORFLOW_ARENA_H
#define DRIVER_TENSORFLOW_ARENA_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "isa/base/error.h"

/* Starts as all zeros. */
typedef struct arena {
    struct arena_block *last;
    bool failed;
} arena;

void *arena_alloc(arena *memory, size_t count, size_t item_bytes); /* zeroed, or NULL */
#define ARENA_NEW(memory, type, count)                                                             \
    ((type *)arena_alloc(memory, count, sizeof(type)))                      /* NOLINT */
char *arena_text(arena *memory, const char *format, ...) PRINTF_LIKE(2, 3); /* "" on failure */
void *arena_unpack(arena *memory, const ProtobufCMessageDescriptor *type, const void *data,
                   size_t size); /* NULL if it is malformed */
void arena_free(arena *memory);

#endif
