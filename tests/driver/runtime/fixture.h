/* An initialised ACL with device 0 set, one stream, and the kernels of kernels.s. */
#ifndef TESTS_DRIVER_RUNTIME_FIXTURE_H
#define TESTS_DRIVER_RUNTIME_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <acl/acl.h>
#include <cmocka.h>

#define FAILS(code, call) assert_int_equal(call, code)
#define OK(call) FAILS(0, call)
#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

extern aclrtStream stream;
extern void *counter; /* 64 bytes of device memory, all zero */

int fixture_open(void **state);
int fixture_close(void **state);
void fixture_load_kernels(void);

aclError launch(const char *kernel, void *pointer, int64_t number, aclrtStream on);
void *device_zeros(size_t bytes);
int32_t read_int(const void *device_pointer); /* waits for no stream */
aclrtStream new_stream(void);

/* Queues about 2 ms of work on the default chip. */
void keep_busy(aclrtStream on);

void assert_message_has(const char *words);
aclError on_new_thread(aclError (*function)(void));

/* Runs it in a forked child with the "NAME=VALUE" settings, and gives the exit status. */
int in_child(int (*function)(void), const char *setting, const char *other_setting);

/* For a child, where cmocka's assertions cannot be used. */
#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return child_failed(#condition, __LINE__);                                             \
    } while (0)
int child_failed(const char *condition, int line);

#endif
