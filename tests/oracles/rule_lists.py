"""Matching by plain values. A test is an attribute, an operator, and a value or two bounds."""


def meets(test, row):
    name, operator, operand = test
    cell = row[name]
    if operator == "=":
        return cell == operand
    if operator == "!=":
        return cell != operand
    if operator == "outside":
        return not meets((name, "bins", operand), row)
    low, high = operand
    if cell is None or (low is not None and cell < low):
        return False
    return high is None or (cell <= high if operator == "range" else cell < high)


def first_match(premises, row):
    """The position of the first premise whose tests a row meets, or the number of premises."""
    for position, tests in enumerate(premises):
        if all(meets(test, row) for test in tests):
            return position
    return len(premises)


def failed_attributes(tests, row):
    return {test[0] for test in tests if not meets(test, row)}


def probabilities(counts, class_sizes, weights):
    priors = [size / sum(class_sizes) for size in class_sizes]
    masses = [w * (n + 2 * prior) for n, prior, w in zip(counts, priors, weights, strict=True)]
    return [mass / sum(masses) for mass in masses]
