"""Small tables as text."""

from roughgpu.formatting import format_table


def test_columns_are_aligned_by_their_width_on_a_terminal():
    rows = [("東京", "1"), ("Rome", "東"), ("e\u0301", "3")]
    assert format_table(rows, "<>") == ["  東京   1", "  Rome  東", "  e\u0301      3"]
