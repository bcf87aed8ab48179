"""Writes a table's arrays, and maps them again once they are known to be sound.

The columns are the attributes, the classes, and then those that there are of the weights, the
positions in the input and the raw cells.
"""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from roughgpu.columns.inference import Reading
from roughgpu.columns.stored_domains import DAMAGE, check
from roughgpu.errors import InputError, RoughGPUError
from roughgpu.readers.saved import container
from roughgpu.readers.saved.cells import check_cells, restored_cells, stored_cells
from roughgpu.readers.saved.checksums import checksum, scan
from roughgpu.readers.saved.container import Container, NewerVersionError, StoredColumn
from roughgpu.readers.saved.description import Description, from_json, to_json
from roughgpu.readers.streams import File
from roughgpu.utils import limits
from roughgpu_kernels.table import CLASS, COUNT, ROW, WEIGHT, EncodedTable, HostArray

EAGER_BYTES = 1 << 28
"""Raw cells of up to this many bytes are checked on opening, and larger ones on first use."""


class SavedTable(NamedTuple):
    description: Description
    encoded: EncodedTable
    """It is on the host."""
    input_rows: HostArray | None
    cells: Mapping[str, Callable[[], Reading]]
    """For the columns whose raw cells are kept, a function that gives them."""


def write(file: IO[bytes], table: SavedTable) -> None:
    description, encoded, input_rows, cells = table
    names = [*description.domains, "roughgpu.class"][: len(encoded.sizes) + 1]
    columns = list(map(StoredColumn, names, [*encoded.codes, encoded.classes]))
    checksums = {"codes": scan(encoded.codes).checksum}
    checksums["classes"] = scan(encoded.classes[None]).checksum
    if encoded.weights is not None:
        columns.append(StoredColumn("roughgpu.weight", encoded.weights))
        checksums["weights"] = checksum(encoded.weights)
    if input_rows is not None:
        columns.append(StoredColumn("roughgpu.input_row", np.ascontiguousarray(input_rows, ROW)))
        checksums["input_rows"] = checksum(columns[-1].values)
    raw = {name: stored_cells(f"roughgpu.raw.{name}", read()) for name, read in cells.items()}
    content = to_json(description)
    try:  # so that no file is written which could not be opened
        from_json(json.loads(json.dumps(content, default=np.generic.item)))
    except DAMAGE as error:
        raise InputError(
            f"The table cannot be saved ({error}). Make its columns plainer."
        ) from None
    content |= {"rows": encoded.n_rows, "code_type": encoded.codes.dtype.name}
    content |= {"checksums": checksums, "raw": {name: facts for name, (_, facts) in raw.items()}}
    container.write(file, columns + [column for column, _ in raw.values()], encoded.n_rows, content)


def load(file: File) -> SavedTable:
    with file.reading():
        data = file.seekable()
    with _reporting_damage(file.label, InputError):
        stored = Container(data)
        description = from_json(stored.content)
        n_rows, n_input_rows = stored.content["rows"], description.n_input_rows
        check(0 < stored.n_rows == n_rows <= n_input_rows <= limits.MAX_ROWS, "rows are lost")
        n_attributes = len(description.domains) - (description.decision is not None)
        positions = itertools.count(n_attributes + 1)
        encoded = _encoded(stored, description, n_attributes, positions)
        input_rows = _input_rows(stored, n_input_rows, positions)
        return SavedTable(description, encoded, input_rows, _cells(stored, file.label, positions))


def _encoded(
    stored: Container, description: Description, n_attributes: int, positions: Iterator[int]
) -> EncodedTable:
    """The kernels check no bounds, so every code is compared with its domain's size."""
    checksums, weights = stored.content["checksums"], None
    check(stored.content["code_type"] in ("uint8", "uint16", "uint32"), "the codes have no type")
    sizes = [*(len(domain.values) for domain in description.domains.values()), 1]
    codes = stored.matrix(range(n_attributes), stored.content["code_type"])
    classes = stored.matrix(range(n_attributes, n_attributes + 1), CLASS)
    n_classes, sizes = sizes[n_attributes], sizes[:n_attributes]
    for name, matrix, bounds in ("codes", codes, sizes), ("classes", classes, [n_classes]):
        scanned = scan(matrix)
        check(scanned.checksum == checksums[name], f"its {name} have changed")
        check(bool((scanned.maxima < bounds).all()), f"its {name} lie outside their domains")
        check(max(bounds, default=0) <= 256**matrix.itemsize, f"its {name} are too narrow")
    if "weights" in checksums:
        (weights,) = stored.matrix(range(position := next(positions), position + 1), WEIGHT)
        check(checksum(weights) == checksums["weights"], "its weights have changed")
        is_sound = 0 < weights.sum(dtype=COUNT) <= limits.MAX_ROWS
        check(is_sound and not weights[stored.n_rows :].any(), "its weights are impossible")
    return EncodedTable(stored.n_rows, codes, tuple(sizes), classes[0], n_classes, weights)


def _input_rows(stored: Container, n_input_rows: int, positions: Iterator[int]) -> HostArray | None:
    if (expected := stored.content["checksums"].get("input_rows")) is None:
        check(stored.n_rows == n_input_rows, "rows are lost")
        return None
    rows = stored.column(next(positions), ROW).values
    check(checksum(rows) == expected, "its positions in the input have changed")
    are_sound = rows[0] >= 0 and rows[-1] < n_input_rows and (rows[1:] > rows[:-1]).all()
    check(bool(are_sound), "its positions in the input are impossible")
    return rows


def _cells(
    stored: Container, label: str, positions: Iterator[int]
) -> dict[str, Callable[[], Reading]]:
    raw: dict[str, Any] = stored.content["raw"]
    columns = {name: stored.column(next(positions), facts["type"]) for name, facts in raw.items()}
    check_once = cache(lambda name: check_cells(columns[name], raw[name]))
    if sum(column.values.nbytes for column in columns.values()) <= EAGER_BYTES:
        for name in columns:
            check_once(name)

    def read(name: str) -> Reading:
        # An InputError would be taken to say that the cells are gone, and work would go on.
        with _reporting_damage(label, RoughGPUError):
            check_once(name)
            return restored_cells(columns[name], raw[name])

    return {name: partial(read, name) for name in columns}


@contextmanager
def _reporting_damage(label: str, kind: type[RoughGPUError]) -> Iterator[None]:
    try:
        yield
    except NewerVersionError as error:
        raise kind(
            f"{label} has version {error} of the format of saved tables, and this roughgpu reads "
            f"up to {container.VERSION}. Upgrade roughgpu."
        ) from None
    except (*DAMAGE, OSError, InputError, pa.ArrowException) as error:
        cause = f"it lacks {error}" if type(error) is KeyError else str(error)[:200]
        cause = "it is cut short" if cause == "Not an Arrow file" else cause.partition("\n")[0]
        raise kind(
            f"{label} is damaged, or no saved table ({cause}). Encode it again, or restore a copy."
        ) from None
