"""The report's page, used as a person would use it, in headless Chromium."""

import re

import pytest

from traces.browser import PROGRAM, Browser
from traces.tracing import (
    AWKWARD_NAMES,
    MadeUp,
    aclsim,
    query,
    run_silu,
    write_awkward_names,
    write_job,
)

pytestmark = pytest.mark.skipif(not PROGRAM, reason="Chromium is not installed")
RANGE = "[view.timeline.from, view.timeline.to]"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture
def show(browser):
    def open_page(trace):
        page = trace.with_suffix(".html")
        aclsim("report", trace, "--html", page)
        browser.open(page)
        asked = {event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")}
        assert asked <= {page.as_uri(), "data:,"}
        return browser

    return open_page


@pytest.fixture
def launches(tmp_path):
    with MadeUp(tmp_path / "t.db") as trace:
        trace.launches(1000)
    return tmp_path / "t.db"


def point_at(page, lane, ns):
    """The place in the window of a time on the first lane with that title."""
    box = page.box("#timeline canvas")
    x, y = page.value(
        f"{{const line = view.timeline, lane = line.lanes.find((each) => each.title === {lane!r});"
        f" [line.x({ns}), line.rowTop({{lane, span: 0}}) + 10]}}"
    )
    return box["x"] + x, box["y"] + y


def test_zoom_and_pan(show, launches):
    page = show(launches)
    start, end = page.value(RANGE)
    x, y = point_at(page, "stream 1", 2_000_000)
    page.mouse("Wheel", x, y, deltaX=0, deltaY=-1000)
    low, high = page.value(RANGE)
    assert high - low < (end - start) / 10
    assert point_at(page, "stream 1", 2_000_000)[0] == pytest.approx(x, abs=25)
    x = point_at(page, "stream 1", 2_000_000)[0]
    page.drag(x, y, by=200)
    assert point_at(page, "stream 1", 2_000_000)[0] == pytest.approx(x + 200, abs=1)
    page.press("s")
    assert page.value("view.timeline.to - view.timeline.from") > 1.3 * (high - low)
    page.click("#zoom-all")
    low, high = page.value(RANGE)
    assert low <= 0 and high >= 10_000_000


def test_search_and_the_link_from_a_call_to_its_task(show, launches):
    page = show(launches)
    page.type("#search", "LAYER42")
    assert page.texts("#matches") == ["10 found"]
    page.press("Enter")
    page.press("Enter")
    assert re.match(
        r"layer42 .* from 1\.4235\d+ ms .* queued by aclop", page.texts("#selection")[0]
    )
    assert page.texts("#kernel-name") == ["layer42"]
    page.drag(*point_at(page, "thread 0 calls", 1_421_000))
    assert re.match(r"aclopExecuteV2 .* queued layer42$", page.texts("#selection")[0])


def test_the_kernel_table_sorts_and_filters(show, launches):
    page, names = show(launches), "#kernels tbody td:first-child"
    costliest = query(launches, "SELECT name FROM kernels GROUP BY 1 ORDER BY -sum(duration_ns)")
    assert page.texts(names)[0] == costliest[0][0]
    page.click("#kernels th")
    assert page.texts(names) == [f"layer{i}" for i in range(100)]
    page.click("#kernels th")
    page.type("#filter", "layer7")
    assert page.texts(names) == [f"layer{i}" for i in [*range(79, 69, -1), 7]]
    page.click("#kernels tbody tr")
    assert page.texts("#kernel-name") == ["layer79"]
    assert len(page.texts("#roofline circle")) == 100 and len(page.texts("circle.chosen")) == 1


def test_instructions_flags_and_assembly(show, tmp_path):
    trace = run_silu(tmp_path / "t.db", "--trace-level=instruction")
    page = show(trace)
    for text, column in [("vexp", 5), ("wait_flag mte2, v", 6)]:
        ((pc, cycles),) = query(
            trace,
            f"SELECT pc, sum(end_cycle - start_cycle) FROM instructions WHERE text LIKE '{text}%'",
        )
        row = f"#assembly tbody tr:nth-child({pc + 1})"
        assert page.texts(f"{row} td:nth-child(4)") == [str(48 * 16)]
        assert page.texts(f"{row} td:nth-child({column})") == [f"{cycles:,}"]
    assert page.value("view.timeline.groups.length") == 2 + 48
    page.type("#search", "wait_flag mte2, v")
    page.press("Enter")
    assert "waited for set_flag mte2, v" in page.texts("#selection")[0]
    assert page.texts("#assembly .chosen td")[0] == str(pc)
    mispaired = """
        view.timeline.lanes.flatMap((lane) => [...lane.kind.keys()].filter((span) => {
            const cause = lane.isCore && causeOf(view.timeline.lanes, {lane, span});
            const pipes = (at) => texts[at.lane.name[at.span]].split(/[ ,]+/).slice(1, 3).join();
            return cause && pipes(cause) !== pipes({lane, span});
        })).length"""
    assert page.value(mispaired) == 0
    assert page.texts("#memory .legend") == ["device 0: peak 24 MiB"]
    vector_green_pixels = """
        {const {canvas} = view.timeline; view.timeline.search(''); view.timeline.showKernels();
        view.timeline.draw();
        canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
            .filter((green, i, all) => i % 4 === 1 && green > all[i - 1] + 60).length}"""
    assert page.value(vector_green_pixels) > 1000


def test_all_ranks_are_on_one_page(show, tmp_path):
    page = show(write_job([tmp_path / name for name in ("j.db", "j.1.db", "j.2.db", "j.3.db")]))
    assert {"Communication: the straggler is rank 2, device 0", "Links"} <= set(page.texts("h2"))
    page.type("#search", "waiting for rank 2")
    assert page.texts("#matches") == ["9 found"]


def test_names_stay_text(show, tmp_path):
    page = show(write_awkward_names(tmp_path / "t.db"))
    assert page.texts("#kernels tbody td:first-child") == AWKWARD_NAMES
    assert page.texts("td.code") == AWKWARD_NAMES
    assert page.texts("#command") == AWKWARD_NAMES[:1]
    assert page.value("[window.broken, document.images.length]") == [None, 0]


@pytest.mark.parametrize("mode", ["full", "values"])
def test_a_run_that_did_nothing(mode, show, tmp_path):
    with MadeUp(tmp_path / "t.db") as trace:
        trace.db.execute("UPDATE fact_rows SET value = ? WHERE key = 'mode'", [mode])
    page = show(tmp_path / "t.db")
    assert page.texts("section:not([hidden]) h2") == ["Where the time went", "Advice"]
