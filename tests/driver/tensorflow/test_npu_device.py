"""Opening the NPU, its options, the loop size, fallbacks and misuse."""

import importlib
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import npu_device as npu
from tensorflow_runs import Recording, forked, in_child

X = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)


@forked
def test_opening():
    with pytest.raises(RuntimeError, match=r"call npu_device.open\(\)"):
        npu.distribute.all_reduce(1.0)
    with pytest.raises(ValueError, match="no device 8"):
        npu.open(8)
    for variables, error, text in [
        ({"RANK_SIZE": "2"}, RuntimeError, "aclsim launch -n 2"),
        ({"RANK_SIZE": "2", "CM_WORKER_SIZE": "2"}, ValueError, "not both"),
        ({"ASCEND_DEVICE_ID": "first"}, ValueError, "ASCEND_DEVICE_ID is 'first'"),
    ]:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(error, match=text):
            for name, value in variables.items():
                patch.setenv(name, value)
            npu.open()
    os.environ["ASCEND_DEVICE_ID"] = "3"
    handle = npu.open().as_default()
    assert npu.open() is npu.open(3) is handle
    with pytest.raises(RuntimeError, match="device 3 is already open"):
        npu.open(0)
    with pytest.raises(RuntimeError, match=r"before npu_device.open\(\)"):
        npu.global_options().precision_mode = "force_fp16"
    with Recording() as seen:
        y = tf.exp(X)
    assert y.device == handle.name()
    assert [kernel["device"] for kernel in seen.kernels] == [3]
    assert (handle.worker_id, handle.workers_num, handle.is_cluster_worker()) == (0, 1, False)
    assert npu.distribute.all_reduce(y) is y


@forked
def test_opening_after_tensorflow_has_started():
    tf.constant(1)
    with pytest.raises(RuntimeError, match="before making any tensor"):
        npu.open()
    with pytest.raises(RuntimeError, match="before making any tensor"):
        import intel_extension_for_tensorflow  # noqa: F401


@forked
def test_a_tensorflow_that_cannot_work_is_refused_at_import():
    tf.__version__ = "2.15.1"
    with pytest.raises(ImportError, match=r"2.15.1 is too old.*pip install"):
        importlib.reload(sys.modules["aclsim_tensorflow"])
    sys.modules["tensorflow"] = None
    with pytest.raises(ImportError, match="pip install"):
        importlib.reload(sys.modules["aclsim_tensorflow"])


@forked
def test_bad_options(capfd):
    options = npu.global_options()
    with pytest.raises(ValueError, match="did you mean precision_mode"):
        options.precison_mode = "force_fp16"
    with pytest.raises(ValueError, match="one of input, output, all"):
        options.dump_config.dump_mode = "both"
    with pytest.raises(TypeError, match="takes a bool"):
        options.dump_config.enable_dump = "yes"
    with pytest.raises(ValueError, match="from 1"):
        npu.set_npu_loop_size(0)
    options.precision_mode, options.precision_mode_v2 = "force_fp16", "fp16"
    with pytest.raises(ValueError, match="not both"):
        npu.open()
    options.precision_mode, options.modify_mixlist = None, Path("lists.json")
    Path("lists.json").write_text('{"white-list": {"to-add": ["MatMull"]}}')
    with pytest.raises(ValueError, match="no operator MatMull"):
        npu.open()
    options.modify_mixlist, options.op_debug_level = None, 3
    npu.open(), npu.open()
    tf.constant(1.0)
    said = capfd.readouterr().err
    assert said.count("op_debug_level has no effect") == 1 and "NUMA" not in said


