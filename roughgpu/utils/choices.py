"""Checks that the options of a call belong to the method that it names."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from roughgpu.errors import InputError, check_choice


def check_options(
    kind: str, chosen: Any, options: Iterable[str], options_by_name: Mapping[str, Collection[str]]
) -> None:
    """Refuse an unknown choice, and any option that the choice does not take."""
    check_choice(kind, chosen, options_by_name)
    for option in options:
        if option not in options_by_name[chosen]:
            owner = owner_of(option, options_by_name)
            raise InputError(f"{option} is an option of {kind} {owner!r}, not of {chosen!r}.")


def owner_of(option: str, options_by_name: Mapping[str, Collection[str]]) -> str:
    """The first method that takes an option. It is an error if none does."""
    owners = {key: name for name in reversed([*options_by_name]) for key in options_by_name[name]}
    return owners[check_choice("option", option, sorted(owners))]


def without_none(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
