/* A scratch folder for each test, and short ways to write and query traces. */
#ifndef TESTS_TRACES_SUPPORT_H
#define TESTS_TRACES_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "traces/writer.h"

int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define SCRATCH_TEST(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

trace_writer *open_trace(const char *path, const char *run_id, int rank);

/* One call and one 2 us kernel for each count, 10 us apart. */
void add_launches(trace_writer *writer, int count);

/* Rows as "a|b;c|d", with NULL spelled out, read by plain SQLite. Lasts until the next call. */
const char *query(const char *path, const char *sql);

#endif
