"""The parts that only ``significant`` has: the evidence, and the attributes left out."""

from collections.abc import Sequence

from roughgpu.formatting import (
    display_width,
    escape,
    pluralize,
    shorten,
)
from roughgpu.reducts.printout.layout import (
    ALL,
    WIDTH,
    Facts,
    Room,
    name_list,
)
from roughgpu.results.sections import Section

LEFT_OUT = {
    "over the limit": "Left out as over the limit",
    "redundant": "Left out as redundant",
    "no effect": "Left out with no effect shown",
}


def evidence_rows(facts: Facts, max_rows: int, name_width: int) -> list[Sequence[str]]:
    requested = requested_names(facts)
    rows, remarks = [["attribute", "evidence", "gain so far"]], []
    for entry in facts["evidence"][:max_rows]:
        name = shorten(escape(entry["attribute"]), name_width)
        rows.append([name, f"{entry['evidence']:,.1f}", _percent(entry["gain"])])
    width = name_width
    if name_width != ALL:
        width = WIDTH - 2 - sum(2 + max(map(display_width, c)) for c in zip(*rows, strict=True))
    for entry in facts["evidence"][:max_rows]:
        words = ["on request"] if entry["attribute"] in requested else []
        words += ["weak"] if entry["attribute"] in facts["weak"] else []
        if entry["partners"]:
            partners = ", ".join(map(escape, entry["partners"]))
            if display_width("; ".join([*words, f"only with {partners}"])) > width:
                partners = pluralize(len(entry["partners"]), "other")
            words.append(f"only with {partners}")
        remarks.append(shorten("; ".join(words), width, at_end=True))
    if not any(remarks):
        return [*rows]
    return [[*row, remark] for row, remark in zip(rows, ["remark", *remarks], strict=True)]


def other_names(names: Sequence[str], n_listed: int, room: Room) -> list[str]:
    if n_listed >= len(names):
        return []
    label = f"{'then ' if n_listed else ''}{len(names) - n_listed:,}{' more' if n_listed else ''}: "
    return [name_list(label, names[n_listed:], 2 * room.name_lines, room.name_width, "  ")]


def left_out_lines(facts: Facts, room: Room) -> list[str]:
    paragraphs = []
    for reason, label in LEFT_OUT.items():
        if names := [name for name, why in facts["left_out"].items() if why == reason]:
            label = f"{label} ({len(names):,}): "
            paragraphs.append(name_list(label, names, room.name_lines, room.name_width))
    return paragraphs


def left_out_table(facts: Facts) -> Section:
    rows = [
        (escape(name), reason)
        for reason in LEFT_OUT
        for name, why in facts["left_out"].items()
        if why == reason
    ]
    caption = (
        "One that is redundant says something about the class, but nothing significant beyond the "
        "kept ones. One with no effect has shown nothing significant in these rows. One over the "
        "limit would be kept but for max_attributes."
    )
    heading = f"Left out: {pluralize(len(rows), 'attribute')}"
    return Section(heading, [("attribute", "reason"), *rows], "<<", caption=caption, is_folded=True)


def explanation_of(facts: Facts, n_listed: int = ALL) -> list[str]:
    """How to read the figures of ``significant``, and how far it looked."""
    sentences, listed = [], facts["evidence"][:n_listed]
    if listed:
        sentences += [
            "Evidence is how surely an attribute adds to those above (3 is a chance of 1 in "
            "1,000); it is no honest p-value, since the search picked the best.",
            "Gain is the fraction of the class's variation explained on the training rows.",
        ]
    if any(entry["attribute"] in facts["weak"] for entry in listed):
        bar = listed[0]["threshold"]
        sentences.append(
            f"Weak is under the {bar:.1f} of significance, but has an effect alone or with others."
        )
    if facts["exact"] and facts["attributes"]:
        sentences.append("On the training rows, this is also an exact reduct.")
    largest = {n: int(size) for size, n in facts["scanned"].items() if int(size) <= n}
    scans = [
        f"{'pairs' if size == 2 else f'sets of up to {size}'} among {pluralize(n, 'attribute')}"
        for n, size in largest.items()
    ]
    if scans:
        sentences.append(f"Interactions were sought in {', and in '.join(scans)}.")
    elif facts["left_out"] and facts["conflicts"]:
        sentences.append("There are too few rows to look for interactions.")
    elif facts["attributes"] and facts["left_out"]:
        sentences.append("Interactions were not sought, since none was needed.")
    return sentences


def requested_names(facts: Facts) -> set[str]:
    return {step["attribute"] for step in facts["steps"] if step["action"] == "kept on request"}


def _percent(fraction: float) -> str:
    """To one decimal place, and never rounded up to the whole."""
    return f"{fraction if fraction == 1 else min(fraction, 0.999):.1%}"
