"""The choices in reading a table that still matter when it is appended to, or saved and opened."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from roughgpu.columns.options import Options
from roughgpu.readers.options import checked

TABLE_OPTIONS = "on_missing", "missing_class", "letter_case"


class Conventions(NamedTuple):
    """The options of ``read_table`` that the encoder's domains and settings do not show."""

    on_missing: str = "keep"
    missing_class: str = "error"
    letter_case: str = "auto"
    layout: Mapping[str, Any] = {}
    """What the user said of the file, such as its separator."""
    guessed_decision: bool = False
    """Whether the decision was taken only because it was the last column."""

    @classmethod
    def of(cls, options: Options, layout: Mapping[str, Any]) -> "Conventions":
        return cls(options.on_missing, options.missing_class, options.letter_case, layout)

    def as_options(self) -> dict[str, Any]:
        return {**self.layout, **{name: getattr(self, name) for name in TABLE_OPTIONS}}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Conventions":
        layout = {name: value for name, value in options.items() if name not in TABLE_OPTIONS}
        return cls.of(checked(options)[1], layout)


DEFAULT_CONVENTIONS = Conventions()
