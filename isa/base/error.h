/* Reporting failures to the caller. The library never exits, aborts or prints to stdout. */
#ifndef ISA_BASE_ERROR_H
#define ISA_BASE_ERROR_H

#include <aclsim/types.h>
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Fills in *error, which may be NULL, and yields status: `return set_error(error, ...)`. */
#define set_error(error, status, ...) (error_format(error, status, __VA_ARGS__), (status))
#define out_of_memory(error) set_error(error, ACLSIM_NO_MEMORY, "the host is out of memory")

/* Returns from the calling function unless the call gives ACLSIM_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        aclsim_status try_status = (call);                                                         \
        if (try_status != ACLSIM_OK)                                                               \
            return try_status;                                                                     \
    } while (0)

void error_format(aclsim_error *error, aclsim_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_vformat(aclsim_error *error, aclsim_status status, const char *format, va_list args)
    PRINTF_LIKE(3, 0);

/* Puts "PLACE: " before the message. */
void error_prefix(aclsim_error *error, const char *format, ...) PRINTF_LIKE(2, 3);

#ifdef __cplusplus
}
#endif

#endif
