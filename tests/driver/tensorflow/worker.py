"""One of two workers that test_distribute.py launches. It also defines the task for that file."""

import sys

import numpy as np
import tensorflow as tf

import npu_device as npu

X, Y = np.random.default_rng(0).normal(size=(2, 48, 8)).astype(np.float32)
BATCH = 16


def network(seed=1, line=tf.keras):
    line.utils.set_random_seed(seed)
    layers = line.layers
    return line.Sequential([layers.Input((8,)), layers.Dense(5, "tanh"), layers.Dense(8)])


def train(model, optimizer, examples=None, batch=BATCH):
    model.compile(optimizer, "mse")
    examples = examples or tf.data.Dataset.from_tensor_slices((X, Y))
    model.fit(examples.batch(batch), shuffle=False, verbose=0)
    return np.concatenate([weights.ravel() for weights in model.get_weights()])


def main():
    npu.set_device_sat_mode(0)
    rank, distribute = npu.open().worker_id, npu.distribute
    mine = [tf.constant([rank + 2.0, -1]), None, tf.constant(rank * 2 + 1)]
    expected = {"mean": (2.5, -1, 2), "sum": (5, -2, 4), "max": (3, -1, 3), "prod": (6, 1, 3)}
    for reduction, values in expected.items():
        floats, nothing, integer = distribute.all_reduce(mine, reduction)
        assert (*floats.numpy(), integer.numpy(), nothing) == (*values, None)
    ops = distribute.cross_device_ops.CollectiveAllReduce(num_workers=2)
    assert ops.reduce("MEAN", mine[0], mine[0]).values[0].numpy().tolist() == [2.5, -1]

    scaler = npu.train.optimizer.NpuLossScaleOptimizer(tf.keras.optimizers.SGD(), initial_scale=4)
    x = tf.Variable(1.0)
    scaler.apply([tf.cast(tf.constant(6e4, tf.half) * (rank + 1), tf.float32)], [x])
    assert (x.numpy(), scaler.loss_scale.numpy()) == (1, 2), "only worker 1 overflowed"

    model = network(seed=rank)
    distribute.broadcast(model.trainable_variables, root_rank=1)
    optimizer = distribute.npu_distributed_keras_optimizer_wrapper(tf.keras.optimizers.SGD(0.1))
    examples = tf.data.Dataset.from_tensor_slices((X, Y))
    weights = train(model, optimizer, *distribute.shard_and_rebatch_dataset(examples, BATCH))
    np.save(f"{sys.argv[1]}/{rank}.npy", weights)

    npu.set_npu_loop_size(3)
    assert "tf_keras" not in sys.modules, "scripts open the NPU first, and import Keras later"
    import tf_keras

    model = network(line=tf_keras)
    model.compile("sgd", "mse")
    assert model.steps_per_execution == 3
    assert tf_keras.saving.get_registered_object("npu_device>NpuLossScaleOptimizer")


if __name__ == "__main__":
    main()
