"""The `acl` package itself: conversions, utilities and callbacks."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import acl
from single_op import Tensor, ok, on_device, refused

device = pytest.fixture(autouse=True)(on_device)


def python(script):
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def test_import_needs_no_numpy():
    assert python("import acl, sys; acl.rt.set_device(0); print('numpy' in sys.modules)") == "False"


def test_calls_work_while_the_interpreter_shuts_down():
    script = """
import acl
class Resource:
    def __del__(self):
        print(acl.rt.destroy_stream(self.stream), acl.rt.reset_device(0), acl.finalize())
acl.init(); acl.rt.set_device(0)
resource = Resource()
resource.stream, _ = acl.rt.create_stream()
"""
    assert python(script) == "0 0 0"


@pytest.mark.parametrize(
    "call, error",
    [
        (lambda: acl.rt.malloc("8", 0), TypeError),
        (lambda: acl.rt.malloc(8.0, 0), TypeError),
        (lambda: acl.rt.malloc(8), TypeError),
        (lambda: acl.rt.malloc(-1, 0), OverflowError),
        (lambda: acl.rt.set_device(2**32), OverflowError),
        (lambda: acl.rt.free(b"pointer"), TypeError),
        (lambda: acl.create_tensor_desc(0, 8, 2), TypeError),
        (lambda: acl.create_tensor_desc(0, [1.5], 2), TypeError),
        (lambda: acl.op.set_model_dir(7), TypeError),
        (lambda: acl.op.set_model_dir("a\0b"), ValueError),
        (lambda: acl.op.set_attr_float(0, "x", "1"), TypeError),
        (lambda: acl.op.set_attr_list_string(0, "x", "abc"), TypeError),
        (lambda: acl.rt.launch_callback(7, [], 0, 0), TypeError),
        (lambda: acl.util.bytes_to_ptr("text"), TypeError),
        (lambda: acl.util.numpy_to_ptr([1]), TypeError),
        (lambda: acl.util.numpy_to_ptr(np.eye(3).T[:2]), ValueError),
        (lambda: acl.util.ptr_to_bytes(0, 4), ValueError),
        (lambda: acl.util.ptr_to_numpy(Tensor([1]).address, (1,), 7), ValueError),
        (lambda: acl.util.ptr_to_numpy(id(0), (1,), 17), ValueError),
    ],
)
def test_wrong_arguments_raise(call, error):
    with pytest.raises(error):
        call()


def test_results_come_before_the_status():
    assert acl.get_soc_name() == "Ascend910B2"
    assert acl.rt.get_run_mode() == (1, 0)
    free, total, ret = acl.rt.get_mem_info(1)
    assert 0 < free <= total and ret == 0
    assert acl.rt.malloc(0, 0) == (0, 100000)
    assert "aclrtMalloc" in acl.get_recent_err_msg()
    assert acl.get_recent_err_msg() == ""
    assert acl.float16_to_float(acl.float_to_float16(np.float32(1.5))) == 1.5
    ok(acl.media.dvpp_free(ok(acl.media.dvpp_malloc(np.int64(64)))))


def test_descriptors_and_buffers():
    desc = acl.create_tensor_desc(1, np.array([2, -1]), 0)
    ok(acl.set_tensor_shape_range(desc, [[2, 2], [1, 9]]))
    assert acl.get_tensor_desc_dim_range(desc, 1, 2) == ([1, 9], 0)
    assert (acl.get_tensor_desc_size(desc), acl.get_tensor_desc_dim(desc, 1)) == (0, -1)
    refused(acl.get_tensor_desc_dim_v2(desc, 2), 100000, "no dimension 2")
    ok(acl.set_tensor_origin_shape(desc, (2, 3)))
    ok(acl.set_tensor_shape(desc, (2, 16)))
    assert (acl.get_tensor_desc_size(desc), acl.get_tensor_desc_dim(desc, 1)) == (64, 3)
    acl.set_tensor_desc_name(desc, "weight")
    assert acl.get_tensor_desc_name(desc) == "weight"
    assert acl.destroy_tensor_desc(desc) is None
    assert (acl.get_tensor_desc_type(desc), acl.get_tensor_desc_size(desc)) == (-1, 0)
    assert acl.create_tensor_desc(0, [1] * 9, 2) == 0

    buffer = acl.create_data_buffer(64, 2**32 + 1)
    assert (acl.get_data_buffer_addr(buffer), acl.get_data_buffer_size_v2(buffer)) == (
        64,
        2**32 + 1,
    )
    assert [acl.destroy_data_buffer(buffer) for _ in range(2)] == [0, 100000]


def test_a_copy_lands_in_the_storage_of_bytes():
    source, target = Tensor([1, 2, 3], np.uint8), bytes(3)
    ok(acl.rt.memcpy(acl.util.bytes_to_ptr(target), 3, source.address, 3, 2))
    assert target == b"\1\2\3"
    address, packed = acl.util.numpy_contiguous_to_ptr(np.uint8([[1, 2], [3, 4]]).T)
    assert acl.util.ptr_to_bytes(address, packed.nbytes) == b"\1\3\2\4"


def test_a_view_keeps_its_pinned_block():
    size = 1 << 22
    host = ok(acl.rt.malloc_host(size))
    view = acl.util.ptr_to_numpy(host + 2, (2, 3), 23)[1]
    ok(acl.rt.memset(host, size, 0x3C, size))
    ok(acl.rt.free_host(host))
    assert view.dtype == np.float16 and view.tobytes() == b"\x3c" * 6
    del view
    assert acl.rt.free_host(host) != 0


def test_virtual_memory():
    prop = {"memAttr": 4, "location": {"id": 0, "type": 1}}
    size = ok(acl.rt.mem_get_allocation_granularity(prop, 0))
    address = ok(acl.rt.reserve_mem_address(size, 0, 0, 0))
    block = ok(acl.rt.malloc_physical(size, prop, 0))
    ok(acl.rt.map_mem(address, size, 0, block, 0))
    ok(acl.rt.memset(address, size, 1, 64))
    ok(acl.rt.unmap_mem(address))
    ok(acl.rt.free_physical(block))
    ok(acl.rt.release_mem_address(address))


def test_callbacks_run_on_the_subscribed_thread():
    context, stream = ok(acl.rt.get_context()), ok(acl.rt.create_stream())
    seen, done = [], threading.Event()

    def poll(arguments):
        ok(acl.rt.set_context(arguments[0]))
        while not done.is_set():
            acl.rt.process_report(10)

    def callback(arguments):
        seen.append((arguments, threading.get_ident()))

    refused(acl.rt.launch_callback(callback, [0], 1, stream), 107015)
    thread_id = ok(acl.util.start_thread(poll, [context]))
    ok(acl.rt.subscribe_report(thread_id, stream))
    for number in (1, 2):
        ok(acl.rt.launch_callback(callback, [number], 1, stream))
    ok(acl.rt.synchronize_stream(stream))
    done.set()
    ok(acl.util.stop_thread(thread_id))
    ok(acl.rt.unsubscribe_report(thread_id, stream))
    ok(acl.rt.launch_host_func(0, callback, "host"))
    ok(acl.rt.synchronize_stream(0))
    assert seen[:2] == [([1], thread_id), ([2], thread_id)] and seen[2][0] == "host"


def test_the_exception_callback(tmp_path):
    (tmp_path / "k.s").write_text(".kernel stop vector\ntrap\nend\n")
    stop = ok(
        acl.rt.binary_get_function(ok(acl.rt.binary_load_from_file(tmp_path / "k.s")), "stop")
    )
    codes = []

    def on_fault(info):
        codes.append(acl.rt.get_error_code_from_exception_info(info))

    ok(acl.rt.set_exception_info_callback(on_fault))
    ok(acl.rt.launch_kernel(stop, 1, 0, 0, 0))
    assert acl.rt.synchronize_stream(0) == 507035
    ok(acl.rt.set_exception_info_callback(None))
    assert codes == [507035]
