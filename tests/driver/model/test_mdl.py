"""`atc --framework=5`, and its models through `acl.mdl`, against NumPy."""

import ctypes
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import acl
import onnx_model
from acl import mdl
from onnx_model import node

RANDOM = np.random.default_rng(0)
W = np.arange(30, dtype=np.float32).reshape(6, 5) % 7 / 4 - 0.75
EXACT = "--precision_mode=must_keep_origin_dtype"
FIXED = "--input_shape=x:2,3,6;bias:2,1,5"
BATCHES = ["--input_shape=x:-1,3,6;bias:-1,1,5", "--dynamic_batch_size=1,4,2"]
DTYPES = {0: np.float32, 1: np.float16, 3: np.int32, 9: np.int64}
INVALID, NOT_DYNAMIC, BAD_BUFFER, BAD_ID = 100000, 100019, 145000, 145003

DENSE = onnx_model.model(
    [
        node("MatMul", ["x", "w"], ["product"], "dense"),
        node("Add", ["product", "bias"], ["sum"], "shift"),
        node("Softmax", ["sum"], ["y"], "share"),
    ],
    {"x": (np.float32, ["batch", "rows", 6]), "bias": (np.float32, ["batch", 1, 5])},
    ["y"],
    {"w": W},
)
IMAGE = onnx_model.model([node("Neg", ["x"], ["y"])], {"x": (np.float32, [1, 2, 4, 4])}, ["y"])


def dense_case(batch, rows=3):
    x = RANDOM.standard_normal((batch, rows, 6), np.float32)
    bias = RANDOM.standard_normal((batch, 1, 5), np.float32)
    powers = np.exp(x.astype(np.float64) @ W + bias)
    return [x, bias], powers / powers.sum(-1, keepdims=True)


def ok(result):
    *values, ret = result if isinstance(result, tuple) else [result]
    assert ret == 0, acl.get_recent_err_msg()
    return values[0] if len(values) == 1 else values


def fails(result, code, text):
    assert (result[-1] if isinstance(result, tuple) else result) == code
    assert text in acl.get_recent_err_msg()


