"""The plug-in's operators and its graph pass, against TensorFlow's own CPU kernels."""

import os

import numpy as np
import pytest
import tensorflow as tf

import npu_device
from tensorflow_runs import Recording

raw = tf.raw_ops
random = np.random.default_rng(0)


@pytest.fixture(scope="module", autouse=True)
def device(tmp_path_factory):
    """This starts TensorFlow in pytest's own process, so the file must run last."""
    os.environ["ACLSIM_TRACE"] = str(tmp_path_factory.mktemp("operators") / "trace.db")
    npu_device.open()


def normal(*shape):
    return random.normal(size=shape).astype(np.float32)


def positive(*shape):
    return random.uniform(0.1, 0.9, shape).astype(np.float32)


def indices(limit, *shape):
    return random.integers(0, limit, shape)


def same(actual, expected, tolerance=2e-5):
    for a, b in zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        a, b = a.numpy().astype(np.float64), b.numpy().astype(np.float64)
        np.testing.assert_allclose(a, b, tolerance, tolerance * np.abs(b).max(initial=0))


def on(device, function, *arrays):
    with tf.device(device):
        return function(*[tf.identity(array) for array in arrays])


def with_gradients(function):
    def run(*tensors):
        floats = [tensor for tensor in tensors if tensor.dtype.is_floating]
        with tf.GradientTape() as tape:
            tape.watch(floats)
            results = tf.nest.flatten(function(*tensors))
            losses = [tf.reduce_sum(tf.sin(y)) for y in results if y.dtype.is_floating]
        gradients = tape.gradient(losses, floats) if losses else []
        return results + [tf.convert_to_tensor(g) for g in gradients if g is not None]

    return run


def traced(function, *arrays):
    """With open dimensions, so that shapes are computed in the graph."""
    specs = [tf.TensorSpec([None, *a.shape[1:]][: a.ndim], a.dtype) for a in arrays]
    return tf.function(function, input_signature=specs, autograph=False)


UNARY = """Abs Neg Sign Square Sqrt Rsqrt Reciprocal Floor Ceil Round Exp Expm1 Log Log1p Erf Erfc
Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Atanh Sigmoid IsNan IsInf IsFinite ZerosLike
OnesLike"""
ACTIVATIONS = (
    "relu relu6 elu selu softplus softsign leaky_relu gelu silu softmax log_softmax l2_loss"
)
BINARY = """AddV2 Sub Mul MulNoNan RealDiv DivNoNan FloorDiv FloorMod Pow Maximum Minimum Atan2
Xdivy SquaredDifference Xlogy Equal NotEqual Less LessEqual Greater GreaterEqual"""
INTEGER = (
    "AddV2 Mul FloorDiv FloorMod TruncateDiv BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift"
)
REDUCTIONS = [tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_min]
IMAGE = normal(2, 9, 8, 6)


def binary(name):
    return lambda x, y: getattr(raw, name)(x=x, y=y)


def batch_norm(training):
    def run(x, scale, offset, mean, variance):
        statistics = {"mean": tf.stop_gradient(mean), "variance": tf.stop_gradient(variance)}
        y, *moved = tf.compat.v1.nn.fused_batch_norm(
            x, scale, offset, **statistics, is_training=training, exponential_avg_factor=0.25
        )
        return y, *map(tf.stop_gradient, moved)

    return run, IMAGE, normal(6), normal(6), normal(6), positive(6)


