"""Fits profile keys to a table of measured kernel times, or reports the error on that table.

    fit.py TABLE.csv --soc Ascend910B2,Ascend910B4 --keys hbm_efficiency,kernel_start_ns
    aclsim predict TABLE.csv -o PREDICTED.csv && fit.py PREDICTED.csv --report

The table has the columns that `aclsim predict` reads, with `soc` and `duration_us`. A third of its
weight shapes are held out: no fit sees them, and the report quotes them apart. The chips of one fit
share the keys' values, which start from the first chip's. docs/accuracy.md gives the method.
"""

import argparse
import csv
import hashlib
import io
import math
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Row = dict[str, str]
Vector = NDArray[np.float64]

PROBE = 0.2  # the step in a key's logarithm that measures its effect; tilings change in jumps
NOISE = 0.04  # errors below this count as squares, and larger ones as they are
PRIOR = 0.004  # the pull towards the starting values, which holds keys that the rows leave open
SHARES = ("_efficiency", "_fraction", "_imbalance")
DECIMALS = (*SHARES, "burst_cycles", "_per_line")

FAMILIES = {
    "MatMul": "MatMul BatchMatMul",
    "Conv2D": "Conv2D",
    "Reduce": "ReduceSum ReduceMean ReduceMax",
    "Softmax, norm": "Softmax LogSoftmax LayerNorm RmsNorm",
    "Transpose, Concat, copy": "Transpose Concat TensorMove",
    "Pooling": "MaxPoolWithArgmax",
}


def family(row: Row) -> str:
    if row.get("rotate"):
        return "MatMul sweep"
    op = row["op"].split(":")[0]
    return next((name for name, ops in FAMILIES.items() if op in ops.split()), "Elementwise")


def is_held_out(row: Row) -> bool:
    """Decides by a product's weights, and else by the first input, whatever the chip."""
    shapes = row["input_shapes"].split(";")
    has_weights = family(row) in ("MatMul sweep", "MatMul", "Conv2D")
    return hashlib.sha256(shapes[1 if has_weights else 0].encode()).digest()[0] % 3 == 0


@dataclass
class Simulator:
    program: str
    overrides: list[str]

    def run(self, *arguments: str, table: str = "") -> str:
        settings = [f"--set={setting}" for setting in self.overrides]
        command = [self.program, *arguments, *settings]
        done = subprocess.run(command, input=table, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr.strip())
        return done.stdout

    def profile(self, soc: str) -> dict[str, str]:
        lines = (line.split("#")[0].split("=") for line in self.run("socs", soc).splitlines())
        return {line[0].strip(): line[1].strip() for line in lines if len(line) == 2}

    def log_errors(self, rows: list[Row], values: dict[str, float]) -> Vector:
        """The logarithm of predicted over measured time; NaN for a row that does not run."""
        table = io.StringIO()
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        changed = Simulator(
            self.program, self.overrides + [f"{k}={v:g}" for k, v in values.items()]
        )
        output = changed.run("predict", "--threads=1", "/dev/stdin", table=table.getvalue())
        results = csv.DictReader(io.StringIO(output))
        return np.log(
            [float(r["simulated_us"] or "nan") / float(r["duration_us"]) for r in results]
        )


def legal(key: str, value: float) -> float:
    """Rounds to what the key takes, and to no more digits than a fit can tell apart."""
    value = float(f"{value:.3g}")
    if key.endswith(SHARES):
        return min(round(value, 3), 1.0)
    return round(value, 3) if key.endswith(DECIMALS) else max(1, round(value))


