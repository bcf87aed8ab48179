"""Makes api.md from the docstrings of everything public. ``make api`` runs it."""

import functools
import inspect
import re
from pathlib import Path

from docstring_parser import numpydoc

import roughgpu as rg

PAGE = Path(__file__).with_name("api.md")
OPENING = """\
# API reference

This page is made from the docstrings by `make api`. `help()` shows the same, with examples.
"""
PROPERTIES = (property, functools.cached_property)


def members(cls):
    """By name, the public methods and properties that roughgpu gives a class."""
    bases = [base for base in cls.__mro__ if base.__module__.split(".")[0] == "roughgpu"]
    names = {name for base in bases for name in vars(base) if not name.startswith("_")}
    values = {name: inspect.getattr_static(cls, name) for name in sorted(names)}
    return {
        name: getattr(cls, name)
        for name, value in values.items()
        if not re.fullmatch(r"set_\w+_request", name)  # which scikit-learn adds
        and (inspect.isroutine(value) or isinstance(value, PROPERTIES))
        and type(value).__name__ != "_tuplegetter"
    }


def public_objects():
    """Each exported function and class by its name, and after a class its members."""
    for name in rg.__all__:
        yield name, (value := getattr(rg, name))
        if inspect.isclass(value):
            yield from ((f"{name}.{member}", v) for member, v in members(value).items())


def parameters(value):
    """Those that a user passes. Users make no instance of a class, unless it is an estimator."""
    is_estimator = hasattr(value, "get_params")
    if isinstance(value, PROPERTIES) or (inspect.isclass(value) and not is_estimator):
        return []
    every = inspect.signature(value).parameters.values()
    return [p.replace(annotation=p.empty) for p in every if p.name != "self"]


def parsed(value):
    return numpydoc.parse(inspect.getdoc(value))


def _markdown(text):
    text = re.sub(r":\w+:`~?([^`]*)`", r"`\1`", text or "").replace("``", "`")
    return " ".join(text.split())


def _call(name, value):
    if isinstance(value, PROPERTIES) or (inspect.isclass(value) and not parameters(value)):
        return name
    return f"{name}{inspect.Signature(parameters(value))}"


def _item(entry, name):
    kind = f" ({_markdown(entry.type_name)})" if entry.type_name else ""
    return f"- {name}{kind}: {_markdown(entry.description)}".removesuffix(": ")


def _entry(name, value):
    """A member gets a paragraph, and an exported name a heading too."""
    doc, call = parsed(value), _call(name, value)
    paragraphs = f"{doc.short_description}\n\n{doc.long_description or ''}".strip().split("\n\n")
    if "." in name:
        yield f"**`{call}`** {_markdown(' '.join(paragraphs))}"
    else:
        yield f"## {name}"
        if call != name:
            yield f"`rg.{call}`"
        yield from map(_markdown, paragraphs)
    items = [_item(entry, f"`{entry.arg_name}`") for entry in doc.params]
    items += [_item(entry, "Returns") for entry in doc.many_returns if entry.description]
    if items:
        yield "\n".join(items)


def reference():
    index = ", ".join(f"[{name}](#{name.lower()})" for name in rg.__all__)
    entries = (part for name, value in public_objects() for part in _entry(name, value))
    return "\n\n".join([OPENING.strip(), index, *entries]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
