"""How the report and its page grow from 100,000 tasks to a million."""

import os
import tempfile
import time

from models import report, usage_of

from traces.browser import PROGRAM, Browser
from traces.tracing import MadeUp

SIZES = (100_000, 1_000_000)
ACTIONS = {
    "draws the whole run": "line.zoom(1e15); line.draw(); flush()",
    "zooms in": "line.zoom(0.01); line.draw(); flush()",
    "searches": "line.search('layer4'); line.draw(); flush()",
    "follows a call to its task": "line.select({lane: line.lanes[0], span: 5000})",
}


def cost(tasks):
    runs = [usage_of("aclsim", "report", f"{tasks}.db", f"--html={tasks}.html") for _ in range(3)]
    return min(run.ru_utime + run.ru_stime for run in runs), runs[0].ru_maxrss / 1e3


def action_ms(page, code):
    return page.value(
        "{const line = view.timeline, start = performance.now();"
        " const flush = () => line.canvas.getContext('2d').getImageData(0, 0, 1, 1);"
        f" {code}; performance.now() - start}}"
    )


def use_page(path):
    with Browser(os.path.abspath("chromium")) as page:
        start = time.monotonic()
        page.open(path)
        size = f"{os.path.getsize(path) / 1e6:.0f} MB"
        report("the page opens, at a million tasks", time.monotonic() - start, " s", 5, size)
        for what, code in ACTIONS.items():
            middle = sorted(action_ms(page, code) for _ in range(5))[2]
            report(f"the page {what}", middle, " ms", 100, "median of 5")


def main():
    for tasks in SIZES:
        with MadeUp(f"{tasks}.db") as trace:
            trace.launches(tasks)
    small, large = map(cost, SIZES)
    for i, (what, unit) in enumerate([("time", "s"), ("memory", "MB")]):
        detail = f"{large[i]:.2f} / {small[i]:.2f} {unit}"
        report(f"report's {what}, 1,000,000 tasks / 100,000", large[i] / small[i], "x", 10, detail)
    if PROGRAM:
        use_page(f"{SIZES[1]}.html")
    else:
        print("the page is not timed: Chromium is not installed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
