/* `aclsim env`: where the installed toolkit is, and the variables that lead programs to it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "driver/cli/cli.h"

static const struct variable {
    const char *name;
    const char *folder; /* under the root; NULL for the host's architecture */
    bool is_list;
} variables[] = {
    {"ASCEND_HOME_PATH", "", false},
    {"ASCEND_TOOLKIT_HOME", "", false},
    {"ASCEND_INSTALL_PATH", "", false},
    {"ASCEND_AICPU_PATH", "", false},
    {"ASCEND_OPP_PATH", "/opp", false},
    {"CANN_PATH", "", false},
    {"DDK_PATH", "", false},
    {"INSTALL_DIR", "", false},
    {"NPU_HOST_LIB", "/runtime/lib64/stub", false},
    {"CPU_ARCH", NULL, false},
    {"PATH", "/bin", true},
    {"LD_LIBRARY_PATH", "/lib64", true},
    {"PYTHONPATH", "/python/site-packages", true},
};

/* The program is ROOT/bin/aclsim, so an installation can be moved. */
static aclsim_status find_root(char root[PATH_MAX], aclsim_error *error)
{
    char marker[PATH_MAX + sizeof "/set_env.sh"];
    if (!realpath("/proc/self/exe", root))
        return set_error(error, ACLSIM_NOT_FOUND, "cannot find this program's own path");
    for (int level = 0; level < 2 && strrchr(root, '/'); level++)
        *strrchr(root, '/') = '\0';
    snprintf(marker, sizeof marker, "%s/set_env.sh", root);
    if (access(marker, R_OK) != 0)
        return set_error(error, ACLSIM_NOT_FOUND, "no toolkit at %.1000s; run `make install`",
                         root);
    return ACLSIM_OK;
}

/* A list gets our folder first, and only once. */
static void make_value(const struct variable *variable, const char *root, byte_buffer *value)
{
    struct utsname host;
    if (!variable->folder) {
        buffer_printf(value, "%s", uname(&host) == 0 ? host.machine : "unknown");
        return;
    }
    buffer_printf(value, "%s%s", root, variable->folder);
    size_t ours = value->size;
    const char *item = variable->is_list ? getenv(variable->name) : NULL;
    while (item && *item && !value->failed) {
        size_t length = strcspn(item, ":");
        if (length != ours || strncmp(item, value->data, ours) != 0)
            buffer_printf(value, ":%.*s", (int)length, item);
        item += length + (item[length] == ':');
    }
}

static aclsim_status for_each_variable(bool (*use)(const char *name, const char *value),
                                       aclsim_error *error)
{
    char root[PATH_MAX];
    TRY(find_root(root, error));
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        byte_buffer value = {0};
        make_value(&variables[i], root, &value);
        bool used = !value.failed && use(variables[i].name, value.data);
        buffer_free(&value);
        if (!used)
            return out_of_memory(error);
    }
    return ACLSIM_OK;
}

static bool set_variable(const char *name, const char *value)
{
    return setenv(name, value, 1) == 0;
}

static bool print_variable(const char *name, const char *value)
{
    printf("export %s='", name);
    for (; *value; value++) {
        if (*value == '\'')
            fputs("'\\'", stdout);
        putchar(*value);
    }
    puts("'");
    return true;
}

aclsim_status cli_export_toolkit(aclsim_error *error)
{
    return for_each_variable(set_variable, error);
}

int cli_env(int argc, char **argv)
{
    cli_parse(&(cli_syntax){.usage = "eval \"$(aclsim env)\"",
                            .about = "Prints the shell commands that make aclsim the ACL toolkit."},
              argc, argv);
    aclsim_error error;
    return for_each_variable(print_variable, &error) ? cli_fail("%s", error.message) : 0;
}
