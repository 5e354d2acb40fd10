/* What the commands share: reading flags, and reporting. */
#include "driver/cli/cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/options/options.h"
#include "isa/base/file.h"
#include "traces/writer.h"

#define MAX_FLAGS 64
#define FIRST_LONG 256 /* getopt's code for flag 0 */
#define HELP_COLUMN 30

static char command_name[64] = "aclsim";

void cli_set_name(const char *program, const char *command)
{
    snprintf(command_name, sizeof command_name, "%s%s%s", program ? program : "",
             program ? " " : "", command);
}

PRINTF_LIKE(1, 0) static void complain(const char *format, va_list args)
{
    fprintf(stderr, "%s: ", command_name);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

int cli_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain(format, args);
    va_end(args);
    return CLI_FAILURE;
}

int cli_usage_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain(format, args);
    va_end(args);
    fprintf(stderr, "See `%s --help`.\n", command_name);
    return CLI_USAGE;
}

int cli_output(const char *path, byte_buffer *text)
{
    aclsim_error error;
    aclsim_status status = text->failed ? out_of_memory(&error) : ACLSIM_OK;
    if (status == ACLSIM_OK && path)
        status = file_write(path, text->data, text->size, &error);
    else if (status == ACLSIM_OK && text->size)
        fwrite(text->data, 1, text->size, stdout);
    buffer_free(text);
    return status == ACLSIM_OK ? 0 : cli_fail("%s", error.message);
}

static void print_flag(char letter, const char *name, const char *value_name, const char *help)
{
    int width = letter ? printf("  -%c, ", letter) : printf("  ");
    width += printf("--%s %s", name, value_name ? value_name : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

static void print_help(const cli_syntax *syntax)
{
    printf("usage: %s\n\n%s\n%s", syntax->usage, syntax->about, syntax->flags ? "\n" : "");
    for (const cli_flag *flag = syntax->flags; flag && flag->name; flag++)
        print_flag(flag->letter, flag->name, flag->value_name, flag->help);
    if (!syntax->simulates)
        return;
    printf("\nSimulation options (--soc is also ACLSIM_SOC, and so on):\n");
    for (const option_def *option = option_table; option->name; option++)
        print_flag(0, option->name, option->values, option->help);
}

/* A list keeps what the environment held, and its later items win. */
static void export_option(const option_def *option, const char *value)
{
    aclsim_error error;
    if (option_check(option, value, &error))
        exit(cli_usage_error("--%s: %s", option->name, error.message));
    if (strcmp(option->name, "trace") == 0)
        unsetenv(TRACE_RUN_VARIABLE);
    const char *before = option->kind == OPTION_LIST ? getenv(option->variable) : NULL;
    byte_buffer text = {0};
    if (before && *before)
        buffer_printf(&text, "%s,", before);
    buffer_printf(&text, "%s", value);
    if (text.failed || setenv(option->variable, text.data, 1) != 0)
        exit(cli_fail("out of memory"));
    buffer_free(&text);
}

static void store_flag(const cli_flag *flag, const char *value)
{
    cli_list *list = flag->values;
    if (flag->on)
        *flag->on = true;
    else if (flag->value)
        *flag->value = value;
    else if (RESERVE(list->items, list->capacity, list->count + 1))
        list->items[list->count++] = value;
    else
        exit(cli_fail("out of memory"));
}

/* The tables that getopt_long takes: the command's flags, then the simulation options. */
typedef struct flag_set {
    struct option longs[MAX_FLAGS + 2];
    char shorts[2 * MAX_FLAGS + 4];
    int own_count;
} flag_set;

static void gather_flags(const cli_syntax *syntax, flag_set *set)
{
    int count = 0;
    char *letters = stpcpy(set->shorts, syntax->runs_program ? "+:h" : ":h");
    for (const cli_flag *flag = syntax->flags; flag && flag->name && count < MAX_FLAGS; flag++) {
        set->longs[count] = (struct option){flag->name, !flag->on, NULL, FIRST_LONG + count};
        count++;
        if (flag->letter)
            letters += sprintf(letters, "%c%s", flag->letter, flag->on ? "" : ":");
    }
    set->own_count = count;
    for (const option_def *option = option_table;
         syntax->simulates && option->name && count < MAX_FLAGS; option++) {
        set->longs[count] =
            (struct option){option->name, required_argument, NULL, FIRST_LONG + count};
        count++;
    }
    set->longs[count] = (struct option){"help", no_argument, NULL, 'h'};
}

int cli_parse(const cli_syntax *syntax, int argc, char **argv)
{
    flag_set set = {0};
    gather_flags(syntax, &set);
    for (int code; (code = getopt_long(argc, argv, set.shorts, set.longs, NULL)) != -1;) {
        if (code == 'h') {
            print_help(syntax);
            exit(0);
        }
        if (code == ':' || code == '?')
            exit(cli_usage_error(code == ':' ? "%s needs a value" : "unknown option %s",
                                 argv[optind - 1]));
        int index = code - FIRST_LONG;
        for (int i = 0; i < set.own_count; i++)
            if (syntax->flags[i].letter == code)
                index = i;
        if (index >= set.own_count)
            export_option(&option_table[index - set.own_count], optarg);
        else if (index >= 0 && syntax->flags)
            store_flag(&syntax->flags[index], optarg);
    }
    if (argc - optind < syntax->min_operands)
        exit(cli_usage_error("usage: %s", syntax->usage));
    if (syntax->max_operands >= 0 && argc - optind > syntax->max_operands)
        exit(cli_usage_error("unexpected argument '%s'", argv[optind + syntax->max_operands]));
    return optind;
}
