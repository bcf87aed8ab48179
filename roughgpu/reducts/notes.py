"""What a user should know about a result before relying on it."""

from collections.abc import Iterator

from roughgpu.encoding.seen_classes import filled_by_class
from roughgpu.formatting import format_names, pluralize
from roughgpu.reducts.auto import MIN_ROWS
from roughgpu.reducts.fair_tests import fairness_notes
from roughgpu.reducts.keys.notes import key_notes
from roughgpu.reducts.search import Search, SearchResult
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import names_at
from roughgpu_kernels.interface import Counts

MAX_CLASSES_NAMED = 5


def notes(
    table: DecisionTable, search: Search[Counts], outcome: SearchResult, unneeded: list[str]
) -> Iterator[str]:
    """The notes on a reduct. ``unneeded`` names the attributes that were kept only on request."""
    requested = []
    if unneeded:
        requested = [f"Kept on request, though the others suffice: {format_names(unneeded)}."]
    if table.decision is None:
        yield from key_notes(table, search.criterion, names_at(table, outcome.attributes))
        yield from requested
        return

    before, after = outcome.before, outcome.after
    is_tolerated, has_lam = outcome.is_tolerated, outcome.lam is not None
    if len(table.classes) == 1:
        yield "Every row has the same class, so no attribute is needed to tell classes apart."
    elif not table.attributes:
        yield "The table has no condition attributes, so nothing tells its classes apart."
    elif not (outcome.moves or search.attribute_rates):
        yield "Every attribute is constant, so nothing tells the classes apart."
    elif outcome.findings and not outcome.attributes:
        yield (
            "These rows do not show that the class depends on any attribute: what they show could "
            "be chance. That does not prove that none matters. A weak effect may need more rows, "
            "and one that takes several attributes together can be missed. Method 'resemblance' "
            "(--method resemblance) fits the rows exactly in any case, noise included."
        )
    elif not (outcome.attributes or is_tolerated):
        yield "No attribute improves the measure, even together with all the others."
    elif not outcome.attributes:
        yield (
            "The tolerance leaves no attribute: giving every row the largest class stays within "
            "it. Lower the tolerance."
        )

    counts = search.class_sizes, before.outvoted.tolist(), after.outvoted.tolist()
    swallowed = [
        f"{name!r} ({lost:,} of {pluralize(size, 'row')})"
        for name, size, had_lost, lost in zip(table.classes, *counts, strict=True)
        if 2 * (lost - had_lost) > size - had_lost
    ]
    if swallowed and (is_tolerated or has_lam):
        cause = "This reduction" if has_lam else "The tolerance"
        cure = "raise lam= (--lam)" if has_lam else "lower the tolerance"
        more = len(swallowed) - MAX_CLASSES_NAMED
        yield (
            f"{cause} swallows {pluralize(len(swallowed), 'class')}, whose rows are now mostly "
            f"outnumbered in their blocks: {', '.join(swallowed[:MAX_CLASSES_NAMED])}"
            f"{f' and {more:,} more' if more > 0 else ''}. If that matters, {cure}."
        )

    yield from requested
    yield from fairness_notes(table, outcome)

    if outcome.findings:
        entries, left_out, _ = outcome.findings
        parted = [e.attribute for e in entries if any(b in left_out for b in e.partners)]
        if parted:
            yield (
                "Raise max_attributes= (--max-attributes): it cuts off partners, without which "
                f"these show no effect: {format_names([table.attributes[a] for a in parted])}."
            )
    elif outcome.attributes and 2 * after.alone > table.total_weight:
        yield (
            "Most rows are alone in their block: no other row has the same values. So these "
            f"attributes may only fit noise or act as an identifier. {_advice_on_noise(table)}"
        )


def _advice_on_noise(table: DecisionTable) -> str:
    advice = "Method 'significant' (--method significant) keeps only what matters for new rows"
    if table.total_weight < MIN_ROWS:
        advice += ", but may need more rows to find it"
    if filled_by_class(table.domains):
        return f"{advice}. It needs another way of filling, as on_missing='fill' (--on-missing)."
    return f"{advice}."
