/* A machine for tests of sim/. Any failure of these functions fails the running cmocka test. */
#ifndef TESTS_SIM_FIXTURE_H
#define TESTS_SIM_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sim/machine.h"

typedef struct fixture {
    sim_config config;
    sim_machine *machine;
    uint64_t next_address;

    /* For the next launches. */
    bool saturate, record_scalars;
    const sim_observer *observer;

    /* Of the last launch. `events` has the record of each part in turn. */
    trace_kernel_stats stats;
    sim_fault fault;
    sim_event *events;
    size_t event_count, event_capacity;
} fixture;

/* `full` mode on one thread, with the best SIMD. Change what you like before fixture_open. */
sim_config fixture_split(void);   /* like the 910B2 */
sim_config fixture_coupled(void); /* like the 910A */

/* NULL if the host lacks the SIMD level. */
fixture *fixture_open(sim_config config);
void fixture_close(fixture *f);

/* Maps device memory with unmapped bytes around it, and copies `data` there unless it is NULL. */
uint64_t fixture_alloc(fixture *f, const void *data, size_t bytes);
void *fixture_data(fixture *f, uint64_t address); /* the device's bytes, to read or write */

aclsim_kernel *fixture_build(aclsim_builder *b);
aclsim_kernel *fixture_assemble(const char *text); /* its first kernel */

/* False after a fault. fixture_run also releases the kernel. FIXTURE_ARGS gives the last two. */
bool fixture_launch(fixture *f, const aclsim_kernel *kernel, uint32_t blocks, const uint64_t *args,
                    size_t arg_count);
bool fixture_run(fixture *f, aclsim_kernel *kernel, uint32_t blocks, const uint64_t *args,
                 size_t arg_count);
#define FIXTURE_ARGS(...)                                                                          \
    (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

/* Fails the test with the fault's message unless the launch succeeded. */
#define assert_runs(f, ...)                                                                        \
    do {                                                                                           \
        if (!fixture_run(f, __VA_ARGS__))                                                          \
            fail_msg("%s", (f)->fault.message);                                                    \
    } while (0)

/* The first event of an instruction in the last launch. */
const sim_event *fixture_event(const fixture *f, uint32_t pc);

#endif
