#include "driver/options/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/options/faults.h"

#define DEFAULT_SOC "Ascend910B2"
#define AT(field) offsetof(run_options, field)

/* Choices are listed in the order of their enums. */
const option_def option_table[] = {
    {"soc", "ACLSIM_SOC", "NAME|FILE", "a built-in chip or a profile file (" DEFAULT_SOC ")",
     OPTION_TEXT, AT(soc), 0},
    {"set", "ACLSIM_SET", "KEY=VALUE", "override one profile value; repeatable", OPTION_LIST,
     AT(set), 0},
    {"devices", "ACLSIM_DEVICES", "N", "devices visible (8)", OPTION_NUMBER, AT(devices),
     OPTIONS_MAX_DEVICES},
    {"mode", "ACLSIM_MODE", "full|values|timing", "compute values and time, or only one of them",
     OPTION_CHOICE, AT(mode), 0},
    {"overflow", "ACLSIM_OVERFLOW", "default|saturate|infnan",
     "what a floating-point overflow gives", OPTION_CHOICE, AT(overflow), 0},
    {"trace", "ACLSIM_TRACE", "FILE", "record the run in this SQLite file", OPTION_TEXT, AT(trace),
     0},
    {"trace-level", "ACLSIM_TRACE_LEVEL", "task|instruction", "how much the trace holds",
     OPTION_CHOICE, AT(trace_level), 0},
    {"trace-kernels", "ACLSIM_TRACE_KERNELS", "PATTERN",
     "trace the instructions of the kernels whose name or type matches", OPTION_LIST,
     AT(trace_kernels), 0},
    {"threads", "ACLSIM_THREADS", "N", "host threads (all cores)", OPTION_NUMBER, AT(threads),
     1024},
    {"schedule", "ACLSIM_SCHEDULE", "deferred|eager",
     "run work when the host waits, or as it is queued", OPTION_CHOICE, AT(schedule), 0},
    {"simd", "ACLSIM_SIMD", "auto|avx512|avx2|portable", "the host instructions to use",
     OPTION_CHOICE, AT(simd), 0},
    {"vector-unit", "ACLSIM_VECTOR_UNIT", "fast|rtl|lockstep",
     "the fast model, the RTL under Verilator, or both compared", OPTION_CHOICE, AT(vector_unit),
     0},
    {"waveform", "ACLSIM_WAVEFORM", "FILE", "record the RTL's signals in this VCD file",
     OPTION_TEXT, AT(waveform), 0},
    {"waveform-kernels", "ACLSIM_WAVEFORM_KERNELS", "PATTERN",
     "record only the kernels whose name or type matches", OPTION_LIST, AT(waveform_kernels), 0},
    {"dump", "ACLSIM_DUMP", "DIR|FILE.json",
     "dump every layer's outputs there, or as the file says", OPTION_TEXT, AT(dump), 0},
    {"inject", "ACLSIM_INJECT", "FAULT",
     "fail on purpose, as in aclrtMalloc:3=207001 or kernel-fault:2; repeatable", OPTION_LIST,
     AT(inject), 0},
    {0},
};

void options_default(run_options *options)
{
    *options = (run_options){.devices = 8};
}

static aclsim_status parse_choice(const option_def *option, const char *value, int *number,
                                  aclsim_error *error)
{
    const char *choice = option->values;
    for (*number = 0; *choice; ++*number) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && strncasecmp(value, choice, length) == 0)
            return ACLSIM_OK;
        choice += length + (choice[length] == '|');
    }
    return set_error(error, ACLSIM_INVALID, "'%.100s' is not one of %s", value, option->values);
}

static aclsim_status parse_number(const option_def *option, const char *value, int *number,
                                  aclsim_error *error)
{
    char *end;
    long parsed = strtol(value, &end, 10);
    if (*end || parsed < 1 || parsed > option->limit)
        return set_error(error, ACLSIM_INVALID, "'%.100s' is not a whole number from 1 to %d",
                         value, option->limit);
    *number = (int)parsed;
    return ACLSIM_OK;
}

static aclsim_status store_text(char *field, bool append, const char *value, aclsim_error *error)
{
    size_t used = append && *field ? strlen(field) + 1 : 0, length = strlen(value);
    if (length == 0)
        return set_error(error, ACLSIM_INVALID, "the value is empty");
    if (used + length >= OPTIONS_MAX_TEXT)
        return set_error(error, ACLSIM_INVALID, "the value is longer than %d bytes",
                         OPTIONS_MAX_TEXT - 1);
    if (used)
        field[used - 1] = ',';
    memcpy(field + used, value, length + 1);
    return ACLSIM_OK;
}

