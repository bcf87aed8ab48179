"""The commands of clusters, association rules and ranks."""

from dataclasses import replace
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.cli import options
from roughgpu.cli.outputs import output_path
from roughgpu.cli.reducts import Table
from roughgpu.cli.reporting import Report, reporter
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError
from roughgpu.formatting import (
    escape,
    format_fraction,
    format_table,
    json_value,
    pluralize,
    truncation_note,
)
from roughgpu.utils.files import atomic_write

Show = Annotated[int, typer.Option(help="How many to print.", metavar="N", min=0)]
MinSupport = Annotated[
    float | None, typer.Option(help="The least share of the rows.", metavar="SHARE")
]
MinCount = Annotated[
    int | None, typer.Option(help="The least number of rows, in its place.", metavar="N")
]


def _most(help: str) -> Any:
    return typer.Option(help=help, metavar="N")


def _allowed(side: str) -> Any:
    return typer.Option(help=f"A column or item that may stand {side}. Repeatable.", metavar="NAME")


@options.with_table_options
def cluster(
    reading: options.TableArguments,
    table: Table,
    clusters: Annotated[
        int | None,
        typer.Option(
            "--clusters",
            "--n-clusters",
            "-k",
            help="How many. Without it, only the clustering attribute is chosen.",
            metavar="N",
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="mar, mmr, tr or mda. By default mmr for clusters, else mar.", metavar="NAME"
        ),
    ] = None,
    show: Show = 20,
    output: Annotated[
        str | None, typer.Option(help="Write each row's cluster to a .csv file.", metavar="FILE")
    ] = None,
    report: Report = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Divide the rows into described clusters. The last column is no decision unless named so."""
    with working(backend):
        dispatch.require(rg.get_config().backend)
        if output is not None and clusters is None:
            raise InputError("--output writes clusters. Say how many with --clusters.")
        path = output_path(output, [".csv"], table, reading.names)
        write_report = reporter(report, table)
        read = reading.read(table, guess=False)
        found: rg.Clustering | rg.ClusteringAttribute
        if clusters is None:
            found = rg.clustering_attribute(read, method or "mar")
        else:
            found = rg.cluster(read, clusters, method or "mmr")
        if path and isinstance(found, rg.Clustering):
            from roughgpu.writers.delimited import write_columns

            numbers, places = range(-1, len(found.clusters)), found.labels + 1
            descriptions = "dropped for a missing cell", *found.descriptions
            with atomic_write(path) as file:
                named = {"cluster": (numbers, places), "description": (descriptions, places)}
                print_notes(write_columns(file, named))
            print_notes([f"Wrote the clusters of {pluralize(len(found), 'row')} to {path}."])
        write_report(read, found)
    print_result(found.to_dict() if as_json else found.to_text(show))


@options.with_table_options
def associate(
    reading: options.TableArguments,
    table: Table,
    min_support: MinSupport = None,
    min_count: MinCount = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="The least confidence; 0.8 by default.", metavar="SHARE")
    ] = None,
    antecedent: Annotated[list[str] | None, _allowed("after IF")] = None,
    consequent: Annotated[list[str] | None, _allowed("after THEN")] = None,
    max_antecedent: Annotated[int | None, _most("The most items after IF.")] = None,
    max_consequent: Annotated[int | None, _most("The most items after THEN.")] = None,
    max_length: Annotated[int | None, _most("The most items in all.")] = None,
    kind: Annotated[
        str, typer.Option(help="Which itemsets: all, closed or maximal.", metavar="NAME")
    ] = "all",
    itemsets: Annotated[
        bool, typer.Option("--itemsets", help="List the itemsets, and make no rules.")
    ] = False,
    one_hot: Annotated[
        bool, typer.Option("--one-hot", help="Each column is an item, which its true cells have.")
    ] = False,
    sort: Annotated[
        str | None, typer.Option(help="The measure to sort by.", metavar="NAME")
    ] = None,
    show: Show = 20,
    export: Annotated[
        str | None, typer.Option(help="Write them all to a .csv file.", metavar="FILE")
    ] = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Find association rules or frequent itemsets, by default in at least 0.1 of the rows."""
    of_rules: dict[str, Any] = {
        "min_confidence": min_confidence,
        "antecedent": antecedent or None,
        "consequent": consequent or None,
        "max_antecedent": max_antecedent,
        "max_consequent": max_consequent,
    }
    of_rules = {name: value for name, value in of_rules.items() if value is not None}
    with working(backend):
        dispatch.require(rg.get_config().backend)
        if itemsets and of_rules:
            option = next(iter(of_rules)).replace("_", "-")
            raise InputError(f"--{option} is about rules, and --itemsets makes none. Give one.")
        if sort:
            (rg.Itemsets if itemsets else rg.AssociationRules).check_order(sort)
        path = output_path(export, [".csv"], table, reading.names)
        source = _items(reading, table, one_hot)
        mine: Any = rg.frequent_itemsets if itemsets else rg.association_rules
        found = mine(
            source, min_support, min_count=min_count, kind=kind, max_length=max_length, **of_rules
        )
        found = found.sort(sort) if sort else found
        if path:
            found.export(path)
            print_notes([f"Wrote {pluralize(len(found), found.NOUN)} to {path}."])
        result = found.to_dict() if as_json else found.to_text(show)
    print_result(result)


@options.with_table_options
def rank(
    reading: options.TableArguments,
    table: Table,
    method: Annotated[
        str,
        typer.Option(help="association, info_gain, gain_ratio, gini or relieff.", metavar="NAME"),
    ] = "association",
    min_support: MinSupport = None,
    min_count: MinCount = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="The least confidence of a rule.", metavar="SHARE")
    ] = None,
    neighbours: Annotated[int | None, _most("For relieff: in each class; 10 by default.")] = None,
    sample: Annotated[int | None, _most("For relieff: seek those of only so many rows.")] = None,
    seed: Annotated[int, _most("For that sample.")] = 0,
    show: Show = 100,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Rank the attributes by what each says of the class."""
    with working(backend):
        dispatch.require(rg.get_config().backend)
        read = reading.read(table)
        frame = rg.rank_attributes(
            read,
            method,
            min_support=min_support,
            min_count=min_count,
            min_confidence=min_confidence,
            neighbours=neighbours,
            sample=sample,
            rng=seed,
            details=True,
        )
    ranks = frame.astype(object).where(frame.notna(), None).reset_index().to_dict("records")
    about = {"decision": read.decision, "method": method, "sample": sample} | frame.attrs
    if as_json:
        ranks = [{name: json_value(cell) for name, cell in own.items()} for own in ranks]
        print_result({"attributes": list(frame.index), "ranks": ranks} | about)
    else:
        print_result(_ranks_text(ranks, about, show))


def _items(reading: options.TableArguments, path: str, one_hot: bool) -> Any:
    """A decision is items like any other column, so there is none unless bins need it."""
    from roughgpu.association.forms import true_cells

    if one_hot and reading.decision != "auto":
        raise InputError("With --one-hot every column is an item. To leave one out, use --ignore.")
    if reading.decision == "auto" and (one_hot or reading.discretize != "mdl"):
        reading = replace(reading, no_decision=True)
    return true_cells(reading.read(path)) if one_hot else reading.read(path)


def _ranks_text(ranks: list[dict[str, Any]], about: dict[str, Any], most: int) -> str:
    title = f"{pluralize(len(ranks), 'attribute')} for {about['decision']!r}, by {about['method']}"
    if about["sample"]:
        title += f", from a sample of at most {pluralize(about['sample'], 'row')}"
    title += truncation_note(len(ranks), most)
    has_rules = about["method"] == "association"
    rows = [
        ["rank", "attribute", *(["leverage", "confidence", "rule"] if has_rules else ["score"])]
    ]
    for place, own in enumerate(ranks[:most], 1):
        rows.append([str(place), escape(own["attribute"])])
        if own["score"] is None:
            rows[-1] += ["", "", "none reaches the floors"]
            continue
        rows[-1].append(f"{own['score']:.4f}")
        if has_rules:
            rule = f"IF {escape(own['antecedent'])} THEN {escape(own['consequent'])}"
            rows[-1] += [format_fraction(own["confidence"]), rule]
    return "\n".join([title, *format_table(rows, "><>><"[: len(rows[0])])])
