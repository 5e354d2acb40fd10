"""Networks with seeded weights, as ONNX, spelt the way PyTorch's exporter spells them."""

import numpy as np

import onnx_model


class Network:
    """`net.Relu(x)` adds a node and gives its output's name. Other operands become constants."""

    def __init__(self, **inputs):
        self.inputs, self.nodes, self.weights = inputs, [], {}
        self.random = np.random.default_rng(0)

    def __getattr__(self, op_type):
        def add(*operands, **attributes):
            name = f"{op_type}_{len(self.nodes)}"
            inputs = [x if isinstance(x, str) else self.constant(x) for x in operands]
            self.nodes.append(onnx_model.node(op_type, inputs, [name], name, **attributes))
            return name

        return add

    def constant(self, value):
        value = np.asarray(value)
        name = f"weight_{len(self.weights)}"
        self.weights[name] = value.astype(np.float32) if value.dtype == np.float64 else value
        return name

    def normal(self, *shape, fan_in=1):
        return self.random.standard_normal(shape, np.float32) / np.float32(fan_in**0.5)

    def model(self, *outputs):
        return onnx_model.model(self.nodes, self.inputs, outputs, self.weights, opset=13)

    def conv(self, x, before, after, side, stride=1):
        weights = self.normal(after, before, side, side, fan_in=before * side**2)
        return self.Conv(x, weights, self.normal(after), strides=[stride] * 2, pads=[side // 2] * 4)

    def dense(self, x, before, after):
        return self.Add(
            self.normal(after), self.MatMul(x, self.normal(before, after, fan_in=before))
        )

    def layer_norm(self, x, scale, offset):
        centred = self.Sub(x, self.ReduceMean(x, axes=[-1]))
        variance = self.ReduceMean(self.Pow(centred, 2.0), axes=[-1])
        return self.Add(
            self.Mul(self.Div(centred, self.Sqrt(self.Add(variance, 1e-5))), scale), offset
        )

    def gelu(self, x):
        return self.Mul(self.Mul(x, self.Add(self.Erf(self.Div(x, 2**0.5)), 1.0)), 0.5)


def resnet50():
    """The model, and its inputs by name."""
    net = Network(image=np.random.default_rng(1).standard_normal((1, 3, 224, 224), np.float32))
    x, channels = net.Relu(net.conv("image", 3, 64, 7, 2)), 64
    x = net.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = net.Relu(
                net.conv(net.Relu(net.conv(x, channels, width, 1)), width, width, 3, stride)
            )
            shortcut = x if block else net.conv(x, channels, 4 * width, 1, stride)
            x, channels = net.Relu(net.Add(net.conv(y, width, 4 * width, 1), shortcut)), 4 * width
    return net.model(net.dense(net.Flatten(net.GlobalAveragePool(x)), channels, 1000)), net.inputs


def minilm(tokens=128, width=384, heads=12):
    """The shape of all-MiniLM-L6-v2."""
    net = Network(ids=np.arange(tokens)[None] * 200, mask=np.ones((1, tokens), np.int64))

    def norm(x):
        return net.layer_norm(x, net.normal(width), net.normal(width))

    def by_head(x, perm):
        return net.Transpose(
            net.Reshape(net.dense(x, width, width), [1, tokens, heads, -1]), perm=perm
        )

    mask = net.Mul(net.Sub(1.0, net.Cast(net.Unsqueeze("mask", [1, 2]), to=1)), -3.4e38)
    x = norm(net.Add(net.Gather(net.normal(30522, width), "ids"), net.normal(tokens, width)))
    for _ in range(6):
        scores = net.MatMul(by_head(x, [0, 2, 1, 3]), by_head(x, [0, 2, 3, 1]))
        shares = net.Softmax(net.Add(net.Div(scores, (width / heads) ** 0.5), mask), axis=-1)
        mixed = net.Transpose(net.MatMul(shares, by_head(x, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        x = norm(net.Add(net.dense(net.Reshape(mixed, [1, tokens, width]), width, width), x))
        x = norm(net.Add(net.dense(net.gelu(net.dense(x, width, 4 * width)), 4 * width, width), x))
    return net.model(x), net.inputs
