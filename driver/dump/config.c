#include "driver/dump/config.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "isa/base/file.h"

#define FILE_LIMIT_BYTES (10 << 20)
#define NAME_BYTES 1024

/* ---- Reading ---- */

static aclsim_status take_text(const json_t *section, const char *key, const char **text,
                               aclsim_error *error)
{
    const json_t *value = json_object_get(section, key);
    *text = json_string_length(value) ? json_string_value(value) : NULL;
    if (value && !json_is_string(value) && !json_is_null(value))
        return set_error(error, ACLSIM_INVALID, "%s must be a string", key);
    return ACLSIM_OK;
}

/* `choices` is "a|b", with the default first. */
static aclsim_status take_choice(const json_t *section, const char *key, const char *choices,
                                 int *number, aclsim_error *error)
{
    const char *text;
    TRY(take_text(section, key, &text, error));
    *number = 0;
    for (const char *at = choices; text && *at; ++*number) {
        size_t length = strcspn(at, "|");
        if (strlen(text) == length && strncasecmp(text, at, length) == 0)
            return ACLSIM_OK;
        at += length + (at[length] == '|');
    }
    return text ? set_error(error, ACLSIM_INVALID, "%s is one of %s, not '%.100s'", key, choices,
                            text)
                : ACLSIM_OK;
}

static bool take_number(const char **at, int64_t *number)
{
    char *end;
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtoll(*at, &end, 10);
    *at = end + strspn(end, " ");
    return true;
}

/* False if the list is malformed. */
static bool search_steps(const char *at, int64_t step, bool *found)
{
    for (*found = false;; at++) {
        int64_t first, last;
        if (!take_number(&at, &first))
            return false;
        last = first;
        if (*at == '-' && (at++, !take_number(&at, &last) || last < first))
            return false;
        *found |= first <= step && step <= last;
        if (*at != '|' && *at != ',')
            return !*at;
    }
}

static aclsim_status check_models(const json_t *models, aclsim_error *error)
{
    if (models && !json_is_array(models))
        return set_error(error, ACLSIM_INVALID, "dump_list must be an array");
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *entry = json_array_get(models, i);
        const json_t *name = json_object_get(entry, "model_name");
        const json_t *layers = json_object_get(entry, "layer");
        bool is_good = json_is_object(entry) && (!name || json_is_string(name)) &&
                       (!layers || json_is_array(layers));
        for (size_t j = 0; j < json_array_size(layers); j++)
            is_good &= json_is_string(json_array_get(layers, j));
        if (!is_good)
            return set_error(
                error, ACLSIM_INVALID,
                "dump_list[%zu] must be {\"model_name\": NAME, \"layer\": [NAME, ...]}", i);
    }
    return ACLSIM_OK;
}

static aclsim_status make_path(const char *path, dump_config *config, aclsim_error *error)
{
    TRY(file_make_folders(path, error));
    if (access(path, W_OK | X_OK) != 0 || !(config->path = realpath(path, NULL)))
        return set_error(error, ACLSIM_IO, "%s: %s", path, strerror(errno));
    return ACLSIM_OK;
}

/* Many acl.json files ask for these, and their programs should still run. */
static aclsim_status ask_other_kinds(const json_t *section, bool *asked, aclsim_error *error)
{
    const char *scene;
    int debug;
    TRY(take_text(section, "dump_scene", &scene, error));
    TRY(take_choice(section, "dump_debug", "off|on", &debug, error));
    if ((*asked = scene || debug))
        fprintf(stderr,
                "aclsim: warning: %s is not supported, and nothing is dumped; `aclsim "
                "check` reports %s\n",
                scene ? "dump_scene" : "dump_debug", scene ? "faults" : "overflow");
    return ACLSIM_OK;
}

