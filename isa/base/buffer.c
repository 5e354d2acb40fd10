#include "isa/base/buffer.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool array_grow(void *array_pointer, size_t *capacity, size_t count, size_t item_bytes)
{
    if (count > SIZE_MAX / 4 / item_bytes)
        return false;
    size_t wanted = *capacity * 2 > count ? *capacity * 2 : count;
    if (wanted < 8)
        wanted = 8;
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    array = realloc(array, wanted * item_bytes);
    if (!array)
        return false;
    memcpy(array_pointer, &array, sizeof array);
    *capacity = wanted;
    return true;
}

static bool make_room(byte_buffer *buffer, size_t size)
{
    if (size > SIZE_MAX / 4 || !RESERVE(buffer->data, buffer->capacity, buffer->size + size + 1))
        buffer->failed = true;
    return !buffer->failed;
}

void buffer_append(byte_buffer *buffer, const void *data, size_t size)
{
    if (!make_room(buffer, size))
        return;
    if (size)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_printf(byte_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (!make_room(buffer, (size_t)size))
        return;
    va_start(args, format);
    vsnprintf(buffer->data + buffer->size, (size_t)size + 1, format, args);
    va_end(args);
    buffer->size += (size_t)size;
}

void buffer_put_u32(byte_buffer *buffer, uint32_t value)
{
    value = htole32(value);
    buffer_append(buffer, &value, sizeof value);
}

void buffer_put_u64(byte_buffer *buffer, uint64_t value)
{
    value = htole64(value);
    buffer_append(buffer, &value, sizeof value);
}

void buffer_free(byte_buffer *buffer)
{
    free(buffer->data);
    *buffer = (byte_buffer){0};
}

const void *reader_take(byte_reader *reader, uint64_t size)
{
    if (size > reader->size - reader->position)
        reader->failed = true;
    if (reader->failed)
        return NULL;
    reader->position += size;
    return reader->data + reader->position - size;
}

static uint64_t little_endian(const void *data, size_t size)
{
    uint64_t value = 0;
    if (data)
        memcpy(&value, data, size);
    return le64toh(value);
}

uint32_t reader_u32(byte_reader *reader)
{
    return (uint32_t)little_endian(reader_take(reader, 4), 4);
}

uint64_t reader_u64(byte_reader *reader)
{
    return little_endian(reader_take(reader, 8), 8);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    const uint8_t *bytes = data;
    uint64_t hash = mix(seed + 1, size);
    for (; size >= 8; bytes += 8, size -= 8)
        hash = mix(hash, little_endian(bytes, 8));
    return mix(mix(hash, little_endian(bytes, size)), 0);
}
