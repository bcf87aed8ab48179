"""What to know before taking a key of the table for a key of the user's data."""

from collections.abc import Collection, Iterator

from roughgpu.formatting import format_names, pluralize
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.keys.criterion import KeyCriterion
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.interface import Counts


def key_notes(
    table: DecisionTable, criterion: Criterion[Counts], attributes: Collection[str] | None = None
) -> tuple[str, ...]:
    """The notes on keys made of some attributes, or of any. A table with a decision has none."""
    if not isinstance(criterion, KeyCriterion):
        return ()
    gaps = _on_gaps(table, table.attributes if attributes is None else attributes)
    return *_on_reading(table), *_on_repeats(table, len(criterion.distinct_rows)), *gaps


def _on_reading(table: DecisionTable) -> Iterator[str]:
    if identifiers := [column.name for column in table.columns if column.role == "identifier"]:
        yield (
            f"Set aside as identifiers, and so in no key: {format_names(identifiers)}. "
            "To include them, read the table with identifiers='keep'."
        )
    if table.cuts:
        yield (
            f"Compared by their bins, and not by their values: {format_names([*table.cuts])}. "
            "For the keys of the values, read the table with discretize='none'."
        )
    if merged := [name for name, domain in table.domains.items() if domain.spellings]:
        yield (
            f"Words that differ only in case count as equal in {format_names(merged)}. "
            "To tell them apart, read the table with letter_case='keep'."
        )


def _on_repeats(table: DecisionTable, n_distinct: int) -> Iterator[str]:
    if n_distinct == 1:
        yield "No two rows differ, so no attribute is needed to tell rows apart."
    elif n_repeats := table.total_weight - n_distinct:
        by_weight = "" if table.encoded.weights is None else "Counting weights, "
        yield (
            f"{by_weight}{n_repeats:,} of {pluralize(table.total_weight, 'row')} "
            f"{'repeats' if n_repeats == 1 else 'repeat'} an earlier row on every attribute of "
            f"the table, so no set of those is unique. A key tells the {n_distinct:,} distinct "
            "rows apart."
        )


def _on_gaps(table: DecisionTable, attributes: Collection[str]) -> Iterator[str]:
    domains = {name: table.domains[name] for name in attributes}
    if missing := [name for name, domain in domains.items() if domain.values[-1] is None]:
        yield f"The missing cells of a column count as one value: {format_names(missing)}."
    if filled := [name for name, domain in domains.items() if domain.fill is not None]:
        yield f"Missing cells were filled before rows were compared: {format_names(filled)}."