def atc(folder, *flags, model=DENSE):
    (folder / "m.onnx").write_bytes(model)
    command = ["atc", "--model=m.onnx", "--framework=5", "--output=out/m", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def om(tmp_path):
    def convert(*flags, model=DENSE):
        result = atc(tmp_path, *flags, model=model)
        assert result.stdout.splitlines()[-1].startswith("ATC run success"), result.stdout
        return str(tmp_path / "out/m.om")

    ok(acl.init())
    ok(acl.rt.set_device(0))
    yield convert
    ok(acl.rt.reset_device(0))
    ok(acl.finalize())


class Session:
    """A description and two datasets for a loaded model."""

    def __init__(self, model):
        self.id, self.desc = model, mdl.create_desc()
        ok(mdl.get_desc(self.desc, model))
        self.inputs = self.dataset(mdl.get_num_inputs, mdl.get_input_size_by_index)
        self.outputs = self.dataset(mdl.get_num_outputs, mdl.get_output_size_by_index)
        self.call = (model, self.inputs, self.outputs)

    def dataset(self, count, size_of):
        dataset = mdl.create_dataset()
        for size in (size_of(self.desc, index) for index in range(count(self.desc))):
            buffer = acl.create_data_buffer(ok(acl.rt.malloc(size, 0)), size)
            assert mdl.add_dataset_buffer(dataset, buffer) == (dataset, 0)
        return dataset

    def write(self, arrays):
        for index, array in enumerate(arrays):
            address = acl.get_data_buffer_addr(mdl.get_dataset_buffer(self.inputs, index))
            ok(acl.rt.memcpy(address, array.nbytes, array.ctypes.data, array.nbytes, 1))

    def read(self, index=0):
        dims = ok(mdl.get_cur_output_dims(self.desc, index))["dims"]
        array = np.empty(dims, DTYPES[mdl.get_output_data_type(self.desc, index)])
        address = acl.get_data_buffer_addr(mdl.get_dataset_buffer(self.outputs, index))
        ok(acl.rt.memcpy(array.ctypes.data, array.nbytes, address, array.nbytes, 2))
        return array

    def run(self, arrays):
        self.write(arrays)
        ok(mdl.execute(*self.call))
        return self.read()

    def check(self, batch=2, rows=3):
        arrays, expected = dense_case(batch, rows)
        np.testing.assert_allclose(self.run(arrays), expected, rtol=1e-4)


def load(path):
    return Session(ok(mdl.load_from_file(path)))


def test_description(om):
    path = om(FIXED, "--input_format=ND")
    session, unloaded = load(path), mdl.create_desc()
    ok(mdl.unload(session.id))
    fails(mdl.get_input_dims(unloaded, 0), INVALID, "aclmdlGetDesc")
    ok(mdl.get_desc_from_file(unloaded, path))
    for desc in (session.desc, unloaded):
        assert (mdl.get_num_inputs(desc), mdl.get_num_outputs(desc)) == (2, 1)
        assert mdl.get_input_dims(desc, 1) == (
            {"name": "bias", "dimCount": 3, "dims": [2, 1, 5]},
            0,
        )
        assert ok(mdl.get_output_dims(desc, 0))["dims"] == [2, 3, 5]
        assert mdl.get_input_size_by_index(desc, 0) == 2 * 3 * 6 * 4
        assert (mdl.get_input_format(desc, 0), mdl.get_input_data_type(desc, 0)) == (2, 0)
        assert mdl.get_output_name_by_index(desc, 0) == "y"
        assert mdl.get_input_index_by_name(desc, "bias") == (1, 0)
        assert mdl.get_dynamic_batch(desc) == ({"batchCount": 0, "batch": []}, 0)
        assert mdl.get_input_dynamic_gear_count(desc, -1) == (0, 0)
        fails(mdl.get_output_dims(desc, 1), INVALID, "no output 1")
        fails(mdl.get_input_index_by_name(desc, "y"), INVALID, "no input y")
        ok(mdl.destroy_desc(desc))
        assert mdl.get_num_inputs(desc) == 0


def test_the_default_is_fp16_behind_fp32_ports(om):
    arrays, expected = dense_case(2)
    result = load(om(FIXED)).run(arrays)
    assert result.dtype == np.float32 and np.array_equal(result, result.astype(np.float16))
    np.testing.assert_allclose(result, expected, atol=5e-3)


@pytest.mark.parametrize("from_memory", [False, True])
def test_loading_into_the_callers_memory(om, from_memory):
    path = om(FIXED, EXACT)
    content = np.fromfile(path, np.uint8)
    source = (content.ctypes.data, content.size) if from_memory else (path,)
    query = mdl.query_size_from_mem if from_memory else mdl.query_size
    place = mdl.load_from_mem_with_mem if from_memory else mdl.load_from_file_with_mem
    work_size, weight_size = ok(query(*source))
    assert weight_size >= W.nbytes
    work, weights = (ok(acl.rt.malloc(size, 0)) for size in (work_size, weight_size))
    fails(place(*source, work, work_size, weights, 8), BAD_BUFFER, "weight memory has 8 bytes")
    free = acl.rt.get_mem_info(1)
    model = ok(place(*source, work, work_size, weights, weight_size))
    assert acl.rt.get_mem_info(1) == free
    content[:] = 0
    session = Session(model)
    session.check()
    ok(acl.rt.memset(weights, weight_size, 0, weight_size))
    ones = [np.ones((2, 3, 6), np.float32), np.ones((2, 1, 5), np.float32)]
    np.testing.assert_allclose(session.run(ones), 0.2, rtol=1e-5)


def test_unloading_returns_memory_and_ends_the_id(om):
    content = np.fromfile(om(FIXED), np.uint8)
    free = acl.rt.get_mem_info(1)
    model = ok(mdl.load_from_mem(content.ctypes.data, content.size))
    assert acl.rt.get_mem_info(1) < free
    ok(mdl.unload(model))
    assert acl.rt.get_mem_info(1) == free
    assert ok(mdl.load_from_mem(content.ctypes.data, content.size)) != model
    for stale in (model, 0):
        fails(mdl.unload(stale), BAD_ID, f"id {stale}")


def test_bad_files(om, tmp_path):
    content = np.fromfile(om(FIXED), np.uint8)
    fails(mdl.load_from_file(tmp_path / "none.om"), 145002, "none.om")
    fails(mdl.load_from_file(tmp_path / "m.onnx"), 100013, "m.onnx")
    fails(mdl.load_from_mem(content.ctypes.data, content.size - 1), 100013, "in memory")
    fails(mdl.load_from_mem(ok(acl.rt.malloc(64, 0)), 64), INVALID, "host memory")
    fails(mdl.load_from_file(None), INVALID, "path")


def test_async_runs_on_two_streams_outlive_the_model(om):
    model = ok(mdl.load_from_file(om(FIXED, EXACT)))
    runs = [(Session(model), ok(acl.rt.create_stream()), *dense_case(2)) for _ in range(2)]
    for session, _, arrays, _ in runs:
        session.write(arrays)
    for session, stream, _, expected in runs:
        ok(mdl.execute_async(*session.call, stream))
        assert not np.allclose(session.read(), expected)
    ok(mdl.unload(model))
    for session, stream, _, expected in runs:
        ok(acl.rt.synchronize_stream(stream))
        np.testing.assert_allclose(session.read(), expected, rtol=1e-4)


def test_threads_share_a_model(om):
    model, context = ok(mdl.load_from_file(om(FIXED, EXACT))), ok(acl.rt.get_context())

    def work(case):
        ok(acl.rt.set_context(context))
        np.testing.assert_allclose(Session(model).run(case[0]), case[1], rtol=1e-4)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [dense_case(2) for _ in range(16)]))


