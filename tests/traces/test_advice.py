"""Programs with one known flaw each, and tuned ones. All run here, in aclprof sessions."""

import tempfile
from pathlib import Path

import numpy as np
import pytest

import acl
from single_op import Tensor, lists, ok, on_device
from traces.tracing import CATEGORIES, TUNING, report

device = pytest.fixture(autouse=True)(on_device)

TUNED = (TUNING / "overlapped.s").read_text()
PLAIN = (TUNING / "plain.s").read_text()
TILE, SHARE = 4096, 8 * 4096 * 4
LAST_VECTOR_LINE = "    set_flag v, mte2, set\n"
CONFLICTING = (
    "vabs.f32 dst=131072, src=131072, repeat=255, dst_block=16, dst_repeat=0, src_repeat=0"
)


def with_lines(lines):
    return TUNED.replace(LAST_VECTOR_LINE, lines + "\n" + LAST_VECTOR_LINE)


def repeated(times, lines):
    return with_lines(f"mov r200, 0\nagain:\n{lines}\nadd r200, r200, 1\nblt r200, {times}, again")


@pytest.fixture
def profiled(tmp_path):
    def run(work):
        config, folder = acl.prof.create_config([0], 1, 0, 0), Path(tempfile.mkdtemp(dir=tmp_path))
        ok(acl.prof.init(str(folder)))
        ok(acl.prof.start(config))
        work()
        ok(acl.rt.synchronize_device())
        ok(acl.prof.stop(config))
        ok(acl.prof.finalize())
        result = report(*folder.glob("PROF_*/trace.db"))
        assert sum(result["time"][key] for key in CATEGORIES) == result["total_ns"]
        return result

    return run


