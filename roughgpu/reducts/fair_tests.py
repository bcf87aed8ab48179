"""Keeps tests of significance from being misled by codes that have seen the classes."""

from collections.abc import Iterator, Mapping
from typing import Any

from roughgpu.encoding.seen_classes import filled_by_class, how_classes_were_seen
from roughgpu.errors import InputError
from roughgpu.formatting import format_names
from roughgpu.reducts.search import SearchResult
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import names_at


def fair_method(table: DecisionTable, method: str, options: Mapping[str, Any]) -> str:
    """The method to take. Cells that were filled by class would make pure noise significant."""
    if method not in ("auto", "significant") or not (filled := filled_by_class(table.domains)):
        return method
    asks_test = any(options.get(name) is not None for name in ("level", "max_attributes"))
    if method == "significant" or asks_test:
        raise InputError(
            f"Significance cannot be tested, since missing cells in {format_names(filled)} were "
            "filled by class, which makes even noise look significant. Use on_missing='fill' or "
            "'fill_closest' (--on-missing), or an exact method such as 'resemblance'."
        )
    return "resemblance"


def fairness_notes(table: DecisionTable, outcome: SearchResult) -> Iterator[str]:
    if filled := filled_by_class(table.domains):
        yield (
            "No attribute was tested for significance, since missing cells were filled by class. "
            f"Those cells give the class away in {format_names(filled)}."
        )
    elif outcome.findings and (
        how := how_classes_were_seen(table.domains, names_at(table, outcome.attributes))
    ):
        yield (
            "The evidence is overstated, so noise is kept more often than the level says. That is "
            f"because {how}. The default bins give a fair test."
        )
