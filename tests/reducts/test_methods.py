"""The registry of methods: a new entry reaches everything that takes a method."""

import inspect
import json
import pickle
import subprocess
import sys
from typing import get_args

import pytest

import roughgpu as rg
from roughgpu.backends.costs import Work
from roughgpu.batches.inputs import entries
from roughgpu.clustering import api as clustering
from roughgpu.errors import check_integer
from roughgpu.ranking import api as ranking
from roughgpu.reducts.criteria import PRESERVED
from roughgpu.reducts.methods import METHODS, Method, MethodName, all_options
from roughgpu.reducts.options import Option
from roughgpu.reducts.search import SearchResult
from roughgpu.rules import api as rules
from roughgpu.rules import options as rule_options
from roughgpu.rules.covering import QUALITIES
from roughgpu_kernels.interface import Counts
from tests.conftest import ROOT
from tests.helpers.generate import named, random_arrays, table_of
from tests.oracles import reducts as naive

X, Y = [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]] * 5, ["yes", "no", "no", "no"] * 5


def leftmost(search, width):
    attributes = list(range(width))
    return SearchResult(attributes, search.criterion.totals, search.backend.counts(attributes))


WIDTH = Option("width", int, "For toy: how many.", lambda _, n: check_integer("width", n, 1, 3), 1)
TOY = Method(Counts, leftmost, "It keeps the first.", lambda *_: Work(), options=(WIDTH,))


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setitem(METHODS, "toy", TOY)


def test_reduce_takes_a_new_method_and_checks_its_option(toy):
    table = table_of(X, Y)
    assert rg.reduce(table, "toy").attributes == ("x0",)
    reduct = rg.reduce(table, "toy", width=2)
    assert (reduct.attributes, reduct.method, reduct.exact) == (("x0", "x1"), "toy", True)
    assert "method toy" in str(reduct)
    for options, message in [
        ({"width": 2}, "width is an option of method 'toy', not of 'auto'"),
        ({"width": 1}, "not of 'auto'"),
        ({"method": "toy", "tolerance": 0.1}, "not of 'toy'"),
        ({"method": "toy", "width": 9}, "from 1 to 3"),
        ({"method": "toy", "widht": 2}, "Did you mean 'width'"),
    ]:
        with pytest.raises(rg.InputError, match=message):
            rg.reduce(table, **options)


def test_evaluations_batches_and_selectors_take_a_new_method(toy):
    evaluation = rg.evaluate(table_of(X, Y), ["toy", "entropy"], classifiers="tree", width=3)
    assert evaluation["toy"].attributes == ("x0", "x1", "x2")
    defaults = {"method": ["toy", "entropy"], "width": 2, "tolerance": 0.1}
    (entry,) = entries(["example:digits"], defaults)
    assert entry.methods == {"toy": {"width": 2}, "entropy": {"tolerance": 0.1}}
    selector = rg.ReductSelector("toy", options={"width": 2}).fit(X, Y)
    assert pickle.loads(pickle.dumps(selector)).support_.tolist() == [True, True, False]


def test_the_commands_take_a_new_method():
    def run(*arguments):
        program = (
            f"from {__name__} import METHODS, TOY; METHODS['toy'] = TOY\n"
            "from roughgpu.cli.app import main; main()"
        )
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT).stdout

    printed = run("reduce", "example:digits", "--method", "toy", "--width", "2", "--json")
    assert json.loads(printed)["attributes"] == ["pixel_0_0", "pixel_0_1"]
    for command in "reduce", "evaluate", "batch":
        assert "For toy: how many." in run(command, "--help")


def test_types_and_help_name_every_method():
    assert get_args(MethodName) == tuple(METHODS)
    assert get_args(ranking.RankerName) == tuple(ranking.OPTIONS)
    assert get_args(clustering.Scorer) == tuple(clustering.METHODS)
    assert get_args(rules.RuleMethod) == ("auto", *rule_options.OPTIONS)
    assert {*get_args(rules.QualityName)} == {*QUALITIES}
    assert all(f'``"{name}"``' in rg.reduce.__doc__ for name in METHODS)
    unlisted = all_options().keys() - inspect.signature(rg.reduce).parameters.keys()
    assert all(f"``{name}``" in rg.reduce.__doc__ for name in unlisted)


@pytest.mark.parametrize("method", ["resemblance", "discernibility"])
@pytest.mark.parametrize("preserve", PRESERVED)
def test_reduce_preserves_the_criterion_that_is_asked_for(method, preserve):
    for seed in range(40):
        rows, classes = random_arrays(seed, rows=25, attributes=4)
        table = table_of(rows, classes)
        reduct = rg.reduce(table, method, preserve=preserve)
        assert reduct.attributes in map(named, naive.reducts(rows, classes, preserve))
        assert (reduct.exact, reduct.preserve) == (True, preserve)
        assert reduct.conflicts_before == rg.reduce(table).conflicts_before


def test_a_measure_preserves_only_its_criterion():
    table = table_of(X, Y)
    assert rg.reduce(table, "entropy", preserve="entropy") == rg.reduce(table, "entropy")
    with pytest.raises(rg.InputError, match="preserves 'entropy', not 'decision'"):
        rg.reduce(table, "entropy", preserve="decision")
    with pytest.raises(rg.InputError, match="Did you mean 'positive'"):
        rg.reduce(table, preserve="postive")


def test_attributes_are_named_and_none_means_all():
    table = table_of(X, Y)
    assert rg.is_reduct(table, None).attributes == table.attributes
    assert rg.is_reduct(table, []).attributes == ()
    for call in lambda: rg.reduce(table, keep=0), lambda: rg.induce_rules(table, attributes=[1]):
        with pytest.raises(rg.InputError, match="chosen by name"):
            call()
