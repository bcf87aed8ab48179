"""For comparing tables that must be the same in every respect."""


def everything(table):
    """All that a table holds. The text of a domain tells 1 from 1.0, and has the further cuts."""
    encoded = table.encoded
    columns = [encoded.column(a).tolist() for a in range(len(encoded.sizes) + 1)]
    weights = encoded.host_weights().tolist()
    return columns, weights, repr(table.domains), table.notes, table.columns, table.total_weight
