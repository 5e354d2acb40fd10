/* A dump on disk: .npy files, and an index with a line of JSON for each. See docs/dumps.md. */
#ifndef DRIVER_DUMP_FOLDER_H
#define DRIVER_DUMP_FOLDER_H

#include "isa/base/npy.h"

#define DUMP_INDEX "index.jsonl"
#define DUMP_FORMAT "aclsim dump"
#define DUMP_VERSION 1
#define DUMP_OPERATORS "operators" /* stands for the model of single operators */

typedef struct dump_entry {
    int device;
    int64_t step, number; /* the second counts the layers of a step */
    const char *model, *layer, *op_type;
    const char *tensor; /* its name in the source graph, or "" */
    bool is_output;
    size_t index;
} dump_entry;

/* Makes a new folder in `parent`, named after the time. Free `*folder`. */
aclsim_status dump_folder_make(const char *parent, char **folder, aclsim_error *error);

/* Thread-safe. The line follows its file, so the index of a program that died is still true. */
aclsim_status dump_folder_add(const char *folder, const dump_entry *entry, const npy_array *array,
                              bool only_statistics, aclsim_error *error);

#endif
