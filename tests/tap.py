"""A pytest plug-in that reports in TAP, so that `make check` counts single cases."""

import sys

outcomes = {}


def emit(text):
    print(text, file=sys.__stdout__, flush=True)


def report_case(report):
    name = report.nodeid.replace("#", "_")
    outcomes[report.nodeid, report.when] = report.outcome
    skip = f" # SKIP {report.longrepr[-1]}" if report.skipped else ""
    emit(f"{'not ok' if report.failed else 'ok'} {len(outcomes)} - {name}{skip}")
    if report.failed:
        for line in "\n".join([report.longreprtext, report.capstderr]).splitlines():
            emit(f"# {line}")


def pytest_addoption(parser):
    """Assertions read this option of the terminal plug-in, which is off."""
    parser.addoption("--verbosity", dest="verbose", type=int, default=0)


def pytest_collectreport(report):
    if not report.passed:
        report_case(report)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        report_case(report)


def pytest_sessionfinish():
    emit(f"1..{len(outcomes)}")
