"""Writes JSON a piece at a time, so that a long list is never whole in memory as dicts or as text.

In a *lazy dictionary*, an iterator may stand for a list. The text is exactly what
``json.dumps(..., indent=2)`` would make of the lists.
"""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

BATCH = 1000
INDENT = "  "


def evaluated(lazy: dict[str, Any]) -> dict[str, Any]:
    """A lazy dictionary, with lists in place of its iterators."""
    return {key: list(v) if isinstance(v, Iterator) else v for key, v in lazy.items()}


def json_pieces(value: Any, margin: str = "\n") -> Iterator[str]:
    """The text of a value, whose lines after the first start with ``margin``."""
    inner = margin + INDENT
    if isinstance(value, dict) and value:
        for number, (key, member) in enumerate(value.items()):
            yield f"{',' if number else '{'}{inner}{_key(key)}"
            yield from json_pieces(member, inner)
        yield margin + "}"
    elif isinstance(value, list | tuple | Iterator):
        members, opening = iter(value), "["
        while batch := list(itertools.islice(members, BATCH)):
            yield opening + inner + f",{inner}".join(_texts(batch, inner))
            opening = ","
        yield "[]" if opening == "[" else margin + "]"
    else:
        yield json.dumps(value, allow_nan=False)


def _texts(values: Sequence[Any], margin: str) -> Iterable[str]:
    """The text of each of some values.

    With an indent, ``json`` encodes in Python. So values of one shape are taken apart into columns
    of scalars, which it encodes in C.
    """
    types, inner = set(map(type, values)), margin + INDENT
    if not any(issubclass(kind, dict | list | tuple) for kind in types):
        return json.dumps(values, allow_nan=False, separators=("\n", ""))[1:-1].split("\n")
    if types <= {list, tuple}:
        members = iter(_texts(list(itertools.chain.from_iterable(values)), inner))
        lines = (f",{inner}".join(itertools.islice(members, len(value))) for value in values)
        return [f"[{inner}{text}{margin}]" if text else "[]" for text in lines]
    if types == {dict} and (keys := _shared_keys(values)):
        fields = ",".join(f"{inner}{_key(key).replace('%', '%%')}%s" for key in keys)
        columns = (_texts([value[key] for value in values], inner) for key in keys)
        return map(f"{{{fields}{margin}}}".__mod__, zip(*columns, strict=True))
    return ("".join(json_pieces(value, margin)) for value in values)


def _shared_keys(dictionaries: Sequence[dict[Any, Any]]) -> tuple[str, ...]:
    """The keys, if all have the same words in the same order. Keys like 1 and True are equal."""
    keys, *others = set(map(tuple, dictionaries))
    return () if others or not all(isinstance(key, str) for key in keys) else keys


def _key(key: Any) -> str:
    return json.dumps({key: 0}, allow_nan=False)[1:-2]
