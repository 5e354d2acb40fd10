/* Each buffer's latest uses, and whether a new one is ordered after them. Under the lock. */
#ifndef DRIVER_CHECK_RACES_H
#define DRIVER_CHECK_RACES_H

#include "driver/check/buffers.h"
#include "isa/base/strided.h"

/* The bytes of one buffer that one task or host call reads, or writes. */
typedef struct check_use {
    check_act act;
    char name[48]; /* "kernel Add", "a copy" */
    bool writes;
    uint64_t low, high;
    strided *ranges;
    size_t count, capacity;
} check_use;

void use_add_range(check_use *use, const strided *range);

/* Reports what conflicts with a use that comes after all that `clock` covers, and takes it over. */
void races_check(check_buffer *buffer, check_use *use, const check_clock *clock);

void races_report(const check_buffer *buffer, const check_use *a, const check_use *b,
                  uint64_t address);
void races_report_freed(const check_buffer *buffer, const check_use *use);
void races_check_free(const check_buffer *buffer); /* that has just been marked as freed */
void races_forget(check_buffer *buffer);

#endif
