"""Runs commands side by side until a deadline, and says what came of each."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

PASSED, FAILED, OUT_OF_TIME, NOT_RUN = "passed", "failed", "out of time", "not run"
GRACE_SECONDS = 5
"""How long a command that is interrupted has to write what it has found."""
TAIL_CHARACTERS = 6000


class Step(NamedTuple):
    name: str
    command: list[str]
    results: Callable[[str], object]
    """What goes into the record, from the command's standard output."""


def run(steps, deadline, folder):
    """A record of each step, by its name. ``deadline`` is a time of ``time.monotonic``."""
    records, running, start = {}, {}, time.monotonic()
    for step in steps:
        if shutil.which(step.command[0]):
            running[step.name] = _Running(step, folder)
        else:
            records[step.name] = {
                "status": NOT_RUN,
                "output": f"{step.command[0]} is not on the PATH.",
            }
    try:
        while running:
            time.sleep(0.1)
            for name, process in list(running.items()):
                if status := process.status(deadline):
                    records[name] = running.pop(name).record(status, time.monotonic() - start)
    finally:
        for process in running.values():
            process.send(signal.SIGKILL)
    return {step.name: records[step.name] for step in steps}


class _Running:
    def __init__(self, step, folder):
        self._step, self._is_interrupted = step, False
        self._output, self._errors = (Path(folder, f"{step.name}.{end}") for end in ("out", "err"))
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self._process = subprocess.Popen(
                step.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,  # so that a signal reaches its children too
            )

    def status(self, deadline):
        """``None`` while it runs. Past the deadline it is interrupted, and then killed."""
        if (code := self._process.poll()) is not None:
            self.send(signal.SIGKILL)
            return OUT_OF_TIME if self._is_interrupted else FAILED if code else PASSED
        if time.monotonic() > deadline + GRACE_SECONDS:
            self.send(signal.SIGKILL)
            return OUT_OF_TIME  # without a wait, which a hung GPU might never end
        if time.monotonic() > deadline and not self._is_interrupted:
            self._is_interrupted = True
            self.send(signal.SIGINT)
        return None

    def send(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def record(self, status, seconds):
        output, errors = (path.read_text(errors="replace") for path in (self._output, self._errors))
        record = {"status": status, "seconds": round(seconds, 1), "results": None}
        with suppress(OSError, ValueError, ElementTree.ParseError):  # it ended before it had any
            record["results"] = self._step.results(output)
        if status != PASSED:
            record["output"] = output[-TAIL_CHARACTERS:] + errors[-TAIL_CHARACTERS:]
        return record


def json_lines(output):
    """Those that were written whole."""
    lines = output.splitlines(keepends=True)
    return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}\n")]


def pytest_results(report, output):
    """How many tests had each outcome in a JUnit report, and why those that failed did."""
    counts, failures = Counter(), {}
    for case in ElementTree.parse(report).iter("testcase"):
        if "name" not in case.attrib:  # the test that an interruption cut short
            continue
        faults = [*case.iter("failure"), *case.iter("error")]
        counts["failed" if faults else "skipped" if case.findall("skipped") else "passed"] += 1
        if faults:
            failures[f"{case.get('classname')}.{case.get('name')}"] = faults[0].get("message")
    sanitizer = [line for line in output.splitlines() if line.startswith("========= ")]
    return {**counts, "failures": failures, **({"sanitizer": sanitizer[:100]} if sanitizer else {})}
