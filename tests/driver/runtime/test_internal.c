/* The runtime as code inside aclsim uses it, without the ACL functions. */
#include <string.h>

#include "driver/runtime/runtime.h"
#include "tests/driver/runtime/fixture.h"

typedef struct job {
    uint64_t address;
    int releases, sightings;
    int64_t duration_ns;
} job;

static aclsim_status negate(void *context, dev_device *device, dev_cpu_work *work,
                            aclsim_error *error)
{
    int32_t *value = dev_data(device, ((job *)context)->address, 4);
    work->operations = 1;
    if (*value == 0)
        return set_error(error, ACLSIM_INVALID, "nothing to negate");
    *value = -*value;
    return ACLSIM_OK;
}

static void release(void *context)
{
    ((job *)context)->releases++;
}

static void see(void *context, const rt_label_text *label, const dev_result *result)
{
    job *j = context;
    j->sightings += strcmp(label->name, "negate") == 0;
    j->duration_ns = result->end_ns - result->start_ns;
}

/* Returns how far the thread's clock moved. */
static int64_t use_device(dev_mode mode, job *j)
{
    run_options options;
    aclsim_error error;
    rt_device *device = NULL;
    rt_stream *own = NULL;
    int32_t value = 5;
    int64_t start_ns = rt_now_ns();
    options_default(&options);
    options.mode = mode;
    OK(rt_device_open(&options, 0, &device, NULL));
    rt_device_set_hook(device, see, j);
    OK(rt_stream_new(device, &own, NULL));
    OK(rt_alloc(device, 4, &j->address, NULL));
    assert_true(rt_is_device_address((void *)j->address) && !rt_is_device_address(&value));

    rt_access access = {.address = j->address, .bytes = 65, .writes = true};
    rt_label *label = rt_label_new(&(rt_label_text){.name = "negate", .op_type = "Neg"});
    rt_cpu_launch task = {{negate, j}, release, label, &access, 1};
    FAILS(ACLSIM_INVALID, rt_launch_cpu(own, &task, NULL));
    access.bytes = 4;
    OK(rt_fill(device, j->address, 0, 4, NULL));
    OK(rt_launch_cpu(own, &task, NULL));
    FAILS(ACLSIM_DEVICE_FAULT, rt_synchronize(own, &error));
    assert_non_null(strstr(error.message, "nothing to negate"));

    OK(rt_write(device, j->address, &value, 4, NULL));
    OK(rt_write(device, j->address, NULL, 4, NULL));
    OK(rt_launch_cpu(rt_default_stream(device), &task, NULL));
    rt_label_release(label);
    OK(rt_synchronize(rt_default_stream(device), NULL));
    OK(rt_read(device, &value, j->address, 4, NULL));
    assert_int_equal(value, -5);
    rt_device_close(device);
    assert_int_equal(j->releases, 3);
    assert_int_equal(j->sightings, 2);
    return rt_now_ns() - start_ns;
}

static void a_private_device_runs_tasks_and_shows_their_results(void **state)
{
    (void)state;
    job j = {0};
    int64_t elapsed_ns = use_device(DEV_MODE_FULL, &j);
    assert_in_range(j.duration_ns, 1, elapsed_ns);
}

static void an_untraced_values_device_leaves_the_clock_alone(void **state)
{
    (void)state;
    assert_int_equal(use_device(DEV_MODE_VALUES, &(job){0}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_private_device_runs_tasks_and_shows_their_results),
        cmocka_unit_test(an_untraced_values_device_leaves_the_clock_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
