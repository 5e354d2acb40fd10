#include <stdlib.h>
#include <string.h>

#include "driver/graph/passes/pass.h"

/* Calls `use` for each item of a list with commas, without the blanks around it. */
static aclsim_status for_each_item(aclsim_options *options, int which, const char *list,
                                   aclsim_status (*use)(aclsim_options *, int, const char *,
                                                        aclsim_error *),
                                   aclsim_error *error)
{
    char *copy = strdup(list), *rest = copy;
    aclsim_status status = copy ? ACLSIM_OK : out_of_memory(error);
    for (char *item; status == ACLSIM_OK && (item = strsep(&rest, ","));) {
        item += strspn(item, " ");
        for (size_t end = strlen(item); end && item[end - 1] == ' '; end--)
            item[end - 1] = '\0';
        if (*item)
            status = use(options, which, item, error);
    }
    free(copy);
    return status;
}

static aclsim_status disable_pass(aclsim_options *options, int which, const char *name,
                                  aclsim_error *error)
{
    (void)which;
    bool all = !strcmp(name, "all"), found = false;
    char names[256] = "all";
#define PASS(id, number, pass_name, function)                                                      \
    strcat(names, ", " pass_name);                                                                 \
    if (all || !strcmp(name, pass_name)) {                                                         \
        options->disabled_passes |= 1U << (number);                                                \
        found = true;                                                                              \
    }
#include "driver/graph/passes/passes.def"
#undef PASS
    return found ? ACLSIM_OK
                 : set_error(error, ACLSIM_INVALID, "'%s' is not one of %s", name, names);
}

/* `which` is a precision_list, or PRECISION_LISTS for the nodes to keep. "-Type" removes. */
static aclsim_status add_to_list(aclsim_options *options, int which, const char *item,
                                 aclsim_error *error)
{
    if (which < PRECISION_LISTS && !op_exists(item + (item[0] == '-')))
        return set_error(error, ACLSIM_INVALID, "there is no operator %s", item);
    byte_buffer *list = which < PRECISION_LISTS ? &options->lists[which] : &options->kept_nodes;
    buffer_printf(list, "%s,", item);
    return list->failed ? out_of_memory(error) : ACLSIM_OK;
}

const compile_option compile_options[] = {
    {"precision-mode", "MODE", "force_fp16, allow_mix_precision, ... as in atc", precision_set_mode,
     0},
    {"precision-allow", "TYPES", "operators that always narrow", add_to_list, PRECISION_ALLOW},
    {"precision-infer", "TYPES", "operators that narrow if any input is narrow", add_to_list,
     PRECISION_INFER},
    {"precision-clear", "TYPES", "operators that narrow if all inputs are narrow", add_to_list,
     PRECISION_CLEAR},
    {"precision-deny", "TYPES", "operators that stay in fp32", add_to_list, PRECISION_DENY},
    {"keep-precision", "NODES", "nodes that stay in fp32", add_to_list, PRECISION_LISTS},
    {"disable-pass", "PASSES", "compiler passes to skip, or all", disable_pass, 0},
    {0},
};

aclsim_status aclsim_options_new(aclsim_options **options, aclsim_error *error)
{
    if (!options)
        return set_error(error, ACLSIM_INVALID, "`options` is NULL");
    aclsim_options *made = calloc(1, sizeof *made);
    aclsim_status status =
        made ? options_from_environment(&made->run, error) : out_of_memory(error);
    if (status == ACLSIM_OK)
        *options = made;
    else
        free(made);
    return status;
}

aclsim_status aclsim_options_set(aclsim_options *options, const char *name, const char *value,
                                 aclsim_error *error)
{
    if (!options || !name || !value)
        return set_error(error, ACLSIM_INVALID, "an argument is NULL");
    aclsim_status status = set_error(error, ACLSIM_NOT_FOUND, "there is no such option");
    for (const option_def *option = option_table; option->name; option++)
        if (!strcmp(name, option->name))
            status = option_set(&options->run, option, value, error);
    for (const compile_option *option = compile_options; option->name; option++)
        if (!strcmp(name, option->name))
            status = for_each_item(options, option->which, value, option->set, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", name);
    return status;
}

void aclsim_options_free(aclsim_options *options)
{
    if (!options)
        return;
    for (int list = 0; list < PRECISION_LISTS; list++)
        buffer_free(&options->lists[list]);
    buffer_free(&options->kept_nodes);
    free(options);
}
