"""A reduct in words and tables: the answer first, and its proof and steps on request.

Every function takes the ``facts`` that ``Reduct.to_dict`` gives.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from roughgpu.formatting import (
    display_width,
    escape,
    fit_lines,
    format_fraction,
    pluralize,
    shorten,
)
from roughgpu.reducts.methods import METHODS
from roughgpu.reducts.plots import draw_evidence, draw_steps
from roughgpu.results.sections import Section, as_text

Facts: TypeAlias = dict[str, Any]

MAX_LINES, WIDTH = 25, 80
"""The size of the short printout."""
NAME_WIDTH = 32
MIN_LISTED = 5
"""The short printout cuts its notes before it lists fewer attributes than this."""
MAX_ITEMS = 20
"""HTML lists more names than this side by side."""
ALL = sys.maxsize

PRESERVED = {
    "discernibility": "tell the classes apart as well as all attributes do",
    "entropy": "say as much about the class as all attributes do",
    "decision": "leave the same classes possible as all attributes do",
    "positive": "decide the class wherever all attributes do",
}
LEFT_OUT = {
    "over the limit": "Left out as over the limit",
    "redundant": "Left out as redundant",
    "no effect": "Left out with no effect shown",
}


class Room(NamedTuple):
    """How much of each part is shown."""

    listed: int = ALL
    """The kept attributes that get a line each."""
    name_lines: int = ALL
    """The lines for each reason to leave attributes out. The other kept names get twice as many."""
    note_lines: int = ALL
    name_width: int = ALL


def summary(facts: Facts, max_lines: int = MAX_LINES) -> str:
    """The short printout: as much of the answer as fits, and how to see the rest."""
    all_words = _words(_joined(_answer(facts, Room())))
    for room in _shrinking_rooms(min(len(facts["attributes"]), max_lines)):
        text = _joined(_answer(facts, room))
        text += "\n\n" + as_text(_closing(facts, is_cut=_words(text) != all_words))
        if text.count("\n") < max_lines:
            break
    return text


def _shrinking_rooms(n_listed: int) -> Iterator[Room]:
    """The names left out give way first, then the list, then the notes, then the list again."""
    yield Room(n_listed, 2, ALL, NAME_WIDTH)
    fewest = min(n_listed, MIN_LISTED)
    for note_lines, listed in product((ALL, 3, 2, 1), range(n_listed, fewest - 1, -1)):
        yield Room(listed, 1, note_lines, NAME_WIDTH)
    for listed in reversed(range(fewest)):
        yield Room(listed, 1, 1, NAME_WIDTH)


def whole_text(facts: Facts, max_rows: int, steps: bool, proof: bool) -> str:
    room = Room() if max_rows >= facts["attributes_before"] else Room(max_rows, 1)
    sections = list(_answer(facts, room))
    if _is_significant(facts):
        sections.append(_measures(facts))
    sections.append(_paragraphs(_settings(facts)))
    if proof:
        noun = "key" if _is_key(facts) else "reduct"
        missing = "There is no proof, since " + (
            "no attribute is needed." if facts["exact"] else f"this is not an exact {noun}."
        )
        sections.append(_proof(facts, max_rows) if facts["proof"] else _paragraphs(missing))
    if steps:
        sections.append(
            _steps(facts, max_rows) if facts["steps"] else _paragraphs("The search took no step.")
        )
    return _joined(sections)


def html_sections(facts: Facts, max_rows: int) -> Iterator[Section]:
    """The answer, and then what lies behind it, folded away."""
    heading, names = _heading(facts), [*map(escape, facts["attributes"])]
    if _is_significant(facts):
        header, *rows = _evidence_rows(facts, ALL, ALL)
        ranked = [("rank", *header), *((str(n), *row) for n, row in enumerate(rows, 1))]
        yield Section(heading, ranked, "><>><", paragraphs=_left_out(facts, Room(name_lines=2)))
        explanation = filter(None, [" ".join(_explanation(facts)), *_notes(facts)])
        yield Section(paragraphs=[*explanation, _settings(facts)])
        if names:
            yield Section(draw=partial(draw_evidence, facts))
        if facts["left_out"]:
            yield _left_out_table(facts)
        yield _measures(facts)._replace(heading="Fit to the training rows", is_folded=True)
    else:
        items = [_names("", names, max_rows, ALL)] if len(names) > MAX_ITEMS else names
        yield Section(heading, items=items, paragraphs=[*_meaning(facts), *_notes(facts)])
        yield _measures(facts)._replace(paragraphs=[_settings(facts)])
    if facts["proof"]:
        yield _proof(facts, max_rows)._replace(is_folded=True)
    if facts["steps"]:
        caption = METHODS[facts["method"]].description
        draw = None if _is_significant(facts) else partial(draw_steps, facts)
        yield _steps(facts, max_rows)._replace(caption=caption, draw=draw, is_folded=True)


def _answer(facts: Facts, room: Room) -> Iterator[Section]:
    names, heading = facts["attributes"], _heading(facts, room.name_width)
    if _is_significant(facts):
        rows = _evidence_rows(facts, room.listed, room.name_width)
        rest = _other_names(names, room.listed, room)
        yield Section(heading, rows, "<>><", paragraphs=rest)
        yield Section(paragraphs=_left_out(facts, room))
        yield _paragraphs(*_explanation(facts, room.listed))
    else:
        width = room.name_width if room.name_width == ALL else WIDTH - 2
        if room.listed < len(names):
            lines = _names("", names, max(room.listed, 1), width, "  ").split("\n")
            yield Section(heading, paragraphs=lines)
        else:
            yield Section(heading, items=[shorten(escape(name), width) for name in names])
        yield _paragraphs(*_meaning(facts))
        yield _measures(facts)
    notes = [fit_lines(note, WIDTH, room.note_lines) for note in _notes(facts)]
    yield Section(paragraphs=notes)


def _heading(facts: Facts, name_width: int = ALL) -> str:
    decision = shorten(repr(facts["decision"]), name_width)
    n_kept, n_attributes = len(facts["attributes"]), facts["attributes_before"]
    size = f"{n_kept:,} of {pluralize(n_attributes, 'attribute')}"
    if _is_key(facts):
        heading = f"{_kind_of_key(facts)}: {size}"
    elif not _is_significant(facts):
        heading = f"{'Exact' if facts['exact'] else 'Approximate'} reduct for {decision}: {size}"
    elif not n_kept:
        heading = f"No attribute is significant for {decision}: 0 of {n_attributes:,} kept"
    elif len(_requested(facts)) == n_kept:
        others = (
            "" if "over the limit" in facts["left_out"].values() else "; no other is significant"
        )
        heading = f"Kept on request for {decision}: {size}{others}"
    else:
        heading = f"Significant for {decision}: {size}{', the best first' if n_kept > 1 else ''}"
    return heading if name_width == ALL else fit_lines(heading, WIDTH)


def _kind_of_key(facts: Facts) -> str:
    if not facts["exact"]:
        return "Approximate key"
    return "Minimal key" if len(facts["proof"]) == len(facts["attributes"]) else "Key"


def _meaning(facts: Facts) -> list[str]:
    """What it means that the attributes are an exact reduct, if they are one."""
    if not (facts["exact"] and facts["attributes"]):
        return []
    needed = "each is needed"
    if len(facts["proof"]) < len(facts["attributes"]):
        needed += " or was asked for"
    if _is_key(facts):
        return [f"They tell apart every two rows that differ, and {needed}."]
    return [f"On the training rows they {PRESERVED[facts['preserve']]}, and {needed}."]


def _evidence_rows(facts: Facts, max_rows: int, name_width: int) -> list[Sequence[str]]:
    requested = _requested(facts)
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


def _other_names(names: Sequence[str], n_listed: int, room: Room) -> list[str]:
    if n_listed >= len(names):
        return []
    label = f"{'then ' if n_listed else ''}{len(names) - n_listed:,}{' more' if n_listed else ''}: "
    return [_names(label, names[n_listed:], 2 * room.name_lines, room.name_width, "  ")]


def _left_out(facts: Facts, room: Room) -> list[str]:
    paragraphs = []
    for reason, label in LEFT_OUT.items():
        if names := [name for name, why in facts["left_out"].items() if why == reason]:
            label = f"{label} ({len(names):,}): "
            paragraphs.append(_names(label, names, room.name_lines, room.name_width))
    return paragraphs


def _left_out_table(facts: Facts) -> Section:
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


def _explanation(facts: Facts, n_listed: int = ALL) -> list[str]:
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


def _measures(facts: Facts) -> Section:
    def pair(name: str, form: Callable[[Any], str] = _count) -> tuple[str, str]:
        return form(facts[f"{name}_before"]), form(facts[name])

    if _is_key(facts):
        return Section(
            "",
            [
                ("on these rows", "all attributes", "kept"),
                ("rows to remove for an exact key", *pair("errors")),
                ("pairs of different rows that agree", *pair("conflicts")),
                ("fraction unlike any other row", "", format_fraction(facts["alone"])),
            ],
            "<>>",
        )
    rows = [
        ("on the training rows", "all attributes", "kept"),
        ("fraction decided (dependency)", *pair("dependency", format_fraction)),
        ("misclassified rows", *pair("errors")),
        ("conflicting pairs of rows", *pair("conflicts")),
        ("fraction unlike any other row", "", format_fraction(facts["alone"])),
    ]
    return Section("", rows, "<>>")


def _notes(facts: Facts) -> list[str]:
    return [f"Note: {note}" for note in facts["notes"]]


def _settings(facts: Facts) -> str:
    rows, method = pluralize(facts["rows"], "row"), facts["method"]
    if facts["total_weight"] != facts["rows"]:
        rows += f" that count as {facts['total_weight']:,}"
    if facts["level"] is not None:
        method += f", level {facts['level']:g}"
    if facts["tolerance"]:
        method += f", tolerance {facts['tolerance']:g}"
    if facts["lam"] is not None:
        method += f", case {facts['case']}, lambda {facts['lam']:g}"
    return f"{rows}; method {method}; backend {facts['backend']}"


def _closing(facts: Facts, is_cut: bool) -> Section:
    """The settings, and how to see what the short printout leaves out."""
    flags = ["--steps", "--proof"] if facts["proof"] else ["--steps"]
    keywords = ", ".join(f"{flag[2:]}=True" for flag in flags)
    if is_cut:
        hint = f"Shortened. See {', '.join(['--full', *flags])}, or to_text({keywords})."
    else:
        hint = f"For more, see {', '.join(flags)}, or to_text({keywords})."
    return _paragraphs(_settings(facts), hint)


def _proof(facts: Facts, max_rows: int) -> Section:
    columns = {"rows": "rows (from 0)", "values": "values", "classes": "classes"}
    if _is_key(facts):
        del columns["classes"]
    rows = [
        (escape(name), *(" / ".join(map(escape, witness[key])) for key in columns))
        for name, witness in facts["proof"].items()
    ]
    title = "Proof: for each attribute, two rows that no other kept attribute tells apart"
    header = "attribute", *columns.values()
    return Section(title, [header, *rows[:max_rows]], "<<<<", len(rows))


def _steps(facts: Facts, max_rows: int) -> Section:
    steps, title = facts["steps"], "Steps of the search"
    if start := max(len(steps) - max_rows, 0):
        title += f": the last {max_rows:,} of {len(steps):,} (.steps and --json have all)"
    columns, form = {name: name for name in ("intra", "inter", "score")}, "{:.4f}"
    if _is_significant(facts):
        columns, form = {"score": "evidence"}, "{:,.1f}"
    elif _is_key(facts):
        columns = {"inter": "pairs that agree", "score": "score"}
    rows = [("step", "attribute", "action", *columns.values())]
    for n, step in enumerate(steps[start:], start + 1):
        name = "" if step["attribute"] is None else escape(step["attribute"])
        rows.append((str(n), name, step["action"], *(form.format(step[key]) for key in columns)))
    return Section(title, rows, "><<>>>")


def _names(label: str, names: Sequence[str], max_lines: int, width: int, indent: str = "") -> str:
    """A label and names on at most so many lines, ending in the number that have no room."""
    lines = [indent + label]
    for n_shown, name in enumerate(names):
        n_left = len(names) - n_shown - 1
        is_fresh = not n_shown
        more = f" and {n_left:,} more" if n_left else ""
        text = shorten(escape(name), width if width == ALL else min(width, WIDTH - 22))
        if not is_fresh:
            lines[-1] += ", "
        ending = more if len(lines) >= max_lines else ","
        if display_width(lines[-1] + text + ending) > WIDTH:
            if len(lines) < max_lines and lines[-1].strip():
                lines[-1:] = lines[-1].rstrip(), "  "
            elif not is_fresh:
                lines[-1] = f"{lines[-1][:-2]} and {n_left + 1:,} more"
                break
            elif width != ALL:
                text = shorten(text, WIDTH - display_width(lines[-1] + ending))
        lines[-1] += text
    return "\n".join(lines)


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{count:.6e}"


def _percent(fraction: float) -> str:
    """To one decimal place, and never rounded up to the whole."""
    return f"{fraction if fraction == 1 else min(fraction, 0.999):.1%}"


def _requested(facts: Facts) -> set[str]:
    return {step["attribute"] for step in facts["steps"] if step["action"] == "kept on request"}


def _words(text: str) -> list[str]:
    """What a text says, however it is laid out."""
    return text.replace(",", "").split()


def _is_key(facts: Facts) -> bool:
    return facts["decision"] is None


def _is_significant(facts: Facts) -> bool:
    return facts["level"] is not None


def _paragraphs(*texts: str) -> Section:
    return Section(paragraphs=[fit_lines(text, WIDTH) for text in texts])


def _joined(sections: Iterable[Section]) -> str:
    return "\n\n".join(filter(None, map(as_text, sections)))
