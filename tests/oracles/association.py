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


def with_lift(rules, n_rows, min_lift):
    return {
        sides: (a, c, both)
        for sides, (a, c, both) in rules.items()
        if Fraction(both, a) / Fraction(c, n_rows) >= min_lift
    }


def without_redundant(rules):
    def confidence(sides):
        a, _, both = rules[sides]
        return Fraction(both, a)

    return {
        rule: sizes
        for rule, sizes in rules.items()
        if not any(
            other[0] < rule[0] and other[1] == rule[1] and confidence(other) >= confidence(rule)
            for other in rules
        )
    }


def top_counts_and_lengths(itemsets, k):
    """Which itemsets of equal count and length come first is left open."""
    pairs = [(count, len(itemset)) for itemset, count in itemsets.items()]
    return sorted(pairs, key=lambda pair: (-pair[0], pair[1]))[:k]


def baskets_of_sales(sales):
    """From lines of basket, item and quantity: the items that stay in each basket."""
    baskets = {}
    for basket, item, quantity in sales:
        baskets.setdefault(basket, Counter())[item] += quantity
    kept = [sorted(item for item, n in basket.items() if n > 0) for basket in baskets.values()]
    return [basket for basket in kept if basket]
