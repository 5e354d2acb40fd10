/* `aclsim socs` and `npu-smi`: what chips there are. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "driver/cli/cli.h"
#include "driver/options/options.h"

static int list_profiles(void)
{
    const char *row = "%-13s %-22s %6s %11s %12s %7s  %s\n";
    printf(row, "NAME", "CORES", "MHZ", "MEMORY_GIB", "MEMORY_GB/S", "L2_MIB", "OVERFLOW");
    for (size_t i = 0; dev_builtin_profile(i); i++) {
        dev_profile *profile;
        aclsim_error error;
        if (dev_profile_load(dev_builtin_profile(i), NULL, 0, &profile, &error))
            return cli_fail("%s", error.message);
        const dev_chip *chip = dev_profile_chip(profile);
        char cores[64];
        if (chip->split)
            snprintf(cores, sizeof cores, "%" PRId64 " cube, %" PRId64 " vector", chip->cube_cores,
                     chip->vector_cores);
        else
            snprintf(cores, sizeof cores, "%" PRId64 " coupled", chip->cube_cores);
        printf("%-13s %-22s %6" PRId64 " %11" PRId64 " %12.0f %7" PRId64 "  %s\n", chip->name,
               cores, chip->clock_mhz, chip->memory_bytes >> 30, chip->memory_gb_per_s,
               chip->l2_bytes >> 20, chip->saturates_by_default ? "saturate" : "infnan");
        dev_profile_free(profile);
    }
    return 0;
}

int cli_socs(int argc, char **argv)
{
    int first = cli_parse(
        &(cli_syntax){.usage = "aclsim socs [--set KEY=VALUE] [NAME|FILE]",
                      .about = "Lists the built-in chips, or prints one as a profile file.",
                      .max_operands = 1,
                      .simulates = true},
        argc, argv);
    if (argc == 1)
        return list_profiles();
    if (first < argc && setenv("ACLSIM_SOC", argv[first], 1) != 0)
        return cli_fail("out of memory");
    run_options options;
    dev_profile *profile;
    aclsim_error error;
    if (options_from_environment(&options, &error) ||
        options_load_profile(&options, &profile, &error))
        return cli_fail("%s", error.message);
    byte_buffer text = {0};
    dev_profile_print(profile, &text);
    dev_profile_free(profile);
    return cli_output(NULL, &text);
}

static void print_rule(char stroke)
{
    static const int widths[] = {27, 15, 52};
    for (size_t column = 0; column < COUNT_OF(widths); column++) {
        putchar('+');
        for (int i = 0; i < widths[column]; i++)
            putchar(stroke);
    }
    puts("+");
}

/*
 * Build scripts read the chip's name from field 3 of line 7. Each process has devices of its own,
 * so these are idle; power and temperature are not modelled.
 */
static void print_cards(const dev_chip *chip, int devices)
{
    const char *name = chip->soc_name + (strncmp(chip->soc_name, "Ascend", 6) ? 0 : 6);
    const char *row = "| %-5s %-19s | %-13s | %-11s %-17s %-20s |\n";
    print_rule('-');
    printf("| %-94s |\n", "npu-smi (simulated by aclsim)    Version: " PACKAGE_VERSION);
    print_rule('-');
    printf(row, "NPU", "Name", "Health", "Power(W)", "Temp(C)", "Hugepages-Usage");
    printf(row, "Chip", "", "Bus-Id", "AICore(%)", "Memory-Usage(MB)", "HBM-Usage(MB)");
    print_rule('=');
    for (int device = 0; device < devices; device++) {
        char id[16], memory[32];
        snprintf(id, sizeof id, "%d", device);
        snprintf(memory, sizeof memory, "0 / %" PRId64, chip->memory_bytes >> 20);
        printf(row, id, name, "OK", "NA", "NA", "0 / 0");
        printf(row, "0", "", "NA", "0", chip->memory_is_hbm ? "0 / 0" : memory,
               chip->memory_is_hbm ? memory : "0 / 0");
        print_rule('=');
    }
}

int cli_npu_smi(int argc, char **argv)
{
    bool list = false, map = false;
    const cli_flag flags[] = {
        {"list", 'l', NULL, "count and list the devices", .on = &list},
        {"map", 'm', NULL, "give each device's chip and logical id", .on = &map},
        {0},
    };
    int first = cli_parse(&(cli_syntax){.usage = "npu-smi info [-l|-m]",
                                        .about = "Shows the simulated devices.",
                                        .flags = flags,
                                        .min_operands = 1,
                                        .max_operands = -1,
                                        .simulates = true},
                          argc, argv);
    if (strcmp(argv[first], "info") != 0 || first + 1 < argc)
        return cli_usage_error("only `npu-smi info` is supported");
    run_options options;
    dev_profile *profile;
    aclsim_error error;
    if (options_from_environment(&options, &error) ||
        options_load_profile(&options, &profile, &error))
        return cli_fail("%s", error.message);
    const dev_chip *chip = dev_profile_chip(profile);
    if (list) {
        printf("\t%-31s: %d\n", "Total Count", options.devices);
        for (int device = 0; device < options.devices; device++)
            printf("\n\t%-31s: %d\n\t%-31s: 1\n", "NPU ID", device, "Chip Count");
    } else if (map) {
        printf("\t%-16s%-16s%-16s%s\n", "NPU ID", "Chip ID", "Chip Logic ID", "Chip Name");
        for (int device = 0; device < options.devices; device++)
            printf("\t%-16d%-16d%-16d%s\n", device, 0, device, chip->soc_name);
    } else {
        print_cards(chip, options.devices);
    }
    dev_profile_free(profile);
    return 0;
}