def sample(rows: list[Row], count: int) -> tuple[list[Row], Vector]:
    """Takes the sweep and the other rows in equal numbers, and weighs both halves alike."""
    halves = [[row for row in rows if bool(row.get("rotate")) == loop] for loop in (True, False)]
    halves = [half for half in halves if half]
    picks = [random.Random(0).sample(h, min(len(h), count // len(halves))) for h in halves]
    weights = [1 / (len(pick) * len(picks)) for pick in picks for _ in pick]
    return [row for pick in picks for row in pick], np.array(weights)


def loss(errors: Vector, weights: Vector) -> float:
    return float(weights @ np.hypot(np.nan_to_num(errors), NOISE))


def best_step(errors: Vector, slopes: Vector, weights: Vector, drift: Vector) -> Vector:
    """Minimises the loss of the linearised errors, by reweighted least squares."""
    step = np.zeros(len(drift))
    for _ in range(50):
        weighted = slopes.T * (weights / np.hypot(errors + slopes @ step, NOISE))
        stiffness = weighted @ slopes + 3 * PRIOR * np.eye(len(drift))
        step = np.linalg.solve(stiffness, -weighted @ errors - PRIOR * drift).astype(np.float64)
    return np.clip(step, -0.8, 0.8)


def fit(
    sim: Simulator, rows: list[Row], weights: Vector, start: dict[str, float], rounds: int
) -> dict[str, float]:
    """Gauss-Newton on the keys' logarithms: a round costs one run for each key, and two more."""
    values, errors = start, sim.log_errors(rows, start)
    print(f"start: loss {loss(errors, weights):.4f}", file=sys.stderr)
    for number in range(rounds):
        columns = []
        for key, value in values.items():
            probe = legal(
                key, value * math.exp(-PROBE if (number % 2 or key.endswith(SHARES)) else PROBE)
            )
            probe = probe if probe != value else value + 1
            change = sim.log_errors(rows, {**values, key: probe}) - errors
            columns.append(np.nan_to_num(change) / math.log(probe / value))
        drift = np.log([values[key] / start[key] for key in values])
        step = best_step(np.nan_to_num(errors), np.array(columns).T, weights, drift)
        for length in (1, 0.4):
            trial = {
                k: legal(k, v * math.exp(length * s)) for (k, v), s in zip(values.items(), step)
            }
            trial_errors = sim.log_errors(rows, trial)
            if loss(trial_errors, weights) < loss(errors, weights):
                values, errors = trial, trial_errors
                break
        print(f"round {number + 1}: loss {loss(errors, weights):.4f} {values}", file=sys.stderr)
    return values


def report(rows: list[Row]) -> None:
    """Prints the count, median and 90th percentile of each group's errors: held out, then all."""
    groups = defaultdict(list)
    for row in rows:
        if not row["simulated_us"]:
            continue
        error = 100 * abs(float(row["simulated_us"]) / float(row["duration_us"]) - 1)
        generation = "first generation" if row["soc"][-1].isalpha() else "second generation"
        keys = [(generation, family(row))]
        if not row.get("rotate"):
            keys += [(generation, "all but the sweep"), (row["soc"], "all but the sweep")]
        for key in keys:
            groups[key].append((error, is_held_out(row)))
    for key, results in sorted(groups.items()):
        cells = list(key)
        for errors in ([e for e, held_out in results if held_out], [e for e, _ in results]):
            median, tail = np.percentile(errors or [math.nan], [50, 90])
            cells += [str(len(errors)), f"{median:.1f} / {tail:.1f}"]
        print(" | ".join(cells))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table")
    parser.add_argument("--report", action="store_true", help="print the errors, and fit nothing")
    parser.add_argument("--soc", help="the chips whose rows to fit, with commas")
    parser.add_argument("--keys", help="the profile keys to fit, with commas")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--rows", type=int, default=200, help="how many rows to sample")
    parser.add_argument("--max-us", type=float, default=300, help="leave out slower rows")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--aclsim", default="aclsim", help="the program")
    args = parser.parse_args()
    with open(args.table, newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    sim = Simulator(args.aclsim, args.set)
    if args.report:
        report(rows)
        return
    if not args.soc or not args.keys:
        parser.error("give --soc and --keys, or --report")
    socs = args.soc.split(",")
    rows = [
        r
        for r in rows
        if r["soc"] in socs and not is_held_out(r) and float(r["duration_us"]) <= args.max_us
    ]
    if not rows:
        parser.error(f"the table has no rows to fit for {args.soc}")
    profile = sim.profile(socs[0])
    start = {key: float(profile.get(key, 0)) for key in args.keys.split(",")}
    if not all(start.values()):
        parser.error("each key must be in the profile, with a value above 0")
    for key, value in fit(sim, *sample(rows, args.rows), start, args.rounds).items():
        print(f"{key} = {value:g}  # fitted")


if __name__ == "__main__":
    main()
