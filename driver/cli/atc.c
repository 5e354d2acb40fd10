/* `atc`, with the vendor's flag style and the lines that users' scripts look for. */
#include "driver/cli/atc.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "driver/cli/cli.h"
#include "driver/options/options.h"

static const struct flag {
    const char *name, *value, *help;
    size_t offset;
} flag_table[] = {
#define ATC_ROW(flag, value, help) {#flag, value, help, offsetof(atc_flags, flag)},
    ATC_FLAGS(ATC_ROW)
#undef ATC_ROW
};

static void print_help(void)
{
    puts("Usage: atc --model=FILE.onnx --framework=5 --output=NAME [FLAG]...\n"
         "       atc --singleop=FILE --output=FOLDER [--soc_version=CHIP]\n\n"
         "Compiles .om models for the simulated chip.\n");
    for (size_t i = 0; i < COUNT_OF(flag_table); i++) {
        const struct flag *flag = &flag_table[i];
        if (flag->help)
            printf("  --%s=%-*s %s\n", flag->name, 26 - (int)strlen(flag->name), flag->value,
                   flag->help);
    }
    puts("\nThe vendor's tuning and logging flags, such as --log, are accepted and do nothing.");
}

static const struct flag *find_flag(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(flag_table); i++)
        if (strlen(flag_table[i].name) == length && !strncmp(flag_table[i].name, name, length))
            return &flag_table[i];
    return NULL;
}

/* Takes --flag=value and --flag value. */
static aclsim_status parse_flags(int argc, char **argv, atc_flags *flags, aclsim_error *error)
{
    for (int i = 1; i < argc; i++) {
        const char *name = argv[i] + strspn(argv[i], "-");
        size_t length = strcspn(name, "=");
        const struct flag *flag = name == argv[i] ? NULL : find_flag(name, length);
        if (!flag)
            return set_error(error, ACLSIM_INVALID, "unknown argument %s; see atc --help", argv[i]);
        const char *value = name[length] ? name + length + 1 : argv[++i];
        if (!value || !*value || !strncmp(value, "--", 2))
            return set_error(error, ACLSIM_INVALID, "--%s needs a value", flag->name);
        memcpy((char *)flags + flag->offset, &value, sizeof value);
    }
    return ACLSIM_OK;
}

static bool has_mode(const atc_flags *flags, const char *mode)
{
    return !strcmp(flags->mode ? flags->mode : "0", mode);
}

static aclsim_status require(const char *value, const char *flag, aclsim_error *error)
{
    return value ? ACLSIM_OK
                 : set_error(error, ACLSIM_INVALID, "--%s is required; see atc --help", flag);
}

static aclsim_status check_framework(const atc_flags *flags, aclsim_error *error)
{
    static const struct {
        const char *number, *name, *way;
    } others[] = {
        {"0", "Caffe", "a converter such as caffe2onnx"},
        {"1", "MindSpore", "mindspore.export(..., file_format=\"ONNX\")"},
        {"3", "TensorFlow", "python -m tf2onnx.convert"},
    };
    TRY(require(flags->framework, "framework", error));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcmp(flags->framework, others[i].number))
            return set_error(error, ACLSIM_UNSUPPORTED,
                             "%s models are not supported; convert the model to ONNX with %s, and "
                             "pass --framework=5",
                             others[i].name, others[i].way);
    if (strcmp(flags->framework, "5") != 0 || flags->weight)
        return set_error(error, ACLSIM_INVALID,
                         "only ONNX is supported: pass --framework=5, and no --weight");
    return ACLSIM_OK;
}

static aclsim_status check_flags(const atc_flags *flags, aclsim_error *error)
{
    if (flags->insert_op_conf)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "--insert_op_conf (AIPP) is not supported; put the preprocessing into the "
                         "ONNX model, or do it on the host");
    if (has_mode(flags, "1")) {
        TRY(require(flags->om, "om", error));
        return require(flags->json, "json", error);
    }
    if (!has_mode(flags, "0") && (!has_mode(flags, "3") || flags->singleop))
        return set_error(error, ACLSIM_INVALID, "--mode is 0, 1 or, with --model, 3");
    if (!flags->model == !flags->singleop)
        return set_error(error, ACLSIM_INVALID,
                         "one of --model and --singleop is required; see atc --help");
    if (flags->model)
        TRY(check_framework(flags, error));
    if (flags->precision_mode && flags->precision_mode_v2)
        return set_error(error, ACLSIM_INVALID,
                         "--precision_mode and --precision_mode_v2 exclude each other");
    return has_mode(flags, "3") ? ACLSIM_OK : require(flags->output, "output", error);
}

static aclsim_status compile(const atc_flags *flags, aclsim_error *error)
{
    run_options options;
    dev_profile *profile;
    if (has_mode(flags, "1"))
        return atc_json(flags, error);
    TRY(options_from_environment(&options, error));
    if (flags->soc_version)
        snprintf(options.soc, sizeof options.soc, "%s", flags->soc_version);
    if (!strcasecmp(options.soc, "Ascend910")) /* the vendor's scripts use the family's name */
        snprintf(options.soc, sizeof options.soc, "Ascend910A");
    options.overflow = OVERFLOW_CHIP_DEFAULT; /* a model does not depend on it */
    if (flags->model)
        return atc_model(flags, &options, has_mode(flags, "3") ? NULL : flags->output, error);
    TRY(options_load_profile(&options, &profile, error));
    aclsim_status status = atc_singleop(flags, dev_profile_chip(profile), error);
    dev_profile_free(profile);
    return status;
}

/* The vendor's numbers for a bad argument, a file that cannot be used, and any other failure. */
static int report_failure(const aclsim_error *error, bool in_flags)
{
    const char *code = in_flags ? "E10001" : error->status == ACLSIM_IO ? "E13001" : "E19999";
    printf("ATC run failed\n%s: %s\n", code, error->message);
    return in_flags ? CLI_USAGE : CLI_FAILURE;
}

int cli_atc(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h")) {
            print_help();
            return 0;
        }
    puts("ATC start working now.");
    fflush(stdout);
    atc_flags flags = {0};
    aclsim_error error;
    if (parse_flags(argc, argv, &flags, &error) != ACLSIM_OK ||
        check_flags(&flags, &error) != ACLSIM_OK)
        return report_failure(&error, true);
    if (compile(&flags, &error) != ACLSIM_OK)
        return report_failure(&error, false);
    puts("ATC run success.");
    return 0;
}
