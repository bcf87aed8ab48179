"""Makes the schema of some rules from their table."""

from collections.abc import Mapping, Sequence

from roughgpu.backends import dispatch
from roughgpu.backends.config import get_config
from roughgpu.columns.domain import Domain
from roughgpu.rules.pruned.training import row_weights
from roughgpu.rules.rule import Schema
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.table import EncodedTable, device_of


def schema_of(
    table: DecisionTable,
    attributes: Sequence[str],
    domains: Mapping[str, Domain],
    class_sizes: Sequence[int],
) -> Schema:
    """The schema of rules that were induced over ``attributes``, and use those in ``domains``.

    A domain may have other cuts than the table's. ``class_sizes`` are rows, by weight.
    """
    assert table.decision is not None
    with_gaps = [name for name in domains if table.domains[name].has_missing]
    # How many cells were filled is not kept, so a filled column has no fraction.
    fractions = {name: 0.0 for name in domains if table.domains[name].fill is None}
    counts = _missing_counts(table, [table.attributes.index(name) for name in with_gaps])
    fractions |= {name: n / table.total_weight for name, n in zip(with_gaps, counts, strict=True)}
    return Schema(
        attributes=tuple(attributes),
        domains=dict(domains),
        columns=tuple(column.name for column in table.columns),
        parse_settings=table.encoder.parse_settings,
        decision=table.decision,
        classes=table.classes,
        class_sizes=tuple(map(int, class_sizes)),
        missing_fractions=tuple(fractions.items()),
        decision_domain=table.domains[table.decision],
    )


def _missing_counts(table: DecisionTable, positions: list[int]) -> list[int]:
    """The weight of the rows that have each attribute's last code, which is that of a gap."""
    encoded = table.encoded
    if not positions:
        return []
    if isinstance(encoded, EncodedTable):
        with device_of(encoded.classes):
            gaps = (encoded.column(a)[: encoded.n_rows] == encoded.sizes[a] - 1 for a in positions)
            weights = row_weights(encoded)
            return [int(weights[is_gap].sum()) for is_gap in gaps]
    counts, _ = dispatch.run(lambda loaded: loaded.class_counts(positions), encoded, get_config())
    return [int(by_value[-1].sum()) for by_value in counts]
