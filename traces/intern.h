/* Numbering things that repeat, for the readers of traces. Both kinds start as all zeros. */
#ifndef TRACES_INTERN_H
#define TRACES_INTERN_H

#include "isa/base/buffer.h"

/* From 64-bit keys, often hashes, to the numbers 0, 1, 2... in the order of first sight. */
typedef struct key_index {
    struct key_slot *slots;
    size_t count, capacity;
} key_index;

#define KEY_ABSENT UINT32_MAX
uint32_t key_find(const key_index *index, uint64_t key);
uint32_t key_add(key_index *index, uint64_t key); /* KEY_ABSENT if memory runs out */
void key_index_free(key_index *index);

/* Valid UTF-8 strings, each kept once. Number 0 stands for NULL. */
typedef uint32_t text_id;
typedef struct text_pool {
    key_index index;
    char **texts;
    size_t capacity;
    bool failed;
} text_pool;

text_id text_add(text_pool *pool, const char *text);     /* bytes that are not UTF-8 become '?' */
const char *text_get(const text_pool *pool, text_id id); /* "" for 0 */
void text_pool_free(text_pool *pool);

/* Appends an item of zeros to an array with `_count` and `_capacity` beside it; NULL if it cannot.
 */
#define APPEND(array)                                                                              \
    ((__typeof__(array))array_append(&(array), &array##_count, &array##_capacity, sizeof *(array)))
#define ARRAY(type, name)                                                                          \
    type *name; /* NOLINT(bugprone-macro-parentheses) */                                           \
    size_t name##_count, name##_capacity
void *array_append(void *array_pointer, size_t *count, size_t *capacity, size_t item_bytes);

/* As qsort, but linear for an array that is in order already, as most of a trace is. */
void sort_array(void *items, size_t count, size_t item_bytes,
                int (*compare)(const void *, const void *));
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