def test_bad_datasets(om):
    session = load(om(FIXED))
    fails(mdl.execute(session.id, session.outputs, session.outputs), BAD_BUFFER, "needs 2")
    fails(mdl.execute(session.id, 0, session.outputs), INVALID, "dataset")
    fails(mdl.set_dynamic_batch_size(session.id, session.inputs, 2, 1), NOT_DYNAMIC, "--dynamic_b")
    ok(acl.rt.set_device(1))
    fails(mdl.execute(*session.call), 107003, "on device 0")
    ok(acl.rt.reset_device(1))
    ok(acl.rt.set_device(0))
    buffer, host = mdl.get_dataset_buffer(session.inputs, 1), np.zeros(10, np.float32)
    ok(acl.update_data_buffer(buffer, acl.get_data_buffer_addr(buffer), 39))
    fails(mdl.execute(*session.call), BAD_BUFFER, "input 1 (bias): the buffer has 39 bytes")
    ok(acl.update_data_buffer(buffer, host.ctypes.data, 40))
    fails(mdl.execute(*session.call), 107000, "input 1 (bias)")
    ok(acl.rt.reset_device(0))


def test_a_fault_fails_one_run(om):
    gather = [node("Gather", ["w", "i"], ["y"], "pick")]
    model = onnx_model.model(gather, {"i": (np.int64, [1])}, ["y"], {"w": W})
    session = load(om(EXACT, model=model))
    session.write([np.array([6])])
    fails(mdl.execute(*session.call), 507011, "pick")
    assert np.array_equal(session.run([np.array([5])]), W[5:])


