"""Reads and writes the operands of a PTX instruction as C expressions.

Every register is a ``uint64_t`` that holds bits. An instruction's types say what they mean to it.
"""

import re

from tests.software_driver.ptx import split

TYPE = re.compile(r"pred|[bus](?:8|16|32|64)|f(?:16|32|64)")
FLOATS = {"f16": "_Float16", "f32": "float", "f64": "double"}
SPECIAL_REGISTERS = {
    "%laneid": "lane->number",
    "WARP_SZ": "32",
    **{
        f"%{name}.{axis}": f"lane->{name}[{i}]"
        for name in ("tid", "ntid", "ctaid", "nctaid")
        for i, axis in enumerate("xyz")
    },
}


def identifier(name):
    return "ptx_" + name.replace("%", "_r_").replace("$", "_s_")


def width(ptx_type):
    return int(ptx_type[1:])


def c_type(ptx_type):
    if ptx_type == "pred":
        return "_Bool"
    if ptx_type in FLOATS:
        return FLOATS[ptx_type]
    return f"{'int' if ptx_type[0] == 's' else 'uint'}{width(ptx_type)}_t"


class Operands:
    """Those of one instruction. ``addresses`` has the C for the address of each variable."""

    def __init__(self, instruction, addresses):
        self.opcode, self.modifiers = instruction.opcode, instruction.modifiers
        self.texts, self._addresses = instruction.operands, addresses
        self.types = [name for name in self.modifiers if TYPE.fullmatch(name)]

    @property
    def type(self):
        return self.types[0]

    @property
    def untyped(self):
        """The type with as many bits, for moving a float without looking at it."""
        return "b" + self.type[1:] if self.type in FLOATS else self.type

    def __getitem__(self, position):
        """The value of an operand, in the instruction's type."""
        return self.read(self.texts[position], self.type)

    def value(self, position, ptx_type):
        return self.read(self.texts[position], ptx_type)

    def result(self, expression, ptx_type=None):
        """The statement that gives the first operand a value."""
        return self.write(self.texts[0], ptx_type or self.type, expression)

    def vector(self, position):
        """The elements of ``{a, b}``, or the one operand that stands there."""
        return split(self.texts[position].strip("{}"))

    def read(self, text, ptx_type):
        if ptx_type not in FLOATS:
            return f"(({c_type(ptx_type)}){self.bits(text)})"
        if re.fullmatch(r"-?\d+\.\d*", text):
            return text
        return self._flushed(f"{ptx_type}_from_bits({self.bits(text)})", ptx_type)

    def write(self, text, ptx_type, expression):
        if text == "_":
            return f"(void)({expression});"
        if ptx_type in FLOATS:
            return (
                f"{identifier(text)} = {ptx_type}_to_bits({self._flushed(expression, ptx_type)});"
            )
        return f"{identifier(text)} = ({c_type(ptx_type)})({expression});"

    def bits(self, text):
        if text.startswith("!"):
            return "!" + self.bits(text[1:])
        if re.fullmatch(r"0[fd][0-9a-f]{8,}", text, re.I):  # the bits of a float
            return f"0x{text[2:]}ull"
        if re.match(r"-?\d", text):
            return f"({text.removesuffix('U')}ull)"
        return SPECIAL_REGISTERS.get(text) or self._addresses.get(text) or identifier(text)

    def pointer(self, position):
        """Where ``[base+offset]`` points. An address in shared memory counts from its start."""
        base, _, offset = self.texts[position].strip("[] ").partition("+")
        address = f"({self.bits(base.strip())} + (int64_t)({offset or 0}))"
        if any(name.startswith("shared") for name in self.modifiers):
            return f"(lane->shared + (uint32_t){address})"
        return f"((char*){address})"

    def _flushed(self, expression, ptx_type):
        is_flushed = ptx_type == "f32" and "ftz" in self.modifiers
        return f"flush_subnormal({expression})" if is_flushed else expression
