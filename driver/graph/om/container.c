#include "driver/graph/om/container.h"

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "ACLSIMOM"
#define VENDOR_MAGIC "IMOD"
#define LFS_MAGIC "version https://git-lfs"
#define MAGIC_BYTES 8
#define HEADER_BYTES (MAGIC_BYTES + 8 + OM_CHIP_BYTES)
#define ENTRY_BYTES 32
#define TRAILER_BYTES (16 + MAGIC_BYTES)
#define CHECKSUM_BLOCK 65536 /* a section's checksum is chained over blocks of this size */

static bool starts_with(const om_file *file, const char *text)
{
    return file->size >= strlen(text) && !memcmp(file->data, text, strlen(text));
}

static aclsim_status cut_off(const om_file *file, aclsim_error *error)
{
    return set_error(error, ACLSIM_MALFORMED,
                     "byte %zu: the model is cut off, or its end is damaged", file->size);
}

static aclsim_status read_header(om_file *file, aclsim_error *error)
{
    if (file->size == 0)
        return set_error(error, ACLSIM_MALFORMED, "byte 0: the model is empty");
    if (starts_with(file, VENDOR_MAGIC))
        return set_error(error, ACLSIM_MALFORMED,
                         "byte 0: this model is for real hardware; convert it with aclsim's atc");
    if (starts_with(file, LFS_MAGIC))
        return set_error(error, ACLSIM_MALFORMED, "byte 0: a Git LFS pointer, not a model");
    if (memcmp(file->data, MAGIC, file->size < MAGIC_BYTES ? file->size : MAGIC_BYTES) != 0)
        return set_error(error, ACLSIM_MALFORMED, "byte 0: not an aclsim .om model");
    if (file->size < HEADER_BYTES + TRAILER_BYTES)
        return cut_off(file, error);

    byte_reader reader = {file->data, file->size, MAGIC_BYTES, false};
    file->version = reader_u32(&reader);
    file->kind = reader_u32(&reader);
    memcpy(file->chip, file->data + reader.position, OM_CHIP_BYTES - 1);
    if (file->version == 0 || file->version > OM_VERSION)
        return set_error(error, ACLSIM_MALFORMED,
                         "byte %d: format version %" PRIu32 "; this aclsim reads up to version %d",
                         MAGIC_BYTES, file->version, OM_VERSION);
    return ACLSIM_OK;
}

static aclsim_status read_table(om_file *file, aclsim_error *error)
{
    size_t trailer = file->size - TRAILER_BYTES;
    byte_reader reader = {file->data, file->size, trailer, false};
    uint64_t count = reader_u64(&reader), checksum = reader_u64(&reader);
    if (memcmp(file->data + reader.position, MAGIC, MAGIC_BYTES) != 0 || count > OM_MAX_SECTIONS ||
        count * ENTRY_BYTES > trailer - HEADER_BYTES)
        return cut_off(file, error);

    size_t table = trailer - count * ENTRY_BYTES;
    uint64_t seed = hash_bytes(file->data, HEADER_BYTES, 0);
    if (hash_bytes(file->data + table, count * ENTRY_BYTES, seed) != checksum)
        return set_error(error, ACLSIM_MALFORMED,
                         "byte 0 or %zu: the header or section table fails its checksum", table);
    reader.position = table;
    for (; file->section_count < count; file->section_count++) {
        om_section *section = &file->sections[file->section_count];
        section->type = reader_u64(&reader);
        section->offset = reader_u64(&reader);
        section->size = reader_u64(&reader);
        section->checksum = reader_u64(&reader);
        if (section->offset > table || section->size > table - section->offset ||
            section->offset % OM_ALIGNMENT)
            return set_error(error, ACLSIM_MALFORMED, "byte %zu: a section is out of place",
                             reader.position - ENTRY_BYTES);
    }
    return ACLSIM_OK;
}

aclsim_status om_open_memory(const void *data, size_t size, om_file *file, aclsim_error *error)
{
    *file = (om_file){.data = data, .size = size};
    TRY(read_header(file, error));
    return read_table(file, error);
}

static aclsim_status map_file(int descriptor, om_file *file, aclsim_error *error)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode))
        return set_error(error, ACLSIM_IO, "not a regular file");
    size_t size = (size_t)info.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    if (data == MAP_FAILED)
        return set_error(error, ACLSIM_IO, "%s", strerror(errno));
    aclsim_status status = om_open_memory(data, size, file, error);
    file->mapped = data != NULL;
    if (status != ACLSIM_OK)
        om_close(file);
    return status;
}

