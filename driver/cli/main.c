/* Picks the command, by the program's own name or by its first argument. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "driver/cli/cli.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
#define COMMAND(name, function, summary) {name, function, summary},
#include "driver/cli/commands.def"
#undef COMMAND
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(name, commands[i].name))
            return &commands[i];
    return NULL;
}

static int print_help(FILE *out, int status)
{
    fputs("usage: aclsim COMMAND [ARGUMENTS]\n\nA simulated NPU for ACL programs.\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`aclsim COMMAND --help` lists a command's options.\n", out);
    return status;
}

static int dispatch(int argc, char **argv)
{
    const struct command *command = find_command(program_invocation_short_name);
    if (command) {
        cli_set_name(NULL, command->name);
        return command->run(argc, argv);
    }
    if (argc < 2)
        return print_help(stderr, CLI_USAGE);
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return print_help(stdout, 0);
    if (!strcmp(argv[1], "--version"))
        return puts(PACKAGE_STRING) < 0;
    command = find_command(argv[1]);
    if (!command) {
        fprintf(stderr, "aclsim: unknown command '%s'; see `aclsim --help`\n", argv[1]);
        return CLI_USAGE;
    }
    cli_set_name("aclsim", command->name);
    return command->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0)
        return cli_fail("cannot write the output: %s", strerror(errno));
    return status;
}
