#include "driver/predict/measure.h"

#include "driver/predict/table.h"
#include "driver/runtime/runtime.h"

typedef struct bench {
    rt_device *device;
    op_plan *plan;
    uint64_t inputs[ROW_MAX_TENSORS], outputs[ROW_MAX_TENSORS], copies[ROW_MAX_ROTATE];
    int64_t task_ns, tasks; /* of the latest launch */
} bench;

static void count_task(void *context, const rt_label_text *label, const dev_result *result)
{
    (void)label;
    bench *b = context;
    b->task_ns += result->end_ns - result->start_ns;
    b->tasks++;
}

static int64_t bytes_of(const op_tensor *tensor)
{
    int64_t first;
    return op_span_bytes(tensor, &first);
}

static aclsim_status allocate(bench *b, const op_tensor *tensor, uint64_t *address,
                              aclsim_error *error)
{
    uint64_t bytes = (uint64_t)bytes_of(tensor);
    *address = 0;
    if (bytes)
        TRY(rt_alloc(b->device, bytes, address, error));
    return bytes && tensor->constant ? rt_write(b->device, *address, tensor->constant, bytes, error)
                                     : ACLSIM_OK;
}

static aclsim_status run(bench *b, const op_call *call, int64_t rotate, int64_t *duration_ns,
                         aclsim_error *error)
{
    const dev_chip *chip = rt_device_chip(b->device);
    TRY(op_plan_get(chip, call, &b->plan, error));
    for (size_t i = 0; i < call->input_count; i++)
        TRY(allocate(b, &call->inputs[i], &b->inputs[i], error));
    for (size_t i = 0; i < call->output_count; i++)
        TRY(allocate(b, &call->outputs[i], &b->outputs[i], error));
    int64_t copies = call->input_count > 1 ? max_i64(rotate, 1) : 1, warm_ups = 1;
    b->copies[0] = b->inputs[1];
    for (int64_t i = 1; i < copies; i++)
        TRY(allocate(b, &call->inputs[1], &b->copies[i], error));
    /* One turn of the loop settles L2, unless the turn is so long that no copy outlasts it there.
     */
    if (copies > 1 && (copies - 1) * bytes_of(&call->inputs[1]) < 2 * chip->l2_bytes)
        warm_ups = copies;

    rt_stream *stream = rt_default_stream(b->device);
    rt_device_set_hook(b->device, count_task, b);
    int64_t host_ns = 0;
    for (int64_t launch = 0; launch <= warm_ups; launch++) {
        b->inputs[1] = b->copies[launch % copies];
        b->task_ns = b->tasks = 0;
        int64_t before_ns = rt_now_ns();
        TRY(op_launch(stream, b->plan, &(op_buffers){.inputs = b->inputs, .outputs = b->outputs},
                      error));
        host_ns = rt_now_ns() - before_ns;
        TRY(rt_synchronize(stream, error));
    }
    /* A loop goes at the pace of the device or of the host, whichever is slower. */
    *duration_ns =
        rotate ? max_i64(b->task_ns + b->tasks * chip->task_gap_ns, host_ns) : b->task_ns;
    return ACLSIM_OK;
}

aclsim_status measure_call(const run_options *options, const op_call *call, int64_t rotate,
                           int64_t *duration_ns, aclsim_error *error)
{
    bench b = {0};
    TRY(rt_device_open(options, 0, &b.device, error));
    aclsim_status status = run(&b, call, rotate, duration_ns, error);
    rt_device_close(b.device);
    if (b.plan)
        op_plan_release(b.plan);
    return status;
}
