"""A CNN's training step on the NPU against TensorFlow's CPU, one thread each, and its memory."""

import os
import resource
import time

import numpy as np
import tensorflow as tf

import npu_device
from tensorflow_runs import in_child

import fashion_mnist  # isort: skip

BATCH, STEPS, ROUNDS = 128, 10, 8


def measure(on_npu, policy="float32"):
    """The least CPU time of a step, and how much the peak memory grew in the later rounds."""
    del os.environ["ACLSIM_TRACE"]
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    if on_npu:
        npu_device.open()
    tf.keras.mixed_precision.set_global_policy(policy)
    model = fashion_mnist.cnn()
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    random = np.random.default_rng(0)
    x, y = (
        random.random((BATCH * STEPS, 28, 28, 1), np.float32),
        random.integers(0, 10, BATCH * STEPS),
    )
    marks = []

    def note(*_):
        marks.append((time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))

    callback = tf.keras.callbacks.LambdaCallback(on_epoch_end=note)
    model.fit(x, y, BATCH, ROUNDS, verbose=0, callbacks=[callback])
    seconds, kib = np.array(marks).T
    return np.diff(seconds).min() / STEPS, (kib[-1] - kib[ROUNDS // 2 - 1]) / 1024


def main():
    baseline, _ = in_child(measure, False)
    print(f"CNN training step, batch {BATCH}: TensorFlow's CPU {baseline * 1e3:.0f} ms")
    for policy in "float32", "mixed_float16":
        seconds, growth = in_child(measure, True, policy, ACLSIM_THREADS="1", ACLSIM_MODE="full")
        print(
            f"  NPU, {policy}: {seconds * 1e3:.0f} ms, {seconds / baseline:.2f} times (target 5); "
            f"the last {STEPS * ROUNDS // 2} steps added {growth:.1f} MiB"
        )


if __name__ == "__main__":
    main()
