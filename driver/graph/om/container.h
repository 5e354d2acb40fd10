/*
 * The `.om` container: typed sections, each with a checksum. Numbers are little-endian.
 *
 *     header    "ACLSIMOM", u32 version, u32 kind, the chip's name in 64 bytes
 *     sections  each aligned to 64 bytes
 *     table     for each section: u64 type, offset, size, checksum
 *     trailer   u64 section count, u64 checksum of header and table, "ACLSIMOM"
 *
 * The table comes last so that a writer can stream. A reader maps the file and touches only the
 * sections that it asks for, so weights larger than the host's memory cost nothing until used.
 */
#ifndef DRIVER_GRAPH_OM_CONTAINER_H
#define DRIVER_GRAPH_OM_CONTAINER_H

#include <stdio.h>

#include "isa/base/buffer.h"

#define OM_VERSION 1
#define OM_MAX_SECTIONS 64
#define OM_CHIP_BYTES 64
#define OM_ALIGNMENT 64

/* Files store these numbers. */
typedef enum om_kind { OM_KIND_OPERATOR = 1, OM_KIND_GRAPH = 2 } om_kind;
typedef enum om_section_type {
    OM_SECTION_SIGNATURE = 1,
    OM_SECTION_KERNEL = 2,
    OM_SECTION_GRAPH = 3,
    OM_SECTION_WEIGHTS = 4
} om_section_type;

typedef struct om_section {
    uint64_t type, offset, size, checksum;
} om_section;

typedef struct om_file {
    const uint8_t *data;
    size_t size;
    bool mapped;
    uint32_t version, kind;
    char chip[OM_CHIP_BYTES];
    om_section sections[OM_MAX_SECTIONS];
    size_t section_count;
} om_file;

/* Both check the header and table. Messages do not name the file: the caller adds that. */
aclsim_status om_open(const char *path, om_file *file, aclsim_error *error);
aclsim_status om_open_memory(const void *data, size_t size, om_file *file, aclsim_error *error);
void om_close(om_file *file);

/* NULL if there is none. Its bytes, not yet verified, are at `file->data + section->offset`. */
const om_section *om_find(const om_file *file, om_section_type type);

/* Verifies a section, which must exist, and gives a reader over it. */
aclsim_status om_read(const om_file *file, om_section_type type, byte_reader *reader,
                      aclsim_error *error);

/* A failed write is left in the stream's error flag, for whoever closes it. */
typedef struct om_writer om_writer;
om_writer *om_writer_new(FILE *stream, om_kind kind, const char *chip); /* NULL: out of memory */
void om_writer_section(om_writer *writer, om_section_type type);
void om_writer_append(om_writer *writer, const void *data, size_t size);
void om_writer_finish(om_writer *writer); /* writes the table and frees the writer */

#endif
