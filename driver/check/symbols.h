/* From addresses of native code to files, lines and functions. */
#ifndef DRIVER_CHECK_SYMBOLS_H
#define DRIVER_CHECK_SYMBOLS_H

#include "isa/base/buffer.h"

/*
 * Appends "FILE:LINE (FUNCTION)" for the address and for each call that it was inlined into, or
 * "MODULE+0xOFFSET (FUNCTION)" without debug information. The C library's frames are left out.
 * False once the frames further out are of no interest.
 */
bool symbols_describe(uintptr_t pc, byte_buffer *lines);

#endif