CASES = {
    "unary": (lambda x: [getattr(raw, name)(x=x) for name in UNARY.split()], positive(3, 5)),
    "activations": (
        lambda x: [getattr(tf.nn, name)(x) for name in ACTIVATIONS.split()],
        normal(3, 5) * 4,
    ),
    "binary": (
        lambda x, y: [binary(name)(x, y) for name in BINARY.split()],
        positive(3, 1, 5),
        positive(4, 1),
    ),
    "integers": (
        lambda x, y: [binary(name)(x, y) for name in INTEGER.split()],
        indices(99, 3, 5) - 50,
        indices(7, 5) + 1,
    ),
    "logic": (
        lambda x, y: [x & y, x | ~y, tf.reduce_all(x, 1), tf.reduce_any(y)],
        normal(3, 5) > -1,
        normal(5) > 0,
    ),
    "select": (
        lambda c, x, y: [tf.where(c[:, None], x, y), raw.Select(condition=c, x=x, y=y)],
        normal(3) > 0,
        normal(3, 5),
        normal(3, 5),
    ),
    "cast": (
        lambda x: [
            tf.cast(tf.cast(x, t), tf.float32)
            for t in (tf.half, tf.bfloat16, tf.int32, tf.int64, tf.bool, tf.double)
        ],
        normal(3, 5) * 9,
    ),
    "reductions": (
        lambda x: [f(x, axes) for f in REDUCTIONS for axes in (None, [], 1, [0, -1])],
        normal(3, 4, 5),
    ),
    "scans": (
        lambda x: [
            tf.argmax(x, 1),
            tf.argmin(x, 0, tf.int32),
            tf.cumsum(x, 1, True, True),
            tf.reduce_prod(x),
        ],
        normal(3, 4),
    ),
    "products": (
        lambda a, b: [a @ b, tf.matmul(b, a[0], True, True), tf.einsum("bij,jk->kbi", a, b)],
        normal(2, 7, 5),
        normal(5, 3),
    ),
    "views": (
        lambda x: [
            tf.transpose(x, [2, 0, 1]),
            tf.reshape(x, [tf.shape(x)[0], -1]),
            x[1:, None, ..., ::-2],
            tf.squeeze(x[:, :1], 1),
            tf.reverse(x, [1]),
            tf.slice(x, [0, 1, 0], [-1, 2, 3]),
        ],
        normal(3, 4, 5),
    ),
    "joins": (
        lambda x, y: [
            tf.concat([x, y, x], 0),
            tf.stack([x, x], -1),
            *tf.split(x, 2, 1),
            *tf.split(x, [1, 3], 1),
            *tf.unstack(y, axis=1),
        ],
        normal(3, 4),
        normal(2, 4),
    ),
    "fills": (
        lambda x: [
            tf.tile(x, [2, 3]),
            tf.broadcast_to(x, [2, 3, 4]),
            tf.fill(tf.shape(x), x[0, 0]),
            tf.linalg.band_part(x, 1, 0),
            tf.range(2.0, 5.0, 0.5),
        ],
        normal(3, 4),
    ),
    "pads": (
        lambda x: [
            tf.pad(x, [[1, 0], [2, 1]]),
            tf.pad(x, [[0, 1], [0, 1]], constant_values=2),
            tf.pad(tf.stop_gradient(x), [[1, 0], [2, 1]], "REFLECT"),
        ],
        normal(3, 4),
    ),
    "blocks": (
        lambda x: tf.nn.depth_to_space(tf.nn.space_to_depth(x, 2) * 2, 2),
        normal(2, 4, 6, 3),
    ),
    "indexing": (
        lambda x, i: [
            tf.gather(x, i),
            tf.gather(x, i, axis=1),
            tf.gather_nd(x, i),
            tf.one_hot(i, 4),
            tf.tensor_scatter_nd_add(x, i, x[:, 0]),
        ],
        normal(5, 4),
        indices(4, 5, 2),
    ),
    "segments": (lambda x, i: tf.math.unsorted_segment_sum(x, i, 3), normal(5, 4), indices(3, 5)),
    "top_k": (lambda x: tuple(tf.math.top_k(x, 3)), normal(3, 7)),
    "entropy": (
        lambda x, p, i: [
            tf.nn.softmax_cross_entropy_with_logits(p, x),
            tf.nn.sparse_softmax_cross_entropy_with_logits(i, x),
        ],
        normal(3, 7),
        positive(3, 7),
        indices(7, 3),
    ),
    "conv": (
        lambda x, w, b: [
            tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, w, 1, "SAME"), b)),
            tf.nn.conv2d(x, w, 2, "VALID"),
            tf.nn.conv2d(x, w, 1, [[0, 0], [1, 2], [0, 1], [0, 0]]),
        ],
        IMAGE,
        normal(3, 2, 6, 5) / 4,
        normal(5),
    ),
    "conv3d": (
        lambda x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"),
        normal(1, 3, 4, 5, 2),
        normal(2, 2, 3, 2, 3),
    ),
    "depthwise": (
        lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"),
        IMAGE,
        normal(3, 3, 6, 2),
    ),
    "pooling": (
        lambda x: [
            f(x, 3, 2, padding)
            for f in (tf.nn.max_pool2d, tf.nn.avg_pool2d)
            for padding in ("SAME", "VALID")
        ],
        IMAGE,
    ),
    "resize": (
        lambda x: [
            tf.image.resize(tf.stop_gradient(x), [5, 13], method)
            for method in ("bilinear", "nearest")
        ],
        IMAGE,
    ),
    "training_norm": batch_norm(True),
    "stored_norm": batch_norm(False),
    "random": (
        lambda seed: [
            f([5, 9], seed, dtype=t)
            for f in (
                tf.random.stateless_uniform,
                tf.random.stateless_normal,
                tf.random.stateless_truncated_normal,
            )
            for t in (tf.float32, tf.half)
        ],
        np.array([3, -4]),
    ),
    "empty": (lambda x, w: [tf.nn.relu(x @ w), tf.reduce_sum(x, 0)], normal(0, 4), normal(4, 3)),
}


