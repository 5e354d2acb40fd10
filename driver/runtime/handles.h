/*
 * The handles that programs hold. A handle is a slot number and a generation, never an address, so
 * null, stale and foreign values are told apart without touching what they point to. Thread-safe.
 */
#ifndef DRIVER_RUNTIME_HANDLES_H
#define DRIVER_RUNTIME_HANDLES_H

#include <stdbool.h>

#include "isa/base/error.h"

/* One static instance for each type of object. */
typedef struct handle_kind {
    const char *name;              /* for messages: "tensor descriptor" */
    void (*destroy)(void *object); /* runs once the handle is closed and no pin is left */
} handle_kind;

/* NULL if the host is out of memory; the object is then still the caller's. */
void *handle_open(const handle_kind *kind, void *object);

/* Makes the handle stale. False if it was not a live one of that kind. */
bool handle_close(const handle_kind *kind, const void *handle);

/* The object, kept alive until handle_unpin; or NULL, and `error` says what the value is. */
void *handle_pin(const handle_kind *kind, const void *handle, aclsim_error *error);
void handle_repin(const void *handle); /* one more pin on an object known to be alive */
void handle_unpin(const void *handle);

#endif
