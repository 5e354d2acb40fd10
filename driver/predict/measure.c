#include "driver/predict/measure.h"

#include "driver/predict/table.h"
#include "driver/runtime/runtime.h"

typedef struct bench {
    rt_device *device;
    op_plan *plan;
    uint64_t inputs[ROW_MAX_TENSORS], outputs[ROW_MAX_TENSORS], copies[ROW_MAX_ROTATE];
    const measure_request *request;
    measurement latest;
} bench;

static void count_task(void *context, const rt_label_text *label, const dev_result *result)
{
    (void)label;
    bench *b = context;
    b->latest.duration_ns += result->end_ns - result->start_ns;
    if (++b->latest.kernels == b->request->kernel)
        b->latest.kernel_ns = result->end_ns - result->start_ns;
}

static int64_t bytes_of(const op_tensor *tensor)
{
    int64_t first;
    return op_span_bytes(tensor, &first);
}

static aclsim_status allocate(bench *b, const op_tensor *tensor, uint64_t *address,
                              aclsim_error *error)
{
    int64_t first;
    uint64_t bytes = (uint64_t)op_span_bytes(tensor, &first);
    *address = 0;
    if (!bytes)
        return ACLSIM_OK;
    TRY(rt_alloc(b->device, bytes, address, error));
    if (tensor->constant && op_is_packed(tensor))
        TRY(rt_write(b->device, *address, tensor->constant, bytes, error));
    *address -= (uint64_t)first;
    return ACLSIM_OK;
}

/* Leaves all of L2 dirty with data that nothing will read. */
static aclsim_status fill_l2(bench *b, aclsim_error *error)
{
    const dev_chip *chip = rt_device_chip(b->device);
    op_tensor data = op_packed(ACLSIM_F16, &(tensor_shape){1, {chip->l2_bytes}});
    uint64_t address;
    op_plan *plan;
    TRY(allocate(b, &data, &address, error));
    TRY(op_plan_get(chip, &(op_call){"Neg", &data, 1, &data, 1, NULL, 0}, &plan, error));
    rt_stream *stream = rt_default_stream(b->device);
    aclsim_status status =
        op_launch(stream, plan, &(op_buffers){.inputs = &address, .outputs = &address}, error);
    op_plan_release(plan);
    return status == ACLSIM_OK ? rt_synchronize(stream, error) : status;
}

static aclsim_status run(bench *b, aclsim_error *error)
{
    const op_call *call = b->request->call;
    int64_t rotate = b->request->rotate;
    const dev_chip *chip = rt_device_chip(b->device);
    TRY(op_plan_get(chip, call, &b->plan, error));
    for (size_t i = 0; i < call->input_count; i++)
        TRY(allocate(b, &call->inputs[i], &b->inputs[i], error));
    for (size_t i = 0; i < call->output_count; i++)
        TRY(allocate(b, &call->outputs[i], &b->outputs[i], error));
    int64_t copies = rotate ? rotate : 1 + b->request->has_weights, warm_ups = 1;
    if (call->input_count < 2)
        copies = 1;
    b->copies[0] = b->inputs[1];
    for (int64_t i = 1; i < copies; i++)
        TRY(allocate(b, &call->inputs[1], &b->copies[i], error));
    /* One turn of the loop settles L2, unless the turn is so long that no copy outlasts it there.
     */
    if (rotate && (copies - 1) * bytes_of(&call->inputs[1]) < 2 * chip->l2_bytes)
        warm_ups = copies;
    if (b->request->cold && !rotate) {
        TRY(fill_l2(b, error));
        warm_ups = 0;
    }

    rt_stream *stream = rt_default_stream(b->device);
    rt_device_set_hook(b->device, count_task, b);
    int64_t host_ns = 0;
    for (int64_t launch = 0; launch <= warm_ups; launch++) {
        b->inputs[1] = b->copies[launch % copies];
        b->latest = (measurement){0};
        int64_t before_ns = rt_now_ns();
        TRY(op_launch(stream, b->plan, &(op_buffers){.inputs = b->inputs, .outputs = b->outputs},
                      error));
        host_ns = rt_now_ns() - before_ns;
        TRY(rt_synchronize(stream, error));
    }
    /* A loop goes at the pace of the device or of the host, whichever is slower. */
    if (rotate)
        b->latest.duration_ns =
            max_i64(b->latest.duration_ns + b->latest.kernels * chip->task_gap_ns, host_ns);
    return ACLSIM_OK;
}

aclsim_status measure_call(const run_options *options, const measure_request *request,
                           measurement *result, aclsim_error *error)
{
    bench b = {.request = request};
    TRY(rt_device_open(options, 0, &b.device, error));
    aclsim_status status = run(&b, error);
    *result = b.latest;
    rt_device_close(b.device);
    if (b.plan)
        op_plan_release(b.plan);
    return status;
}
