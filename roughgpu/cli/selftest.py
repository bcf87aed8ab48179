"""The ``selftest`` command, which checks each backend against ``numpy`` on generated tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from roughgpu.backends import dispatch
from roughgpu.backends.config import BACKENDS, config_context, get_config
from roughgpu.backends.gpu import health
from roughgpu.cli.options import Json, option
from roughgpu.cli.running import print_result, working
from roughgpu.reducts.api import reduce
from roughgpu.reducts.enumeration.api import all_reducts
from roughgpu.rules.api import induce_rules
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils import progress
from roughgpu_kernels.comparing import Shape, disagreements, primitive_answers
from roughgpu_kernels.table import to_host


def selftest(
    rows: Annotated[
        int, option("N", "The rows of the largest tables.", min=1, max=10**8)
    ] = 300_000,
    backend: Annotated[str | None, option("NAME", "Test only this one, which must run.")] = None,
    as_json: Json = False,
) -> None:
    """Check every available backend against numpy on generated tables."""
    results: dict[str, Any] = {}
    lines = []
    with working(backend, is_local=False):
        only = get_config().backend if backend else "auto"
        for name in BACKENDS[1:] if only == "auto" else [only]:
            if only == "auto" and (problem := _why_untestable(name)):
                results[name] = {"available": False, "reason": problem}
                lines.append(f"{name}: not tested, because it cannot run: {problem}")
                continue
            checks, failures = _compare(name, rows)
            results[name] = {"available": True, "checks": checks, "failures": failures}
            lines.append(f"{name}: {checks - len(failures)} of {checks} checks agree with numpy")
            lines += [f"  differs: {failure}" for failure in failures]
    passed = not any(result.get("failures") for result in results.values())
    print_result({"passed": passed, "backends": results} if as_json else "\n".join(lines))
    raise typer.Exit(0 if passed else 1)


def _compare(backend: str, max_rows: int) -> tuple[int, list[str]]:
    """The number of checks on tables of up to ``max_rows`` rows, and those that fail.

    For ``cuda`` it begins with the check of first use, and its outcome replaces that check's.
    """
    if backend == "cuda" and (failures := health.recheck()):
        return len(failures), failures
    dispatch.require(backend)
    checks, failures = 0, []
    shapes = _shapes(max_rows)
    for seed, shape in enumerate(shapes):
        progress.report(f"Testing {backend}", seed, len(shapes))
        answers, expected = (list(_answers(name, shape, seed)) for name in (backend, "numpy"))
        checks += len(expected)
        failures += disagreements(answers, expected, shape)
    if backend == "cuda" and failures:
        health.distrust(failures)
    return checks, failures


def _why_untestable(backend: str) -> str | None:
    """What keeps a backend from being tested. Having failed an earlier check does not."""
    if backend != "cuda":
        return dispatch.why_unavailable(backend)
    problem = health.problem_before_check()
    return problem.reason if problem else None


def _shapes(max_rows: int) -> list[Shape]:
    shapes = [
        Shape("one-row", 1, (2, 3), 2),
        Shape("warp-edge", 33, (2, 3, 1, 4), 3),
        Shape("weighted", 1_025, (2, 3, 4, 5, 2, 3), 4, weighted=True),
        Shape("wide", 500, (7,) * 30, 2, skew=12),
        Shape("many-class", 3_000, (4, 5, 6, 7), 100),
        Shape("many-valued", 5_000, (1_000, 2, 300), 3),
        Shape("skewed", max_rows, (2, 3, 4, 5, 6, 7, 8, 9), 5, skew=8),
        Shape("large", max_rows, (100_000, 3, 4, 5, 6, 7, 8, 9), 3, weighted=True),
    ]
    return [shape._replace(rows=min(shape.rows, max_rows)) for shape in shapes]


def _answers(name: Any, shape: Shape, seed: int) -> Iterator[tuple[str, Any]]:
    """What a backend says of a table that it has built itself."""
    X, y, weights = shape.arrays(seed)
    if name == "cuda":
        from roughgpu_kernels.cuda.memory import to_device

        X = to_device(X)
    with config_context(backend=name):
        table = DecisionTable.from_arrays(X, y, weights=weights, nominal="y", discretize="none")
    yield "encoding", to_host(table.encoded.codes)
    yield from primitive_answers(dispatch.load(name, table.encoded, get_config()), seed)

    run = partial(reduce, table, backend=name)
    yield "resemblance", replace(run("resemblance", tolerance=0.01), backend="")
    yield "the proof", run("resemblance").proof
    yield "auto", replace(run(), backend="")
    yield "entropy", replace(run("entropy"), backend="")
    reducts = all_reducts(table, preserve="positive", limit=20, backend=name)
    if reducts.stopped_early:  # by Ctrl-C, which must not count against the backend
        raise KeyboardInterrupt
    yield "all reducts", list(reducts)
    rules = induce_rules(table, kind="possible", attributes=table.attributes[1], backend=name)
    yield "rules", [(rule.codes, rule.class_number, rule.correct) for rule in rules]
    first = table.attributes[:4]
    rules = induce_rules(table, "pruned", attributes=first, class_weight="balanced", backend=name)
    yield "pruned rules", rules.to_dict() | {"backend": ""}
    yield "rrcb", replace(run("rrcb", lam=1), backend="")
