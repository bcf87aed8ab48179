"""The search for pruned rules as docs/pruned.md defines it, on sets of row numbers.

It takes columns that have no bins, so no threshold is left to place. ``None`` is a missing cell.
A condition is an attribute and the set of its codes that meet it. A rule is a list of conditions
and a class, and a list is its rules and its default.
"""

import math
from collections import Counter

DIGITS = 7
"""Numbers that agree to so many places are tied."""


def entropy(counts):
    counts = [n for n in counts if n > 1e-9]
    return sum(n * math.log(sum(counts) / n) for n in counts)


def worth(mended, spoilt):
    return mended - spoilt - math.sqrt(mended + spoilt) / 2


class Search:
    def __init__(self, columns, is_ordered, y, counts, class_weight=None, **limits):
        self.values, self.codes, self.n_ordered = [], [], []
        for column, ordered in zip(columns, is_ordered, strict=True):
            known = sorted(set(column) - {None})
            self.values.append(values := known + [None] * (None in column))
            self.codes.append([values.index(cell) for cell in column])
            self.n_ordered.append(len(known) if ordered and len(known) > 2 else 0)
        self.y, self.counts, self.labels = y, counts, sorted(set(y))
        self.rows = {i for i, count in enumerate(counts) if count}
        self.max_rules = limits.get("max_rules", math.inf)
        self.max_length = limits.get("max_length", math.inf)
        self.min_confidence = limits.get("min_confidence", 0)
        self.min_count = limits.get("min_count", 0)
        self.classes = limits.get("classes")

        each = [(class_weight or {}).get(q, 1) for q in y]
        total = sum(n * w for n, w in zip(counts, each, strict=True))
        scale = total / sum(n * w * w for n, w in zip(counts, each, strict=True))
        self.weights = [n * w * scale for n, w in zip(counts, each, strict=True)]
        self.sizes = self.by_class(self.rows)
        minority = sum(self.sizes.values()) - max(self.sizes.values())
        self.prices = {q: max(min(minority / 10_000, n / 1000), 0.5) for q, n in self.sizes.items()}

    def weigh(self, rows):
        return round(sum(self.weights[i] for i in rows), DIGITS + 3)

    def split(self, rows, q):
        right = {i for i in rows if self.y[i] == q}
        return self.weigh(right), self.weigh(rows - right)

    def by_class(self, rows):
        return {q: self.split(rows, q)[0] for q in self.labels}

    def matching(self, conditions, rows):
        return {i for i in rows if all(self.codes[a][i] in codes for a, codes in conditions)}

    def decided(self, rules):
        """The rows of each rule, and last those of the default."""
        left, parts = self.rows, []
        for conditions, _ in rules:
            parts.append(self.matching(conditions, left))
            left = left - parts[-1]
        return [*parts, left]

    def right_rows(self, rules, default):
        labels = [q for _, q in rules] + [default]
        parts = zip(self.decided(rules), labels, strict=True)
        return {i for rows, q in parts for i in rows if self.y[i] == q}

    def errors(self, listed):
        return self.weigh(self.rows - self.right_rows(*listed))

    def n_choices(self, a):
        return max(len(self.values[a]) - 1, 1)

    def length(self, conditions):
        return sum(math.log(2 * len(self.codes) * self.n_choices(a)) for a, _ in conditions)

    def meets_limits(self, rows, q):
        right = sum(self.counts[i] for i in rows if self.y[i] == q)
        total = sum(self.counts[i] for i in rows)
        return right >= max(self.min_count, round(self.min_confidence * total, DIGITS))

    def default(self, rules, classes, otherwise=None):
        left = self.decided(rules)[-1]
        if not left and otherwise is not None:
            return otherwise
        sizes, others = self.by_class(left), [q for q in self.labels if q not in classes]
        return max(others or self.labels, key=lambda q: (sizes[q], self.sizes[q]))

    def conditions_on(self, a, rows):
        """The sets of codes on offer, in the order in which ties are settled."""
        everything, ordered = set(range(len(self.values[a]))), set(range(self.n_ordered[a]))
        present, pairs = sorted({self.codes[a][i] for i in rows}), []
        for code, following in zip(present, [*present[1:], None], strict=True):
            if code not in ordered:
                pairs.append(({code}, everything - {code}))
            elif following in ordered:
                below = {c for c in ordered if c < (code + following) / 2}
                pairs.append((below, ordered - below))
        return [pair[side] for side in (0, 1) for pair in pairs]

    def grown(self, rows, q):
        conditions = []
        while len(conditions) < 32 and all(totals := self.split(rows, q)):
            used, best, best_score = {a for a, _ in conditions}, None, -math.inf
            base = totals[0] / sum(totals)
            for a in range(len(self.codes)):
                for codes in self.conditions_on(a, rows):
                    p, n = self.split(self.matching([(a, codes)], rows), q)
                    if len(used | {a}) > self.max_length or not p or p / (p + n) < base + 1e-9:
                        continue
                    score = p * math.log2(p / (p + n) / base) - math.log2(self.n_choices(a))
                    score += n and n / 2 * math.log2(n / (p + n) / (1 - base))
                    if score > best_score + 10**-DIGITS:
                        best, best_score = (a, codes), score
            if best is None:
                break
            conditions.append(best)
            rows = self.matching([best], rows)
        return conditions

    def prefixes(self, left, q, breadth):
        """Each prefix that qualifies but for its saving, with its m-estimate and that saving."""
        grown, (right, wrong) = self.grown(left, q), self.split(left, q)
        for prefix in (grown[: end + 1] for end in range(len(grown))):
            rows = self.matching(prefix, left)
            price = breadth * self.prices[q]
            sizes, (p, n), m = self.by_class(rows), self.split(rows, q), 20 * price
            if self.split(self.matching(prefix[:-1], left), q)[1] - n <= price:
                return
            pays = p - (p + n) * right / (right + wrong) > price * len(prefix)
            if pays and max(sizes, key=sizes.get) == q and self.meets_limits(rows, q):
                saving = entropy([right, wrong]) - entropy([p, n]) - entropy([right - p, wrong - n])
                yield prefix, (p + m * right / (right + wrong)) / (p + n + m), saving

    def built(self, rules, classes, f, breadth):
        rules, offers = list(rules), {}

        def renew(q):
            offers.pop(q, None)
            for prefix, estimate, saving in self.prefixes(self.decided(rules)[-1], q, breadth):
                if saving > f * self.length(prefix) and (
                    q not in offers or estimate > offers[q][0]
                ):
                    offers[q] = estimate, prefix, len(rules)

        for q in classes:
            renew(q)
        while offers:
            q = max(sorted(offers), key=lambda q: offers[q][0])
            if offers[q][2] == len(rules):
                rules.append((offers[q][1], q))
            renew(q)
        return rules, self.default(rules, classes)

    def stakes(self, rows, q, right_later):
        """The weights of the rows that a rule for a class would mend and spoil."""
        of_class = {i for i in rows if self.y[i] == q}
        return self.weigh(of_class - right_later), self.weigh(rows & right_later - of_class)

    def pruned(self, conditions, q, reaching, right_later, price):
        while len(conditions) > 1:
            matched, spare = self.matching(conditions, reaching), []
            for j in range(len(conditions)):
                wider = self.matching(conditions[:j] + conditions[j + 1 :], reaching)
                mended, spoilt = self.stakes(wider - matched, q, right_later)
                if worth(spoilt, mended) <= price and self.meets_limits(wider, q):
                    spare.append((worth(spoilt, mended), -j))
            if not spare:
                break
            conditions = [kept for j, kept in enumerate(conditions) if j != -min(spare)[1]]
        return conditions

    def revised(self, listed, classes, breadth=1):
        """The list, and g - l for each of its rules."""
        (rules, default), later = listed, []
        for place in reversed(range(len(rules))):
            (conditions, q), reaching = rules[place], self.decided(rules[:place])[-1]
            price = breadth * self.prices[q]
            right_later = self.right_rows([rule for rule, _ in later], default)
            conditions = self.pruned(conditions, q, reaching, right_later, price)
            mended, spoilt = self.stakes(self.matching(conditions, reaching), q, right_later)
            if worth(mended, spoilt) > price * len(conditions):
                later.insert(0, ((conditions, q), round(mended - spoilt, DIGITS)))
        rules, savings = [], []
        for (conditions, q), saving in later:
            rows = self.matching(conditions, self.decided(rules)[-1])
            if self.split(rows, q)[0] and self.meets_limits(rows, q):
                rules, savings = [*rules, (conditions, q)], [*savings, saving]
        return (rules, self.default(rules, classes, default)), savings

    def searched(self, classes, f, breadth):
        listed = [], None
        for _ in range(2):
            listed = built = self.built(listed[0], classes, f, breadth)
            for _ in range(2):
                listed, _ = self.revised(listed, classes, breadth)
            if listed == built:
                break
        return listed

    def cut_down(self, listed, classes):
        while True:
            (rules, default), savings = self.revised(listed, classes)
            if len(rules) <= self.max_rules:
                return rules, default
            n_dropped = math.ceil((len(rules) - self.max_rules) / 3)
            dropped = sorted(range(len(rules)), key=savings.__getitem__)[:n_dropped]
            rules = [rule for place, rule in enumerate(rules) if place not in dropped]
            listed = rules, self.default(rules, classes, default)

    def fitted(self, classes, f):
        lists = [self.searched(classes, f, 1)]
        while len(lists[-1][0]) > self.max_rules:
            lists.append(self.searched(classes, f, 3 ** len(lists)))
        if len(lists) == 1:
            return lists[0]
        return min((self.cut_down(listed, classes) for listed in lists), key=self.errors)

    def description(self, listed):
        rules, _ = listed
        left_open = sum(entropy(self.by_class(rows).values()) for rows in self.decided(rules))
        lengths = sum(self.length(conditions) for conditions, _ in rules)
        return round(left_open + 0.6 * lengths, DIGITS)

    def cost(self, listed):
        n_conditions = sum(len(conditions) for conditions, _ in listed[0])
        return round(self.errors(listed) + 2 * max(self.prices.values()) * n_conditions, DIGITS)

    def sharpened(self, rules, default, classes):
        least = 0.01 * entropy(self.sizes.values())
        while default in classes and len(rules) < self.max_rules:
            gains = [
                (saving - self.length(prefix), prefix)
                for prefix, _, saving in self.prefixes(self.decided(rules)[-1], default, 1)
                if saving - self.length(prefix) > least * math.sqrt(len(prefix))
            ]
            if not gains:
                break
            longer = [*rules, (max(gains, key=lambda pair: pair[0])[1], default)]
            if self.default(longer, classes) != default:
                break
            rules = longer
        return rules

    def result(self):
        """The rules and the default, each as its values by attribute, class and class counts."""
        shapes, largest = [self.classes or self.labels], max(self.sizes, key=self.sizes.get)
        if self.classes is None and 2 * self.sizes[largest] >= sum(self.sizes.values()):
            shapes.insert(0, [q for q in self.labels if q != largest])
        fractions = (1, 0.3) if max(self.prices.values()) < 4 else (1,)
        lists = [
            min((self.fitted(classes, f) for f in fractions), key=self.description)
            for classes in shapes
        ]
        rules, default = min(lists, key=self.cost)
        rules, named = self.sharpened(rules, default, shapes[-1]), []
        for (conditions, q), rows in zip([*rules, ([], default)], self.decided(rules), strict=True):
            values, votes = {}, Counter()
            for a, codes in conditions:
                met = {self.values[a][code] for code in codes}
                values[a] = values.get(a, met) & met
            for i in rows:
                votes[self.y[i]] += self.counts[i]
            named.append((values, q, tuple(votes[label] for label in self.labels)))
        return named