static aclsim_status add_faults(char *field, const char *value, aclsim_error *error)
{
    char joined[OPTIONS_MAX_TEXT];
    fault_rules rules;
    memcpy(joined, field, sizeof joined);
    TRY(store_text(joined, true, value, error));
    TRY(fault_rules_parse(joined, &rules, error));
    memcpy(field, joined, sizeof joined);
    return ACLSIM_OK;
}

aclsim_status option_set(run_options *options, const option_def *option, const char *value,
                         aclsim_error *error)
{
    char *field = (char *)options + option->offset;
    if (option->kind == OPTION_LIST && strchr(option->values, '=') && !strchr(value, '='))
        return set_error(error, ACLSIM_INVALID, "'%.100s' is not %s", value, option->values);
    if (option->offset == AT(inject))
        return add_faults(field, value, error);
    if (option->kind == OPTION_TEXT || option->kind == OPTION_LIST)
        return store_text(field, option->kind == OPTION_LIST, value, error);
    int number = 0;
    TRY((option->kind == OPTION_NUMBER ? parse_number : parse_choice)(option, value, &number,
                                                                      error));
    memcpy(field, &number, sizeof number);
    return ACLSIM_OK;
}

aclsim_status option_check(const option_def *option, const char *value, aclsim_error *error)
{
    run_options scratch;
    options_default(&scratch);
    return option_set(&scratch, option, value, error);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool variable_is_one(const char *name)
{
    return strcmp(variable(name), "1") == 0;
}

aclsim_status options_from_environment(run_options *options, aclsim_error *error)
{
    options_default(options);
    if (variable_is_one("ASCEND_LAUNCH_BLOCKING"))
        options->schedule = SCHEDULE_EAGER;
    for (const option_def *option = option_table; option->name; option++) {
        const char *value = variable(option->variable);
        aclsim_status status = *value ? option_set(options, option, value, error) : ACLSIM_OK;
        if (status != ACLSIM_OK) {
            error_prefix(error, "%s", option->variable);
            return status;
        }
    }
    return ACLSIM_OK;
}

static aclsim_status check_chip(const run_options *options, const dev_profile *profile,
                                aclsim_error *error)
{
    const dev_chip *chip = dev_profile_chip(profile);
    if ((options->overflow == OVERFLOW_INFNAN && !chip->has_infnan) ||
        (options->overflow == OVERFLOW_SATURATE && !chip->has_saturation))
        return set_error(error, ACLSIM_UNSUPPORTED, "%s lacks the overflow mode %s", chip->name,
                         options->overflow == OVERFLOW_INFNAN ? "infnan" : "saturate");
    dev_rtl_config rtl = options_rtl(options);
    return dev_rtl_check(&rtl, profile, error);
}

aclsim_status options_load_profile(const run_options *options, dev_profile **profile,
                                   aclsim_error *error)
{
    char text[OPTIONS_MAX_TEXT], *rest;
    const char *overrides[OPTIONS_MAX_TEXT / 2];
    size_t count = 0;
    memcpy(text, options->set, sizeof text);
    for (char *item = strtok_r(text, ",", &rest); item; item = strtok_r(NULL, ",", &rest))
        overrides[count++] = item + strspn(item, " ");
    TRY(dev_profile_load(*options->soc ? options->soc : DEFAULT_SOC, overrides, count, profile,
                         error));

    aclsim_status status = check_chip(options, *profile, error);
    if (status != ACLSIM_OK) {
        dev_profile_free(*profile);
        *profile = NULL;
    }
    return status;
}

int options_visible_devices(const run_options *options, int physical_ids[OPTIONS_MAX_DEVICES])
{
    const char *list = variable("ASCEND_RT_VISIBLE_DEVICES");
    int count = 0;
    if (!*list) {
        for (; count < options->devices; count++)
            physical_ids[count] = count;
    }
    while (isdigit((unsigned char)*list)) {
        char *end;
        long id = strtol(list, &end, 10);
        if (id >= options->devices || (count && id <= physical_ids[count - 1]))
            break;
        physical_ids[count++] = (int)id;
        list = *end == ',' ? end + 1 : "";
    }
    return count;
}

void options_log(log_options *log)
{
    const char *level = variable("ASCEND_GLOBAL_LOG_LEVEL");
    const char *folder = variable("ASCEND_PROCESS_LOG_PATH"), *work = variable("ASCEND_WORK_PATH");
    log->level = level[0] >= '0' && level[0] <= '4' && !level[1] ? level[0] - '0' : 3;
    log->to_stdout = variable_is_one("ASCEND_LOG_PRINT_TO_STDOUT") ||
                     variable_is_one("ASCEND_SLOG_PRINT_TO_STDOUT");
    snprintf(log->folder, sizeof log->folder, !*folder && *work ? "%s/log" : "%s",
             *folder ? folder : work);
}
