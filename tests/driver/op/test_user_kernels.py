"""Users' kernels, launched directly."""

import subprocess

import numpy as np
import pytest

import acl
from acl._binding import POINTER, SIZE, UINT, Out, bind
from single_op import Tensor, ok, on_device, refused

SOURCE = """
.kernel mark vector     ; element BLOCK of argument 0 = argument 1
.reg at, block, value
    arg at, 0
    ld_arg.i32 value, 8
    block_id block
    mul block, block, 4
    add at, at, block
    st_gm.i32 at, value
    end
.kernel stop vector
    trap 7
    end
"""

device = pytest.fixture(autouse=True)(on_device)


@pytest.fixture
def binary(tmp_path):
    (tmp_path / "k.s").write_text(SOURCE)
    subprocess.run(["aclsim", "asm", tmp_path / "k.s", "-o", tmp_path / "k.bin"], check=True)
    return ok(acl.rt.binary_load_from_file(tmp_path / "k.bin"))


def test_arguments_on_the_host_on_the_device_or_in_a_list(binary):
    mark, out = ok(acl.rt.binary_get_function(binary, "mark")), Tensor([0] * 4, np.int32)
    args = np.uint64([out.address, 5])
    ok(acl.rt.launch_kernel(mark, 3, args.ctypes.data, 16, 0))
    args[1] = 6
    ok(acl.rt.launch_kernel(mark, 2, Tensor(args).address, 16, 0))
    listed = ok(acl.rt.kernel_args_init(mark))
    for value in (np.uint64([out.address]), np.int32([7])):
        ok(acl.rt.kernel_args_append(listed, value.ctypes.data, value.nbytes))
    ok(acl.rt.kernel_args_finalize(listed))
    ok(acl.rt.launch_kernel_with_config(mark, 1, 0, 0, listed, 0))
    ok(acl.rt.binary_unload(binary))
    assert out.read().tolist() == [7, 6, 5, 0]
    refused(acl.rt.launch_kernel(mark, 1, args.ctypes.data, 16, 0), 100000, "kernel function")
    refused(acl.rt.kernel_args_finalize(listed), 100000)
    refused(acl.rt.binary_unload(binary), 100000)


def test_the_calls_that_only_c_has(binary, tmp_path):
    load = bind("aclrtBinaryLoadFromData", POINTER, SIZE, POINTER, Out(POINTER))
    launch = bind("aclrtLaunchKernelV2", POINTER, UINT, POINTER, SIZE, POINTER, POINTER)
    tail = (POINTER, SIZE) * 2  # the arguments and the placeholders
    launch_from_host = bind("aclrtLaunchKernelWithHostArgs", POINTER, UINT, POINTER, POINTER, *tail)
    data = np.fromfile(tmp_path / "k.bin", np.uint8)
    refused(load(data.ctypes.data, data.size - 1, 0), 100006)
    refused(load(Tensor(data).address, data.size, 0), 100000, "not on the host")
    mark = ok(acl.rt.binary_get_function(ok(load(data.ctypes.data, data.size, 0)), "mark"))
    data[:] = 0
    out = Tensor([0] * 4, np.int32)
    args = np.uint64([out.address, 5])
    ok(launch(mark, 3, Tensor(args).address, 16, 0, 0))
    args[1] = 6
    ok(launch_from_host(mark, 1, 0, 0, args.ctypes.data, 16, 0, 0))
    refused(launch_from_host(mark, 4, 0, 0, args.ctypes.data, 16, args.ctypes.data, 1), 207000)
    assert out.read().tolist() == [6, 5, 5, 0]


def test_bad_launches(binary, tmp_path):
    refused(acl.rt.binary_load_from_file(tmp_path / "none.bin"), 100003, "none.bin")
    refused(acl.rt.binary_get_function(binary, "other"), 107000, "no kernel named other")
    stop = ok(acl.rt.binary_get_function(binary, "stop"))
    refused(acl.rt.launch_kernel(stop, 0, 0, 0, 0), 107000, "0 blocks")
    refused(acl.rt.launch_kernel(stop, 1, 0, 8, 0), 100000, "NULL")
    freed = Tensor([0]).address
    ok(acl.rt.free(freed))
    assert acl.rt.launch_kernel(stop, 1, freed, 8, 0) != 0
    ok(acl.rt.launch_kernel(stop, 1, 0, 0, 0))
    refused(acl.rt.synchronize_stream(0), 507035, "trap")
