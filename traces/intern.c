#include "traces/intern.h"

#include <stdlib.h>
#include <string.h>

struct key_slot {
    uint64_t key;
    uint32_t number; /* plus one; 0 in a free slot */
};

static struct key_slot *slot_for(const key_index *index, uint64_t key)
{
    size_t mask = index->capacity - 1, at = hash_bytes(&key, sizeof key, 0) & mask;
    while (index->slots[at].number && index->slots[at].key != key)
        at = (at + 1) & mask;
    return &index->slots[at];
}

uint32_t key_find(const key_index *index, uint64_t key)
{
    return index->capacity ? slot_for(index, key)->number - 1 : KEY_ABSENT;
}

uint32_t key_add(key_index *index, uint64_t key)
{
    if (index->count * 2 >= index->capacity) {
        key_index grown = {NULL, index->count, index->capacity ? index->capacity * 2 : 64};
        grown.slots = calloc(grown.capacity, sizeof *grown.slots);
        if (!grown.slots)
            return KEY_ABSENT;
        for (size_t i = 0; i < index->capacity; i++) {
            if (index->slots[i].number)
                *slot_for(&grown, index->slots[i].key) = index->slots[i];
        }
        free(index->slots);
        *index = grown;
    }
    struct key_slot *slot = slot_for(index, key);
    if (!slot->number)
        *slot = (struct key_slot){key, (uint32_t)++index->count};
    return slot->number - 1;
}

void key_index_free(key_index *index)
{
    free(index->slots);
    *index = (key_index){0};
}

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static int character_bytes(const unsigned char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    int size = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    uint32_t code = text[0] & (0x7fU >> size);
    for (int i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool valid =
        text[0] >= 0xc0 && code >= smallest[size] && code <= 0x10ffff && code >> 11 != 0x1b;
    return valid ? size : 0;
}

text_id text_add(text_pool *pool, const char *text)
{
    if (!text)
        return 0;
    uint64_t key = hash_bytes(text, strlen(text), 0);
    uint32_t number = key_find(&pool->index, key);
    if (number != KEY_ABSENT)
        return number + 1;
    char *copy = strdup(text);
    if (!copy || !RESERVE(pool->texts, pool->capacity, pool->index.count + 1) ||
        (number = key_add(&pool->index, key)) == KEY_ABSENT) {
        free(copy);
        pool->failed = true;
        return 0;
    }
    for (char *c = copy; *c;) {
        int size = character_bytes((unsigned char *)c);
        if (!size)
            *c = '?';
        c += size;
    }
    pool->texts[number] = copy;
    return number + 1;
}

const char *text_get(const text_pool *pool, text_id id)
{
    return id ? pool->texts[id - 1] : "";
}

void text_pool_free(text_pool *pool)
{
    for (size_t i = 0; i < pool->index.count; i++)
        free(pool->texts[i]);
    free(pool->texts);
    key_index_free(&pool->index);
    *pool = (text_pool){0};
}

void *array_append(void *array_pointer, size_t *count, size_t *capacity, size_t item_bytes)
{
    if (*count == *capacity && !array_grow(array_pointer, capacity, *count + 1, item_bytes))
        return NULL;
    char *items;
    memcpy(&items, array_pointer, sizeof items);
    return memset(items + (*count)++ * item_bytes, 0, item_bytes);
}

void sort_array(void *items, size_t count, size_t item_bytes,
                int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        const char *item = (char *)items + i * item_bytes;
        if (compare(item - item_bytes, item) > 0) {
            qsort(items, count, item_bytes, compare);
            return;
        }
    }
}
