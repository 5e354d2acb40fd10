/* A graph's memory. Nothing in it is freed singly, so values and nodes may point anywhere. */
#include <stdio.h>
#include <stdlib.h>

#include "driver/graph/ir.h"

#define CHUNK_BYTES ((size_t)32 << 10)
#define ALIGNMENT 16

typedef struct owned {
    void *object;
    void (*release)(void *object);
} owned;

struct graph_store {
    owned *items;
    size_t count, capacity;
    char *room;
    size_t room_bytes;
    uint32_t references;
};

graph_store *graph_store_new(void)
{
    graph_store *store = calloc(1, sizeof *store);
    if (store)
        store->references = 1;
    return store;
}

graph_store *graph_store_retain(graph_store *store)
{
    __atomic_add_fetch(&store->references, 1, __ATOMIC_RELAXED);
    return store;
}

void graph_store_release(void *object)
{
    graph_store *store = object;
    if (!store || __atomic_sub_fetch(&store->references, 1, __ATOMIC_ACQ_REL))
        return;
    while (store->count--)
        store->items[store->count].release(store->items[store->count].object);
    free(store->items);
    free(store);
}

aclsim_status graph_adopt(aclsim_graph *graph, void *object, void (*release)(void *object),
                          aclsim_error *error)
{
    graph_store *store = graph->store;
    if (!RESERVE(store->items, store->capacity, store->count + 1)) {
        release(object);
        return out_of_memory(error);
    }
    store->items[store->count++] = (owned){object, release};
    return ACLSIM_OK;
}

static void *add_chunk(aclsim_graph *graph, size_t bytes)
{
    void *chunk = calloc(1, bytes);
    return chunk && graph_adopt(graph, chunk, free, NULL) == ACLSIM_OK ? chunk : NULL;
}

void *graph_alloc(aclsim_graph *graph, size_t count, size_t item_bytes)
{
    graph_store *store = graph->store;
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes))
        return NULL;
    if (bytes > CHUNK_BYTES / 8)
        return add_chunk(graph, bytes);
    bytes = round_up(max_i64(bytes, 1), ALIGNMENT);
    if (bytes > store->room_bytes) {
        store->room = add_chunk(graph, CHUNK_BYTES);
        store->room_bytes = store->room ? CHUNK_BYTES : 0;
    }
    if (!store->room)
        return NULL;
    store->room_bytes -= bytes;
    return store->room + store->room_bytes;
}

const char *graph_text(aclsim_graph *graph, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : graph_alloc(graph, (size_t)length + 1, 1);
    if (text) {
        va_start(args, format);
        vsnprintf(text, (size_t)length + 1, format, args);
        va_end(args);
    }
    return text;
}
