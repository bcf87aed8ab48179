"""Translates a PTX module to C. A function there does the work of one lane."""

from tests.software_driver import ptx
from tests.software_driver.instructions import WAITING, to_c
from tests.software_driver.operands import Operands, identifier

ALIGNMENT = 16


def translate(text):
    """C that exports a ``Kernel`` of ``native/lane.h``, as ``kernel_NAME``, for each kernel."""
    parts, module = list(ptx.parse(text)), _Module()
    functions = [part for part in parts if isinstance(part, ptx.Function)]
    lines = [
        module.function(part) if isinstance(part, ptx.Function) else module.variable(part)
        for part in parts
    ]
    helpers_wait = any(_waits(function) for function in functions if not function.is_kernel)
    for kernel in (function for function in functions if function.is_kernel):
        waits = int(helpers_wait or _waits(kernel))
        fields = identifier(kernel.name), waits, module.shared_bytes, _word_parameters(kernel)
        lines.append(f"const Kernel kernel_{kernel.name} = {{{', '.join(map(str, fields))}}};")
    return "\n".join(['#include "lane.h"', *lines])


def _waits(function):
    return any(
        isinstance(statement, ptx.Instruction) and statement.opcode in WAITING
        for statement in function.body or ()
    )


def _word_parameters(kernel):
    """A bit for each of the first 64 parameters that is large enough to start with a pointer."""
    large = (i for i, parameter in enumerate(kernel.parameters[:64]) if parameter.nbytes >= 8)
    return f"{sum(1 << i for i in large)}ull"


class _Module:
    """Keeps the address of each variable, and lays out shared memory."""

    def __init__(self):
        self._addresses, self.shared_bytes = {}, 0

    def variable(self, variable):
        name = variable.name
        if variable.space == "shared":
            if variable.length is None:
                self._addresses[name] = "lane->dynamic_shared"
            else:
                self._addresses[name] = str(self.shared_bytes)
                self.shared_bytes += -(-variable.nbytes // ALIGNMENT) * ALIGNMENT
            return ""
        self._addresses[name] = f"(uint64_t){identifier(name)}"
        storage = "static " if variable.space in ("global", "const") else ""
        values = f" = {{{variable.values}}}" if variable.values else ""
        array = f"uint{variable.bits}_t {identifier(name)}[{variable.length}]"
        return f"{storage}_Alignas({ALIGNMENT}) {array}{values};"

    def function(self, function):
        head = f"static void {identifier(function.name)}(Lane* lane, void** parameters)"
        if function.body is None:
            return head + ";"
        for i, parameter in enumerate(function.parameters):
            self._addresses[parameter.name] = f"(uint64_t)parameters[{i}]"
        return "\n".join([head, "{", *map(self._statement, function.body), "}"])

    def _statement(self, statement):
        match statement:
            case ptx.Variable():
                return self.variable(statement)
            case ptx.Registers(names):
                return f"uint64_t {', '.join(f'{identifier(name)} = 0' for name in names)};"
            case ptx.Label(name):
                return f"{identifier(name)}:;"
            case ptx.Instruction(guard):
                operands = Operands(statement, self._addresses)
                code = to_c(operands)
                return f"if ({operands.bits(guard)}) {{ {code} }}" if guard else code
        return statement
