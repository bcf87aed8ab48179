"""Itemsets and rules by trying every subset. Shares no code with the library."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items):
    return [frozenset(own) for k in range(len(items)) for own in combinations(items, k + 1)]


def itemsets(baskets, least, kind="all", max_length=None):
    counts = Counter(own for basket in baskets for own in subsets(set(basket)))
    frequent = {own: count for own, count in counts.items() if count >= least}
    items = frozenset().union(*frequent)

    def is_wanted(own):
        longer = [frequent[own | {item}] for item in items - own if own | {item} in frequent]
        return {"all": True, "closed": frequent[own] not in longer, "maximal": not longer}[kind]

    return {
        own: count
        for own, count in frequent.items()
        if is_wanted(own) and len(own) <= (max_length or len(own))
    }


def rules(baskets, least, confidence, kind="all"):
    """For each antecedent and consequent: their rows, and the rows with both."""
    counts = itemsets(baskets, least)
    return {
        (antecedent, own - antecedent): (counts[antecedent], counts[own - antecedent], both)
        for own, both in itemsets(baskets, least, kind).items()
        for antecedent in subsets(own)
        if antecedent != own and Fraction(both, counts[antecedent]) >= confidence
    }
