/* What to dump: the `dump` section of acl.json. */
#ifndef DRIVER_DUMP_CONFIG_H
#define DRIVER_DUMP_CONFIG_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "isa/base/error.h"

typedef struct dump_config {
    char *path; /* absolute; NULL if nothing is to be dumped */
    bool inputs, outputs, operators, only_statistics;
    char *steps;    /* "0|5-10"; NULL for all */
    json_t *models; /* `dump_list`; NULL for all */
    char *layers;   /* `dump_layer`; NULL for all */
} dump_config;

/* These two make `dump_path`. `section` may be NULL. On failure there is nothing to free. */
aclsim_status dump_config_parse(const json_t *section, dump_config *config, aclsim_error *error);

/* A JSON file with a `dump` key; or, if `may_be_folder`, a folder for every output. */
aclsim_status dump_config_load(const char *path, bool may_be_folder, dump_config *config,
                               aclsim_error *error);
void dump_config_free(dump_config *config);

bool dump_config_has_step(const dump_config *config, int64_t step);

/*
 * `model` is NULL for a single operator. `layer` holds the names of the nodes that were fused, with
 * commas; NULL asks for any layer.
 */
bool dump_config_has_layer(const dump_config *config, const char *model, const char *layer);

#endif
