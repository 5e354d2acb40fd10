/* The Python stack of this thread, if the process runs Python 3. */
#ifndef DRIVER_CHECK_PYTHON_H
#define DRIVER_CHECK_PYTHON_H

#include "isa/base/buffer.h"

/*
 * Appends a line "FILE:LINE (FUNCTION)" for each frame outside the `acl` package, innermost first.
 * Unless `may_wait`, it gives nothing in a thread that does not hold the interpreter's lock.
 */
void python_stack(bool may_wait, int max_frames, byte_buffer *lines);

#endif
