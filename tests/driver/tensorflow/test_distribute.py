"""Several devices, against TensorFlow's CPU on the whole batch."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from tensorflow.python.distribute.values import PerReplica

import npu_device as npu
from npu_device.distribute import cross_device_ops as ops
from tensorflow_runs import Recording, forked, in_child

WORKER = Path(__file__).with_name("worker.py")
network, train = map(runpy.run_path(WORKER).get, ("network", "train"))
DEVICES = ["/NPU:0", "/NPU:1"]


def trained(line=tf.keras):
    return train(network(line=line), line.optimizers.SGD(0.1))


@pytest.fixture(scope="module")
def alone():
    return in_child(trained)


def test_two_workers_match_one(alone, tmp_path):
    command = ["aclsim", "launch", "-n", "2", "--", sys.executable, WORKER, tmp_path]
    subprocess.run(command, check=True, cwd=tmp_path, timeout=900)
    for rank in range(2):
        np.testing.assert_allclose(np.load(tmp_path / f"{rank}.npy"), alone, atol=1e-6)


@forked
def test_a_mirrored_strategy_with_each_class_matches_one_device(alone):
    npu.open()
    by_size = [ops.AllReduceSpecTuple("nccl/rechd", 2, 8), ("xring", 2, -1)]
    for chosen, algorithms in [
        (None, ["mesh"]),
        (ops.ReductionToOneDevice(), []),
        (ops.NcclAllReduce(num_packs=0), ["ring"] * 4),
        (ops.HierarchicalCopyAllReduce(num_packs=3), ["mesh"] * 3),
        (ops.MultiWorkerAllReduce(["/job:localhost"], 2, by_size, 1), ["halving-doubling", "ring"]),
        (ops.CollectiveAllReduce(communication=ops.CollectiveCommunication.RING), ["ring"]),
    ]:
        with tf.distribute.MirroredStrategy(DEVICES, chosen).scope(), Recording() as seen:
            np.testing.assert_allclose(trained(), alone, atol=1e-6)
        gradients = [row for row in seen.collectives if row["device"] == 1 and row["bytes"] > 4]
        assert sorted(row["algorithm"] for row in gradients) == sorted(algorithms * 3), chosen
        assert sum(row["bytes"] for row in gradients) == 3 * alone.nbytes * bool(algorithms)


@forked
def test_mirrored_loss_scaling_in_both_lines_of_keras():
    npu.set_device_sat_mode(0)
    npu.open()
    for line in tf.keras, tf_keras:
        with tf.distribute.MirroredStrategy(DEVICES, ops.AllReduceCrossDeviceOps()).scope():
            scaler = npu.train.optimizer.NpuLossScaleOptimizer(line.optimizers.SGD(0.1))
            weights = train(network(line=line), scaler)
        with tf.device("CPU"):
            np.testing.assert_allclose(weights, trained(line), atol=1e-6)


@forked
def test_the_functions_and_the_packers():
    os.environ["ACLSIM_SET"] = "server_devices=2"
    npu.open()
    devices = [f"/NPU:{i}" for i in range(4)]
    unnamed = tf.distribute.MirroredStrategy().extended.worker_devices
    assert [device.split("device:")[1] for device in unnamed] == [f"NPU:{i}" for i in range(8)]

    def spread(make):
        parts = []
        for i, device in enumerate(devices):
            with tf.device(device):
                parts.append(make(float(i)))
        return PerReplica(parts)

    values = [spread(lambda i, n=n: tf.fill([n], i)) for n in (2, 3, 100, 4)]
    values.append(
        spread(lambda i: tf.IndexedSlices(tf.fill([1], i), tf.constant([1]), tf.constant([2])))
    )
    small = ops.AllReduceCrossDeviceOps("hierarchical_copy", 0, 64, 2)
    with Recording() as seen:
        *dense, sparse = small.batch_reduce(tf.distribute.ReduceOp.MEAN, [(v, v) for v in values])
    assert sorted(row["bytes"] for row in seen.collectives if not row["device"]) == [16, 20, 400]
    assert all("hierarchical" in row["algorithm"] for row in seen.collectives)
    assert [x.values[2].numpy().tolist() for x in dense] == [[1.5] * n for n in (2, 3, 100, 4)]
    assert tf.convert_to_tensor(sparse.values[0]).numpy().tolist() == [0, 1.5]
    on_host = small.reduce("SUM", values[0], "/CPU:0")
    assert "CPU" in on_host.device and on_host.numpy().tolist() == [6, 6]

    assert ops.check_destinations("/NPU:0") and not ops.check_destinations("")
    assert ops.get_devices_from(values[0])[1].endswith("NPU:1")
    assert ops.simple_broadcast(tf.ones(1), "/NPU:2").device.endswith("NPU:2")
    assert type(ops.choose_the_best(["/CPU:0", "/NPU:0"])) is ops.ReductionToOneDevice
    assert isinstance(ops.choose_the_best(devices), ops.CrossDeviceOps)
    (one, index), (four, _) = map(ops.get_device_map_from, ("/NPU:1", values[0]))
    assert (index, four.logical_to_actual_devices(0)[1:2]) == (0, one.all_devices)
    two = tf.constant(2.0)
    assert ops.reduce_non_distributed_value("SUM", four, 0, "/NPU:1") == 0
    assert ops.reduce_non_distributed_value("MEAN", two, "/NPU:1", 3) is two
    assert ops.reduce_non_distributed_value("SUM", one, two, "/NPU:1").device.endswith("NPU:1")
    for call in [
        lambda: ops.reduce_non_distributed_value("SUM", four, two, "/NPU:1"),
        lambda: ops.reduce_non_distributed_value("MEAN", four, values[0], "/NPU:1"),
        lambda: ops.validate_destinations(["/NPU:0"]),
        lambda: ops.NcclAllReduce(-1),
        lambda: ops.AllReduceCrossDeviceOps("gossip"),
        lambda: ops.CollectiveAllReduce(num_workers=2),
        lambda: ops._ConcatAndSplitPacker(0),
        lambda: ops._AggregateSmallTensorPacker(0),
    ]:
        with pytest.raises(ValueError):
            call()
