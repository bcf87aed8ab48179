"""All that a saved table knows beside its rows, and the JSON that holds it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from roughgpu.columns.domain import ColumnReading, Domain, ParseSettings, intervals
from roughgpu.columns.options import Options
from roughgpu.columns.stored_domains import (
    as_distinct,
    as_index,
    as_texts,
    as_type,
    check,
    restored_domain,
    stored_domain,
)
from roughgpu.readers.options import checked


class Description(NamedTuple):
    """The first fields are those of ``DecisionTable`` and its encoder."""

    columns: tuple[ColumnReading, ...]
    domains: Mapping[str, Domain]
    decision: str | None
    parse_settings: ParseSettings
    notes: tuple[str, ...]
    n_input_rows: int
    conventions: Mapping[str, Any]
    """Options of ``read_table``, for the rows that are appended."""
    binning: Options
    """How the bins and the fill values were chosen."""
    binned_or_filled: tuple[str, ...]
    guessed_decision: bool


def to_json(description: Description) -> dict[str, Any]:
    """Equal domains are listed once, since a wide table has few distinct ones."""
    domains, binning = description.domains, description.binning
    numbers: dict[str, int] = {}
    texts = (json.dumps(_stored(domain), default=lambda v: v.item()) for domain in domains.values())
    domain_of = [numbers.setdefault(text, len(numbers)) for text in texts]
    return {
        "columns": [column._asdict() for column in description.columns],
        "decision": description.decision,
        "guessed_decision": description.guessed_decision,
        "domain_of": dict(zip(domains, domain_of, strict=True)),
        "domains": list(map(json.loads, numbers)),
        "parse_settings": description.parse_settings._asdict(),
        "notes": description.notes,
        "input_rows": description.n_input_rows,
        "conventions": description.conventions,
        "binning": {
            "discretize": binning.discretize,
            "on_missing": binning.on_missing,
            **({} if binning.decision_bins is None else {"bins": binning.bins}),
        },
        "given_cuts": [name for name in binning.cuts if name in domains],
        "binned_or_filled": description.binned_or_filled,
    }


def from_json(content: Any) -> Description:
    """Raises one of Python's own errors if ``to_json`` could not have given the content."""
    distinct = tuple(map(_restored, as_type(list, content["domains"])))
    domains = {name: distinct[as_index(n, distinct)] for name, n in content["domain_of"].items()}
    columns = tuple(ColumnReading(*as_texts([*column.values()])) for column in content["columns"])
    names, decision = as_distinct([column.name for column in columns]), content["decision"]
    check(domains.keys() <= {*names}, "a domain is of no column")
    check(decision is None or decision == [*domains][-1], "the decision is not the last column")
    binned_or_filled, settings = as_texts(content["binned_or_filled"]), content["parse_settings"]
    check({*binned_or_filled} <= domains.keys(), "a binned column has no domain")
    checked(content["conventions"])
    cuts = {name: domains[name].cuts for name in content["given_cuts"]}
    return Description(
        columns,
        domains,
        decision,
        ParseSettings(
            as_texts(settings["missing"]),
            as_texts(settings["format_missing"]),
            as_type(bool, settings["keeps_case"]),
            {name: as_texts(marks) for name, marks in settings["missing_by_column"].items()},
        ),
        as_texts(content["notes"]),
        as_type(int, content["input_rows"]),
        content["conventions"],
        Options.checked({**content["binning"], "cuts": cuts}),
        binned_or_filled,
        as_type(bool, content.get("guessed_decision", False)),
    )


def _stored(domain: Domain) -> dict[str, Any]:
    """A domain as rules store it, and the fields that only a table needs."""
    content, cuts = stored_domain(domain), domain.cuts or ()
    if domain.cuts is not None and domain.n_known <= len(cuts):  # a decision has no empty bins
        content["bins"] = [n for n, bin in enumerate(intervals(cuts)) if bin in domain.values]
    if domain.further_cuts:
        content["further_cuts"] = [n for n, cut in enumerate(cuts) if cut in domain.further_cuts]
    methods = {"cut_by": domain.cut_by, "filled_by": domain.filled_by}
    return content | {key: method for key, method in methods.items() if method}


def _restored(content: Any) -> Domain:
    domain = restored_domain(content)
    values, cuts = domain.values, domain.cuts or ()
    if "bins" in content:
        values = tuple(values[as_index(n, values)] for n in content["bins"])
    return replace(
        domain,
        values=values,
        further_cuts=tuple(cuts[as_index(n, cuts)] for n in content.get("further_cuts", ())),
        cut_by=as_type(str, content.get("cut_by", "")) or None,
        filled_by=as_type(str, content.get("filled_by", "")) or None,
    )