aclsim_status om_open(const char *path, om_file *file, aclsim_error *error)
{
    *file = (om_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not block */
    if (descriptor < 0)
        return set_error(error, ACLSIM_IO, "%s", strerror(errno));
    aclsim_status status = map_file(descriptor, file, error);
    close(descriptor);
    return status;
}

void om_close(om_file *file)
{
    if (file->mapped)
        munmap((void *)file->data, file->size);
    *file = (om_file){0};
}

const om_section *om_find(const om_file *file, om_section_type type)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].type == type)
            return &file->sections[i];
    return NULL;
}

aclsim_status om_read(const om_file *file, om_section_type type, byte_reader *reader,
                      aclsim_error *error)
{
    const om_section *section = om_find(file, type);
    if (!section)
        return set_error(error, ACLSIM_MALFORMED, "the model has no section of type %d", type);
    const uint8_t *data = file->data + section->offset;
    uint64_t checksum = 0;
    for (size_t at = 0; at < section->size; at += CHECKSUM_BLOCK) {
        size_t left = section->size - at;
        checksum = hash_bytes(data + at, left < CHECKSUM_BLOCK ? left : CHECKSUM_BLOCK, checksum);
    }
    if (checksum != section->checksum)
        return set_error(error, ACLSIM_MALFORMED,
                         "bytes %" PRIu64 " to %" PRIu64 ": the section fails its checksum",
                         section->offset, section->offset + section->size);
    *reader = (byte_reader){.data = data, .size = section->size};
    return ACLSIM_OK;
}

struct om_writer {
    FILE *stream;
    uint64_t position, header_checksum;
    om_section sections[OM_MAX_SECTIONS];
    size_t section_count, block_used;
    uint8_t block[CHECKSUM_BLOCK];
};

static void put(om_writer *writer, const void *data, size_t size)
{
    fwrite(data, 1, size, writer->stream);
    writer->position += size;
}

static void flush_block(om_writer *writer)
{
    if (writer->block_used == 0)
        return;
    om_section *section = &writer->sections[writer->section_count - 1];
    section->checksum = hash_bytes(writer->block, writer->block_used, section->checksum);
    section->size += writer->block_used;
    put(writer, writer->block, writer->block_used);
    writer->block_used = 0;
}

om_writer *om_writer_new(FILE *stream, om_kind kind, const char *chip)
{
    om_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    char header[HEADER_BYTES] = MAGIC;
    const uint32_t numbers[] = {htole32(OM_VERSION), htole32(kind)};
    memcpy(header + MAGIC_BYTES, numbers, sizeof numbers);
    snprintf(header + HEADER_BYTES - OM_CHIP_BYTES, OM_CHIP_BYTES, "%s", chip);
    writer->stream = stream;
    writer->header_checksum = hash_bytes(header, sizeof header, 0);
    put(writer, header, sizeof header);
    return writer;
}

void om_writer_section(om_writer *writer, om_section_type type)
{
    static const char padding[OM_ALIGNMENT];
    assert(writer->section_count < OM_MAX_SECTIONS);
    flush_block(writer);
    put(writer, padding, -writer->position % OM_ALIGNMENT);
    writer->sections[writer->section_count++] =
        (om_section){.type = type, .offset = writer->position};
}

void om_writer_append(om_writer *writer, const void *data, size_t size)
{
    assert(writer->section_count > 0);
    for (size_t done = 0; done < size;) {
        size_t room = CHECKSUM_BLOCK - writer->block_used;
        size_t part = size - done < room ? size - done : room;
        memcpy(writer->block + writer->block_used, (const uint8_t *)data + done, part);
        writer->block_used += part;
        done += part;
        if (part == room)
            flush_block(writer);
    }
}

void om_writer_finish(om_writer *writer)
{
    flush_block(writer);
    uint64_t words[OM_MAX_SECTIONS * 4 + 2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < writer->section_count; i++) {
        const om_section *section = &writer->sections[i];
        words[count++] = htole64(section->type);
        words[count++] = htole64(section->offset);
        words[count++] = htole64(section->size);
        words[count++] = htole64(section->checksum);
    }
    uint64_t checksum = hash_bytes(words, count * sizeof *words, writer->header_checksum);
    words[count++] = htole64(writer->section_count);
    words[count++] = htole64(checksum);
    put(writer, words, count * sizeof *words);
    put(writer, MAGIC, MAGIC_BYTES);
    free(writer);
}
