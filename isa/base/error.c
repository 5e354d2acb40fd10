#include "isa/base/error.h"

#include <stdio.h>
#include <string.h>

void error_vformat(aclsim_error *error, aclsim_status status, const char *format, va_list args)
{
    if (!error)
        return;
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, args);
}

void error_format(aclsim_error *error, aclsim_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vformat(error, status, format, args);
    va_end(args);
}

void error_prefix(aclsim_error *error, const char *format, ...)
{
    if (!error)
        return;
    aclsim_error place;
    va_list args;
    va_start(args, format);
    error_vformat(&place, error->status, format, args);
    va_end(args);
    char cause[sizeof error->message];
    memcpy(cause, error->message, sizeof cause);
    error_format(error, error->status, "%s: %s", place.message, cause);
}