def test_dynamic_batch(om):
    session = load(om(*BATCHES, EXACT))
    assert ok(mdl.get_input_index_by_name(session.desc, "ascend_mbatch_shape_data")) == 2
    assert ok(mdl.get_dynamic_batch(session.desc))["batch"] == [1, 4, 2]
    assert ok(mdl.get_input_dims(session.desc, 0))["dims"] == [-1, 3, 6]
    assert ok(mdl.get_output_dims(session.desc, 0))["dims"] == [4, 3, 5]
    choose = [session.id, session.inputs]
    fails(mdl.execute(*session.call), INVALID, "aclmdlSetDynamicBatchSize")
    fails(mdl.set_dynamic_batch_size(*choose, 2, 3), INVALID, "no gear 3; it has 1; 4; 2")
    fails(mdl.set_dynamic_batch_size(*choose, 0, 1), INVALID, "index must be 2")
    for batch in (2, 4, 1):
        ok(mdl.set_dynamic_batch_size(*choose, 2, batch))
        session.check(batch)


def test_a_file_of_version_1_still_runs(om):
    """atc made it from DENSE with the flags BATCHES."""
    session = load(Path(__file__).parent / "v1/dense.om")
    for batch in (4, 1):
        ok(mdl.set_dynamic_batch_size(session.id, session.inputs, 2, batch))
        arrays, expected = dense_case(batch)
        np.testing.assert_allclose(session.run(arrays), expected, atol=5e-3)


def test_dynamic_dims(om):
    session = load(om("--input_shape=bias:-1,1,5;x:-1,-1,6", "--dynamic_dims=1,1,7;2,2,3", EXACT))
    count = ok(mdl.get_input_dynamic_gear_count(session.desc, -1))
    gears = ok(mdl.get_input_dynamic_dims(session.desc, -1, count))
    assert [gear["dims"] for gear in gears] == [[1, 7, 6, 1, 1, 5], [2, 3, 6, 2, 1, 5]]
    for gear in gears:
        ok(mdl.set_input_dynamic_dims(session.id, session.inputs, 2, gear))
        session.check(*gear["dims"][:2])


def test_dynamic_image_size(om):
    session = load(om("--input_shape=x:1,2,-1,-1", "--dynamic_image_size=3,5;8,2", model=IMAGE))
    assert ok(mdl.get_dynamic_hw(session.desc, -1))["hw"] == [[3, 5], [8, 2]]
    for height, width in [(8, 2), (3, 5)]:
        ok(mdl.set_dynamic_hw_size(session.id, session.inputs, 1, height, width))
        x = np.arange(2 * height * width, dtype=np.float32).reshape(1, 2, height, width)
        assert np.array_equal(session.run([x]), -x)


def test_ranges(om):
    session = load(om("--input_shape=x:1~3,2~3,6;bias:1~3,1,5", EXACT))
    assert mdl.get_num_inputs(session.desc) == 2
    fails(mdl.execute(*session.call), INVALID, "aclmdlSetDatasetTensorDesc")

    def describe(*shapes):
        for index, shape in enumerate(shapes):
            desc = acl.create_tensor_desc(0, shape, 2)
            ok(mdl.set_dataset_tensor_desc(session.inputs, desc, index))
            acl.destroy_tensor_desc(desc)

    for batch, rows in [(3, 2), (1, 3), (2, 2)]:
        describe([batch, rows, 6], [batch, 1, 5])
        session.check(batch, rows)
        desc = mdl.get_dataset_tensor_desc(session.outputs, 0)
        assert acl.get_tensor_desc_size(desc) == batch * rows * 5 * 4
    describe([4, 2, 6])
    fails(mdl.execute(*session.call), INVALID, "[4, 2, 6] of input x")


def test_chosen_outputs_and_types(om):
    flags = ["--out_nodes=dense:0;sum", "--output_type=dense:0:FP16;sum:INT32"]
    session = load(om(FIXED, EXACT, "--input_fp16_nodes=x", *flags))
    (x, bias), _ = dense_case(2)
    x = x.astype(np.float16)
    product = session.run([x, bias])
    assert product.dtype == np.float16
    np.testing.assert_allclose(product, x @ W, rtol=1e-3, atol=1e-5)
    assert np.array_equal(session.read(1), (x @ W + bias).astype(np.int32))


