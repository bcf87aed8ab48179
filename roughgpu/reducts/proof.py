"""The rows that show why attributes are needed."""

from roughgpu.reducts.criteria import Pair
from roughgpu.reducts.results import Witness
from roughgpu.reducts.search import Search, SearchResult
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.interface import Counts


def prove(search: Search[Counts], outcome: SearchResult, keep: set[int]) -> dict[int, Pair] | None:
    """Two rows for each attribute that is needed, or ``None`` if the outcome is no reduct."""
    criterion = search.criterion
    adds_conflicts = outcome.after.conflicts != outcome.before.conflicts
    if adds_conflicts and (criterion.find_twin is None or not criterion.holds(outcome.attributes)):
        return None
    proof = {}
    for a in outcome.attributes:
        needed = outcome.needed
        if a not in needed:
            needed = search.witnesses.needed([a], fixed=set(outcome.attributes) - {a})
        if a in needed:
            proof[a] = criterion.with_unlike_classes(needed[a])
        elif a not in keep:
            return None
    return proof


def cited(table: DecisionTable, attribute: int, rows: Pair) -> Witness:
    """Two rows of the table, in its user's terms."""
    values = table.domains[table.attributes[attribute]].values
    entry, decision = table.encoded.entry, len(table.attributes)
    first, second = rows
    return Witness(
        rows if table.input_rows is None else tuple(table.input_rows[list(rows)].tolist()),
        (values[entry(first, attribute)], values[entry(second, attribute)]),
        (table.classes[entry(first, decision)], table.classes[entry(second, decision)]),
    )
