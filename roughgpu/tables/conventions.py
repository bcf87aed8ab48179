"""The choices in reading a table that hold for the rows which are appended to it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from roughgpu.columns.options import Options
from roughgpu.readers.options import checked


class Conventions(NamedTuple):
    """The options of ``read_table`` that the encoder's domains and settings do not show."""

    on_missing: str = "keep"
    missing_class: str = "error"
    letter_case: str = "auto"
    layout: Mapping[str, Any] = {}
    """What the user said of the file, such as its separator."""

    @classmethod
    def of(cls, options: Options, layout: Mapping[str, Any]) -> "Conventions":
        return cls(options.on_missing, options.missing_class, options.letter_case, layout)

    def as_options(self) -> dict[str, Any]:
        options = self._asdict()
        return {**options.pop("layout"), **options}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Conventions":
        layout = {name: value for name, value in options.items() if name not in cls._fields}
        return cls.of(checked(options)[1], layout)


DEFAULT_CONVENTIONS = Conventions()
