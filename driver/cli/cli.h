/* The commands of `aclsim`, and the vendor's tools, which are the same program by other names. */
#ifndef DRIVER_CLI_CLI_H
#define DRIVER_CLI_CLI_H

#include <stdbool.h>
#include <stddef.h>

#include "isa/base/buffer.h"

#define CLI_FAILURE 1 /* the exit status for bad input */
#define CLI_USAGE 2   /* for a bad command line */

/* One of a command's own flags. Exactly one of the three destinations is set. */
typedef struct cli_flag {
    const char *name;       /* without dashes; NULL ends the list */
    char letter;            /* its short form, or 0 */
    const char *value_name; /* "FILE"; NULL for a switch */
    const char *help;
    bool *on;
    const char **value;
    struct cli_list *values; /* for a flag that repeats; the caller frees `items` */
} cli_flag;

typedef struct cli_list {
    const char **items;
    size_t count, capacity;
} cli_list;

typedef struct cli_syntax {
    const char *usage; /* "aclsim report [options] TRACE" */
    const char *about;
    const cli_flag *flags;          /* or NULL */
    int min_operands, max_operands; /* -1 for any number */
    bool simulates;    /* also takes --soc, --mode and the rest, and exports them as ACLSIM_* */
    bool runs_program; /* flags end at the first operand */
} cli_syntax;

/*
 * Reads a command line and returns the index of the first operand. It exits the program after
 * --help, and after a mistake.
 */
int cli_parse(const cli_syntax *syntax, int argc, char **argv);

/* Prints "aclsim COMMAND: message" on stderr and returns CLI_FAILURE. */
int cli_fail(const char *format, ...) PRINTF_LIKE(1, 2);
int cli_usage_error(const char *format, ...) PRINTF_LIKE(1, 2); /* the same for CLI_USAGE */
void cli_set_name(const char *program, const char *command);

/* Writes and frees `text`: to the file, whole or not at all, or to stdout if `path` is NULL. */
int cli_output(const char *path, byte_buffer *text);

/* Gives this process the variables that `aclsim env` prints, for its children. */
aclsim_status cli_export_toolkit(aclsim_error *error);

/* Each command of commands.def: argv[0] is its name, and it returns the exit status. */
#define COMMAND(name, function, summary) int function(int argc, char **argv);
#include "driver/cli/commands.def"
#undef COMMAND

#endif
