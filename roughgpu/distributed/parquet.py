"""Divides Parquet files into pieces that workers read by themselves."""

import os
from typing import Any

from roughgpu.columns.source import Source
from roughgpu.errors import InputError
from roughgpu.readers import columnar
from roughgpu.readers.arrow_columns import data_columns

SHARD_ROWS = 1 << 22


class Piece:
    """Some row groups. It is no tuple, so that Dask passes it on as it is."""

    def __init__(self, label: str, schema: Any, fragments: list[Any]) -> None:
        self.label, self.schema, self.fragments = label, schema, fragments


def pieces(path: str) -> tuple[list[str], dict[str, Piece]]:
    """The names of the columns, and runs of row groups: small files join, and large ones part."""
    if not os.path.exists(path):
        raise InputError(f"Cannot read {path}: No such file or directory.")
    whole = columnar.parquet_dataset(path)
    shards: list[Piece] = []
    n_rows = SHARD_ROWS
    with columnar.reading(path, "Parquet"):
        for file in whole.get_fragments():
            for group in file.split_by_row_group():
                if n_rows >= SHARD_ROWS:
                    shards.append(Piece(file.path, whole.schema, []))
                    n_rows = 0
                shards[-1].fragments.append(group)
                n_rows += group.row_groups[0].num_rows
    names = [whole.schema.names[j] for j in data_columns(whole.schema)]
    return names, {f"shard {n}, which starts in {p.label}": p for n, p in enumerate(shards)}


def piece_source(piece: Piece) -> Source:
    from pyarrow.dataset import FileSystemDataset

    first = piece.fragments[0]
    parts = FileSystemDataset(piece.fragments, piece.schema, first.format, first.filesystem)
    return columnar.dataset_source(parts, piece.label)
