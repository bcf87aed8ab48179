"""Everything public has numpydoc that fits its signature, with an example that runs."""

import doctest
import inspect
import typing

import pytest

import roughgpu as rg

pytest.importorskip("docstring_parser")

from docs import reference

PUBLIC = dict(reference.public_objects())
every_public_name = pytest.mark.parametrize("name", PUBLIC)


def documented(value, section):
    entries = [entry for entry in reference.parsed(value).params if entry.args[0] == section]
    assert all(entry.description for entry in entries)
    return [name.strip("* ") for entry in entries for name in entry.arg_name.split(",")]


@every_public_name
def test_the_parameters_are_those_of_the_signature(name):
    value = PUBLIC[name]
    assert documented(value, "param") == [p.name for p in reference.parameters(value)]


@every_public_name
def test_what_is_returned_is_described(name):
    value = PUBLIC[name]
    if inspect.isroutine(value) and not isinstance(value, reference.PROPERTIES):
        returns_something = inspect.signature(value).return_annotation is not None
        assert bool(reference.parsed(value).returns) == returns_something


@every_public_name
def test_every_field_is_described(name):
    value = PUBLIC[name]
    fields = getattr(value, "_fields", getattr(value, "__dataclass_fields__", ()))
    if public_fields := {field for field in fields if not field.startswith("_")}:
        assert public_fields - {*documented(value, "attribute")} == set()


@pytest.mark.parametrize("function", [rg.read_table, rg.DecisionTable.from_frame])
def test_help_shows_every_option(function):
    (options,) = typing.get_args(typing.get_type_hints(function)["options"])
    assert {*documented(function, "other_param")} == {*options.__annotations__}


@every_public_name
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, None)
    assert test.examples
    with rg.config_context():
        assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "run make api"
