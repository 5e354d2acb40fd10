"""`aclsim predict`: the tables that it reads, what it infers, and times worked out by hand."""

import csv
import io
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from networks import Network

SOURCE = Path(__file__).resolve().parents[3]
HEADER = "op,input_shapes,input_dtypes,output_shapes"
ADD = "Add,64x64;64x64,float16;float16,64x64"
MIB = 1 << 20

# Only HBM takes time: 100 bytes a nanosecond, through an L2 of 16 MiB.
HBM_ALONE = [
    f"--set={setting}"
    for setting in """hbm_gb_per_s=100 hbm_efficiency=1 hbm_burst_overhead_bytes=0 l2_mib=16
    hbm_turnaround_fraction=0
    l2_usable_fraction=1 l2_imbalance=0 l2_fetches_per_line=1 kernel_start_ns=0 task_gap_ns=0
    block_dispatch_cycles=0 cube_block_start_cycles=0 vector_block_start_cycles=0
    host_launch_ns=0""".split()
]


def hbm_us(count):
    return count / 100e3


@pytest.fixture
def run(tmp_path):
    def run(table, *flags):
        data = table if isinstance(table, bytes) else table.encode()
        (tmp_path / "table.csv").write_bytes(data)
        command = ["aclsim", "predict", "table.csv", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture
def rows(run):
    def rows(table, *flags):
        done = run(table, *flags)
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(io.StringIO(done.stdout)))

    return rows


@pytest.fixture
def times(rows):
    def times(table, *flags):
        results = rows(table, *flags)
        assert [row["note"] for row in results] == [""] * len(results)
        return [float(row["simulated_us"]) for row in results]

    return times


def lines(*texts):
    return "\n".join(texts) + "\n"


def test_what_fits_in_l2_is_warm_unless_asked(times):
    table = lines(HEADER, f"Neg,{MIB},float32,", f"Neg,{8 * MIB},float32,")
    fits, spills = times(table, *HBM_ALONE)
    assert fits < hbm_us(4 * MIB) / 4
    assert spills == pytest.approx(hbm_us(64 * MIB), rel=0.03)
    # Cold, each line that is read or written first pushes a dirty one out.
    cold = times(table, "--l2=cold", *HBM_ALONE)[0]
    assert cold == pytest.approx(hbm_us(3 * 4 * MIB), rel=0.05)


def test_weights_come_from_hbm(times):
    (product,) = times(lines(HEADER, "MatMul:trans=NT,16x1024;2048x1024,float16,"), *HBM_ALONE)
    assert product == pytest.approx(hbm_us(4 * MIB), rel=0.1)


def test_cores_that_start_together_read_different_weights(times):
    """Side by side, eight rows of tiles would fetch the 24 MiB of weights eight times."""
    table = lines(HEADER, "MatMul:trans=NT,1024x2048;6144x2048,float16,")
    (product,) = times(table, *HBM_ALONE, "--set=l2_mib=128", "--set=l2_fetches_per_line=8")
    assert hbm_us(24 * MIB) < product < 2 * hbm_us(24 * MIB)


def test_rotated_weights_leave_l2_when_their_copies_do_not_fit(times):
    product = "MatMul:trans=NT,16x1024;2048x1024,float16,"
    few, many = times(lines(HEADER + ",rotate", product + ",3", product + ",6"), *HBM_ALONE)
    assert few < hbm_us(4 * MIB) / 4
    assert many == pytest.approx(hbm_us(4 * MIB), rel=0.1)


def test_a_loop_keeps_the_pace_of_the_host_or_the_device(times):
    table = lines(HEADER + ",rotate", ADD + ",", ADD + ",2")
    task, loop = times(table, "--set=host_launch_ns=0", "--set=task_gap_ns=700")
    assert loop == pytest.approx(task + 0.7)
    assert times(table, "--set=host_launch_ns=90000") == [task, 90]


def test_a_large_product_runs_at_the_cubes_sustained_rate(times):
    table = lines(HEADER, "MatMul,1024x2048;2048x1024,float16,")
    chip = ["--set=cube_cores=1", "--set=clock_mhz=1000", "--set=cube_efficiency=0.5"]
    steps = 1024 * 2048 * 1024 / 16**3
    assert 1 < times(table, *chip)[0] / (steps / 0.5 / 1000) < 1.05


