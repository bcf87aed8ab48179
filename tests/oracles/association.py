"""Itemsets and rules by trying every subset. Shares no code with the library."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items):
    return [frozenset(itemset) for k in range(len(items)) for itemset in combinations(items, k + 1)]


def itemsets(baskets, min_count, kind="all", max_length=None):
    counts = Counter(itemset for basket in baskets for itemset in subsets(set(basket)))
    frequent = {itemset: count for itemset, count in counts.items() if count >= min_count}
    items = frozenset().union(*frequent)

    def is_wanted(itemset):
        longer = [
            frequent[itemset | {item}] for item in items - itemset if itemset | {item} in frequent
        ]
        return {"all": True, "closed": frequent[itemset] not in longer, "maximal": not longer}[kind]

    return {
        itemset: count
        for itemset, count in frequent.items()
        if is_wanted(itemset) and len(itemset) <= (max_length or len(itemset))
    }


def rules(baskets, min_count, confidence, kind="all"):
    """For each antecedent and consequent: their rows, and the rows with both."""
    counts = itemsets(baskets, min_count)
    return {
        (antecedent, itemset - antecedent): (counts[antecedent], counts[itemset - antecedent], both)
        for itemset, both in itemsets(baskets, min_count, kind).items()
        for antecedent in subsets(itemset)
        if antecedent != itemset and Fraction(both, counts[antecedent]) >= confidence
    }
