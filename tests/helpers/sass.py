"""Reads the machine code of a Numba CUDA kernel, and finds its loops."""

import importlib.metadata
import re
import subprocess
import tempfile
from typing import NamedTuple


class Loop(NamedTuple):
    """The instructions from the target of a backward branch to that branch, or a whole kernel."""

    direct: list
    """Those that lie in no inner loop."""
    inner: list

    def count(self, opcode):
        return sum(opcode in instruction for instruction in self.direct)

    def nested(self):
        """This loop and all within it, the outer ones first."""
        return [self, *(loop for part in self.inner for loop in part.nested())]


def machine_code(kernel):
    """A ``Loop`` that holds all of a kernel's first instance, which is compiled for sm_90."""
    ((capability, cubin),) = next(iter(kernel.overloads.values()))._codelibrary._cubin_cache.items()
    assert capability[:2] == (9, 0)
    (tool,) = (
        path for path in importlib.metadata.files("nvidia-cuda-nvdisasm") if path.name == "nvdisasm"
    )
    with tempfile.NamedTemporaryFile() as file:
        file.write(bytes(cubin.code))
        file.flush()
        return parse(subprocess.check_output([tool.locate(), "-c", file.name], text=True))


def parse(text):
    instructions, labels, stops = [], {}, {}
    for label, instruction in re.findall(r"^(\.L_\w+):|^\s+/\*\w+\*/\s+(.*);", text, re.M):
        if label:
            labels[label] = len(instructions)
            continue
        instructions.append(instruction)
        if (target := re.search(r"BRA.*(\.L_\w+)", instruction)) and target[1] in labels:
            stops[labels[target[1]]] = len(instructions)

    def loop(start, stop, is_loop=True):
        direct, inner, place = [], [], start
        while place < stop:
            if place in stops and (place > start or not is_loop):
                inner.append(loop(place, stops[place]))
                place = stops[place]
            else:
                direct.append(instructions[place])
                place += 1
        return Loop(direct, inner)

    return loop(0, len(instructions), is_loop=False)
