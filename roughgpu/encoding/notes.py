"""The notes on how a table was read, which its user should check."""

from collections.abc import Iterator, Mapping, Sequence

from roughgpu.columns.domain import ColumnReading, Domain
from roughgpu.columns.objects import QUESTION_MARK, stray_word
from roughgpu.columns.options import CUT_BY_CLASSES, Options
from roughgpu.columns.source import Source
from roughgpu.formatting import excerpt, format_names

MAX_IDENTIFIERS_NOTED = 5
FILLED = {
    "fill": "Missing cells were filled with the commonest value in {}.",
    "fill_by_class": (
        "Missing cells were filled by class in {}. Those cells give the class away, so whatever is "
        "measured on these rows looks better than it is. Use evaluate for a fair accuracy."
    ),
    "fill_closest": "Missing cells were filled from the closest rows in {}.",
}


def identifier_notes(columns: Sequence[ColumnReading]) -> Iterator[str]:
    identifiers = [column for column in columns if column.role == "identifier"]
    keep = "name it in nominal= (--nominal), or pass identifiers='keep' (--identifiers)"
    if len(identifiers) > MAX_IDENTIFIERS_NOTED:
        names = format_names([column.name for column in identifiers])
        yield f"Set aside as identifiers: {names}. To keep one, {keep}."
    else:
        for name, _, why in identifiers:
            yield f"{name!r} was set aside as an identifier ({why}). To keep it, {keep}."


def domain_notes(source: Source, domains: Mapping[str, Domain], options: Options) -> Iterator[str]:
    """Notes on filled cells, on bins, and on values that may mark gaps."""
    if filled := [name for name, domain in domains.items() if domain.fill is not None]:
        yield FILLED[options.on_missing].format(format_names(filled))
    if further := [name for name, domain in domains.items() if domain.further_cuts]:
        yield (
            f"Further cuts were made in {format_names(further)}, where bins of equal counts would "
            "hide a rare class. To do without, pass discretize='quantile' (--discretize)."
        )
    uncut = [name for name, domain in domains.items() if domain.cuts == ()]
    if uncut and (method := options.discretize) in CUT_BY_CLASSES:
        yield f"{method} found no cut worth making in {format_names(uncut)}, which leaves one bin."
    # The reader of a text file has already settled which marks are gaps.
    words = [name for name, domain in domains.items() if not (domain.numeric or source.missing)]
    for name in words:
        if name not in options.nominal and (stray := stray_word(domains[name].values)) is not None:
            yield (
                f"{name!r} has {excerpt(stray)} among its numbers, so it is text and has no bins. "
                "If that marks a gap, name it in missing= (--missing)."
            )
    if marked := [name for name in words if QUESTION_MARK in domains[name].values]:
        yield (
            f"'?' is a value in {format_names(marked)}. If it marks a gap, pass missing='?' "
            "(--missing)."
        )
