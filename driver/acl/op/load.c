/* Loading single-operator models, from a folder or from memory. A failure loads none. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "driver/acl/op/registry.h"
#include "driver/graph/om/chip_rule.h"

#define MAX_FOLDER_DEPTH 3

static aclsim_status read_model(acl_call *call, const om_file *file, const char *name,
                                om_operators *models)
{
    const run_options *options;
    const dev_chip *chip;
    TRY(acl_platform(call, &options, &chip));
    om_operator *model = om_operators_add(models);
    if (model)
        model->name = strdup(name);
    if (!model || !model->name)
        return out_of_memory(&call->error);
    TRY(om_operator_read(file, model, &call->error));
    return om_check_chip(file, options, chip, &call->error);
}

/* Gives a model's failure its name and its code. */
static aclsim_status blame(acl_call *call, const char *name, aclsim_status status)
{
    if (status == ACLSIM_OK || status == ACLSIM_NO_MEMORY || call->code)
        return status;
    error_prefix(&call->error, "%s", name);
    call->code = status == ACLSIM_IO            ? ACL_ERROR_READ_MODEL_FAILURE
                 : status == ACLSIM_UNSUPPORTED ? ACL_ERROR_OP_LOAD_FAILED
                                                : ACL_ERROR_PARSE_MODEL;
    return status;
}

/* Programs often keep whole models in the same folder; those are passed over. */
static aclsim_status read_file(acl_call *call, const char *path, om_operators *models)
{
    om_file file;
    aclsim_status status = om_open(path, &file, &call->error);
    if (status == ACLSIM_OK && file.kind == OM_KIND_OPERATOR)
        status = read_model(call, &file, path, models);
    om_close(&file);
    return blame(call, path, status);
}

static aclsim_status read_folder(acl_call *call, const char *folder, int depth,
                                 om_operators *models);

static aclsim_status read_entry(acl_call *call, const char *folder, const char *name, int depth,
                                om_operators *models)
{
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return out_of_memory(&call->error);
    const char *suffix = strrchr(name, '.');
    struct stat info;
    aclsim_status status = ACLSIM_OK;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
        if (depth < MAX_FOLDER_DEPTH)
            status = read_folder(call, path, depth + 1, models);
    } else if (suffix && !strcasecmp(suffix, ".om")) {
        status = read_file(call, path, models);
    }
    free(path);
    return status;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static aclsim_status read_folder(acl_call *call, const char *folder, int depth,
                                 om_operators *models)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0 && depth > 0)
        return ACLSIM_OK;
    if (count < 0)
        return acl_fail(call, ACL_ERROR_READ_MODEL_FAILURE, "%s: %s", folder, strerror(errno));
    aclsim_status status = ACLSIM_OK;
    for (int i = 0; i < count; i++) {
        if (status == ACLSIM_OK)
            status = read_entry(call, folder, entries[i]->d_name, depth, models);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static aclsim_status load_folder(acl_call *call, const char *modelDir, om_operators *models)
{
    ACL_REQUIRE(call, modelDir);
    TRY(registry_check_no_folder(call));
    TRY(read_folder(call, modelDir, 0, models));
    return registry_add(call, models, true);
}

aclError aclopSetModelDir(const char *modelDir)
{
    acl_call call;
    om_operators models = {0};
    aclError code = ACL_RUN(&call, load_folder(&call, modelDir, &models));
    om_operators_truncate(&models, 0);
    return code;
}

static aclsim_status load_memory(acl_call *call, const void *model, size_t size,
                                 om_operators *models)
{
    static const char name[] = "the model given to aclopLoad";
    ACL_REQUIRE(call, model);
    if (size == 0 || rt_is_device_address(model))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the model must be bytes in host memory");
    om_file file;
    TRY(blame(call, name, om_open_memory(model, size, &file, &call->error)));
    TRY(blame(call, name, read_model(call, &file, name, models)));
    return registry_add(call, models, false);
}

aclError aclopLoad(const void *model, size_t modelSize)
{
    acl_call call;
    om_operators models = {0};
    aclError code = ACL_RUN(&call, load_memory(&call, model, modelSize, &models));
    om_operators_truncate(&models, 0);
    return code;
}
