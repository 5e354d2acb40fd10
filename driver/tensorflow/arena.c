#include "driver/tensorflow/arena.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct arena_block {
    struct arena_block *previous;
    max_align_t data[];
} arena_block;

void *arena_alloc(arena *memory, size_t count, size_t item_bytes)
{
    bool fits = !item_bytes || count < SIZE_MAX / 2 / item_bytes;
    arena_block *block = fits ? calloc(1, sizeof *block + count * item_bytes) : NULL;
    memory->failed |= !block;
    if (!block)
        return NULL;
    block->previous = memory->last;
    memory->last = block;
    return block->data;
}

char *arena_text(arena *memory, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    char *text = arena_alloc(memory, size, 1);
    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    va_end(args);
    return text ? text : (char *)"";
}

static void *allocate(void *memory, size_t size)
{
    return arena_alloc(memory, size, 1);
}

static void keep(void *memory, void *data)
{
    (void)memory;
    (void)data;
}

void *arena_unpack(arena *memory, const ProtobufCMessageDescriptor *type, const void *data,
                   size_t size)
{
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, keep, memory}, size,
                                     data);
}

void arena_free(arena *memory)
{
    for (arena_block *block = memory->last, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *memory = (arena){0};
}
