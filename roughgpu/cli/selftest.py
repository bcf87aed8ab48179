"""Checks a backend against ``numpy`` on generated tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from roughgpu.backends import dispatch
from roughgpu.backends.config import config_context, get_config
from roughgpu.backends.gpu import health
from roughgpu.reducts.api import reduce
from roughgpu.reducts.enumeration.api import all_reducts
from roughgpu.rules.api import induce_rules
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.utils import progress
from roughgpu_kernels.comparing import Shape, disagreements, primitive_answers
from roughgpu_kernels.table import to_host


class SelftestResult(NamedTuple):
    checks: int
    failures: list[str]


def selftest(backend: str, max_rows: int) -> SelftestResult:
    """Compare every primitive and method, on tables of up to ``max_rows`` rows.

    For ``cuda`` it begins with the check of first use, and its outcome replaces that check's.
    """
    if backend == "cuda" and (failures := health.recheck()):
        return SelftestResult(len(failures), failures)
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
    return SelftestResult(checks, failures)


def why_untestable(backend: str) -> str | None:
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
    yield "resemblance", replace(run(tolerance=0.01), backend="")
    yield "the proof", run().proof
    yield "entropy", replace(run("entropy"), backend="")
    yield "all reducts", list(all_reducts(table, preserve="positive", limit=20, backend=name))
    rules = induce_rules(table, kind="possible", attributes=table.attributes[1], backend=name)
    yield "rules", [(rule.codes, rule.class_number, rule.correct) for rule in rules]
    yield "rrcb", replace(run("rrcb", lam=1), backend="")
