"""Each pass does what it says, and results agree with NumPy whichever passes run."""

import math
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest

from networks import Network

PASSES = (
    "fuse-patterns fuse-bias fuse-batch-norm fuse-activation precision fuse-elementwise".split()
)
PASSES += "layout fold-constants views reuse-memory".split()
erf = np.vectorize(math.erf)


@pytest.fixture
def infer(tmp_path):
    """Gives the outputs, and each kernel as (op_type, name, bytes written)."""

    def run(net, outputs, *flags):
        (tmp_path / "net.onnx").write_bytes(net.model(*outputs))
        for name, array in net.inputs.items():
            np.save(tmp_path / name, array)
            flags += (f"--input={name}={name}.npy",)
        command = ["aclsim", "infer", "net.onnx", "--trace=run.db", "--output-dir=.", *flags]
        subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
        with closing(sqlite3.connect(tmp_path / "run.db")) as db:
            kernels = db.execute(
                "SELECT op_type, name, bytes_written FROM kernels ORDER BY id"
            ).fetchall()
        (tmp_path / "run.db").unlink()
        return [np.load(tmp_path / f"output_{i}.npy") for i in range(len(outputs))], kernels

    return run


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


# Each block adds nodes after `name`, whose [N, C, H, W] value is `x`, and gives the same pair.


def conv_block(net, name, x):
    channels = int(net.random.choice([1, 5, 17]))
    w = net.normal(channels, x.shape[1], 3, 3, fan_in=9 * x.shape[1])
    bias, scale, offset, mean, root = net.normal(5, channels, 1, 1)
    statistics = [v.ravel() for v in (scale, offset, mean, root**2 + 0.5)]
    name = net.BatchNormalization(net.Add(net.Conv(name, w, pads=[1] * 4), bias), *statistics)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    y = np.einsum("nchwij,ocij->nohw", windows, w) + bias
    return net.Relu(name), np.maximum(
        (y - mean) / np.sqrt(root**2 + 0.5 + 1e-5) * scale + offset, 0
    )


def dense_block(net, name, x):
    w, bias = net.normal(x.shape[-1], 7, fan_in=x.shape[-1]), net.normal(7)
    return net.Relu(net.Add(bias, net.MatMul(name, w))), np.maximum(x @ w + bias, 0)


def norm_block(net, name, x):
    noise, (scale, offset) = net.normal(*x.shape), net.normal(2, x.shape[-1])
    x = x + noise
    y = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return net.layer_norm(net.Add(name, noise), scale, offset), y * scale + offset


def gelu_block(net, name, x):
    return net.gelu(name), x * (1 + erf(x / 2**0.5)) / 2


def tanh_gelu_block(net, name, x):
    inner = net.Mul(net.Add(name, net.Mul(net.Pow(name, 3.0), 0.044715)), (2 / np.pi) ** 0.5)
    y = x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
    return net.Mul(net.Mul(name, 0.5), net.Add(net.Tanh(inner), 1.0)), y


def softmax_block(net, name, x):
    powers = net.Exp(net.Sub(name, net.ReduceMax(name, axes=[2])))
    return net.Div(powers, net.ReduceSum(powers, [2])), softmax(x, 2)


def chain_block(net, name, x):
    gate = net.normal(x.shape[1], 1, 1)
    shared = net.Tanh(net.Mul(name, net.Neg(gate)))
    y = np.tanh(-x * gate)
    return net.Add(net.Mul(shared, net.Sigmoid(shared)), name), y / (1 + np.exp(-y)) + x


def view_block(net, name, x):
    perm = net.random.permutation(4).tolist()
    y = np.concatenate([x, -x], 1).transpose(perm)[:, ::-1]
    turned = net.Transpose(net.Concat(name, net.Neg(name), axis=1), perm=perm)
    shape = [*y.shape[1:], len(y)] if len(y) > 1 else y.shape
    return net.Reshape(net.Slice(turned, [-1], [-(2**31)], [1], [-1]), shape), y.reshape(shape)


BLOCKS = [conv_block, dense_block, norm_block, gelu_block, tanh_gelu_block, softmax_block]
BLOCKS += [chain_block, view_block]


def network_of(blocks, seed=0):
    x = np.random.default_rng(seed).standard_normal((2, 3, 5, 11), np.float32)
    net, values = Network(x=x), [("x", x.astype(np.float64))]
    net.random = np.random.default_rng(seed)
    for block in blocks:
        values.append(block(net, *values[-1]))
    return net, values


