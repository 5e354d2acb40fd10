"""intel_extension_for_tensorflow. Importing it adds a device, so only children do."""

import importlib
import os

import numpy as np
import pytest
import tensorflow as tf

import npu_device
from tensorflow_runs import Recording, forked, in_child, query

random = np.random.default_rng(0)
X, W, B = (random.normal(size=s).astype(np.float32) for s in ((2, 8, 8, 16), (3, 3, 16, 16), 16))


def load():
    return importlib.import_module("intel_extension_for_tensorflow")


def layers(x, w, b):
    y = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, w / 12, 1, "SAME", name="conv"), b))
    return tf.tanh(tf.sin(tf.transpose(y, [0, 2, 1, 3])) + x, name="tanh")


def run(config=(), backend="GPU", **environment):
    def child():
        itex = load()
        itex.set_backend(backend, itex.ConfigProto(**dict(config)))
        inputs = [tf.identity(each) for each in (X, W, B)]
        function = tf.function(lambda *each: [layers(*each), tf.linalg.band_part(each[0], 1, 1)])
        with Recording() as seen:
            result = function(*inputs)[0]
            tf.exp(tf.exp(result))
        with tf.device("CPU"):
            seen.error = np.abs(result - layers(X, W, B)).max()
        seen.size = seen.kernel("conv")["bytes_written"] // X.size
        assert "XPU" in result.device and not seen.host_ops
        return seen

    return in_child(child, **environment)


def graph(**fields):
    return {"graph_options": fields}


def test_each_toggle_switches_a_pass_and_the_api_beats_the_environment():
    plain = run()
    assert plain.error < 1e-5 and plain.size == 4 and plain.kernel("conv")["duration_ns"]
    for config, environment, change in [
        (graph(remapper="OFF"), {}, 1),
        (graph(remapper="ON"), {"ITEX_REMAPPER": "0"}, 0),
        (graph(), {"ITEX_LAYOUT_OPT": "0"}, 1),
        ({"gpu_options": {"onednn_graph": "ON"}}, {}, -1),
    ]:
        seen = run(config, **environment)
        assert np.sign(len(seen.kernels) - len(plain.kernels)) == change, (config, environment)
        assert seen.error < 1e-5
    assert max(plain.launches_between_waits()) > 1
    assert max(run(ITEX_SYNC_EXEC="1").launches_between_waits()) == 1
    untimed = run(backend="cpu")
    assert untimed.error < 1e-5 and untimed.kernel("conv")["duration_ns"] is None


def test_mixed_precision(tmp_path):
    half = run(
        {"debug_options": {"auto_mixed_precision_log_path": str(tmp_path / "log")}},
        ITEX_AUTO_MIXED_PRECISION="1",
    )
    assert half.size == 2 and 1e-5 < half.error < 6e-3
    (before,) = tmp_path.glob("log/graphdef_preop_*.pb")
    assert "Conv2D" in [n.op for n in tf.compat.v1.GraphDef.FromString(before.read_bytes()).node]
    assert len(list(tmp_path.glob("log/graph_AutoMixedPrecision_*.om"))) == 1

    def mixed(environment, **fields):
        options = graph(auto_mixed_precision="ON", auto_mixed_precision_options=fields)
        return run(options, **{f"ITEX_AUTO_MIXED_PRECISION_{k}": v for k, v in environment.items()})

    brain = mixed({"DATA_TYPE": "float16", "ALLOWLIST_ADD": "Sin, AddV2"}, data_type="BFLOAT16")
    assert brain.size == 2 and 6e-3 < brain.error < 0.05
    assert brain.kernel("tanh")["bytes_written"] < half.kernel("tanh")["bytes_written"]
    assert mixed({}, allowlist_remove="Conv2D").size == 4
    forced = mixed({"UNSAFE_FORCE_ALL": "1"}, denylist_add="Conv2D")
    assert (forced.size, forced.kernel("tanh")["bytes_written"]) == (4, X.nbytes // 2)


@forked
def test_the_backend_is_set_once():
    itex = load()
    assert itex.get_backend() == "GPU"
    os.environ["ITEX_XPU_BACKEND"] = "auto"
    assert itex.get_backend() == "AUTO"
    with pytest.raises(ValueError, match="one of GPU, NPU, AUTO, CPU"):
        itex.set_backend("TPU")
    with pytest.raises(TypeError, match="ConfigProto"):
        itex.set_backend("GPU", itex.GraphOptions())
    os.environ["ITEX_REMAPPER"] = "maybe"
    with pytest.raises(ValueError, match="ITEX_REMAPPER is 'maybe'"):
        itex.set_backend("GPU")
    del os.environ["ITEX_REMAPPER"]
    itex.set_backend("npu")
    with pytest.warns(RuntimeWarning, match="called before"):
        itex.set_backend("NPU")
    with pytest.raises(ValueError, match="cannot change"):
        itex.set_backend("CPU")
    with tf.device("/xpu:0"):
        assert tf.exp(X).device.endswith("XPU:0")
    with pytest.warns(RuntimeWarning, match="has started"):
        itex.set_backend("NPU")
    with pytest.warns(RuntimeWarning, match="has started"):
        itex.set_config(itex.ConfigProto())
    assert itex.get_backend() == "NPU"


@forked
def test_messages_operators_and_both_device_types_in_one_process():
    itex = load()
    config = itex.ConfigProto(graph_options=itex.GraphOptions(onednn_graph=itex.ON))
    config.graph_options.layout_opt = itex.OFF
    assert str(config) == "graph_options {\n  onednn_graph: ON\n  layout_opt: OFF\n}\n"
    itex.set_config(config)
    assert itex.get_config() == config
    assert (
        itex.__version__ in itex.version.GIT_VERSION and "none" in itex.version.ONEDNN_GIT_VERSION
    )

    npu_device.open()
    with pytest.raises(ValueError, match="cannot share a process"):
        itex.set_backend("CPU")

    @tf.function
    def both(x):
        with tf.device("/xpu:0"):
            y = tf.exp(itex.ops.gelu(x), name="xpu")
        with tf.device("/NPU:1"):
            return tf.math.log(y + 1, name="npu")

    with tf.device("CPU"):
        expected = np.log(np.exp(tf.nn.gelu(X)) + 1)
    with Recording() as seen:
        np.testing.assert_allclose(both(X), expected, atol=1e-5)
    assert [seen.kernel(name)["device"] for name in ("xpu", "npu")] == [0, 1]

    kernel, bias = (tf.keras.Variable(1.0, name=name) for name in ("kernel", "bias"))
    optimizer = itex.ops.AdamWithWeightDecayOptimizer(weight_decay_rate=0.5, learning_rate=0.5)
    optimizer.apply_gradients([(tf.constant(0.0), kernel), (tf.constant(0.0), bias)])
    assert (kernel.numpy(), bias.numpy()) == (0.75, 1)
    assert not query("SELECT * FROM kernels WHERE failure NOT NULL")
