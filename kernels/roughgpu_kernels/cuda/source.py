"""The kernels' source, and what their signatures ask of a launch. Needs no CuPy."""

import re
from functools import cache
from importlib import resources
from typing import NamedTuple

OPTIONS = ("--std=c++17",)

C_TYPES = {
    "u8": "uint8",
    "u16": "uint16",
    "u32": "uint32",
    "u64": "uint64",
    "int": "int32",
    "i64": "int64",
    "double": "float64",
}
TEMPLATE_TYPE = "Code"
CODE_TYPES = {
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned int",
}


class Parameter(NamedTuple):
    name: str
    c_type: str
    is_pointer: bool


@cache
def source() -> str:
    """Every kernel file in one text, since CuPy's cache would not see an edit to a header.

    The header comes first, and then the others by name. A file can use what is in those before it.
    """
    files = [file for file in resources.files(__package__).iterdir() if ".cu" in file.name]
    files.sort(key=lambda file: (not file.name.endswith(".cuh"), file.name))
    return "".join(f'#line 1 "{file.name}"\n{file.read_text("utf-8")}' for file in files)


@cache
def signatures() -> dict[str, list[Parameter]]:
    """The parameters of each kernel. A template's first parameter has the template's type."""
    return {
        kernel: [
            Parameter(name, c_type, bool(star))
            for c_type, star, name in re.findall(r"(\w+)(\*?) (\w+)\s*(?:,|$)", parameters)
        ]
        for kernel, parameters in re.findall(r"__global__ void (\w+)\(([^)]*)\)", source())
    }


def instance(kernel: str, code_type: str) -> str:
    """The C++ name of a kernel for codes of a NumPy type."""
    is_template = signatures()[kernel][0].c_type == TEMPLATE_TYPE
    return f"{kernel}<{CODE_TYPES[code_type]}>" if is_template else kernel


def instances() -> list[str]:
    return sorted({instance(kernel, code) for kernel in signatures() for code in CODE_TYPES})
