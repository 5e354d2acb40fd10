#include "driver/cli/dump_index.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/dump/folder.h"
#include "isa/base/file.h"

#define INDEX_LIMIT_BYTES ((size_t)1 << 30)

const char *dump_line_text(const json_t *line, const char *key)
{
    const char *text = json_string_value(json_object_get(line, key));
    return text ? text : "";
}

long long dump_line_number(const json_t *line, const char *key)
{
    return json_integer_value(json_object_get(line, key));
}

static bool take_folder(dump_index *index, const char *path, const char *child)
{
    char file[PATH_MAX + sizeof DUMP_INDEX];
    snprintf(index->folder, sizeof index->folder, "%s%s%s", path, *child ? "/" : "", child);
    snprintf(file, sizeof file, "%s/" DUMP_INDEX, index->folder);
    return *child != '.' && access(file, F_OK) == 0;
}

static aclsim_status find_folder(const char *path, dump_index *index, aclsim_error *error)
{
    if (take_folder(index, path, ""))
        return ACLSIM_OK;
    struct dirent **children;
    int count = scandir(path, &children, NULL, versionsort);
    if (count < 0)
        return set_error(error, ACLSIM_IO, "%s: %s", path, strerror(errno));
    bool found = false;
    while (count-- > 0) {
        found = found || take_folder(index, path, children[count]->d_name);
        free(children[count]);
    }
    free((void *)children);
    return found ? ACLSIM_OK : set_error(error, ACLSIM_NOT_FOUND, "%s holds no dump", path);
}

/* Two compilations may name a model differently, so keys number them as they appear. */
static long long number_model(json_t *seen, const char *model)
{
    if (!json_object_get(seen, model))
        json_object_set_new(seen, model, json_integer((json_int_t)json_object_size(seen)));
    return dump_line_number(seen, model);
}

/* Leaves the key empty for a tensor that has no counterpart: a weight, or a step inside a node. */
static void make_key(const json_t *line, json_t *models, json_t *calls, byte_buffer *key)
{
    const char *model = dump_line_text(line, "model"), *tensor = dump_line_text(line, "tensor");
    long long device = dump_line_number(line, "device");
    if (*tensor) {
        buffer_printf(key, "%lld %lld %lld %s", device, number_model(models, model),
                      dump_line_number(line, "step"), tensor);
    } else if (strcmp(model, DUMP_OPERATORS) == 0) {
        buffer_printf(key, "%lld %s %lld %s", device, dump_line_text(line, "side"),
                      dump_line_number(line, "index"), dump_line_text(line, "op_type"));
        long long before = dump_line_number(calls, key->data);
        json_object_set_new(calls, key->data, json_integer(before + 1));
        buffer_printf(key, " %lld", before);
    }
}

static aclsim_status add_line(dump_index *index, json_t *line, json_t *models, json_t *calls,
                              aclsim_error *error)
{
    if (!*dump_line_text(line, "file"))
        return set_error(error, ACLSIM_INVALID,
                         "it names no file; a dump of statistics cannot be compared");
    byte_buffer key = {0};
    make_key(line, models, calls, &key);
    bool replaces = strcmp(dump_line_text(line, "side"), "output") == 0 &&
                    strcmp(dump_line_text(line, "op_type"), "Cast") != 0;
    bool is_wanted = key.size && (replaces || !json_object_get(index->tensors, key.data));
    bool failed = key.failed || (is_wanted && json_object_set(index->tensors, key.data, line));
    buffer_free(&key);
    return failed ? out_of_memory(error) : ACLSIM_OK;
}

static aclsim_status check_heading(const json_t *line, aclsim_error *error)
{
    if (strcmp(dump_line_text(line, "format"), DUMP_FORMAT) != 0)
        return set_error(error, ACLSIM_MALFORMED, "this is not the index of a dump");
    if (dump_line_number(line, "version") > DUMP_VERSION)
        return set_error(error, ACLSIM_UNSUPPORTED, "version %lld needs a later aclsim",
                         dump_line_number(line, "version"));
    return ACLSIM_OK;
}

aclsim_status dump_index_read(const char *path, dump_index *index, aclsim_error *error)
{
    char file[PATH_MAX + sizeof DUMP_INDEX];
    byte_buffer text = {0};
    index->tensors = json_object();
    TRY(find_folder(path, index, error));
    snprintf(file, sizeof file, "%s/" DUMP_INDEX, index->folder);
    TRY(file_read_text(file, INDEX_LIMIT_BYTES, &text, error));
    json_t *models = json_object(), *calls = json_object();
    aclsim_status status = ACLSIM_OK;
    size_t number = 0, taken = 0;
    for (char *rest = text.data, *row; status == ACLSIM_OK && (row = strsep(&rest, "\n"));) {
        json_error_t problem;
        number++;
        if (!row[strspn(row, " \t")])
            continue;
        json_t *line = json_loads(row, 0, &problem);
        status = !line     ? set_error(error, ACLSIM_MALFORMED, "%s", problem.text)
                 : taken++ ? add_line(index, line, models, calls, error)
                           : check_heading(line, error);
        json_decref(line);
    }
    if (status != ACLSIM_OK)
        error_prefix(error, "%s:%zu", file, number);
    json_decref(models);
    json_decref(calls);
    buffer_free(&text);
    return status;
}

void dump_index_free(dump_index *index)
{
    json_decref(index->tensors);
}

aclsim_status dump_line_load(const dump_index *index, const json_t *line, npy_array *array,
                             aclsim_error *error)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", index->folder, dump_line_text(line, "file"));
    return npy_read(path, array, error);
}
