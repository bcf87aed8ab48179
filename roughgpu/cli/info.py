"""What ``roughgpu info`` finds out, and how it prints it."""

import platform
from typing import Any

from roughgpu import __version__, backends
from roughgpu.config import BACKENDS, Config
from roughgpu.facts import column_cells
from roughgpu.wording import columns, counted, shown, size, wrapped

MAX_CLASSES_SHOWN = 10
MAX_BINS_SHOWN = 12


def machine_facts(config: Config) -> dict[str, Any]:
    problems = {name: backends.why_unavailable(name) for name in BACKENDS}
    devices = []
    if not problems["cuda"]:
        from roughgpu_kernels.cuda import device

        devices = [found._asdict() for found in device.devices()]
    return {
        "version": __version__,
        "python": platform.python_version(),
        "backend": config.backend,
        "backends": {
            name: {"available": problem is None, "reason": problem}
            for name, problem in problems.items()
        },
        "threads": None if problems["cpu"] else backends.cpu_threads(config),
        "devices": devices,
    }


def printout(facts: dict[str, Any]) -> str:
    lines = _machine_lines(facts)
    if "table" in facts:
        lines += ["", *_table_lines(facts["table"])]
    return "\n".join(lines)


def _machine_lines(facts: dict[str, Any]) -> list[str]:
    rows = []
    for name, backend in facts["backends"].items():
        if not backend["available"]:
            cause, *cure = backend["reason"].splitlines()
            rows += [(name, f"unavailable: {cause}"), *(("", line) for line in cure)]
        elif name == "cpu":
            rows.append((name, f"available, with {counted(facts['threads'], 'thread')}"))
        else:
            rows.append((name, "available"))
    rows += [
        (
            "",
            f"{gpu['name']}, compute capability {gpu['capability']}, {size(gpu['memory'])}",
        )
        for gpu in facts["devices"]
    ]
    return [
        f"roughgpu {facts['version']} on Python {facts['python']}",
        f"Backends (set to {facts['backend']})",
        *columns(rows, "<<"),
    ]


def _table_lines(facts: dict[str, Any]) -> list[str]:
    rows = counted(facts["rows"], "row")
    if facts["total_weight"] != facts["rows"]:
        rows += f" that count as {facts['total_weight']:,}"
    lines = [f"{rows}, {counted(len(facts['attributes']), 'attribute')}, {size(facts['bytes'])}"]
    if facts["decision"] is None:
        lines.append("No decision")
    else:
        classes = facts["classes"]
        listed = ", ".join(map(shown, classes[:MAX_CLASSES_SHOWN]))
        more = ", ..." if len(classes) > MAX_CLASSES_SHOWN else ""
        lines.append(
            f"Decision {facts['decision']!r}, {counted(len(classes), 'class')}: {listed}{more}"
        )
    lines += columns(column_cells(facts), "<<<>><")
    for column in facts["columns"]:
        if bins := column.get("bins"):
            more = (
                f"; and {len(bins) - MAX_BINS_SHOWN:,} more" if len(bins) > MAX_BINS_SHOWN else ""
            )
            lines += ["", *wrapped("; ".join(bins[:MAX_BINS_SHOWN]) + more, "  ")]
    return lines
