"""Runs a batch, and reads its results."""

import csv
import json
from pathlib import Path

from roughgpu.batches import child
from roughgpu.batches.evaluating import Study
from roughgpu.batches.folder import Job
from roughgpu.batches.inputs import entries
from roughgpu.batches.overview import Batch
from roughgpu.batches.reading import Loaded
from tests.helpers.commands import run

STAMPS = {"format", "format_version", "table", "input", "checksum", "options", "roughgpu_version"}
STAMPS |= {"reading_notes", "seconds", "finished", "backend"}


def batch(out, *arguments):
    result = run("batch", *arguments, "--out", out, "--json")
    return result.exit_code, json.loads(result.stdout or "null"), result.stderr


def results_of(table, **options):
    """The entry that some options give, and the results that a child would make of a table."""
    (entry,) = entries(["example:noisy"], options)
    study, loaded = entry.evaluation and Study(table, entry.evaluation), Loaded("", [], table)
    return entry, {label: child._result(entry, loaded, label, study) for label in entry.methods}


def run_on(table):
    """A run with a result and a failure, named after the table's columns, without a process."""
    label = table.attributes[0]
    entry, made = results_of(table, method={label: "entropy"}, evaluate=True, folds=2)
    done = Job(entry, label, "t.json", made[label], "done")
    failed = Job(entry._replace(name=table.decision), label, "u.json", None, "failed", label)
    return Batch(Path(table.decision), 1, 0, 1, (done.summary_row(), failed.summary_row()))


def results(out):
    return {path.name: plain(json.loads(path.read_text())) for path in out.glob("*.json")}


def plain(result):
    return {name: value for name, value in result.items() if name not in STAMPS}


def summary(out):
    with (out / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def written(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("*.json")}
