"""Captures and replays operators. A line that must get a finding ends with "# gets KIND"."""

import numpy as np

import acl

rt, mdl = acl.rt, acl.mdl
N, TO_DEVICE, TO_HOST, FLOAT, DOUBLE = 1024, 1, 2, 0, 11


def ok(result):
    *values, ret = result if isinstance(result, tuple) else (result,)
    assert ret == 0, acl.get_recent_err_msg()
    return values[0] if values else None


def run(op, x, y, on, dtype=FLOAT):
    desc = [acl.create_tensor_desc(dtype, [N // acl.data_type_size(dtype)], 2)]
    buffers = [acl.create_data_buffer(x, N)], [acl.create_data_buffer(y, N)]
    ok(acl.op.compile_and_execute(op, desc, buffers[0], desc, buffers[1], 0, 0, 0, None, on))


def follow(later, earlier):
    event = ok(rt.create_event())
    ok(rt.record_event(event, earlier))
    ok(rt.stream_wait_event(later, event))
    ok(rt.destroy_event(event))


def read(memory, dtype):
    values = np.zeros(N, np.uint8)
    ok(rt.memcpy(values.ctypes.data, N, memory, N, TO_HOST))
    return values.view(dtype)


ok(rt.set_device(0))
main, side = ok(rt.create_stream()), ok(rt.create_stream())
x, y, z = (ok(rt.malloc(N, 0)) for _ in range(3))

# Two branches read one input; float64 goes to the AI CPU.
calls = []
ok(mdl.ri_capture_begin(main, 0))
assert mdl.ri_capture_thread_exchange_mode(2) == (0, 0)
follow(side, main)
run("Abs", x, y, main)
run("Neg", x, z, side, DOUBLE)
follow(main, side)
ok(rt.launch_host_func(main, calls.append, "called"))
assert mdl.ri_capture_get_info(side)[0] == 1
model = ok(mdl.ri_capture_end(main))
ok(mdl.ri_debug_json_print(model, "model.json", 0))
for seed in range(3):
    data = np.random.default_rng(seed).standard_normal(N // 4).astype(np.float32)
    ok(rt.memcpy(x, N, data.ctypes.data, N, TO_DEVICE))
    ok(mdl.ri_execute_async(model, main))
    ok(rt.synchronize_stream(main))
    np.testing.assert_array_equal(read(y, np.float32), np.abs(data))
    np.testing.assert_array_equal(read(z, np.float64), -data.view(np.float64))
assert calls == ["called"] * 3
ok(mdl.ri_destroy(model))

# Branches that write one buffer race when they are replayed.
ok(mdl.ri_capture_begin(main, 0))
follow(side, main)
run("Relu", x, y, main)
run("Relu", x, y, side)
follow(main, side)
model = ok(mdl.ri_capture_end(main))
ok(mdl.ri_execute(model, -1))  # gets race

# A capture does not keep the program's memory.
ok(mdl.ri_capture_begin(main, 0))
run("Relu", x, z, main)
model = ok(mdl.ri_capture_end(main))
ok(rt.free(z))
assert mdl.ri_execute(model, -1) != 0  # gets use-after-free
assert rt.get_error_verbose(0)[0]["detail"] == {"aicoreErrType": 1}
print("ended")
