#include "driver/options/faults.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const fault_names[FAULT_KINDS] = {
    [FAULT_KERNEL] = "kernel-fault",
    [FAULT_HANG] = "kernel-hang",
    [FAULT_DMA] = "dma-fault",
    [FAULT_LOST_DEVICE] = "device-lost",
};

/* Reads what follows a ':' or '='; 0 unless it is a number that fits an int32. */
static int32_t take_number(const char **at)
{
    char *end;
    if (!isdigit((unsigned char)*++*at))
        return 0;
    long long number = strtoll(*at, &end, 10);
    *at = end;
    return number <= INT32_MAX ? (int32_t)number : 0;
}

static bool may_name_functions(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_*?";
    return !name[strspn(name, allowed)] &&
           (*name == '*' || !strncmp(name, "acl", 3) || !strncmp(name, "Hccl", 4));
}

/* Gives what is wrong, or NULL. */
static const char *parse_rule(const char *at, fault_rule *rule)
{
    size_t length = strcspn(at, ":=, ");
    *rule = (fault_rule){.first = 1, .last = 1};
    snprintf(rule->name, sizeof rule->name, "%.*s", (int)length, at);
    for (fault_kind kind = FAULT_KERNEL; kind < FAULT_KINDS; kind++)
        if (strcmp(rule->name, fault_names[kind]) == 0)
            rule->kind = kind;
    if (rule->kind == FAULT_CALL &&
        (length >= sizeof rule->name || !may_name_functions(rule->name)))
        return "name an ACL or HCCL function, kernel-fault, kernel-hang, dma-fault or device-lost";
    at += length;
    if (*at == ':') {
        if (!(rule->first = take_number(&at)))
            return "the number after ':' counts from 1";
        rule->last = *at == '+' ? INT64_MAX : rule->first;
        at += *at == '+';
    }
    if (*at == '=' && rule->kind != FAULT_CALL)
        return "only a function takes a code";
    if (*at == '=' && !(rule->code = take_number(&at)))
        return "the code after '=' is a number above 0";
    at += strspn(at, " ");
    return *at && *at != ',' ? "a fault is WHAT[:N[+]][=CODE]" : NULL;
}

aclsim_status fault_rules_parse(const char *text, fault_rules *rules, aclsim_error *error)
{
    for (rules->count = 0; *(text += strspn(text, ", ")); rules->count++) {
        if (rules->count == FAULT_MAX_RULES)
            return set_error(error, ACLSIM_INVALID, "there are more than %d faults",
                             FAULT_MAX_RULES);
        int length = (int)strcspn(text, ",");
        const char *problem = parse_rule(text, &rules->items[rules->count]);
        if (problem)
            return set_error(error, ACLSIM_INVALID, "'%.*s': %s", length < 100 ? length : 100, text,
                             problem);
        text += length;
    }
    return ACLSIM_OK;
}