def test_modes_that_write_no_model(om, tmp_path):
    assert atc(tmp_path, FIXED, "--mode=3").returncode == 0
    assert not (tmp_path / "out").exists()
    subprocess.run(["atc", "--mode=1", "--om", om(*BATCHES), "--json=m.json"], cwd=tmp_path)
    graphs = json.loads((tmp_path / "m.json").read_text())["graphs"]
    assert [graph["outputs"][0]["shape"] for graph in graphs] == [[n, 3, 5] for n in (1, 4, 2)]
    assert any("dense" in each["name"] for each in graphs[0]["nodes"])


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--framework=3"], "tf2onnx"),
        (["--framework=0", "--weight=w"], "convert the model to ONNX"),
        (["--insert_op_conf=aipp.cfg"], "put the preprocessing into the ONNX model"),
        (["--model=none.onnx"], "none.onnx"),
        ([], "batch"),
        (["--input_shape=z:1;x:2,3,6;bias:2,1,5"], "z"),
        ([BATCHES[0]], "needs --dynamic_batch_size"),
        ([FIXED, BATCHES[1]], "with -1 in it"),
        ([*BATCHES, "--dynamic_dims=1,1;2,2"], "exclude each other"),
        ([BATCHES[0], "--dynamic_batch_size=1,2,1"], "gear 3 repeats gear 1"),
        ([BATCHES[0], "--dynamic_batch_size=1,0"], "'0' is not a size"),
        ([BATCHES[0], "--dynamic_dims=1,1;2"], "gear 2 has 1 sizes"),
        ([BATCHES[0], "--dynamic_dims=1,1;2,3"], "with bias as [3, 1, 5]"),
        (["--input_shape=x:1,-1,6;bias:1,1,5", BATCHES[1]], "only the first dimension"),
        (["--input_shape=x:1~20,1~20,6;bias:1,1,5"], "more than 100"),
        ([FIXED, "--precision_mode=fast"], "force_fp16"),
        ([FIXED, EXACT, "--precision_mode_v2=fp16"], "exclude each other"),
        ([FIXED, "--output_type=FP17"], "FP17"),
        ([FIXED, "--output_type=dense:0:FP16"], "names no output"),
        ([FIXED, "--out_nodes=dense:1"], "dense:1"),
        ([FIXED, "--input_fp16_nodes=y"], "no float input y"),
        ([FIXED, "--input_format=CHW"], "CHW"),
    ],
)
def test_atc_refuses(flags, cause, tmp_path):
    result = atc(tmp_path, *flags)
    assert result.returncode in (1, 2) and "ATC run failed" in result.stdout
    assert cause in result.stdout.split("ATC run failed")[1]
    assert not (tmp_path / "out").exists()


def test_media_calls_say_that_they_are_not_supported():
    library = ctypes.CDLL("libacl_dvpp.so")
    library.acldvppCreatePicDesc.restype = ctypes.c_void_p
    assert library.acldvppCreatePicDesc() is None
    assert "not supported" in acl.get_recent_err_msg()
    fails(library.aclmdlDestroyAIPP(None), 200001, "not supported")


def test_a_captured_run_replays_on_any_stream(om):
    session = load(om(FIXED, EXACT))
    first, second = ok(acl.rt.create_stream()), ok(acl.rt.create_stream())
    ok(mdl.ri_capture_begin(first, 0))
    ok(mdl.execute_async(*session.call, first))
    captured = ok(mdl.ri_capture_end(first))
    ok(acl.rt.destroy_stream(first))
    for stream in (second, 0):
        arrays, expected = dense_case(2)
        session.write(arrays)
        ok(mdl.ri_execute_async(captured, stream))
        ok(acl.rt.synchronize_stream(stream))
        np.testing.assert_allclose(session.read(), expected, rtol=1e-4)
