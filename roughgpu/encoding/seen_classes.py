"""Says which attributes have codes that were chosen by looking at the classes.

Those fit the classes better than new rows will, so no test on the table's own rows is fair.
"""

from collections.abc import Iterable, Mapping

from roughgpu.columns.domain import Domain
from roughgpu.formatting import format_names


def filled_by_class(domains: Mapping[str, Domain]) -> list[str]:
    return [name for name, domain in domains.items() if domain.filled_by == "class"]


def how_classes_were_seen(domains: Mapping[str, Domain], names: Iterable[str]) -> str | None:
    """A clause for a note, or ``None`` if the named attributes have seen no class."""
    domains = {name: domains[name] for name in names}
    if filled := filled_by_class(domains):
        return f"missing cells in {format_names(filled)} were filled by class"
    if cut := [name for name, domain in domains.items() if domain.cut_by and domain.cuts]:
        return f"the cuts in {format_names(cut)} were chosen by the classes of all rows"
    return None
