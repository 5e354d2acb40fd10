/* HCCL's environment variables. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/collectives/collectives.h"

#define MAX_CHOICE_BYTES 2048

/* Our own name comes first. The vendor's others go to the nearest that we have. */
static const struct {
    const char *name;
    coll_algorithm algorithm;
} names[] = {
    {"NA", COLL_AUTOMATIC},
    {"null", COLL_AUTOMATIC},
    {"mesh", COLL_MESH},
    {"fullmesh", COLL_MESH},
    {"pairwise", COLL_MESH},
    {"ring", COLL_RING},
    {"pipeline", COLL_RING},
    {"halving-doubling", COLL_HALVING_DOUBLING},
    {"H-D_R", COLL_HALVING_DOUBLING},
    {"RHD", COLL_HALVING_DOUBLING},
    {"NHR", COLL_HALVING_DOUBLING},
    {"NHR_V1", COLL_HALVING_DOUBLING},
    {"NB", COLL_HALVING_DOUBLING},
    {"AHC", COLL_HALVING_DOUBLING},
    {"AHC_BROKE", COLL_HALVING_DOUBLING},
    {"hierarchical", COLL_HIERARCHICAL},
};

const char *coll_algorithm_name(coll_algorithm algorithm)
{
    size_t i = 0;
    while (names[i].algorithm != algorithm)
        i++;
    return names[i].name;
}

static aclsim_status read_level(char *text, coll_choice *choice, aclsim_error *error)
{
    uint8_t ignored, *level = &choice->whole;
    char *name = strchr(text, ':');
    if (name) {
        *name++ = '\0';
        level = !strcasecmp(text, "level0")   ? &choice->within_server
                : !strcasecmp(text, "level1") ? &choice->between_servers
                : !strcasecmp(text, "level2") ? &ignored
                                              : NULL;
        if (!level)
            return set_error(error, ACLSIM_INVALID, "\"%s\" is not level0, level1 or level2", text);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(names[i].name, name ? name : text) == 0 &&
            !(name && names[i].algorithm == COLL_HIERARCHICAL)) {
            *level = (uint8_t)names[i].algorithm;
            return ACLSIM_OK;
        }
    }
    return set_error(error, ACLSIM_INVALID,
                     "\"%s\" is not an algorithm; try mesh, ring or halving-doubling",
                     name ? name : text);
}

/* "[OPERATION=]LEVEL:NAME;LEVEL:NAME" */
static aclsim_status read_rule(char *text, coll_settings *settings, aclsim_error *error)
{
    const char *operation = strchr(text, '=') ? strsep(&text, "=") : NULL;
    coll_choice choice = {0};
    for (char *level; (level = strsep(&text, ";"));) {
        if (*level)
            TRY(read_level(level, &choice, error));
    }
    bool known = false;
    for (int op = 0; op < COLL_OPS; op++) {
        if (!operation || strcasecmp(operation, coll_op_name((coll_op)op)) == 0) {
            settings->choices[op] = choice;
            known = true;
        }
    }
    return known ? ACLSIM_OK
                 : set_error(error, ACLSIM_INVALID, "\"%s\" is not an operation", operation);
}

aclsim_status coll_settings_choose(coll_settings *settings, const char *text, aclsim_error *error)
{
    char copy[MAX_CHOICE_BYTES], *rest = copy;
    size_t length = 0;
    for (; *text; text++) {
        if (length == sizeof copy - 1)
            return set_error(error, ACLSIM_INVALID, "it is longer than %zu characters", length);
        if (!strchr(" \t\r\n", *text))
            copy[length++] = *text;
    }
    copy[length] = '\0';
    memset(settings->choices, 0, sizeof settings->choices);
    for (char *rule; (rule = strsep(&rest, "/"));) {
        if (*rule)
            TRY(read_rule(rule, settings, error));
    }
    return ACLSIM_OK;
}

static aclsim_status read_number(const char *variable, int64_t least, int64_t *value,
                                 aclsim_error *error)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return ACLSIM_OK;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || number < least || number > INT32_MAX)
        return set_error(error, ACLSIM_INVALID,
                         "%s is \"%.100s\", and must be a whole number from %d on", variable, text,
                         (int)least);
    *value = number;
    return ACLSIM_OK;
}

aclsim_status coll_settings_from_environment(coll_settings *settings, aclsim_error *error)
{
    int64_t buffer_mb = 200;
    *settings = (coll_settings){.connect_timeout_s = 120, .exec_timeout_s = 1836};
    TRY(read_number("HCCL_CONNECT_TIMEOUT", 1, &settings->connect_timeout_s, error));
    TRY(read_number("HCCL_EXEC_TIMEOUT", 0, &settings->exec_timeout_s, error));
    TRY(read_number("HCCL_BUFFSIZE", 1, &buffer_mb, error));
    settings->buffer_bytes = buffer_mb << 20;
    const char *choice = getenv("HCCL_ALGO");
    aclsim_status status = coll_settings_choose(settings, choice ? choice : "", error);
    if (status != ACLSIM_OK)
        error_prefix(error, "HCCL_ALGO");
    return status;
}
