"""The commands that find reducts."""

import math
from functools import partial
from typing import Annotated, Any

import typer

import roughgpu as rg
from roughgpu.backends import dispatch
from roughgpu.cli import options
from roughgpu.cli.outputs import output_path
from roughgpu.cli.reporting import Report, reporter
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.distributed import dask_cluster
from roughgpu.errors import InputError
from roughgpu.formatting import escape, pluralize

QUICK_RULES = 30_000

Table = Annotated[str, typer.Argument(help=options.TABLE_HELP)]
Preserve = Annotated[
    str,
    typer.Option(
        help="What a reduct keeps: discernibility, entropy, decision or positive.", metavar="WHAT"
    ),
]
MaxLength = Annotated[
    int | None, typer.Option(help="Search only for reducts of at most N attributes.", metavar="N")
]


def _sampling(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Sampling")


@options.with_table_options
def reduce(
    reading: options.TableArguments,
    table: Table,
    method: Annotated[
        str,
        typer.Option(
            help="resemblance, positive, entropy, granularity, discernibility or rrcb.",
            metavar="NAME",
        ),
    ] = "resemblance",
    tolerance: Annotated[
        float, typer.Option(help="The further share of rows that may be misclassified.")
    ] = 0,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="An attribute never to delete. Repeatable.", metavar="NAME"),
    ] = None,
    lam: Annotated[
        float | None, typer.Option(help="The lambda of rrcb; chosen from the table by default.")
    ] = None,
    case: Annotated[int | None, typer.Option(help="The score that rrcb reports, 1 to 4.")] = None,
    output: Annotated[
        str | None,
        typer.Option(
            help="Write the kept columns and the decision as .csv, .parquet, .arff or .xlsx.",
            metavar="FILE",
        ),
    ] = None,
    report: Report = None,
    workers: options.Workers = None,
    gpus: options.Gpus = False,
    scheduler: options.Scheduler = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Find a minimal set of columns that decides the class, and prove it."""
    with working(backend, gpus):
        if scheduler is None:  # whose workers may have what this machine lacks
            dispatch.require(rg.get_config().backend)
        find = partial(rg.reduce, method=method, tolerance=tolerance, keep=keep, lam=lam, case=case)
        cluster = dask_cluster.asked_for(workers, gpus, scheduler)
        if cluster and (output, report) != (None, None):
            raise InputError("--output and --report need the table in one piece, on no workers.")
        write_report = reporter(report, table)
        if cluster:
            with cluster:
                reduct = find(reading.read_shards(table))
        elif output is None:
            reduct = find(read := reading.read(table))
        else:
            from roughgpu.writers.output import WRITERS, write_kept

            path = output_path(output, WRITERS, table, reading.names)
            assert path
            with reading.open(table) as (read, source, given):
                reduct = find(read)
                print_notes(write_kept(path, source, read, given, reduct.attributes))
        if report:
            write_report(read, reduct, *_quick_rules(read, reduct))
    print_result(reduct.to_dict() if as_json else str(reduct))


def _quick_rules(table: rg.DecisionTable, reduct: rg.Reduct) -> list[rg.RuleSet]:
    """The rules over a reduct, for its report, unless they may take long."""
    blocks = math.prod(len(table.domains[name].values) for name in reduct.attributes)
    if min(blocks, table.n_rows) <= QUICK_RULES:
        return [rg.induce_rules(table, attributes=reduct)]
    print_notes(
        ["The rules of so many rows may take long. For them, run roughgpu rules --reduct --report."]
    )
    return []


@options.with_table_options
def reducts(
    reading: options.TableArguments,
    table: Table,
    core: Annotated[
        bool, typer.Option("--core", help="Only the attributes in every reduct.")
    ] = False,
    shortest: Annotated[bool, typer.Option("--shortest", help="Only a shortest reduct.")] = False,
    function: Annotated[
        bool, typer.Option("--function", help="The discernibility function instead.")
    ] = False,
    check: Annotated[
        list[str] | None,
        typer.Option(help="Say whether these attributes are a reduct. Repeatable.", metavar="NAME"),
    ] = None,
    preserve: Preserve = "discernibility",
    max_length: MaxLength = None,
    limit: Annotated[int | None, typer.Option(help="Stop after N reducts.", metavar="N")] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(help="With --shortest, give the best so far after this.", metavar="SECONDS"),
    ] = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """List all reducts, or find the core or a shortest one."""
    with working(backend):
        narrowed = max_length is not None or limit is not None
        if sum([core, shortest, function, bool(check), narrowed]) > 1:
            raise InputError(
                "Give only one of --core, --shortest, --function and --check. "
                "--max-length and --limit are for the list of all reducts."
            )
        if time_limit is not None and not shortest:
            raise InputError("--time-limit is for --shortest. Give both, or use --limit.")
        dispatch.require(rg.get_config().backend)
        read = reading.read(table)
        result: Any
        if core:
            names = rg.core(read, preserve=preserve)
            title = f"The core for {read.decision!r} has {pluralize(len(names), 'attribute')}"
            facts = {"core": list(names), "decision": read.decision, "preserve": preserve}
            result = facts if as_json else "\n  ".join([title, *map(escape, names)])
        else:
            if shortest:
                found: Any = rg.shortest_reduct(read, preserve=preserve, time_limit=time_limit)
            elif function:
                found = rg.discernibility_function(read, preserve=preserve)
            elif check:
                found = rg.is_reduct(read, check, preserve=preserve)
            else:
                found = rg.all_reducts(read, preserve=preserve, max_length=max_length, limit=limit)
            result = found.to_dict() if as_json else str(found)
    print_result(result)


@options.with_table_options
def dynamic(
    reading: options.TableArguments,
    table: Table,
    threshold: Annotated[
        float, typer.Option(help="The least share of the samples, above 0.5 and up to 1.")
    ] = 0.7,
    preserve: Preserve = "discernibility",
    max_length: MaxLength = None,
    sampling: Annotated[str, _sampling("levels, bound or stability.", "SCHEME")] = "levels",
    seed: Annotated[int, _sampling("The seed of the samples.", "N")] = 0,
    levels: Annotated[
        list[float] | None,
        _sampling("A share of the rows; 0.5 to 0.9 by default. Repeatable.", "SHARE", "--level"),
    ] = None,
    per_level: Annotated[
        int | None, _sampling("For levels: the samples at each; 10 by default.", "N")
    ] = None,
    confidence: Annotated[
        float | None, _sampling("For bound: that of the error; 0.95 by default.", "SHARE")
    ] = None,
    error: Annotated[
        float | None, _sampling("For bound: the error in a stability; 0.1 by default.", "SHARE")
    ] = None,
    alpha: Annotated[
        float | None, _sampling("For stability: the share that stops it; 0.9 by default.", "SHARE")
    ] = None,
    min_samples: Annotated[
        int | None, _sampling("For stability: the fewest samples; 10 by default.", "N")
    ] = None,
    max_samples: Annotated[
        int | None, _sampling("For stability: the most samples; 200 by default.", "N")
    ] = None,
    backend: options.Backend = None,
    as_json: options.Json = False,
) -> None:
    """Find the reducts that hold over most samples of the rows."""
    with working(backend):
        dispatch.require(rg.get_config().backend)
        scheme: dict[str, Any] = {
            "levels": levels or None,
            "per_level": per_level,
            "confidence": confidence,
            "error": error,
            "alpha": alpha,
            "min_samples": min_samples,
            "max_samples": max_samples,
        }
        found = rg.dynamic_reducts(
            reading.read(table),
            threshold,
            sampling=sampling,
            rng=seed,
            preserve=preserve,
            max_length=max_length,
            **{name: value for name, value in scheme.items() if value is not None},
        )
    print_result(found.to_dict() if as_json else str(found))
