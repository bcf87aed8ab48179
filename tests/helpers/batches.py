"""Runs a batch, and reads its results."""

import csv
import json

from tests.helpers.commands import run

STAMPS = {"format", "format_version", "table", "input", "checksum", "options", "roughgpu_version"}
STAMPS |= {"reading_notes", "seconds", "finished", "backend"}


def batch(out, *arguments):
    result = run("batch", *arguments, "--out", out, "--json")
    return result.exit_code, json.loads(result.stdout or "null"), result.stderr


def results(out):
    return {path.name: plain(json.loads(path.read_text())) for path in out.glob("*.json")}


def plain(result):
    return {name: value for name, value in result.items() if name not in STAMPS}


def summary(out):
    with (out / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def written(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("*.json")}
