"""Runs `aclsim infer` in a folder of its own."""

import subprocess

import numpy as np


def start(folder, model, inputs=None, *flags):
    """`model` is a path, or the bytes to write to model.onnx."""
    if isinstance(model, bytes):
        (folder / "model.onnx").write_bytes(model)
        model = "model.onnx"
    command = ["aclsim", "infer", model, "--output-dir=out", "--threads=1", *flags]
    for name, array in (inputs or {}).items():
        np.save(folder / f"{name}.npy", array)
        command.append(f"--input={name}={name}.npy")
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


def outputs(folder):
    count = len(list((folder / "out").iterdir()))
    return [np.load(folder / f"out/output_{i}.npy") for i in range(count)]


def infer(folder, model, inputs=None, *flags):
    run = start(folder, model, inputs, *flags)
    assert run.returncode == 0, run.stderr
    return outputs(folder)


def refusal(folder, model, inputs=None, *flags):
    run = start(folder, model, inputs, *flags)
    assert run.returncode == 1, run.stderr
    assert not (folder / "out").exists()
    return run.stderr
