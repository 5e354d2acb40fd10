/* Reading files with a size limit, and writing them whole or not at all. */
#ifndef ISA_BASE_FILE_H
#define ISA_BASE_FILE_H

#include <stdio.h>

#include "isa/base/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fills an empty buffer, which stays empty on failure. Messages start with the path. */
aclsim_status file_read(const char *path, size_t limit_bytes, byte_buffer *content,
                        aclsim_error *error);

/* The same for text: UTF-16 becomes UTF-8, a BOM goes, line ends become LF and NUL is refused. */
aclsim_status file_read_text(const char *path, size_t limit_bytes, byte_buffer *content,
                             aclsim_error *error);

/* Its second half, for content that has been read. `path` is only for the message. */
aclsim_status file_clean_text(const char *path, byte_buffer *content, aclsim_error *error);

aclsim_status file_write(const char *path, const void *data, size_t size, aclsim_error *error);

/* A file under way. Write to `stream`; `path` changes only on a successful commit. */
typedef struct file_draft {
    FILE *stream;
    char *path;
    char *temporary; /* NULL if `path` is a pipe or a device, which is written directly */
} file_draft;

aclsim_status file_draft_open(file_draft *draft, const char *path, aclsim_error *error);
aclsim_status file_draft_commit(file_draft *draft, aclsim_error *error); /* always closes */
void file_draft_discard(file_draft *draft);

/* As `mkdir -p`. */
aclsim_status file_make_folders(const char *path, aclsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
