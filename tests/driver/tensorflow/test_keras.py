"""Whole training steps in both lines of Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras

import npu_device as npu
from tensorflow_runs import Recording, forked, in_child

import fashion_mnist  # isort: skip

both_lines = pytest.mark.parametrize("line", [keras, tf_keras], ids=["keras", "tf_keras"])
random = np.random.default_rng(0)
X, Y = random.normal(size=(2, 96, 8)).astype(np.float32)


def batches(line, model, x, y, size):
    """Trains, and gives the mean loss so far after each step."""
    losses = []
    note = line.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: losses.append(logs["loss"])
    )
    model.fit(x, y, size, shuffle=False, verbose=0, callbacks=[note])
    return np.diff(np.arange(len(losses) + 1) * [0, *losses])


def transformer(line):
    layers = line.layers
    tokens = layers.Input((8,), dtype="int32")
    x = layers.Embedding(20, 16)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x, use_causal_mask=True))
    x = x + layers.Dense(16)(layers.Dense(32, "gelu")(x))
    return line.Model(tokens, layers.Dense(20, "softmax")(x))


def follows_the_cpu(line, make, x, y, size, optimizer):
    def train(on_npu):
        if on_npu:
            npu.open()
        line.utils.set_random_seed(1)
        model = make(line)
        model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
        if not on_npu:
            return batches(line, model, x, y, size)
        with Recording() as seen:
            losses = batches(line, model, x, y, size)
        assert not seen.host_ops
        assert sum(kernel["engine"] in ("cube", "mixed") for kernel in seen.kernels) > len(losses)
        return losses

    actual = in_child(train, True, ACLSIM_CHECK="1")
    np.testing.assert_allclose(actual, in_child(train, False), atol=1e-3)
    return actual


@both_lines
def test_a_cnn_follows_the_cpu_with_no_fallback(line):
    if not fashion_mnist.FOLDER.exists():
        pytest.skip("dataset-fashion-mnist is not installed")
    x, y = (part[: 20 * 16] for part in fashion_mnist.load("t10k"))
    losses = follows_the_cpu(line, fashion_mnist.cnn, x, y, 16, "adam")
    assert len(losses) == 20 and losses[-5:].mean() < 0.7 * losses[0]


@both_lines
def test_a_transformer_follows_the_cpu_with_no_fallback(line):
    tokens = random.integers(0, 20, (12, 8), np.int32)
    follows_the_cpu(line, transformer, tokens, tokens, 4, "adam")


@both_lines
@forked
def test_a_token_outside_the_embedding_stops_fit(line):
    npu.open()
    model = line.Sequential([line.layers.Embedding(5, 4)])
    model.compile("sgd", "mse")
    with pytest.raises(tf.errors.OpError):
        model.fit(np.array([[9]]), np.ones((1, 1, 4), np.float32), verbose=0)


def dense(line, optimizer):
    line.utils.set_random_seed(1)
    model = line.Sequential([line.layers.Input((8,)), line.layers.Dense(8)])
    model.compile(optimizer, "mse")
    return model


@both_lines
@forked
def test_loss_scaling_in_both_overflow_modes(line):
    npu.open()
    line.mixed_precision.set_global_policy("mixed_float16")

    def step(scaler, scale):
        """Whether the weights moved, and the new scale over the old."""
        optimizer = scaler(line.optimizers.SGD(), initial_scale=scale)
        model = dense(line, optimizer)
        before = model.get_weights()[0]
        model.train_on_batch(X, Y)
        moved = not np.array_equal(before, model.get_weights()[0])
        if scaler is ours:
            assert optimizer.last_step_finite == moved and isinstance(optimizer, ours)
            assert optimizer.iterations == 1 or npu.is_inf_nan_enabled()
            return moved, float(optimizer.loss_scale) / scale
        npu.train.optimizer._overflow.all_finite([])  # clears the status
        return moved, float(
            optimizer.dynamic_scale if line is keras else optimizer.loss_scale
        ) / scale

    ours, stock = npu.train.optimizer.NpuLossScaleOptimizer, line.mixed_precision.LossScaleOptimizer
    assert step(ours, 2.0**30) == step(stock, 2.0**30) == (False, 0.5)
    npu.set_device_sat_mode(0)
    assert not npu.is_inf_nan_enabled()
    assert step(stock, 2.0**30) == (True, 1)
    assert step(ours, 2.0**30) == (False, 0.5)
    assert step(ours, 2.0**8) == (True, 1)


@both_lines
@forked
def test_a_loop_of_ones_own_with_loss_scaling(line):
    npu.open()
    for dynamic in True, False:
        x = tf.Variable([1.0, 2.0])
        growth = 1 if dynamic else None
        scaler = npu.train.optimizer.NpuLossScaleOptimizer(
            line.optimizers.SGD(0.25), dynamic, 8, growth
        )
        with tf.GradientTape() as tape:
            loss = scaler.get_scaled_loss(tf.reduce_sum(x * x))
        scaler.apply_gradients(zip(scaler.get_unscaled_gradients(tape.gradient(loss, [x])), [x]))
        assert x.numpy().tolist() == [0.5, 1]
        assert scaler.loss_scale == (16 if dynamic else 8)
        copy = line.optimizers.deserialize(line.optimizers.serialize(scaler))
        assert (type(copy), copy.dynamic) == (type(scaler), dynamic)


@both_lines
@forked
def test_fit_waits_once_for_each_loop_and_still_skips_bad_steps(line):
    npu.set_device_sat_mode(0)
    npu.open()
    line.mixed_precision.set_global_policy("mixed_float16")
    x = X.copy()
    x[8:16] = 6e4
    waits, weights = [], []
    for size in 1, 6:
        npu.set_npu_loop_size(size)
        scaler = npu.train.optimizer.NpuLossScaleOptimizer(line.optimizers.Adam(), True, 64, 9)
        model = dense(line, scaler)
        with Recording() as seen:
            model.fit(
                x, Y, 8, shuffle=False, verbose=0, callbacks=[line.callbacks.TerminateOnNaN()]
            )
        assert (scaler.iterations.numpy(), scaler.loss_scale.numpy()) == (12, 64)
        kinds = {"aclrtGetOverflowStatus": "o", "aclrtSynchronizeStream": " "}
        waits.append([len(x) for x in "".join(kinds.get(name, "") for name in seen.calls).split()])
        weights.append(model.get_weights()[0])
    model.save("model.keras")
    assert type(line.models.load_model("model.keras").optimizer) is type(scaler)
    assert waits == [[1] * 12, [2 * 6] * 2], "a step that may be undone reads the status twice"
    np.testing.assert_allclose(*weights, atol=1e-6)