@pytest.mark.parametrize("seed", range(4))
def test_results_agree_whichever_passes_run(infer, seed):
    net, values = network_of(np.random.default_rng(seed).permutation([*BLOCKS, conv_block]), seed)
    names, expected = zip(values[-1], values[4])
    for disabled in ["", "all", *PASSES]:
        soc = ["Ascend910B2", "Ascend310"][seed % 2]
        outputs, _ = infer(net, names, f"--soc={soc}", f"--disable-pass={disabled}")
        for actual, wanted in zip(outputs, expected):
            np.testing.assert_allclose(actual, wanted, atol=1e-4 * np.ptp(wanted), err_msg=disabled)


@pytest.mark.parametrize(
    ("block", "op_type", "sources"),
    [
        (conv_block, "Convolution", "Conv_0,Add_1,BatchNormalization_2,Relu_3"),
        (dense_block, "BatchMatMulV2", "MatMul_0,Add_1,Relu_2"),
        (gelu_block, "GeluV2", "Div_0,Erf_1,Add_2,Mul_3,Mul_4"),
        (tanh_gelu_block, "GeluV2", "Pow_0,Mul_1,Add_2,Mul_3,Mul_4,Tanh_5,Add_6,Mul_7"),
        (softmax_block, "SoftmaxV2", "ReduceMax_0,Sub_1,Exp_2,ReduceSum_3,Div_4"),
        (chain_block, "FusedElementwise", "Mul_1,Tanh_2,Sigmoid_3,Mul_4,Add_5"),
    ],
)
def test_a_fused_kernel_keeps_its_sources_names(infer, block, op_type, sources):
    net, values = network_of([block])
    _, kernels = infer(net, [values[-1][0]])
    assert op_type in {kernel[0] for kernel in kernels}
    assert all(set(name.split(",")) == set(sources.split(",")) for _, name, _ in kernels)


def test_layer_norm_is_one_kernel(infer):
    net, values = network_of([norm_block])
    assert [kernel[0] for kernel in infer(net, [values[-1][0]])[1]] == ["Add", "LayerNorm"]


@pytest.mark.parametrize(
    ("name", "blocks"), [("layout", [conv_block] * 3), ("views", [view_block])]
)
def test_a_pass_saves_traffic(infer, name, blocks):
    net, values = network_of(blocks)
    on, off = (infer(net, [values[-1][0]], f"--disable-pass={x}")[1] for x in ["", name])
    assert sum(kernel[2] for kernel in on) < sum(kernel[2] for kernel in off)


@pytest.mark.parametrize(
    ("flags", "element_bytes"),
    [
        ("origin", [4, 4, 4, 4]),
        ("fp16", [2, 2, 2, 2]),
        ("fp16 --keep-precision=Tanh_1", [2, 4, 2, 2]),
        ("fp16 --precision-deny=Exp", [2, 2, 4, 2]),
        ("allow_mix_precision", [2, 2, 4, 4]),
        ("allow_mix_precision_bf16 --precision-clear=Exp", [2, 2, 2, 2]),
        ("allow_fp32_to_fp16", [4, 4, 4, 4]),
        ("allow_fp32_to_fp16 --soc=Ascend910A", [2, 4, 4, 4]),
    ],
)
def test_precision_follows_mode_lists_and_opt_outs(infer, flags, element_bytes):
    net = Network(x=np.linspace(-1, 1, 256, dtype=np.float32).reshape(16, 16))
    w = net.normal(16, 16, fan_in=16)
    y = net.Abs(net.Exp(net.Tanh(net.MatMul("x", w))))
    (actual,), kernels = infer(
        net, [y], "--disable-pass=fuse-elementwise", "--precision-mode", *flags.split()
    )
    assert [size // 256 for op_type, _, size in kernels if op_type != "Cast"] == element_bytes
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, np.exp(np.tanh(net.inputs["x"] @ w)), rtol=0.02)


def test_a_mask_of_the_lowest_float_stays_finite_in_fp16(infer):
    net = Network(keep=np.float32([[1, 0, 1, 0]]))
    y = net.Softmax(net.Mul(net.Sub(1.0, "keep"), float(np.finfo(np.float32).min)))
    assert infer(net, [y], "--precision-mode=fp16")[0][0].tolist() == [[0.5, 0, 0.5, 0]]
