/*
 * The door of the library that `aclsim check` preloads into the program. It stands between the
 * program and the C library, for what protected pages would otherwise break.
 */
#ifndef DRIVER_CHECK_PRELOAD_H
#define DRIVER_CHECK_PRELOAD_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#define PRELOAD_LIBRARY "libaclsim-check.so"

typedef struct preload_hooks {
    /* Sees SIGSEGV and SIGTRAP first. Unless it returns true, the program's handler gets them. */
    bool (*signal)(int number, siginfo_t *info, void *context);

    /* Sees the buffer of a read or write, and gives the address that the system is to use. */
    void *(*buffer)(const void *data, size_t bytes, bool is_written, const void *caller);
} preload_hooks;

void aclsim_preload_attach(const preload_hooks *hooks);

#endif
