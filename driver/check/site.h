/*
 * Places in the program: an ABI function and the stack, C or Python, that called it. Equal sites
 * are the same pointer, and last as long as the process. Thread-safe.
 */
#ifndef DRIVER_CHECK_SITE_H
#define DRIVER_CHECK_SITE_H

#include "isa/base/buffer.h"

typedef struct check_site check_site;

/* Of the ABI call under way, or else of this thread's native stack. Never NULL. */
const check_site *check_here(void);

/*
 * Takes the stack of an ABI call that is starting. It may wait for Python's lock, so hold none of
 * ours. `function` must outlive the process.
 */
const check_site *check_site_of_call(const char *function);

/* The same in a signal handler, or a wrapper of the C library: `pc` is the program's own frame. */
const check_site *check_site_of_access(const void *pc, bool is_return_address);

/* Sets what check_here gives in this thread, and returns what it was. NULL between calls. */
const check_site *check_site_swap(const check_site *site);

const char *check_site_function(const check_site *site); /* NULL outside the ABI */
bool check_site_is_known(const check_site *site);
void check_site_print(const check_site *site, const char *indent, byte_buffer *out); /* lines */
void check_site_print_briefly(const check_site *site, byte_buffer *out); /* " in F at PLACE" */

#endif
