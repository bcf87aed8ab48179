"""The ``cluster`` command."""

from pathlib import Path
from typing import Annotated

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import Show, Word, option
from roughgpu.cli.streams import print_notes
from roughgpu.errors import InputError
from roughgpu.formatting import pluralize
from roughgpu.utils.files import atomic_write

HOW_MANY = "How many. Without it, only the clustering attribute is chosen."


def cluster(
    analysis: Analysis,
    clusters: Annotated[
        int | None, option("N", HOW_MANY, "--clusters", "--n-clusters", "-k")
    ] = None,
    method: Annotated[
        Word | None, option("NAME", "mar, mmr, tr or mda. By default mmr for clusters, else mar.")
    ] = None,
    show: Show = 20,
    output: Annotated[str | None, option("FILE", "Write each row's cluster as .csv.")] = None,
) -> None:
    """Divide the rows into described clusters. By default, the last column is an attribute."""
    with analysis.running() as present:
        if output is not None and clusters is None:
            raise InputError("--output writes clusters. Say how many with --clusters.")
        path = analysis.output(output, [".csv"])
        table = analysis.read(takes_last=False)
        if clusters is None:
            present(table, rg.clustering_attribute(table, method or "mar"), show=show)
        else:
            clustering = rg.cluster(table, clusters, method or "mmr")
            if path:
                _write(path, clustering)
            present(table, clustering, show=show)


def _write(path: Path, clustering: rg.Clustering) -> None:
    from roughgpu.writers.delimited import write_columns

    numbers, codes = range(-1, len(clustering.clusters)), clustering.labels + 1
    descriptions = "dropped for a missing cell", *clustering.descriptions
    columns = {"cluster": (numbers, codes), "description": (descriptions, codes)}
    with atomic_write(path) as file:
        print_notes(write_columns(file, columns))
    print_notes([f"Wrote the clusters of {pluralize(len(clustering), 'row')} to {path}."])
