#include "driver/acl/messages.h"

#include <acl/acl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "isa/base/file.h"

#define TEXT_BYTES (sizeof((aclsim_error *)0)->message + 128)

static _Thread_local aclError last_error;
static _Thread_local char own_text[TEXT_BYTES], taken_text[TEXT_BYTES];
static char shared_text[TEXT_BYTES];
static atomic_bool sharing;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_once_t log_once = PTHREAD_ONCE_INIT;
static int log_level;
static FILE *log_stream; /* NULL unless the environment asks for a log */

static void open_log(void)
{
    log_options log;
    char path[sizeof log.folder + 32];
    options_log(&log);
    log_level = log.level;
    if (log.to_stdout) {
        log_stream = stdout;
    } else if (*log.folder && log.level <= ACL_ERROR) {
        snprintf(path, sizeof path, "%s/plog-%d.log", log.folder, (int)getpid());
        if (file_make_folders(log.folder, NULL) != ACLSIM_OK || !(log_stream = fopen(path, "ae")))
            fprintf(stderr, "aclsim: warning: cannot write the log %s\n", path);
    }
}

static void write_log(int level, const char *source, const char *text)
{
    static const char *const names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    pthread_once(&log_once, open_log);
    if (!log_stream || level < log_level || level > ACL_ERROR)
        return;
    fprintf(log_stream, "[%s] %s(%d): %s\n", names[level], source, (int)getpid(), text);
    fflush(log_stream);
}

void aclAppLog(aclLogLevel logLevel, const char *func, const char *file, uint32_t line,
               const char *fmt, ...)
{
    char text[TEXT_BYTES];
    if (!fmt)
        return;
    int used = snprintf(text, sizeof text, "[%.255s:%u] %.255s: ", file ? file : "", line,
                        func ? func : "");
    va_list args;
    va_start(args, fmt);
    vsnprintf(text + used, sizeof text - (size_t)used, fmt, args);
    va_end(args);
    write_log((int)logLevel, "APP", text);
}

void messages_report(const char *function, aclError code, const char *message)
{
    last_error = code;
    snprintf(own_text, sizeof own_text, "%s failed with %d: %s", function, code, message);
    write_log(code == ACL_ERROR_RT_REPORT_TIMEOUT ? ACL_DEBUG : ACL_ERROR, "ASCENDCL", own_text);
    if (sharing) {
        pthread_mutex_lock(&shared_lock);
        memcpy(shared_text, own_text, sizeof shared_text);
        pthread_mutex_unlock(&shared_lock);
    }
}

void messages_share(bool shared)
{
    sharing = shared;
}

static aclsim_status take_text(void)
{
    if (sharing) {
        pthread_mutex_lock(&shared_lock);
        memcpy(own_text, shared_text, sizeof own_text);
        *shared_text = '\0';
        pthread_mutex_unlock(&shared_lock);
    }
    memcpy(taken_text, own_text, sizeof taken_text);
    *own_text = '\0';
    return ACLSIM_OK;
}

const char *aclGetRecentErrMsg(void)
{
    acl_call call;
    ACL_RUN(&call, take_text());
    return *taken_text ? taken_text : NULL;
}

static aclsim_status check_level(acl_call *call, aclrtLastErrLevel level)
{
    if (level != ACL_RT_THREAD_LEVEL)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the level must be ACL_RT_THREAD_LEVEL");
    return ACLSIM_OK;
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel level)
{
    acl_call call;
    ACL_RUN(&call, check_level(&call, level));
    return last_error;
}

aclError aclrtGetLastError(aclrtLastErrLevel level)
{
    acl_call call;
    ACL_RUN(&call, check_level(&call, level));
    aclError code = last_error;
    last_error = ACL_SUCCESS;
    return code;
}
