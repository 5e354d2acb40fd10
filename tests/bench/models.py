"""Whole models: speed against ONNX Runtime, memory in timing mode, and compile time."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import networks
import onnx_model

RUNS = 7


def report(what, figure, unit, target, detail):
    verdict = "ok" if figure <= target else "MISSED"
    print(
        f"{what:58} {figure:7.2f}{unit:3} {verdict:6} (at most {target}{unit})  {detail}",
        flush=True,
    )


def best_seconds(work):
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(list(resource.getrusage(resource.RUSAGE_CHILDREN)))
"""


def usage_of(*command):
    """Through a small process, since a child's peak memory starts at its parent's."""
    usage = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *command])
    return resource.struct_rusage(json.loads(usage))


def compile_model(name, model):
    """Writes NAME.onnx and NAME.om, and gives the seconds that atc took."""
    Path(f"{name}.onnx").write_bytes(model)
    usage = usage_of(
        "atc",
        "--framework=5",
        f"--model={name}.onnx",
        f"--output={name}",
        "--soc_version=Ascend910B2",
    )
    return usage.ru_utime + usage.ru_stime


def inference_seconds(name, **options):
    """Of NAME.om on the inputs in NAME.npz, in a process of its own, with one thread."""
    env = {f"ACLSIM_{key.upper()}": value for key, value in {"threads": "1", **options}.items()}
    return float(
        subprocess.check_output([sys.executable, "-B", __file__, name], env=os.environ | env)
    )


def time_model(name):
    import acl

    def ok(result):
        *values, code = result if isinstance(result, tuple) else (result,)
        assert code == 0, acl.get_recent_err_msg()
        return values[0] if values else None

    def dataset(contents):
        made = acl.mdl.create_dataset()
        for data in contents:
            memory = ok(acl.rt.malloc(len(data), 0))
            ok(acl.rt.memcpy(memory, len(data), acl.util.bytes_to_ptr(data), len(data), 1))
            ok(acl.mdl.add_dataset_buffer(made, acl.create_data_buffer(memory, len(data))))
        return made

    ok(acl.init())
    ok(acl.rt.set_device(0))
    model, desc = ok(acl.mdl.load_from_file(f"{name}.om")), acl.mdl.create_desc()
    ok(acl.mdl.get_desc(desc, model))
    inputs = dataset([array.tobytes() for array in np.load(f"{name}.npz").values()])
    outputs = dataset([bytes(acl.mdl.get_output_size_by_index(desc, 0))])
    print(best_seconds(lambda: ok(acl.mdl.execute(model, inputs, outputs))))


def against_onnx_runtime(name, model, inputs):
    from clients.public_models import reference_session

    compile_model(name, model)
    np.savez(name, **inputs)
    session = reference_session(f"{name}.onnx")
    baseline = best_seconds(lambda: session.run(None, inputs))
    seconds = inference_seconds(name, trace=f"{name}.db")
    detail = f"{seconds * 1e3:.1f} / {baseline * 1e3:.1f} ms"
    report(f"{name}, fp16 / ONNX Runtime, fp32", seconds / baseline, "x", 4, detail)


def tracing_overhead(name):
    """Of whole processes, so that creating the file and the writer's thread count too."""
    seconds = {"": [], f"{name}.db": []}
    for trace in [*seconds] * RUNS:
        settings = ["ACLSIM_THREADS=1", f"ACLSIM_TRACE={trace}"]
        usage = usage_of("env", *settings, sys.executable, "-B", __file__, name)
        seconds[trace].append(usage.ru_utime + usage.ru_stime)
    plain, traced = map(min, seconds.values())
    detail = f"{traced:.2f} / {plain:.2f} s to load and run {RUNS} times"
    report(f"{name}, added by a task-level trace", 100 * (traced / plain - 1), "%", 5, detail)


def memory_in_timing_mode(layers=105, side=8192):
    size = side * side * 2
    with open("weights.bin", "wb") as sparse:
        sparse.truncate(layers * size)
    net = networks.Network(x=np.zeros((1, side), np.float16))
    x = "x"
    for i in range(layers):
        place = {"offset": i * size, "length": size}
        net.weights[f"w{i}"] = onnx_model.external(
            f"w{i}", np.float16, [side, side], "weights.bin", **place
        )
        x = net.Relu(net.MatMul(x, f"w{i}"))
    Path("large.onnx").write_bytes(net.model(x))
    usage = usage_of("aclsim", "infer", "--mode=timing", "large.onnx")
    what = f"memory for {layers * size / 1e9:.0f} GB of weights in timing mode"
    report(what, usage.ru_maxrss / 1e3, " MB", 1000, f"in {usage.ru_utime:.1f} s")


def cost_of_checking(name):
    """Of a whole `aclsim infer` of NAME.om, and of one more inference in a running program."""
    infer = "--threads=1", "--", "aclsim", "infer", f"{name}.om"
    plain, checked = (
        [usage_of("aclsim", how, *infer) for _ in range(3)] for how in ("run", "check")
    )
    for what, unit, target, figure in (
        ("time", "s", 2, lambda usage: usage.ru_utime + usage.ru_stime),
        ("memory", "MB", 1.5, lambda usage: usage.ru_maxrss / 1e3),
    ):
        cost, baseline = min(map(figure, checked)), min(map(figure, plain))
        detail = f"{cost:.2f} / {baseline:.2f} {unit}"
        report(f"{name}, checked / plain, {what}", cost / baseline, "x", target, detail)
    Path("leaks.txt").write_text("leak")  # time_model releases nothing
    cost = inference_seconds(name, check="1", suppressions="leaks.txt")
    baseline = inference_seconds(name)
    detail = f"{cost * 1e3:.1f} / {baseline * 1e3:.1f} ms"
    report(f"{name}, checked / plain, one inference", cost / baseline, "x", 2, detail)


def compile_seconds(nodes):
    net = networks.Network(x=np.zeros((8, 16), np.float32))
    x = "x"
    while len(net.nodes) < nodes:
        x = net.layer_norm(
            net.Add(net.gelu(net.dense(x, 16, 16)), x), net.normal(16), net.normal(16)
        )
    return compile_model("deep", net.model(x))


def main():
    memory_in_timing_mode()
    small, large = compile_seconds(1000), compile_seconds(10000)
    report(
        "compile time, 10,000 nodes / 1,000", large / small, "x", 12, f"{large:.2f} / {small:.2f} s"
    )
    against_onnx_runtime("ResNet-50", *networks.resnet50())
    cost_of_checking("ResNet-50")
    tracing_overhead("ResNet-50")
    against_onnx_runtime("MiniLM", *networks.minilm())


if __name__ == "__main__":
    if sys.argv[1:]:
        time_model(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main()
