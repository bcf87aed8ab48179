"""The package as it is installed: from a wheel, from git, and read-only."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

CHECK = """
import sys, roughgpu as rg
from roughgpu_kernels.cuda import source
assert rg.__file__.startswith(sys.argv[1]) and source.__file__.startswith(sys.argv[1])
table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]], [0, 1])
print(rg.reduce(table).attributes, len(source.source()))
"""
COMPILE = """
import numba.core.event, roughgpu as rg
with numba.core.event.install_recorder("numba:compile") as compilations:
    table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]], [0, 1])
    print(*rg.core(table, backend="cpu"), "compiled" if compilations.buffer else "cached")
"""


def output(*command, folder, **variables):
    environment = {
        k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "NUMBA_CACHE_DIR")
    }
    variables = {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(command, cwd=folder, env=environment | variables, text=True)


@pytest.fixture
def project(tmp_path):
    """A copy of the files that a build needs."""
    copy = tmp_path / "project"
    for folder in ("roughgpu", "kernels"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_runs_from_another_folder(project, tmp_path, origin):
    pytest.importorskip("build.env")  # plain "build" would find a build folder too
    from roughgpu_kernels.cuda import source

    if origin == "wheel":  # by way of a source distribution
        output(sys.executable, "-m", "build", "--no-isolation", folder=project)
        (package,) = project.glob("dist/*.whl")
    else:
        git = "git", "-c", "user.name=test", "-c", "user.email=test@example.com"
        for command in (["init"], ["add", "."], ["commit", "-m", "Test", "--no-gpg-sign"]):
            output(*git, *command, folder=project)
        package = f"git+{project.as_uri()}"
    site = tmp_path / "site"
    pip = sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"
    output(*pip, "--target", site, package, folder=tmp_path)

    printed = output(sys.executable, "-c", CHECK, site, folder=tmp_path, PYTHONPATH=site)
    assert printed == f"('x0',) {len(source.source())}\n"
    command = site / "bin" / "roughgpu", "reduce", "example:noisy"
    assert "cause_a" in output(*command, folder=tmp_path, PYTHONPATH=site)


@pytest.mark.skipif(sys.platform != "linux", reason="sets the cache folder as Linux does")
def test_kernels_are_cached_from_a_read_only_install(project, tmp_path):
    # A file in the place of the folder stops root too, which permissions would not.
    for package in (project / "kernels").rglob("__init__.py"):
        package.with_name("__pycache__").touch()

    def run(cache):
        variables = {"PYTHONPATH": f"{project}:{project}/kernels", "XDG_CACHE_HOME": cache}
        return output(sys.executable, "-c", COMPILE, folder=tmp_path, **variables)

    assert [run(tmp_path / "cache") for _ in range(2)] == ["x0 compiled\n", "x0 cached\n"]
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert run(project / "README.md") == "x0 compiled\n"  # nowhere to cache, and it still runs
