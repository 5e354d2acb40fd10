"""Real models agree with ONNX Runtime. These download, so only `make check-clients` runs them."""

import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest

from clients import public_models


@pytest.fixture(scope="module", params=public_models.MODELS)
def model(request):
    path, inputs = public_models.get(request.param)
    return path, inputs, public_models.reference_session(path).run(None, inputs)[0]


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
@pytest.mark.parametrize("precision", ["origin", "fp16"])
def test_agrees_with_onnx_runtime(model, soc, precision, tmp_path):
    path, inputs, expected = model
    command = ["aclsim", "infer", path, f"--soc={soc}", f"--precision-mode={precision}"]
    for name, array in inputs.items():
        np.save(tmp_path / f"{name}.npy", array)
        command.append(f"--input={name}={tmp_path / name}.npy")
    trace = tmp_path / "run.db"
    subprocess.run([*command, f"--output-dir={tmp_path}", f"--trace={trace}"], check=True)

    actual = np.load(tmp_path / "output_0.npy")
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    x, y = actual.astype(np.float64).ravel(), expected.astype(np.float64).ravel()
    error = np.abs(x - y).max() / np.ptp(y)
    cosine = x @ y / np.linalg.norm(x) / np.linalg.norm(y)
    print(f"{path.stem} {soc} {precision}: error {error:.1e} of the range, cosine {cosine:.7f}")
    assert cosine >= 0.999 if precision == "fp16" else error <= 1e-4
    with closing(sqlite3.connect(trace)) as db:
        assert db.execute("SELECT name FROM kernels WHERE engine = 'ai_cpu'").fetchall() == []
