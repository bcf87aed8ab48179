"""Makes the GPU table of docs/performance.md from the JSON file of ``make gpu-check``."""

import argparse
import json
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
PLACE = re.compile(r"(?<=<!-- make gpu-table -->\n).*?(?=<!-- end -->)", re.S)
AIMS = {
    "exact reduct, planted": "20 ms",
    "exact reduct, noisy": "150 ms",
    "from host arrays to the exact reduct": "500 ms",
    "building from a device array": "50 ms",
    "entropy, noisy": "1 s",
    "significant, noisy": "1 s",
    "ReliefF, beside fast-select's CUDA": "10 times",
}
GROUP_AIMS = {"primitives": "20 times"}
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
        "| Work | `cuda` | `cpu`, or the peer | Times as fast | Aim |",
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
    aim = AIMS.get(name) or GROUP_AIMS.get(group, "")
    if "auto" in figure:
        aim = f"`auto` takes `{figure['auto']}`"
    return f"| {' | '.join([title, *_cells(figure), aim])} |"


def _cells(figure):
    """The time of cuda, that of cpu or of a peer, and their ratio."""
    if "cuda" not in figure:
        return figure.get("skipped", "failed"), "", ""
    seconds = figure["cuda"]
    if other := figure.get("cpu") or figure.get("peer"):
        return _time(seconds), _time(other), f"{other / seconds:,.1f}"
    rate = f", {figure['bytes'] / seconds / 1e9:.1f} GB/s" if "bytes" in figure else ""
    return _time(seconds) + rate, "", ""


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