@pytest.fixture
def launcher(tmp_path):
    def make(source=TUNED, blocks=48, share=SHARE, tile=TILE):
        (tmp_path / "k.s").write_text(source)
        binary = ok(acl.rt.binary_load_from_file(tmp_path / "k.s"))
        kernel = ok(acl.rt.binary_get_function(binary, "silu"))
        x, y = (Tensor(np.ones(blocks * share // 4, np.float32)) for _ in range(2))
        args = np.uint64([x.address, y.address, share, tile])
        return lambda: ok(acl.rt.launch_kernel(kernel, blocks, args.ctypes.data, 32, 0))

    return make


KERNEL_FLAWS = {
    "few_cores": ({"blocks": 3, "share": 16 * SHARE}, "only 3 of 48 cores"),
    "no_overlap": ({"source": PLAIN}, "they take turns"),
    "bank_conflicts": ({"source": with_lines(CONFLICTING)}, "at pc 25 (`vabs.f32"),
    "small_transfers": ({"tile": 128}, "the mean one moves 512 B"),
    "scalar_bound": ({"source": repeated(2000, "")}, "the scalar unit is busy"),
    "short_vectors": (
        {"source": repeated(400, "vdup.f32 dst=131072, count=8\nbarrier v")},
        "go to starting them",
    ),
    "uneven_blocks": (
        {"blocks": 49, "source": repeated(60, "vdup.f32 dst=131072, count=8192")},
        "49 blocks on 48 cores",
    ),
    "many_blocks": ({"source": ".kernel silu\nend", "blocks": 4800, "share": 4}, "4800 blocks"),
}


@pytest.mark.parametrize("kind", KERNEL_FLAWS)
def test_a_kernel_s_flaw_comes_first(kind, profiled, launcher):
    settings, words = KERNEL_FLAWS[kind]
    result = profiled(launcher(**settings))
    first, (kernel,) = result["advice"][0], result["kernels"]
    assert (first["kind"], first["kernel"]) == (kind, "silu")
    assert words in first["message"]
    assert 0 < first["saving_ns"] < kernel["total_ns"]
    for pipe in kernel["pipes"]:
        parts = [pipe[f"{state}_cycles"] for state in ("busy", "stall", "idle")]
        assert min(parts) >= 0 and sum(parts) == kernel["cycles"]
        assert sum(pipe["stalled_on"].values()) == pytest.approx(parts[1], abs=8)


def test_a_tuned_kernel_launched_back_to_back_gets_no_advice(profiled, launcher):
    launch = launcher(share=4 * SHARE)
    assert profiled(lambda: [launch() for _ in range(8)])["advice"] == []


@pytest.mark.parametrize(("op", "side"), [("Add", 2048), ("MatMul", 1536)])
def test_a_large_built_in_operator_gets_no_advice(op, side, profiled):
    a, b, c = (Tensor(np.zeros((side, side), np.float16)) for _ in range(3))
    result = profiled(
        lambda: ok(acl.op.compile_and_execute(op, *lists([a, b], [c]), 0, 0, 0, None, 0))
    )
    assert result["counts"]["kernels"] == 1 and result["advice"] == []
    (kernel,) = result["kernels"]
    assert kernel["flops"] == (2 * side**3 if op == "MatMul" else side**2)
    assert all(0 < kernel[f"{of}_share"] <= 1 for of in ("compute", "bandwidth", "l2"))


def products(side, dtype, times=1):
    a, b, c = (Tensor(np.zeros((side, side), dtype)) for _ in range(3))
    operands = lists([a, b], [c])
    return lambda: [
        ok(acl.op.compile_and_execute("MatMul", *operands, 0, 0, 0, None, 0)) for _ in range(times)
    ]


def savings(result):
    return {item["kind"]: item["saving_ns"] for item in result["advice"]}


def test_small_kernels_are_bound_by_their_start_up(profiled):
    result = profiled(products(32, np.float16, times=8))
    assert result["kernels"][0]["bound"] == "start-up"
    assert 0.5 < savings(result)["small_kernels"] / result["kernel_ns"] < 1


def test_float16_saves_what_the_advice_on_float32_says(profiled):
    wide, narrow = (profiled(products(1024, dtype)) for dtype in (np.float32, np.float16))
    assert wide["advice"][0]["kind"] == "float32_products"
    assert "float32_products" not in savings(narrow)
    saved_ns = wide["kernel_ns"] - narrow["kernel_ns"]
    assert savings(wide)["float32_products"] == pytest.approx(saved_ns, rel=0.4)


def test_kernels_with_one_flaw_share_its_advice(profiled, launcher):
    one, other = (launcher(source=source, blocks=3) for source in (TUNED, with_lines("mov r9, r9")))
    result = profiled(lambda: (one(), other()))
    (item,) = (item for item in result["advice"] if item["kind"] == "few_cores")
    assert item["message"].endswith("The same holds for 1 more kernel.")
    assert item["saving_ns"] > result["kernels"][0]["total_ns"]


def host_flaws():
    host, size = ok(acl.rt.malloc_host(1 << 20)), 1 << 20
    target = ok(acl.rt.malloc(size, 0))
    return {
        "sync_every_launch": lambda: ok(acl.rt.synchronize_stream(0)),
        "host_bound": lambda: None,
        "allocation_in_loop": lambda: ok(acl.rt.malloc(64, 0)),
        "copies_not_overlapped": lambda: ok(acl.rt.memcpy_async(target, size, host, size, 1, 0)),
    }


@pytest.mark.parametrize(
    "kind", ["sync_every_launch", "host_bound", "allocation_in_loop", "copies_not_overlapped"]
)
def test_a_host_program_s_flaw_comes_first(kind, profiled, launcher):
    blocks = 12 if kind == "host_bound" else 48  # so that the kernel is shorter than a launch
    launch, between = launcher(blocks=blocks, share=TILE, tile=TILE // 4), host_flaws()[kind]
    first = profiled(lambda: [(launch(), between()) for _ in range(12)])["advice"][0]
    assert (first["kind"], first["kernel"]) == (kind, None)
    assert "11 times in 12 launches" in first["message"]