@pytest.mark.parametrize("name", CASES)
def test_operators_and_their_gradients(name):
    function, *arrays = CASES[name]
    function = with_gradients(function)
    expected = on("CPU", function, *arrays)
    tolerance = 2e-3 if name in ("cast", "random") else 1e-4
    with Recording() as seen:
        same(on("NPU:0", function, *arrays), expected, tolerance)
        same(on("NPU:0", traced(function, *arrays), *arrays), expected, tolerance)
    assert seen.kernels
    assert list(seen.host_ops) == ["Cumprod"] * (name == "scans"), "only Prod's gradient falls back"


@pytest.mark.parametrize("draw", [tf.random.uniform, tf.random.normal, tf.random.truncated_normal])
def test_a_seed_gives_the_numbers_of_the_cpu(draw):
    def twice():
        tf.random.set_seed(5)
        return [draw([7, 3], seed=2) for _ in range(2)]

    results = on("NPU:0", twice)
    assert "NPU" in results[0].device
    same(results, on("CPU", twice))


def updates(value, rows):
    v = tf.Variable(value)
    some = tf.IndexedSlices(value[:2] + 1, rows)
    steps = [
        lambda: v.assign_add(value),
        lambda: v.assign_sub(v * 0.25),
        *(
            lambda f=f: f(some)
            for f in (v.scatter_add, v.scatter_sub, v.scatter_mul, v.scatter_max)
        ),
        lambda: v.scatter_update(some),
        lambda: v.scatter_nd_add([[0, 1]], [2.0]),
        lambda: v[1:, ::2].assign(value[1:, :2]),
    ]
    return [step().read_value() for step in steps] + [v.sparse_read(rows), v.gather_nd([[1, 2]])]


def test_variables_change_and_their_earlier_values_do_not():
    arrays = normal(4, 3), np.array([3, 1])
    same(on("NPU:0", updates, *arrays), on("CPU", updates, *arrays))


def test_an_update_of_the_wrong_shape_is_refused():
    with (
        tf.device("NPU:0"),
        pytest.raises(tf.errors.InvalidArgumentError, match="different shapes"),
    ):
        raw.AssignAddVariableOp(resource=(v := tf.Variable([1.0, 2.0])).handle, value=[1.0])
    assert v.numpy().tolist() == [1, 2]


