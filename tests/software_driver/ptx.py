"""Parses the PTX that NVRTC and Numba emit into variables, functions and instructions."""

import re
from typing import NamedTuple

IGNORED = re.compile(r"//.*|^\s*\.(?:version|target|address_size|loc|file|pragma)\b.*", re.M)
FUNCTION = re.compile(
    r"[^;{(]*\.(?P<kind>entry|func)\s*(?:\((?P<results>[^)]*)\))?"
    r"\s*(?P<name>[\w$]+)\s*\((?P<parameters>[^)]*)\)[^;{]*(?P<end>[;{])"
)
VARIABLE = re.compile(
    r"\.(?P<space>global|const|shared|local|param)\b.*?\.[busf](?P<bits>\d+)\s+(?:\.ptr.*\s)?"
    r"(?P<name>[\w$%]+)\s*(?:\[(?P<length>\d*)\])?\s*(?:=\s*\{?(?P<values>[^}]*)\}?)?$",
    re.S,
)
STATEMENT = re.compile(r"\s*(?:(?P<brace>[{}])|(?P<label>[\w$]+):|(?P<text>[^;]*);)")


class Variable(NamedTuple):
    name: str
    space: str
    bits: int
    length: int | None
    """``None`` for dynamic shared memory, whose size the launch gives."""
    values: str | None

    @property
    def nbytes(self):
        return self.bits // 8 * self.length


class Registers(NamedTuple):
    names: list[str]


class Label(NamedTuple):
    name: str


class Instruction(NamedTuple):
    """As in ``@%p1 add.s32 %r1, %r2, 4``."""

    guard: str | None
    opcode: str
    modifiers: list[str]
    operands: list[str]


class Function(NamedTuple):
    name: str
    is_kernel: bool
    parameters: list[Variable]
    """The results come first."""
    body: list[Variable | Registers | Label | Instruction | str] | None
    """Braces stand for themselves. A declaration has no body."""


def parse(ptx):
    """Yields each variable and function of a module."""
    text, position = IGNORED.sub("", ptx).rstrip(), 0
    while position < len(text):
        if head := FUNCTION.match(text, position):
            body, position = _body(text, head.end()) if head["end"] == "{" else (None, head.end())
            declared = [*split(head["results"] or ""), *split(head["parameters"])]
            yield Function(head["name"], head["kind"] == "entry", [*map(_variable, declared)], body)
        else:
            end = text.index(";", position)
            yield _variable(text[position:end])
            position = end + 1


def split(text):
    """The parts between commas. Those within braces or brackets stay together."""
    return [part.strip() for part in re.findall(r"\s*\{[^}]*\}|\s*\([^)]*\)|[^,\s][^,]*", text)]


def _body(text, position):
    """The statements up to the brace that closes a function, and the position after that."""
    statements, depth = [], 1
    while True:
        found = STATEMENT.match(text, position)
        position, depth = found.end(), depth + {"{": 1, "}": -1}.get(found["brace"], 0)
        if not depth:
            return statements, position
        if found["brace"]:
            statements.append(found["brace"])
        elif found["label"]:
            statements.append(Label(found["label"]))
        elif found["text"]:
            statements.append(_statement(found["text"]))


def _statement(text):
    if declared := re.match(r"\.reg\s*\.\w+(.*)", text, re.S):
        return Registers([name for part in split(declared[1]) for name in _register_names(part)])
    if text.startswith("."):
        return _variable(text)
    guard, name, operands = re.match(r"(?:@(\S+)\s+)?([\w.:]+)(.*)", text, re.S).groups()
    opcode, *modifiers = name.split(".")
    return Instruction(guard, opcode, modifiers, split(operands))


def _register_names(declared):
    """``%r<3>`` declares ``%r0`` to ``%r2``."""
    prefix, _, count = declared.removesuffix(">").partition("<")
    return [f"{prefix}{number}" for number in range(int(count))] if count else [prefix]


def _variable(text):
    found = VARIABLE.search(text.strip())
    length = None if found["length"] == "" else int(found["length"] or 1)
    return Variable(found["name"], found["space"], int(found["bits"]), length, found["values"])
