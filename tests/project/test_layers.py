"""Imports point one way, as docs/architecture.md lists the layers."""

import ast
import graphlib

import pytest

from tests.conftest import ROOT

FOLDERS = {"roughgpu": ROOT / "roughgpu", "roughgpu_kernels": ROOT / "kernels/roughgpu_kernels"}
LAYERS = """
    formatting errors utils results backends columns readers encoding distributed tables writers
    approximations reducts rules clustering association ranking evaluation estimators report batches
    cli
""".split()  # noqa: SIM905


def imported(path):
    """The dotted name of everything that a file imports, in functions and for types too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def import_graph():
    """For each of our modules, the others that it imports."""
    paths = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts): path
        for folder in FOLDERS.values()
        for path in folder.rglob("*.py")
    }
    return {
        module: {m for name in imported(path) for m in (name, name.rpartition(".")[0])} & {*paths}
        for module, path in paths.items()
    }


GRAPH = import_graph()


def used_by(package):
    """The modules that a package or module of ours imports."""
    return {m for user, used in GRAPH.items() if f"{user}.".startswith(f"{package}.") for m in used}


def test_every_part_has_its_place():
    parts = {path.stem for path in FOLDERS["roughgpu"].glob("[a-z]*") if path.suffix != ".typed"}
    assert parts == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_before_it(layer):
    used = {m.split(".")[1] for m in used_by(f"roughgpu.{layer}") if m.startswith("roughgpu.")}
    assert not used & {*LAYERS[LAYERS.index(layer) + 1 :]}


@pytest.mark.parametrize("package", FOLDERS)
def test_there_is_no_cycle_of_imports(package):
    graph = {user: used for user, used in GRAPH.items() if user.startswith(f"{package}.")}
    assert {*graphlib.TopologicalSorter(graph).static_order()} >= {*graph}


def test_the_kernels_know_nothing_of_the_library():
    assert not [module for module in used_by("roughgpu_kernels") if module.startswith("roughgpu.")]


def test_only_the_backends_package_knows_the_backends():
    """``cuda.faults`` has just the types of errors. Two commands report on the GPU itself."""
    allowed = ("roughgpu.backends.", "roughgpu.cli.info", "roughgpu.cli.selftest")
    backends = ("roughgpu_kernels.cpu.", "roughgpu_kernels.cuda.", "roughgpu_kernels.reference")
    assert not [
        (user, module)
        for user, used in GRAPH.items()
        for module in used - {"roughgpu_kernels.cuda.faults"}
        if user.startswith("roughgpu.") and module.startswith(backends)
        if not user.startswith(allowed)
    ]


def test_shared_kernel_code_knows_no_backend():
    used = {
        m.split(".")[1] for part in ("common", "host") for m in used_by(f"roughgpu_kernels.{part}")
    }
    assert used <= {"common", "host", "runtime", "table"}
