/* `aclsim asm` and `aclsim disasm`. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "driver/cli/cli.h"
#include "isa/asm/assemble.h"
#include "isa/asm/disassemble.h"
#include "isa/asm/manual.h"

static bool same_file(const char *a, const char *b)
{
    struct stat x, y;
    return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static int assemble(const char *source, const char *output)
{
    if (same_file(source, output))
        return cli_fail("%s is the input; name another output with -o", output);
    isa_module module = {0};
    aclsim_error error;
    if (isa_module_load(source, &module, &error))
        return cli_fail("%s", error.message);
    byte_buffer binary = {0};
    isa_module_encode(&module, &binary);
    isa_module_free(&module);
    return cli_output(output, &binary);
}

int cli_asm(int argc, char **argv)
{
    const char *output = NULL;
    bool manual = false;
    const cli_flag flags[] = {
        {"output", 'o', "FILE", "the kernel binary (default: SOURCE ending in .bin)",
         .value = &output},
        {"manual", 0, NULL, "print the instruction reference instead", .on = &manual},
        {0},
    };
    int first = cli_parse(&(cli_syntax){.usage = "aclsim asm SOURCE [-o FILE]",
                                        .about = "Assembles kernels into a kernel binary.",
                                        .flags = flags,
                                        .max_operands = 1},
                          argc, argv);
    byte_buffer text = {0};
    if (manual) {
        isa_write_manual(&text);
        return cli_output(output, &text);
    }
    if (first == argc)
        return cli_usage_error("name an assembly file");
    const char *source = argv[first], *dot = strrchr(source, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - source) : strlen(source);
    buffer_printf(&text, "%.*s.bin", (int)stem, source);
    int status =
        text.failed ? cli_fail("out of memory") : assemble(source, output ? output : text.data);
    buffer_free(&text);
    return status;
}

int cli_disasm(int argc, char **argv)
{
    const char *output = NULL;
    const cli_flag flags[] = {
        {"output", 'o', "FILE", "write here, not to standard output", .value = &output},
        {0},
    };
    int first = cli_parse(&(cli_syntax){.usage = "aclsim disasm FILE [-o FILE]",
                                        .about = "Prints a kernel binary as assembly.",
                                        .flags = flags,
                                        .min_operands = 1,
                                        .max_operands = 1},
                          argc, argv);
    if (output && same_file(argv[first], output))
        return cli_fail("%s is the input; name another output with -o", output);
    isa_module module = {0};
    aclsim_error error;
    if (isa_module_load(argv[first], &module, &error))
        return cli_fail("%s", error.message);
    byte_buffer text = {0};
    for (size_t i = 0; i < module.count; i++) {
        buffer_printf(&text, "%s", i ? "\n" : "");
        isa_disassemble(module.kernels[i], &text);
    }
    isa_module_free(&module);
    return cli_output(output, &text);
}