def three_products(mode, lists=None):
    npu.global_options().precision_mode = mode
    if lists:
        Path("lists.json").write_text("\ufeff" + json.dumps(lists))
        npu.global_options().modify_mixlist = "lists.json"
    npu.open()

    @tf.function
    def function(x):
        y = tf.matmul(x, x, name="first")
        with npu.keep_dtype_scope():
            y = tf.matmul(y, x, name="kept")
        return tf.matmul(y, x, name="last")

    with Recording() as seen:
        np.testing.assert_allclose(function(X), X @ X @ X @ X, atol=4)
    return [seen.kernel(name)["bytes_written"] // X.size for name in ("first", "kept", "last")]


def test_precision_modes_spare_a_kept_operator():
    assert in_child(three_products, None) == [4, 4, 4]
    assert in_child(three_products, "force_fp16") == [2, 4, 2]
    for change, widths in ("Conv2D", [2, 4, 2]), ("MatMul", [4, 4, 4]):
        lists = {"white-list": {"to-remove": [change]}, "black-list": {"to-remove": ["MatMul"]}}
        assert in_child(three_products, "allow_mix_precision", lists) == widths


def test_dumps_and_profiles(tmp_path):
    def run():
        dump, profiling = npu.global_options().dump_config, npu.global_options().profiling_config
        dump.enable_dump, dump.dump_path, dump.dump_layer = True, tmp_path / "dump", "product"
        profiling.enable_profiling = True
        profiling.profiling_options = json.dumps({"output": str(tmp_path), "task_trace": "on"})
        npu.open()
        tf.function(lambda x: tf.exp(tf.matmul(x, x, name="product") / 64))(X)

    in_child(run)
    (dumped,) = (tmp_path / "dump").rglob("*.npy")
    np.testing.assert_allclose(np.load(dumped), X @ X, atol=1e-4)
    assert any("product" in path.read_text() for path in tmp_path.glob("PROF_*/**/*.csv"))


@forked
def test_the_loop_size_sets_the_steps_between_waits():
    npu.open()
    total = tf.Variable(np.zeros(64, np.float32))

    @tf.function
    def loop(batches, steps):
        for _ in tf.range(steps):
            total.assign_add(next(batches))

    for size, kind in (1, tf.int32), (4, tf.int64), (12, tf.int32):
        npu.set_npu_loop_size(size)
        batches, steps = iter(tf.data.Dataset.from_tensor_slices(X)), tf.constant(12, kind)
        loop(batches, steps)
        total.assign(X[0])
        with Recording() as seen:
            loop(batches, steps)
        assert seen.launches_between_waits() == [size] * (12 // size)
        np.testing.assert_allclose(total, X[0] + X[12:24].sum(0), atol=1e-5)


@forked
def test_fallbacks_are_counted_and_misuse_is_explained(capfd):
    npu.open()

    @tf.function(jit_compile=True)
    def inverses(x, count):
        for _ in tf.range(count):
            x = tf.linalg.inv(x) * 2
        return x

    with Recording() as seen:
        np.testing.assert_allclose(inverses(tf.eye(2), tf.constant(3)), np.eye(2) * 2)
        tf.function(tf.math.lgamma)(X)
        tf.math.digamma(X)
        with tf.device("CPU"):
            tf.math.digamma(X)
    assert seen.host_ops == {"MatrixInverse": 3, "Lgamma": 1, "Digamma": 1}
    assert capfd.readouterr().err.count("jit_compile is ignored") == 1

    variable = tf.Variable([[4.0], [6.0]])

    def divide():
        variable.scatter_div(tf.IndexedSlices([[2.0]], [1]))

    for call in divide, tf.function(divide):
        with pytest.raises(tf.errors.UnimplementedError, match="create the variable under"):
            call()
    with tf.device("CPU"):
        variable = tf.Variable([[4.0], [6.0]])
    divide()
    tf.function(divide)()
    assert variable.numpy().tolist() == [[4], [1.5]]

    exact = tf.nn.gelu(X.astype(np.float64))
    np.testing.assert_allclose(npu.ops.gelu(X), exact, atol=1e-5)
    np.testing.assert_allclose(tf.function(npu.ops.gelu)(X), X / (1 + np.exp(-1.702 * X)), 1e-4)