aclsim_status dump_config_parse(const json_t *section, dump_config *config, aclsim_error *error)
{
    enum { OUTPUT, INPUT, ALL };
    const char *path, *steps, *layers;
    int mode, operators, statistics;
    bool other_kind, unused;
    *config = (dump_config){0};
    if (section && !json_is_object(section))
        return set_error(error, ACLSIM_INVALID, "\"dump\" must be an object");
    TRY(ask_other_kinds(section, &other_kind, error));
    if (other_kind || !json_object_size(section))
        return ACLSIM_OK;
    const json_t *models = json_object_get(section, "dump_list");
    TRY(check_models(models, error));
    TRY(take_text(section, "dump_path", &path, error));
    TRY(take_text(section, "dump_step", &steps, error));
    TRY(take_text(section, "dump_layer", &layers, error));
    TRY(take_choice(section, "dump_mode", "output|input|all", &mode, error));
    TRY(take_choice(section, "dump_op_switch", "off|on", &operators, error));
    TRY(take_choice(section, "dump_data", "tensor|stats", &statistics, error));
    if (steps && !search_steps(steps, 0, &unused))
        return set_error(error, ACLSIM_INVALID, "dump_step looks like 0|5|10-20, not '%.100s'",
                         steps);
    if (!path)
        return set_error(error, ACLSIM_INVALID, "dump_path is missing");
    TRY(make_path(path, config, error));
    config->inputs = mode != OUTPUT;
    config->outputs = mode != INPUT;
    config->operators = operators;
    config->only_statistics = statistics;
    bool selects = json_array_size(models) || (models && operators);
    if ((steps && !(config->steps = strdup(steps))) ||
        (layers && !(config->layers = strdup(layers))) ||
        (selects && !(config->models = json_deep_copy(models)))) {
        dump_config_free(config);
        return out_of_memory(error);
    }
    return ACLSIM_OK;
}

static bool names_a_file(const char *path)
{
    struct stat info;
    const char *suffix = strrchr(path, '.');
    return stat(path, &info) == 0 ? !S_ISDIR(info.st_mode) : suffix && !strcasecmp(suffix, ".json");
}

aclsim_status dump_config_load(const char *path, bool may_be_folder, dump_config *config,
                               aclsim_error *error)
{
    *config = (dump_config){.outputs = true, .operators = true};
    if (may_be_folder && !names_a_file(path))
        return make_path(path, config, error);
    byte_buffer text = {0};
    json_error_t problem;
    TRY(file_read_text(path, FILE_LIMIT_BYTES, &text, error));
    json_t *root = json_loads(text.size ? text.data : "", 0, &problem);
    buffer_free(&text);
    if (!root)
        return set_error(error, ACLSIM_MALFORMED, "%s:%d:%d: %s", path, problem.line,
                         problem.column, problem.text);
    const json_t *section = json_object_get(root, "dump");
    aclsim_status status = section ? dump_config_parse(section, config, error)
                                   : set_error(error, ACLSIM_INVALID, "there is no \"dump\" key");
    json_decref(root);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", path);
    return status;
}

void dump_config_free(dump_config *config)
{
    free(config->path);
    free(config->steps);
    free(config->layers);
    json_decref(config->models);
    *config = (dump_config){0};
}

/* ---- Selecting ---- */

bool dump_config_has_step(const dump_config *config, int64_t step)
{
    bool found = true;
    if (config->steps)
        search_steps(config->steps, step, &found);
    return found;
}

/* Copies the next item of a list; false at its end. */
static bool next_name(const char **at, const char *separators, char name[NAME_BYTES])
{
    *at += strspn(*at, separators);
    int length = (int)strcspn(*at, separators);
    snprintf(name, NAME_BYTES, "%.*s", length, *at);
    *at += length;
    return length > 0;
}

static bool matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool matches_a_node(const char *pattern, const char *layer)
{
    char name[NAME_BYTES];
    bool found = !layer || matches(pattern, layer);
    while (!found && next_name(&layer, ",", name))
        found = matches(pattern, name);
    return found;
}

static bool entry_has_layer(const json_t *entry, const char *model, const char *layer)
{
    const json_t *name = json_object_get(entry, "model_name");
    const json_t *layers = json_object_get(entry, "layer");
    bool found = !json_array_size(layers);
    for (size_t i = 0; !found && i < json_array_size(layers); i++)
        found = matches_a_node(json_string_value(json_array_get(layers, i)), layer);
    return found && (!json_string_length(name) || matches(json_string_value(name), model));
}

bool dump_config_has_layer(const dump_config *config, const char *model, const char *layer)
{
    char pattern[NAME_BYTES];
    bool listed = !config->models || !model, named = !config->layers;
    for (size_t i = 0; !listed && i < json_array_size(config->models); i++)
        listed = entry_has_layer(json_array_get(config->models, i), model, layer);
    for (const char *at = config->layers; !named && next_name(&at, " ,", pattern);)
        named = matches_a_node(pattern, layer);
    return listed && named;
}
