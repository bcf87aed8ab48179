"""The stored result of one table and method: its attributes, any evaluation, and its origin."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import roughgpu
from roughgpu.batches.inputs import Entry
from roughgpu.columns.options import Options
from roughgpu.errors import InputError

FORMAT = "roughgpu batch result"
REDUCED, EVALUATED = 1, 2
"""The format versions. Version 2 adds an evaluation, and a result without one is of version 1."""
FIELDS = {
    **dict.fromkeys(["table", "input", "checksum", "method", "backend", "finished"], str),
    **dict.fromkeys(["options", "seconds"], dict),
    **dict.fromkeys(["rows", "attributes_before"], int),
    "attributes": list,
    "dependency": float | int,
}
"""The fields that a batch reads back, and their types."""
EVALUATION_COLUMNS = (
    *("accuracy", "baseline_accuracy"),
    *("mean_attributes", "stability", "evaluate_seconds"),
)

StoredResult: TypeAlias = dict[str, Any]


def stamped(
    fields: dict[str, Any],
    entry: Entry,
    label: str,
    checksum: str,
    notes: Sequence[str],
    seconds: Mapping[str, float],
) -> StoredResult:
    """The fields of a result, with where it came from and how long it took.

    Its ``method`` is the one that was taken, and that among its ``options`` the one asked for.
    """
    return fields | {
        "format": FORMAT,
        "format_version": EVALUATED if entry.evaluation else REDUCED,
        "table": entry.name,
        "input": entry.input,
        "checksum": checksum,
        "options": options_of(entry, label),
        "roughgpu_version": roughgpu.__version__,
        "reading_notes": list(notes),
        "seconds": dict(seconds),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def options_of(entry: Entry, label: str) -> dict[str, Any]:
    """The options that were given for a table and method, and its bins, as JSON holds them."""
    options = {"method": label, **entry.methods[label], **entry.reading}
    options.setdefault("discretize", Options.discretize)
    if label != options["method"]:
        options["label"] = label
    if entry.evaluation:
        options["evaluate"] = entry.evaluation
    return json.loads(json.dumps(options, default=str), parse_constant=str)


def label_of(result: StoredResult) -> str:
    """What the user calls a result's method: its label, or else the method that was asked for."""
    options = result["options"]
    return str(options.get("label") or options.get("method") or result["method"])


def results_in(folder: Path) -> dict[str, StoredResult]:
    """The whole results in a folder by the names of their files, the oldest first."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Name the one that a batch has written to.")
    on_disk = {path.name: stored(path) for path in sorted(folder.glob("*.json"))}
    results = [(file, result) for file, result in on_disk.items() if result]
    return dict(sorted(results, key=lambda pair: (pair[1]["finished"], ".earlier-" not in pair[0])))


def stored(path: Path) -> StoredResult | None:
    """A result, or ``None`` if the file is damaged. JSON that is no result gives ``{}``."""
    try:
        result = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    except OSError:
        return {}
    if not isinstance(result, dict) or result.get("format") != FORMAT:
        return {}
    if (version := result.get("format_version")) not in (REDUCED, EVALUATED):
        raise InputError(
            f"{path} has format version {version}, and this roughgpu knows those up to "
            f"{EVALUATED}. Upgrade it, or use another folder."
        )
    is_whole = all(isinstance(result.get(name), kind) for name, kind in FIELDS.items()) and all(
        isinstance(result["seconds"].get(step), float | int) for step in ("read", "reduce")
    )
    if not is_whole or (version == EVALUATED and not _has_figures(result)):
        return None
    result["options"].setdefault("discretize", "quantile")  # which 0.3.0 left unsaid
    return result


def _has_figures(result: StoredResult) -> bool:
    """Whether a result has all the means of an evaluation, as numbers."""
    try:
        classifiers, evaluation = result["options"]["evaluate"]["classifiers"], result["evaluation"]
        numbers = [result["seconds"]["evaluate"], evaluation["majority"]]
        for means in evaluation["selection"], evaluation["baseline"]:
            numbers += [means[name] for name in ("n_attributes", "stability", "seconds")]
            for measure in "accuracy", "balanced_accuracy":
                numbers += [means[measure][name] for name in classifiers]
    except (KeyError, TypeError):
        return False
    return bool(classifiers) and all(isinstance(number, float | int) for number in numbers)


def summary_row(
    result: StoredResult, status: str, file: str | None, error: str = ""
) -> dict[str, Any]:
    """A row of the summary. Without a file, ``result`` has only what was asked for."""
    seconds, kept = result.get("seconds", {}), result.get("attributes")
    return {
        "table": result["table"],
        "method": label_of(result),
        "status": status,
        "rows": result.get("rows"),
        "attributes_before": result.get("attributes_before"),
        "attributes_kept": None if kept is None else len(kept),
        "dependency": result.get("dependency"),
        "attributes": "; ".join(map(str, kept or ())),
        "backend": result.get("backend"),
        "read_seconds": round(seconds["read"], 3) if file else None,
        "reduce_seconds": round(seconds["reduce"], 3) if file else None,
        "input": result["input"],
        "result": file,
        "error": " ".join(error.splitlines()),
        "options": json.dumps(result["options"], sort_keys=True, ensure_ascii=False),
        "checksum": result.get("checksum"),
        "method_taken": result["method"] if file else None,
        **_evaluation_cells(result),
    }


def _evaluation_cells(result: StoredResult) -> dict[str, float | None]:
    """The accuracies are means over the classifiers."""
    if result.get("format_version") != EVALUATED:
        return dict.fromkeys(EVALUATION_COLUMNS)
    selection, baseline = (result["evaluation"][name] for name in ("selection", "baseline"))
    accuracies = (fmean(means["accuracy"].values()) for means in (selection, baseline))
    seconds = round(result["seconds"]["evaluate"], 3)
    cells = *accuracies, selection["n_attributes"], selection["stability"], seconds
    return dict(zip(EVALUATION_COLUMNS, cells, strict=True))
