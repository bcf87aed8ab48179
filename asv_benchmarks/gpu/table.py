"""Makes the GPU table of docs/performance.md from the JSON file of ``make gpu-check``."""

import argparse
import json
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
PLACE = re.compile(r"(?<=<!-- make gpu-table -->\n).*?(?=<!-- end -->)", re.S)
AIMS = {"exact reduct, planted": "100 ms", "exact reduct, noisy": "1 s"}
GROUP_AIMS = {"primitives": "20 times `cpu`"}
SOFTWARE_GPU = "Software GPU"
UNMEASURED = "No figure has been measured on a GPU.\n"


def markdown(report):
    """The figures of a report, with the hardware that gave them."""
    figures = _results(report, "benchmarks")
    if not figures:
        return UNMEASURED
    lines = [
        f"{gpu_name(report)}; {report['host']}; {report['rows']:,} rows of 50 columns; "
        f"{report['date']}.",
        "",
        "| Work | `cuda` | `cpu` | Times as fast | Aim |",
        "|---|--:|--:|--:|--:|",
        *(_row(figure) for figure in figures if "kernels" not in figure),
    ]
    for figure in (figure for figure in figures if "kernels" in figure):
        rate = figure["bytes a second of a copy"] / 1e9
        lines += [
            "",
            f"| Kernel | Longest launch | Share of a copy's {rate:,.0f} GB/s |",
            "|---|--:|--:|",
        ]
        lines += [
            f"| `{name}` | {_time(kernel['cuda'])} | {kernel['share of a copy']:.0%} |"
            for name, kernel in figure["kernels"].items()
        ]
    return "\n".join(lines) + "\n"


def gpu_name(report):
    """``None`` if the report does not say."""
    devices = (_results(report, "hardware") or {}).get("devices")
    return devices[0]["name"] if devices else None


def _results(report, step):
    return report["steps"].get(step, {}).get("results")


def _row(figure):
    group, name = figure["group"], figure["name"]
    title = name if group == "headline" else f"{group}: `{name}`"
    if "error" in figure:
        cells = "failed", "", ""
    elif "cpu" in figure:
        cells = (
            _time(figure["cuda"]),
            _time(figure["cpu"]),
            f"{figure['cpu'] / figure['cuda']:,.1f}",
        )
    else:
        cells = (
            f"{_time(figure['cuda'])}, {figure['bytes'] / figure['cuda'] / 1e9:.1f} GB/s",
            "",
            "",
        )
    return f"| {' | '.join([title, *cells, AIMS.get(name) or GROUP_AIMS.get(group, '')])} |"


def _time(seconds):
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, nargs="?", default="build/gpu-check.json")
    parser.add_argument("--page", type=Path, default=PAGE)
    given = parser.parse_args(argv)
    report = json.loads(given.report.read_text())
    if gpu_name(report) in (None, SOFTWARE_GPU) or not _results(report, "benchmarks"):
        sys.exit(f"{given.report} has no figures from a real GPU.")
    page = given.page.read_text("utf-8")
    given.page.write_text(PLACE.sub(lambda _: markdown(report), page), "utf-8")


if __name__ == "__main__":
    main()
