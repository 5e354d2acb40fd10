/* Reads the index of a tensor dump. */
#ifndef DRIVER_CLI_DUMP_INDEX_H
#define DRIVER_CLI_DUMP_INDEX_H

#include <jansson.h>
#include <limits.h>

#include "isa/base/npy.h"

typedef struct dump_index {
    char folder[PATH_MAX];

    /*
     * Each tensor's line, in the order in which they first appear, by a key that another
     * compilation of the same model shares. Where a name repeats, it holds the last output that is
     * no cast.
     */
    json_t *tensors;
} dump_index;

/* `path` is a dump, or a `dump_path`, of which it takes the latest. Free it on failure too. */
aclsim_status dump_index_read(const char *path, dump_index *index, aclsim_error *error);
void dump_index_free(dump_index *index);

const char *dump_line_text(const json_t *line, const char *key); /* "" if there is none */
long long dump_line_number(const json_t *line, const char *key);
aclsim_status dump_line_load(const dump_index *index, const json_t *line, npy_array *array,
                             aclsim_error *error);

#endif
