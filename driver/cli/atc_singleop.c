/* `atc --singleop`: one model for each operator of a JSON file, and none if any is wrong. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/cli/atc.h"
#include "driver/graph/om/operator_json.h"
#include "isa/base/file.h"

typedef struct model_path {
    char text[PATH_MAX + NAME_MAX];
} model_path;

static model_path path_of(const char *folder, const om_operator *model)
{
    model_path path;
    snprintf(path.text, sizeof path.text, "%s/%s.om", folder, model->name);
    return path;
}

/* Each file is written whole. After a failure, those that this run created are removed. */
static aclsim_status write_models(const om_operators *models, const char *folder, const char *chip,
                                  aclsim_error *error)
{
    TRY(file_make_folders(folder, error));
    bool *created = calloc(models->count, sizeof *created);
    if (!created)
        return out_of_memory(error);
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; status == ACLSIM_OK && i < models->count; i++) {
        model_path path = path_of(folder, &models->items[i]);
        created[i] = access(path.text, F_OK) != 0;
        status = om_operator_write(&models->items[i], chip, path.text, error);
    }
    for (size_t i = 0; status != ACLSIM_OK && i < models->count; i++)
        if (created[i])
            unlink(path_of(folder, &models->items[i]).text);
    free(created);
    return status;
}

aclsim_status atc_singleop(const atc_flags *flags, const dev_chip *chip, aclsim_error *error)
{
    om_operators models = {0};
    TRY(om_operators_from_json(flags->singleop, chip, &models, error));
    aclsim_status status = write_models(&models, flags->output, chip->soc_name, error);
    om_operators_truncate(&models, 0);
    return status;
}