def test_a_rows_chip_applies_unless_one_is_given(times):
    table = lines("soc," + HEADER, "Ascend910A," + ADD, "Ascend910B4," + ADD)
    first, second = times(table)
    assert first != second
    assert times(table, "--soc=Ascend910B4") == [second, second]


@pytest.mark.parametrize(
    "op, settings, other, tensors",
    [
        ("MatMul", "trans=TN", None, "512x48;512x80,float16,48x80"),
        ("MatMul", "trans=NT", None, "48x512;80x512,float16,48x80"),
        ("ReduceSum", "axes=0", "axes=1", "4096x48,float32,48"),
        ("Transpose", "perm=201", "perm=102", "8x300x70,float16,70x8x300"),
        ("Concat", "axis=1", "axis=0", "900x8;900x8,float32,900x16"),
        ("Conv2D", "stride=2:pad=1", None, "1x16x31x31;16x16x3x3,float16,1x16x16x16"),
    ],
)
def test_shapes_give_what_settings_would(times, op, settings, other, tensors):
    inputs = tensors.rpartition(",")[0] + ","
    table = [HEADER, f"{op},{tensors}", f"{op}:{settings},{inputs}"]
    inferred, stated, *rest = times(lines(*table, *[f"{op}:{other},{inputs}"] * bool(other)))
    assert inferred == stated and stated not in rest


CLEAN = lines(HEADER + ",duration_us", ADD + ",2.5")
VENDOR = 'x,Add,"""64,64;64,64""",FLOAT16;FLOAT16,ND;ND,"""64,64""",FLOAT16,2.5\t'
COLUMNS = "Input Shapes,Input Data Types,Input Formats,Output Shapes,Output Data Types"


@pytest.mark.parametrize(
    "table",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.upper().replace("X", "x"),
        "Kernels of step 3\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace(",", "\t"),
        lines(CLEAN.split()[0].replace(",", ";"), 'Add;"64x64;64x64";float16;N/A;2,5'),
        lines(f"Name,Type,{COLUMNS},Duration(us)", VENDOR),
        lines(f"Op Name,OP Type,{COLUMNS},Task Duration(us)", VENDOR),
    ],
    ids="bom utf16 case title tabs semicolons kernel_details op_summary".split(),
)
def test_tables_as_people_save_them(run, table):
    clean, done = run(CLEAN), run(table)
    assert "against 2.5 us measured" in done.stderr and done.stderr == clean.stderr


def test_a_row_that_cannot_run_keeps_its_place(rows):
    causes = {
        "Frobnicate,4,float32,4": "no Frobnicate",
        "Add,4;5,float32,4": "broadcast",
        "Add,4y4;4,float32,": "'4y4' is not a shape",
        "Add,4;4,complex64,4": "complex64",
        "Add,N/A,N/A,N/A": "no shape",
        "Add:fast=1,4;4,float32,4": "fast=1",
        "MatMul,4x5;6x7,float16,": "no transposes",
        "Relu,4,float32,5": "not",
        "Relu,1000000x100000,float32,": "no room",
        ",4,float32,4": "no operator",
        ADD + ",1": "5 cells",
    }
    *bad, good = rows(lines(HEADER, *causes, ADD))
    assert [row["op"] for row in bad] == [line.split(",")[0] for line in causes]
    for row, cause in zip(bad, causes.values()):
        assert row["simulated_us"] == "" and cause in row["note"]
    assert float(good["simulated_us"]) > 0


def test_measured_times_are_read_or_noted(run):
    done = run(lines(HEADER + ",duration_us", ADD + ",1\u202f234.5", ADD + ",fast"))
    assert "against 1234.5 us measured" in done.stderr
    assert done.stdout.count("the measured time is not a number") == 1


def test_its_output_is_an_input_and_text_stays_text(run):
    first = run(lines(HEADER + ",name", ADD + ',"=1+1, ""x"""')).stdout
    assert next(csv.DictReader(io.StringIO(first)))["name"] == '\'=1+1, "x"'
    assert run(first).stdout == first


