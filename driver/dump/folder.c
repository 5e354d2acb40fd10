#include "driver/dump/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "isa/base/dtype.h"
#include "isa/base/file.h"
#include "isa/numbers/formats.h"

#define NAME_LIMIT 90 /* two of these and the numbers fit a file's name */

/* Takes over `line`, which is NULL if the host was out of memory. */
static aclsim_status add_line(const char *folder, json_t *line, aclsim_error *error)
{
    char path[PATH_MAX + sizeof DUMP_INDEX];
    char *text = json_dumps(line, JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(9));
    json_decref(line);
    if (!text)
        return out_of_memory(error);
    snprintf(path, sizeof path, "%s/" DUMP_INDEX, folder);
    struct iovec parts[] = {{text, strlen(text)}, {"\n", 1}};
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    aclsim_status status = ACLSIM_OK;
    if (file < 0 || writev(file, parts, 2) != (ssize_t)parts[0].iov_len + 1)
        status = set_error(error, ACLSIM_IO, "%.500s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    free(text);
    return status;
}

aclsim_status dump_folder_make(const char *parent, char **folder, aclsim_error *error)
{
    char stamp[32], path[PATH_MAX];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S", gmtime_r(&(time_t){time(NULL)}, &parts));
    for (int tries = 0;; tries++) {
        snprintf(path, sizeof path, tries ? "%s/%s-%d" : "%s/%s", parent, stamp, tries);
        if (mkdir(path, 0777) == 0)
            break;
        if (errno != EEXIST || strlen(path) + 1 == sizeof path)
            return set_error(error, ACLSIM_IO, "%.500s: %s", path, strerror(errno));
    }
    TRY(add_line(path, json_pack("{sssi}", "format", DUMP_FORMAT, "version", DUMP_VERSION), error));
    return (*folder = strdup(path)) ? ACLSIM_OK : out_of_memory(error);
}

/* Keeps the end of a long name, which tells layers apart. */
static void put_name(byte_buffer *path, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = length > NAME_LIMIT ? length - NAME_LIMIT : 0; i < length; i++) {
        unsigned char c = (unsigned char)name[i];
        buffer_printf(path, "%c", c == ',' ? '+' : c < 128 && (isalnum(c) || c == '-') ? c : '_');
    }
    buffer_printf(path, "%s", length ? "" : "_");
}

static aclsim_status write_array(const char *folder, const dump_entry *entry,
                                 const npy_array *array, byte_buffer *path, aclsim_error *error)
{
    buffer_printf(path, "%s/%d/", folder, entry->device);
    put_name(path, entry->model);
    buffer_printf(path, "/%" PRId64, entry->step);
    TRY(path->failed ? out_of_memory(error) : file_make_folders(path->data, error));
    buffer_printf(path, "/%04" PRId64 ".", entry->number);
    put_name(path, entry->op_type);
    buffer_printf(path, ".");
    put_name(path, entry->layer);
    buffer_printf(path, ".%s.%zu.npy", entry->is_output ? "output" : "input", entry->index);
    return path->failed ? out_of_memory(error) : npy_write(path->data, array, error);
}

/* A model's names need not be UTF-8. */
static json_t *text_of(const char *name)
{
    json_t *text = json_string(name);
    char *plain = text ? NULL : strdup(name);
    for (char *at = plain; at && *at; at++)
        if ((unsigned char)*at >= 128)
            *at = '?';
    if (plain)
        text = json_string(plain);
    free(plain);
    return text;
}

static json_t *statistics_of(const npy_array *array)
{
    double least = INFINITY, most = -INFINITY, sum = 0;
    json_int_t count = shape_elements(&array->shape), nans = 0, infinities = 0;
    const char *at = array->data;
    for (json_int_t i = 0; i < count; i++, at += dtype_bytes(array->type)) {
        double value = num_to_double(array->type, num_load(array->type, at));
        nans += isnan(value) != 0;
        infinities += isinf(value) != 0;
        if (!isfinite(value))
            continue;
        least = value < least ? value : least;
        most = value > most ? value : most;
        sum += value;
    }
    /* json_real gives NULL unless the number is finite. */
    return json_pack("{so?so?so?sIsI}", "min", json_real(least), "max", json_real(most), "mean",
                     json_real(sum / (double)(count - nans - infinities)), "nan", nans, "inf",
                     infinities);
}

static json_t *describe(const dump_entry *entry, const npy_array *array, const char *file)
{
    json_t *shape = json_array();
    for (int i = 0; i < array->shape.rank; i++)
        json_array_append_new(shape, json_integer(array->shape.dims[i]));
    return json_pack("{sisosIsososssIsosssoss?so}", "device", entry->device, "model",
                     text_of(entry->model), "step", (json_int_t)entry->step, "layer",
                     text_of(entry->layer), "op_type", text_of(entry->op_type), "side",
                     entry->is_output ? "output" : "input", "index", (json_int_t)entry->index,
                     "tensor", text_of(entry->tensor), "dtype", dtype_name(array->type), "shape",
                     shape, "file", file, "statistics", statistics_of(array));
}

aclsim_status dump_folder_add(const char *folder, const dump_entry *entry, const npy_array *array,
                              bool only_statistics, aclsim_error *error)
{
    byte_buffer path = {0};
    aclsim_status status =
        only_statistics ? ACLSIM_OK : write_array(folder, entry, array, &path, error);
    if (status == ACLSIM_OK)
        status = add_line(folder,
                          describe(entry, array, path.size ? path.data + strlen(folder) + 1 : NULL),
                          error);
    buffer_free(&path);
    return status;
}
