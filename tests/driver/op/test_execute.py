"""Single operators through the public API: finding a model, and running it."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import acl
import npu
from acl._binding import INT, POINTER, SIZE, TEXT, bind
from single_op import Tensor, add, atc, attr, entry, execute, lists, load, ok, on_device, refused
from single_op import tensor as spec

INVALID, REPEATED, MALFORMED, UNREADABLE, NOT_FOUND = 100000, 100002, 100013, 100014, 100024
VERSION_1 = Path(__file__).parent / "v1"
A = np.arange(128, dtype=np.int32).reshape(8, 16)
X = np.arange(12, dtype=np.float32).reshape(3, 4)

device = pytest.fixture(autouse=True)(on_device)


def add_operands(array=A, **options):
    return [Tensor(array, **options), Tensor(array * 3, **options)], [Tensor(array * 0, **options)]


def reduce_sum(**axes):
    return entry(
        "ReduceSum", [spec("float", [3, 4]), spec("int32", [1], **axes)], [spec("float", [3])]
    )


def make_const(tensor):
    ok(acl.set_tensor_const(tensor.desc, tensor.array.ctypes.data, tensor.array.nbytes))
    return tensor


def place_on_host(tensor):
    ok(acl.set_tensor_place_ment(tensor.desc, 1))
    ok(acl.update_data_buffer(tensor.buffer, tensor.array.ctypes.data, tensor.array.nbytes))
    return tensor


def test_version_1_models_still_run():
    ok(acl.op.set_model_dir(VERSION_1))
    inputs, outputs = add_operands()
    ok(execute("Add", inputs, outputs))
    assert_array_equal(outputs[0].read(), A * 4)

    total, attrs = Tensor(np.zeros(3, np.float32), shape=[-1, 1]), acl.op.create_attr()
    ok(acl.op.set_attr_bool(attrs, "keep_dims", True))
    ok(execute("ReduceSum", [Tensor(X), make_const(Tensor([1], np.int32))], [total], attrs))
    assert_array_equal(total.read(), X.sum(1))

    rows = np.arange(8192, dtype=np.float32).reshape(8, 1024)
    inputs, outputs = add_operands(rows)
    ok(execute("TwiceAdd", inputs, outputs))
    assert_array_equal(outputs[0].read(), rows * 5)


def test_a_miss_names_the_nearest_model_and_the_field(tmp_path):
    load(tmp_path, add("float16", [2]), add())
    nearest = "1_Add_3_2_8_16"
    refused(execute("Sub", *add_operands()), NOT_FOUND, "no model of type Sub")
    refused(execute("Add", *add_operands(A[:4])), NOT_FOUND, nearest, "shape [4, 16] in the call")
    refused(execute("Add", *add_operands(dtype="f4")), NOT_FOUND, nearest, "type float32")
    refused(execute("Add", *add_operands(layout=0)), NOT_FOUND, "format NCHW in the call")
    inputs, outputs = add_operands()
    refused(execute("Add", inputs[:1], outputs), NOT_FOUND, "the call has 1 inputs")
    attrs = acl.op.create_attr()
    ok(execute("Add", inputs, outputs, attrs))
    ok(acl.op.set_attr_list_int(attrs, "axes", [1, 2]))
    refused(execute("Add", inputs, outputs, attrs), NOT_FOUND, "axes is [1, 2] in the call")


def test_every_attribute_type_matches_its_json_form(tmp_path):
    values = {"bool": True, "int": -(2**40), "float": 0.1, "string": "é", "data_type": 1}
    values |= {"list_bool": [True, False], "list_int": [], "list_float": [1.5, 2]}
    values |= {"list_string": ["a", "b"], "list_list_int": [[1], [2, 3]], "list_data_type": [0]}
    described = [attr(kind, kind, value) for kind, value in values.items()]
    load(tmp_path, {**add(), "attr": described})
    attrs = acl.op.create_attr()
    ok(acl.op.set_attr_int(attrs, "float", 7))
    for kind, value in reversed(values.items()):
        refused(execute("Add", *add_operands(), attrs), NOT_FOUND, "attribute")
        ok(getattr(acl.op, f"set_attr_{kind}")(attrs, kind, value))
    ok(execute("Add", *add_operands(), attrs))


def test_bad_handles_and_sizes_change_nothing(tmp_path):
    load(tmp_path, add())
    inputs, outputs = add_operands()
    stale = acl.create_tensor_desc(3, [8, 16], 2)
    acl.destroy_tensor_desc(stale)
    for bad in (0, stale, inputs[0].buffer, 0x1234):
        descs, *rest = lists(inputs, outputs)
        refused(acl.op.execute("Add", [descs[0], bad], *rest, 0, 0), INVALID, "input 1")
    refused(execute("Add", inputs, outputs, stale), INVALID, "attribute set")
    ok(acl.update_data_buffer(outputs[0].buffer, outputs[0].address, 511))
    refused(execute("Add", inputs, outputs), INVALID, "output 0", "512 bytes", "only 511")
    ok(acl.update_data_buffer(outputs[0].buffer, 0, 512))
    refused(execute("Add", inputs, outputs), INVALID, "NULL")
    assert not outputs[0].read().any()


def test_empty_outputs_need_no_model():
    ok(execute("Add", *add_operands(A[:0])))


def test_dynamic_shapes(tmp_path):
    load(tmp_path, add("int32", [-1, 16], shape_range=[[2, 6]]), add("float", [-2]))
    result = Tensor(A * 0, shape=[-1, 16])
    for rows in (3, 6, 2):
        ok(execute("Add", add_operands(A[:rows])[0], [result]))
        assert result.dims() == [rows, 16]
        assert_array_equal(result.read()[:rows], A[:rows] * 4)
    refused(execute("Add", *add_operands()), NOT_FOUND, "range for dimension 0 is [2, 6]")
    refused(execute("Add", *add_operands(shape=[-1, 16])), INVALID, "needs its real shape")
    result = Tensor(X * 0, shape=[-2])
    ok(execute("Add", [Tensor(X), Tensor(X[0])], [result]))
    assert result.dims() == [3, 4]
    assert_array_equal(result.read(), X + X[0])


@pytest.mark.parametrize("place", [lambda axes: axes, make_const, place_on_host])
def test_axes_may_lie_on_the_device_in_the_descriptor_or_on_the_host(place, tmp_path):
    load(tmp_path, reduce_sum())
    total = Tensor(np.zeros(3, np.float32))
    ok(execute("ReduceSum", [Tensor(X), place(Tensor([1], np.int32))], [total]))
    assert_array_equal(total.read(), X.sum(1))


def test_a_models_constant_must_match(tmp_path):
    load(tmp_path, reduce_sum(is_const=True, const_value=[1]))
    x, total = Tensor(X), [Tensor(np.zeros(3, np.float32))]
    refused(execute("ReduceSum", [x, Tensor([1], "i4")], total), NOT_FOUND, "aclSetTensorConst")
    refused(execute("ReduceSum", [x, make_const(Tensor([0], "i4"))], total), NOT_FOUND, "value")
    ok(execute("ReduceSum", [x, place_on_host(Tensor([1], "i4"))], total))


@pytest.mark.parametrize("place", [make_const, place_on_host])
def test_host_data_is_taken_at_the_call(place, tmp_path):
    load(tmp_path, add())
    (x, y), outputs = add_operands()
    ok(acl.rt.memset(y.address, 512, 0, 512))
    ok(execute("Add", [x, place(y)], outputs))
    y.array[:] = 0
    assert_array_equal(outputs[0].read(), A * 4)


def test_handles_outlive_their_descriptors(tmp_path):
    load(tmp_path, add())
    inputs, outputs = add_operands()
    in_descs, in_buffers, out_descs, out_buffers = lists(inputs, outputs)
    refused(acl.op.create_handle("Mul", in_descs, out_descs, 0), NOT_FOUND)
    handle = ok(acl.op.create_handle("Add", in_descs, out_descs, 0))
    for desc in in_descs + out_descs:
        acl.destroy_tensor_desc(desc)
    ok(acl.op.execute_with_handle(handle, in_buffers, out_buffers, 0))
    assert_array_equal(outputs[0].read(), A * 4)
    refused(acl.op.execute_with_handle(handle, in_buffers[:1], out_buffers, 0), INVALID, "2 inputs")
    acl.op.destroy_handle(handle)
    refused(acl.op.execute_with_handle(handle, in_buffers, out_buffers, 0), INVALID)


def test_compiling_and_inferring_need_no_file():
    inputs, outputs = add_operands()
    call = lists(inputs, outputs)
    ok(acl.op.compile_and_execute("Sub", *call, 0, 0, 0, None, 0))
    assert_array_equal(outputs[0].read(), A * -2)
    refused(acl.op.compile_and_execute("Nothing", *call, 0, 0, 0, None, 0), NOT_FOUND, "Nothing")
    refused(acl.op.compile("Mul", call[0], call[2], 0, 0, 1, "mul.py"), 200001, "mul.py")
    ok(acl.op.compile("Mul", call[0], call[2], 0, 0, 0, None))
    ok(execute("Mul", inputs, outputs))
    assert_array_equal(outputs[0].read(), A * A * 3)

    result = Tensor(X, shape=[-2])
    operands = lists([Tensor(X), Tensor([0], np.int64)])
    ok(acl.op.infer_shape("ReduceSum", *operands, 1, [result.desc], 0))
    assert result.dims() == [4]


def test_cast(tmp_path):
    attrs = [attr("truncate", "bool", False), attr("dst_type", "int", 1)]
    load(tmp_path, entry("Cast", [spec("float", [3, 4])], [spec("half", [3, 4])], attr=attrs))
    source, result = Tensor(X / 7), Tensor(X, np.float16)
    ok(acl.op.cast(source.desc, source.buffer, result.desc, result.buffer, 0, 0))
    assert_array_equal(result.read(), (X / 7).astype(np.float16))


def test_pow_and_softmax_with_default_attributes(tmp_path):
    rows = spec("float32", [3, 4])
    load(tmp_path, {**add(shape=[2, 2]), "op": "Pow"}, entry("SoftmaxV2", [rows], [rows]))
    base, power, result = np.int32([[2, -3], [7, 5]]), np.int32([[9, 3], [0, 9]]), Tensor(A[:2, :2])
    ok(execute("Pow", [Tensor(base), Tensor(power)], [result]))
    assert_array_equal(result.read(), base**power)
    result = Tensor(X)
    ok(execute("SoftmaxV2", [Tensor(X)], [result], acl.op.create_attr()))
    assert_allclose(result.read(), np.exp(X) / np.exp(X).sum(1, keepdims=True), rtol=1e-5)


def test_formats_stand_in_for_layout_attributes():
    nchw, nhwc = 0, 1
    image = np.arange(27, dtype=np.float16).reshape(1, 3, 3, 3)
    weights = np.float16([[1, 0, 2], [0, 1, 0], [-1, 1, 1]])
    inputs = [Tensor(image, layout=nhwc), Tensor(weights.reshape(3, 3, 1, 1), layout=nchw)]
    result = Tensor(image, layout=nhwc)
    ok(acl.op.compile_and_execute("Conv2D", *lists(inputs, [result]), 0, 0, 0, None, 0))
    assert_array_equal(result.read(), image @ weights.T)


@pytest.mark.parametrize("transposed", [False, True])
def test_blas(transposed, tmp_path):
    rng = np.random.default_rng(1)
    a, b, c = (rng.integers(-4, 5, size).astype("f2") for size in [(5, 7), (7, 3), (5, 3)])
    operands = [Tensor(value, "f2") for value in (a.T if transposed else a, b, c, 2, -1)]
    specs = [spec("half", list(operand.array.shape)) for operand in operands]
    attrs = [attr("transpose_a", "bool", transposed), attr("transpose_b", "bool", False)]
    load(tmp_path, entry("GEMM", specs, [specs[2]], attr=attrs))
    pa, pb, pc, alpha, beta = (operand.address for operand in operands)
    head = (int(transposed), 0, 0, 5, 3, 7)
    refused(acl.blas.hgemm(*head, alpha, pa, 99, pb, -1, beta, pc, -1, 0, 0), INVALID, "leading")
    refused(acl.blas.hgemm(*head, 0, pa, -1, pb, -1, beta, pc, -1, 0, 0), INVALID, "NULL")
    ok(acl.blas.gemm_ex(*head, alpha, pa, -1, 1, pb, 3, 1, beta, pc, 3, 1, 0, 0))
    assert_array_equal(operands[2].read(), 2 * a @ b - c)
    handle = ok(acl.blas.create_handle_for_gemm_ex(*head, 1, 1, 1, 0))
    ok(acl.op.execute_with_handle(handle, lists(operands)[1], [operands[2].buffer], 0))
    assert_array_equal(operands[2].read(), c)


@pytest.mark.parametrize("transposed", [False, True])
def test_integer_and_vector_products(transposed, tmp_path):
    rng = np.random.default_rng(2)
    a, x, y = (rng.integers(-128, 128, size) for size in [(5, 70), (70, 1), (5, 1)])
    operands = [Tensor(a.T if transposed else a, "i1"), Tensor(x, "i1")]
    operands += [Tensor(value, "i4") for value in (y, 3, -2)]
    specs = [spec(t.array.dtype.name, list(t.array.shape)) for t in operands]
    attrs = [attr("transpose_a", "bool", transposed), attr("transpose_b", "bool", False)]
    load(tmp_path, entry("GEMM", specs, [specs[2]], attr=attrs))
    pa, px, py, alpha, beta = (operand.address for operand in operands)
    turn, i8, i32 = int(transposed), 2, 3
    handle = ok(acl.blas.create_handle_for_gemv_ex(turn, 5, 70, i8, i8, i32, 0))
    for call, *arguments in [
        (acl.blas.s8gemm, turn, 0, 0, 5, 1, 70, alpha, pa, -1, px, -1, beta, py, -1, 0, 0),
        (acl.blas.gemv_ex, turn, 5, 70, alpha, pa, -1, i8, px, 1, i8, beta, py, 1, i32, 0, 0),
        (acl.op.execute_with_handle, handle, lists(operands)[1], [operands[2].buffer], 0),
    ]:
        ok(call(*arguments))
        y = 3 * a @ x - 2 * y
        assert_array_equal(operands[2].read(), y)


def test_compile_options_are_kept_or_refused():
    put, get = bind("aclSetCompileopt", INT, TEXT), bind("aclGetCompileopt", INT, POINTER, SIZE)
    precision, cores, jit = 0, 1, 10
    text = np.zeros(8, np.uint8)
    ok(put(jit, "disable"))
    refused(get(jit, text.ctypes.data, 7), INVALID, "8 bytes")
    ok(get(jit, text.ctypes.data, 8))
    assert text.tobytes() == b"disable\0"
    ok(put(precision, "must_keep_origin_dtype"))
    refused(put(precision, "force_fp16"), 200006, "keeps its tensors' types")
    refused(put(cores, "4"), 200006, "--set")
    refused(get(cores, text.ctypes.data, 8), 200001, "not set")
    refused(put(17, "x"), INVALID)


def test_a_folder_loads_whole_and_once(tmp_path):
    refused(acl.op.set_model_dir(tmp_path / "none"), UNREADABLE, "none")
    atc(tmp_path, [add()])
    model = next((tmp_path / "models").iterdir()).read_bytes()
    (tmp_path / "z.om").write_bytes(model[:-1])
    refused(acl.op.set_model_dir(tmp_path), MALFORMED, "z.om", "cut off")
    refused(execute("Add", *add_operands()), NOT_FOUND)
    (tmp_path / "z.om").unlink()
    ok(acl.op.set_model_dir(tmp_path))
    refused(acl.op.set_model_dir(tmp_path), REPEATED)
    ok(execute("Add", *add_operands()))


def test_loading_from_memory():
    model = (VERSION_1 / "add.om").read_bytes()
    refused(acl.op.load(acl.util.bytes_to_ptr(b"IMOD" + model), 99), MALFORMED, "real hardware")
    ok(acl.op.load(acl.util.bytes_to_ptr(model), len(model)))
    ok(execute("Add", *add_operands()))


@pytest.mark.parametrize(
    "soc, code, notes", [("", 0, 1), ("ascend310", 0, 0), ("Ascend910B2", 100025, 0)]
)
def test_models_of_another_chip(soc, code, notes, tmp_path):
    atc(tmp_path, [add(), add("float")], "--soc_version=Ascend310")
    script = f"import acl; print(acl.op.set_model_dir({str(tmp_path)!r}), acl.get_recent_err_msg())"
    env = {**os.environ, "ACLSIM_SOC": soc}
    result = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert result.stdout.split()[0] == str(code)
    assert ("--soc_version=Ascend910B2" in result.stdout) == bool(code)
    assert result.stderr.count("note:") == notes


def test_threads_share_the_models(tmp_path):
    load(tmp_path, add("int32", [-2]))
    right = []

    def work(device_id):
        ok(acl.rt.set_device(device_id))
        for count in range(1, 40):
            values = A.ravel()[:count] + device_id
            inputs, outputs = add_operands(values)
            ok(execute("Add", inputs, outputs))
            right.append(np.array_equal(outputs[0].read(), values * 4))

    threads = [threading.Thread(target=work, args=(i,)) for i in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert right == [True] * 3 * 39


def test_the_numpy_helper():
    chip = npu.chip()
    result = chip.run("Add", npu.to_bf16(X), npu.const(npu.to_bf16(1.5)))
    assert_array_equal(npu.from_bf16(result), X + 1.5)
    assert chip.elapsed_us > 0
    with pytest.raises(npu.Refused, match="broadcast"):
        chip.run("Add", X, X.T)
