"""The TensorFlow example learns Fashion-MNIST. `make check-clients` runs it."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/tensorflow/fashion_mnist.py"


def test_one_epoch_in_mixed_precision_reaches_85_percent():
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True)
    print(output)
    assert float(output.split("test accuracy:")[1]) >= 0.85
