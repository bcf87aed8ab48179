"""Imports point one way, as docs/architecture.md lists the layers."""

import ast

import pytest

from tests.conftest import ROOT

ORDER = """
    wording errors limits progress config saving showing gpu backends workforce reading formats
    sharded table writing arguments row_choice facts representatives approximation reduction
    enumeration dynamic rules clustering association ranking evaluation estimators report selftest
    batch cli
""".split()  # noqa: SIM905
UPWARDS = {("showing", "report")}  # a result draws itself, if the extra is there


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}".split(".") for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name.split(".") for name in node.names)


def test_every_part_has_its_place():
    parts = {path.stem for path in (ROOT / "roughgpu").glob("[a-z]*") if path.suffix != ".typed"}
    assert parts == set(ORDER)


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_those_before_it(part):
    paths = [*(ROOT / "roughgpu").glob(f"{part}.py"), *(ROOT / "roughgpu" / part).glob("*.py")]
    used = {own[1] for path in paths for own in imported(path) if own[0] == "roughgpu" and own[1:]}
    later = used & {*ORDER[ORDER.index(part) + 1 :]}
    assert {(part, other) for other in later} <= UPWARDS


def test_the_kernels_know_nothing_of_the_library():
    paths = (ROOT / "kernels/roughgpu_kernels").rglob("*.py")
    assert "roughgpu" not in {own[0] for path in paths for own in imported(path)}
