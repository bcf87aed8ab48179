"""The examples in the documentation run, and its links lead somewhere."""

import doctest
import re
import shlex

import pytest

from tests.cli.test_commands import run
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def pages_with(mark):
    pages = [page for page in PAGES if mark in page.read_text("utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with(">>>")
def test_python_examples(page):
    if "import dask" in page.read_text("utf-8"):
        pytest.importorskip("dask.dataframe")
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


@pages_with("$ roughgpu")
def test_command_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^\$ roughgpu (.*)\n((?:[^$`].*\n)*)", page.read_text("utf-8"), re.M)
    assert examples
    for command, expected in examples:
        result = run(*shlex.split(command))
        assert result.exit_code == 0
        assert doctest.OutputChecker().check_output(expected, result.stdout, doctest.ELLIPSIS)


@pages_with("](")
def test_links(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / file if file else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert not anchor or anchor in [
            re.sub(r"[^\w-]", "", h.replace(" ", "-")) for h in headings
        ]
