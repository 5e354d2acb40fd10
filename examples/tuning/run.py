"""Launches the kernel `silu` of an assembly file, and checks its results."""

import argparse
import sys
from typing import Any

import numpy as np

import acl

COUNT = 48 * 65536
TO_DEVICE, TO_HOST = 1, 2


def ok(result: Any) -> Any:
    *values, code = result if isinstance(result, tuple) else (result,)
    if code != 0:
        sys.exit(acl.get_recent_err_msg())
    return values[0] if values else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--blocks", type=int, default=1)
    parser.add_argument("--tile", type=int, default=128, help="elements in a tile")
    options = parser.parse_args()
    if min(options.blocks, options.tile) < 1 or COUNT % (options.blocks * options.tile):
        parser.error(f"blocks times tile must divide {COUNT}")

    x = np.linspace(-8, 8, COUNT, dtype=np.float32)
    y = np.empty_like(x)
    ok(acl.init())
    ok(acl.rt.set_device(0))
    kernel = ok(acl.rt.binary_get_function(ok(acl.rt.binary_load_from_file(options.file)), "silu"))
    on_device = [ok(acl.rt.malloc(x.nbytes, 0)) for _ in range(2)]
    args = np.array([*on_device, x.nbytes // options.blocks, options.tile], np.uint64)
    ok(acl.rt.memcpy(on_device[0], x.nbytes, x.ctypes.data, x.nbytes, TO_DEVICE))
    ok(acl.rt.launch_kernel(kernel, options.blocks, args.ctypes.data, args.nbytes, 0))
    ok(acl.rt.synchronize_stream(0))
    ok(acl.rt.memcpy(y.ctypes.data, y.nbytes, on_device[1], y.nbytes, TO_HOST))
    for address in on_device:
        ok(acl.rt.free(address))
    ok(acl.finalize())

    right = np.isclose(y, x / (1 + np.exp(-x)), rtol=1e-5).sum()
    print(f"{right} of {COUNT} results are right")
    sys.exit(int(right != COUNT))


if __name__ == "__main__":
    main()
