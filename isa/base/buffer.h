/* Growing arrays and byte strings, and a bounds-checked reader for binary files. */
#ifndef ISA_BASE_BUFFER_H
#define ISA_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes room for `count` items in `array`, whose size_t `capacity` it updates. False if it cannot.
 */
#define RESERVE(array, capacity, count)                                                            \
    ((size_t)(count) <= (capacity) ||                                                              \
     array_grow(&(array), &(capacity), (size_t)(count), sizeof(__typeof__(*(array)))))
bool array_grow(void *array_pointer, size_t *capacity, size_t count, size_t item_bytes);

/* Starts as all zeros. A failed append sets `failed`, so one check at the end is enough. */
typedef struct byte_buffer {
    char *data; /* NUL-terminated once anything was appended */
    size_t size, capacity;
    bool failed;
} byte_buffer;

void buffer_append(byte_buffer *buffer, const void *data, size_t size);
void buffer_printf(byte_buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_put_u32(byte_buffer *buffer, uint32_t value); /* little-endian */
void buffer_put_u64(byte_buffer *buffer, uint64_t value);
void buffer_free(byte_buffer *buffer);

/* Reading past the end sets `failed` and gives zero or NULL, from then on. */
typedef struct byte_reader {
    const uint8_t *data;
    size_t size, position;
    bool failed;
} byte_reader;

const void *reader_take(byte_reader *reader, uint64_t size);
uint32_t reader_u32(byte_reader *reader);
uint64_t reader_u64(byte_reader *reader);

/* A checksum and table hash. Files store it, so it never changes. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