@pytest.mark.parametrize("nesterov", [False, True])
def test_the_legacy_optimizers(nesterov):
    def steps(x, grad):
        v = [tf.Variable(x + i) for i in range(3)]
        a, b, c = (each.handle for each in v)
        shared = {"var": a, "lr": 0.1, "grad": grad}
        raw.ResourceApplyGradientDescent(var=a, alpha=0.1, delta=grad)
        raw.ResourceApplyAdagradV2(**shared, accum=c, epsilon=1e-3)
        raw.ResourceApplyRMSProp(**shared, ms=c, mom=b, rho=0.9, momentum=0.5, epsilon=1e-3)
        shared["use_nesterov"] = nesterov
        raw.ResourceApplyMomentum(**shared, accum=b, momentum=0.9)
        raw.ResourceApplyKerasMomentum(**shared, accum=b, momentum=0.9)
        betas = {"beta1_power": 0.8, "beta2_power": 0.7, "beta1": 0.9, "beta2": 0.99}
        raw.ResourceApplyAdam(**shared, **betas, m=b, v=c, epsilon=1e-3)
        return v

    arrays = positive(3, 4), normal(3, 4)
    same(on("NPU:0", steps, *arrays), on("CPU", steps, *arrays))


def test_clusters_respect_branches_and_loops():
    def function(x):
        def body(i, y):
            z = tf.cond(tf.reduce_sum(y) > 3, lambda: y * 0.5 - x, lambda: tf.tanh(y) + x * x)
            return i + 1, tf.reshape(z + y[i], tf.shape(x)) + tf.exp(x)

        y = tf.while_loop(lambda i, _: i < 4, body, [0, x * 2])[1]
        return tf.switch_case(tf.size(y) % 3, [lambda: y + 1, lambda: y * x, lambda: -y]) + x

    for x in normal(4), -positive(5):
        expected = on("CPU", traced(with_gradients(function), x), x)
        same(on("NPU:0", traced(with_gradients(function), x), x), expected, 1e-4)


def test_no_cluster_spans_a_loop_that_it_feeds():
    def function(x):
        rows = tf.TensorArray(tf.float32, 3).unstack(tf.exp(x))
        total = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y + rows.read(i)), [0, 0.0])
        return tf.sqrt(total[1])

    x = normal(3)
    same(on("NPU:0", traced(function, x), x), on("CPU", function, x))


def test_generators_parallel_stacks_and_wide_indices():
    def function(x):
        generator = tf.random.Generator.from_seed(1)
        drawn = generator.uniform([5]), tf.function(generator.uniform)([5])
        stacked = tf.function(lambda x: tf.parallel_stack([x * 2, x]) + 1)(x)
        return *drawn, stacked, tf.math.top_k(x, 2, index_type=tf.int64).indices

    x = normal(3, 4)
    actual = on("NPU:0", function, x)
    same(actual, on("CPU", function, x))
    np.testing.assert_allclose(actual[2], np.stack([x * 2, x]) + 1)


def test_tensors_move_between_devices():
    x = normal(300, 7)
    with tf.device("NPU:0"):
        y = tf.constant(x) * 2
    with tf.device("NPU:1"):
        z = y + 1
    with tf.device("NPU:0"):
        np.testing.assert_array_equal(z - y, x * 2 + 1 - x * 2)
    assert z.device.endswith("NPU:1")


def test_a_fault_is_a_python_error_and_the_device_goes_on():
    with tf.device("NPU:0"):
        with pytest.raises(tf.errors.OpError):
            tf.gather(tf.ones([3, 2]), tf.constant([7], tf.int64)).numpy()
        with pytest.raises(tf.errors.OpError, match="index 7 is out of range"):
            np.asarray(tf.gather(tf.ones([3, 2]), tf.constant([7], tf.int64)))
        with pytest.raises(tf.errors.OpError):  # freeing the function waits, and must not hide it
            doubled = tf.function(lambda x, i: tf.gather(x, i) * 2)
            result = doubled(tf.ones([3, 2]), tf.constant([7], tf.int64))
            del doubled
            result.numpy()
        with pytest.raises(tf.errors.UnimplementedError, match="only rounds"):
            raw.Cast(x=tf.ones([3]), DstT=tf.bfloat16, Truncate=True)
        with pytest.raises(tf.errors.UnimplementedError, match="create the variable under"):
            tf.Variable([1j]).assign_add([2j])
        with pytest.raises(tf.errors.InvalidArgumentError, match="broadcast"):
            tf.ones([3]) + tf.ones([4])
        assert (tf.ones([2]) * 3).numpy().tolist() == [3, 3]
