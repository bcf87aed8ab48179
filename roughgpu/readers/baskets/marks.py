"""What the readers of baskets and the search for itemsets both know."""

SEEMS_BASKETS = "The file seems to hold baskets,"
"""The start of the note by which the search for itemsets knows to refuse a table."""
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)
