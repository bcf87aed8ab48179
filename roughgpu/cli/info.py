"""The ``info`` command: the facts of the machine and of a table."""

import platform
from typing import Annotated, Any

from roughgpu import __version__
from roughgpu.backends import choice, dispatch
from roughgpu.backends.config import Config, get_config
from roughgpu.backends.costs import Started
from roughgpu.backends.gpu import health
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import TABLE, BackendOption, Json, TableArguments
from roughgpu.cli.running import print_result, working
from roughgpu.formatting import escape, format_size, format_table, pluralize, wrap
from roughgpu.reducts.methods import METHODS, checked_options
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.description import column_display_rows, table_facts

MAX_CLASSES_SHOWN = 10
MAX_BINS_SHOWN = 12


def info(
    reading: TableArguments,
    path: Annotated[str | None, TABLE] = None,
    backend: BackendOption = None,
    as_json: Json = False,
) -> None:
    """Show the backends and devices, which of them suits a table, and how its columns are read."""
    with working(backend, is_local=False):
        table = None if path is None else Analysis(**vars(reading), path=path).read()
        started = choice.started_here()  # as another command would be, once it had read the table
        facts = _machine_facts(get_config())
        if table is not None:
            facts["table"] = table_facts(table)
        if table is not None and table.decision is not None:
            facts["auto"] = _choices(table, started)
    lines = _machine_lines(facts)
    if "auto" in facts:
        lines += _choice_lines(facts["auto"])
    if "table" in facts:
        lines += ["", *_table_lines(facts["table"])]
    print_result(facts if as_json else "\n".join(lines))


def _machine_facts(config: Config) -> dict[str, Any]:
    parts, devices = {part.name: part for part in health.survey()}, []
    problems = {name: dispatch.why_unavailable(name) for name in ("numpy", "cpu")}
    problems["cuda"] = next((part.reason for part in parts.values() if part.cure), None)
    if not health.machine_problem():
        from roughgpu_kernels.cuda import device

        devices = [device.described(number)._asdict() for number in range(device.count())]
    return {
        "version": __version__,
        "python": platform.python_version(),
        "backend": config.backend,
        "backends": {
            name: {"available": problem is None, "reason": problem}
            for name, problem in problems.items()
        },
        "threads": None if problems["cpu"] else choice.cpu_threads(config),
        "devices": devices,
        "cuda_parts": {name: _part_facts(parts.get(name)) for name in health.PARTS},
    }


def _choices(table: DecisionTable, started: Started) -> dict[str, dict[str, str]]:
    """The backend that ``auto`` takes for each method of ``reduce``, and why."""
    choices = {}
    for name, method in METHODS.items():
        if not method.fallback:  # which runs one or two of the others
            work = method.work(table.encoded, checked_options(table, name, {}))
            chosen = choice.choose(work, table.encoded, get_config(), started)
            choices[name] = {"backend": chosen.backend, "reason": chosen.reason}
    return choices


def _choice_lines(choices: dict[str, dict[str, str]]) -> list[str]:
    """A line for each method, or just one if they are all alike."""
    rows = [(name, chosen["backend"], chosen["reason"]) for name, chosen in choices.items()]
    if len({row[1:] for row in rows}) == 1:
        rows = [("every method", *rows[0][1:])]
    return ["What auto takes to reduce this table", *format_table(rows, "<<<")]


def _part_facts(part: health.Component | None) -> dict[str, Any]:
    if part is None:
        return {"works": None, "state": "not tried"}
    return {"works": part.cure is None, "state": part.state}


def _machine_lines(facts: dict[str, Any]) -> list[str]:
    rows = []
    for name, backend in facts["backends"].items():
        if not backend["available"]:
            cause, *cure = backend["reason"].splitlines()
            rows += [(name, f"unavailable: {cause}"), *(("", line) for line in cure)]
        elif name == "cpu":
            rows.append((name, f"available, with {pluralize(facts['threads'], 'thread')}"))
        else:
            rows.append((name, "available"))
    for gpu in facts["devices"]:
        memory = format_size(gpu["memory"])
        rows.append(("", f"{gpu['name']}, compute capability {gpu['capability']}, {memory}"))
    return [
        f"roughgpu {facts['version']} on Python {facts['python']}",
        f"Backends (set to {facts['backend']})",
        *format_table(rows, "<<"),
        *_part_lines(facts["cuda_parts"]),
    ]


def _part_lines(parts: dict[str, Any]) -> list[str]:
    if not parts[health.DRIVER]["works"]:  # which the line of the backend has said
        return []
    rows = [
        (name, f"fails: {part['state']}" if part["works"] is False else part["state"])
        for name, part in parts.items()
    ]
    return ["Parts of cuda", *format_table(rows, "<<")]


def _table_lines(facts: dict[str, Any]) -> list[str]:
    rows = pluralize(facts["rows"], "row")
    if facts["total_weight"] != facts["rows"]:
        rows += f" that count as {facts['total_weight']:,}"
    attributes = pluralize(len(facts["attributes"]), "attribute")
    lines = [f"{rows}, {attributes}, {format_size(facts['bytes'])}"]
    if facts["decision"] is None:
        lines.append("No decision")
    else:
        classes = facts["classes"]
        listed = ", ".join(map(escape, classes[:MAX_CLASSES_SHOWN]))
        more = ", ..." if len(classes) > MAX_CLASSES_SHOWN else ""
        count = pluralize(len(classes), "class")
        lines.append(f"Decision {facts['decision']!r}, {count}: {listed}{more}")
    lines += format_table(column_display_rows(facts), "<<<>><")
    for column in facts["columns"]:
        if bins := column.get("bins"):
            n_more = len(bins) - MAX_BINS_SHOWN
            more = f"; and {n_more:,} more" if n_more > 0 else ""
            lines += ["", *wrap("; ".join(bins[:MAX_BINS_SHOWN]) + more, "  ")]
    return lines
