"""All the figures of a comparison as one CSV table, in which no name is a formula."""

import csv
import io
from collections.abc import Iterator, Mapping

from roughgpu.batches.comparison.standings import Standings, both_ways, columns_of, totals
from roughgpu.batches.summary import inert_texts

OF_PAIRS = {
    "wins": "wins against",
    "ties": "ties with",
    "losses": "losses against",
    "p_value": "p against",
    "holm_p_value": "Holm p against",
}

Line = tuple[str, str, Mapping[str, float | None]]
"""What a row holds, the table or method that it is about, and its figures by method."""


def as_csv(measures: Mapping[str, Standings]) -> str:
    columns = columns_of(measures.values())
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["measure", "row", "name", *inert_texts(columns)])
    for measure, standings in zip(inert_texts(list(measures)), measures.values(), strict=True):
        lines = list(_lines(standings))
        names = inert_texts([name for _, name, _ in lines])
        for (kind, _, figures), name in zip(lines, names, strict=True):
            writer.writerow([measure, kind, name, *map(figures.get, columns)])
    return text.getvalue()


def _lines(standings: Standings) -> Iterator[Line]:
    for table, figures in standings.figures.items():
        yield "table", table, figures
    yield "mean", "", standings.means
    if not standings.pairs:
        return
    yield "mean rank", "", standings.mean_ranks
    for field in "wins", "ties", "losses":
        yield field, "", totals(standings, field)
    if standings.p_value is not None:
        yield "Friedman chi-square", "", dict.fromkeys(standings.methods, standings.statistic)
        yield "Friedman p", "", dict.fromkeys(standings.methods, standings.p_value)
    pairs = both_ways(standings).values()
    for field, kind in OF_PAIRS.items():
        for other in standings.methods:
            yield kind, other, {p.method: getattr(p, field) for p in pairs if p.other == other}
