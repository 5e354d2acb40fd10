#include "driver/cli/check_log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

aclsim_status check_log_make(const char *variable, char path[PATH_MAX], aclsim_error *error)
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/aclsim-check-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
    int file = mkstemp(path);
    if (file < 0)
        return set_error(error, ACLSIM_IO, "cannot make %.500s: %s", path, strerror(errno));
    close(file);
    return !variable || setenv(variable, path, 1) == 0 ? ACLSIM_OK : out_of_memory(error);
}

bool check_log_next(const byte_buffer *log, size_t *at, const char *fields[3])
{
    bool found = *at < log->size;
    for (int i = 0; i < 3; i++) {
        fields[i] = *at < log->size ? log->data + *at : "";
        *at += strlen(fields[i]) + 1;
    }
    return found;
}
