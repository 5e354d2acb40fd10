"""Trains a small CNN on Fashion-MNIST, in mixed precision with loss scaling.

The images are Zalando Research's (MIT licence), from Debian's package dataset-fashion-mnist.

    aclsim run -- python fashion_mnist.py
    aclsim launch -n 2 -- python fashion_mnist.py
"""

import argparse
import gzip
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import npu_device as npu

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def load(part: str, folder: Path = FOLDER) -> tuple[Any, Any]:
    """`part` is "train" or "t10k"."""

    def read(name: str, header_bytes: int) -> Any:
        data = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    images = read("images-idx3", 16).reshape(-1, 28, 28, 1)
    return images.astype(np.float32) / 255, read("labels-idx1", 8).astype(np.int64)


def cnn(keras: Any = tf.keras) -> Any:
    layers = keras.layers
    return keras.Sequential(
        [
            layers.Input((28, 28, 1)),
            layers.Conv2D(16, 3, activation="relu"),
            layers.MaxPool2D(),
            layers.Conv2D(32, 3, use_bias=False),
            layers.BatchNormalization(momentum=0.9),
            layers.ReLU(),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dropout(0.1),
            layers.Dense(64, activation="relu"),
            layers.Dense(10, activation="softmax", dtype="float32"),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small CNN on Fashion-MNIST.")
    parser.add_argument("--data", type=Path, default=FOLDER, help="the folder of the .gz files")
    parser.add_argument("--steps", type=int, default=468, help="batches of 128; one epoch")
    args = parser.parse_args()

    npu.open().as_default()
    tf.keras.utils.set_random_seed(1)
    tf.keras.mixed_precision.set_global_policy("mixed_float16")
    model = cnn()
    npu.distribute.broadcast(model.trainable_variables)
    optimizer = npu.train.optimizer.NpuLossScaleOptimizer(tf.keras.optimizers.Adam(2e-3))
    npu.distribute.npu_distributed_keras_optimizer_wrapper(optimizer)
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])

    with tf.device("/CPU:0"):
        examples = tf.data.Dataset.from_tensor_slices(load("train", args.data))
    examples, batch = npu.distribute.shard_and_rebatch_dataset(examples, 128)
    model.fit(examples.repeat().batch(batch), steps_per_epoch=args.steps, shuffle=False, verbose=2)
    _, accuracy = model.evaluate(*load("t10k", args.data), batch_size=500, verbose=0)
    print(f"test accuracy: {accuracy:.4f}")


if __name__ == "__main__":
    main()