@pytest.mark.parametrize(
    "table, flags, cause",
    [
        ("", [], "missing: op input_shapes input_dtypes"),
        ("op,input_shapes\nAdd,4\n", [], "missing: input_dtypes"),
        (CLEAN, ["--soc=Ascend1"], "Ascend1"),
        (CLEAN, ["--set=hbm=1"], "hbm"),
        (CLEAN, ["--l2=tepid"], "warm or cold"),
    ],
)
def test_refusals(run, table, flags, cause):
    done = run(table, *flags)
    assert done.returncode and cause in done.stderr and not done.stdout


def test_errors_and_plot(run, tmp_path):
    # Each row takes 90 us, so the errors are -10%, +20% and +50%.
    table = [HEADER + ",rotate,duration_us", *(f"{ADD},1,{us}" for us in (100, 75, 60, "N/A"))]
    done = run(lines(*table), "--set=host_launch_ns=90000", "--plot=plot.svg")
    assert done.stderr.splitlines()[-1].split() == ["All", "3", "20.0%", "44.0%", "+20.0%"]
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}circle")) == 3


def test_our_own_export_gives_its_times_again(rows, tmp_path):
    net = Network(x=np.ones((1, 16, 24, 24), np.float32))
    x = net.MaxPool(net.Relu(net.conv("x", 16, 32, 3, 2)), kernel_shape=[2, 2], strides=[2, 2])
    x = net.Tanh(net.LeakyRelu(net.Mul(x, 0.3), alpha=0.25))
    x = net.ReduceSum(net.Expand(net.Transpose(x, perm=[0, 2, 1, 3]), [300, 1, 1, 1]))
    (tmp_path / "net.onnx").write_bytes(net.model(x))
    no_l2 = "--set=l2_mib=0"  # so that no kernel depends on the ones before it
    for command in (
        ["infer", "net.onnx", "--mode=timing", "--trace=run.db", no_l2],
        ["export", "run.db", "--format=msprof", "-o", "profile"],
    ):
        subprocess.run(["aclsim", *command], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    table = next(tmp_path.glob("profile/**/op_summary*.csv")).read_bytes()
    results = rows(table, no_l2)
    attributes = " ".join(row["Attributes"] for row in results)
    for word in ("kernel=2/2", ".strides=", "1:negative_slope=0.25", "input1=0.3"):
        assert word in attributes
    for row in results:
        assert row["note"] == ""
        assert float(row["simulated_us"]) == float(row["Task Duration(us)"])


def test_attributes_that_do_not_fit(rows):
    causes = {
        "axes": "not KEY=VALUE",
        "input5=1": "does not fit",
        "input0=1": "does not fit",
        "output0.strides=1": "does not fit",
        "kernel=3/2": "such as 1/2",
        "a=" + "1," * 2000: "more than 1024",
        "kernel=2/2": "first kernel",
    }
    table = [HEADER + ",output_dtypes,Attributes", *(f'{ADD},float16,"{a}"' for a in causes)]
    for row, cause in zip(rows(lines(*table)), causes.values(), strict=True):
        assert cause in row["note"]


def test_the_fit_finds_a_value_that_made_the_table(rows, tmp_path):
    table = ["soc," + HEADER, *(f"Ascend910B2,Neg,{n},float32,{n}" for n in range(1, 9))]
    made = rows(lines(*table), "--set=kernel_start_ns=1500")
    measured = [f"{line},{row['simulated_us']}" for line, row in zip(table[1:], made)]
    (tmp_path / "made.csv").write_text(lines(table[0] + ",duration_us", *measured))
    fit = [sys.executable, SOURCE / "driver/predict/fit.py", tmp_path / "made.csv"]
    flags = ["--soc=Ascend910B2", "--keys=kernel_start_ns", "--set=kernel_start_ns=1000"]
    done = subprocess.run([*fit, *flags], capture_output=True, text=True, check=True)
    assert float(done.stdout.split()[2]) == pytest.approx(1500, rel=0.02)
