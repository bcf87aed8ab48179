"""The three forms of the printout: short, whole, and as HTML."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product

from roughgpu.formatting import (
    escape,
    fit_lines,
    pluralize,
    shorten,
)
from roughgpu.reducts.methods import METHODS
from roughgpu.reducts.printout.details import (
    measures_table,
    proof_table,
    settings_line,
    steps_table,
)
from roughgpu.reducts.printout.evidence import (
    evidence_rows,
    explanation_of,
    left_out_lines,
    left_out_table,
    other_names,
    requested_names,
)
from roughgpu.reducts.printout.layout import (
    ALL,
    WIDTH,
    Facts,
    Room,
    fitted_paragraphs,
    is_key,
    is_significant,
    name_list,
)
from roughgpu.reducts.printout.plots import draw_evidence, draw_steps
from roughgpu.results.sections import Section, as_text

MAX_LINES = 25
"""The length of the short printout."""
NAME_WIDTH = 32
MIN_LISTED = 5
"""The short printout cuts its notes before it lists fewer attributes than this."""
MAX_ITEMS = 20
"""HTML lists more names than this side by side."""

PRESERVED = {
    "discernibility": "tell the classes apart as well as all attributes do",
    "entropy": "say as much about the class as all attributes do",
    "decision": "leave the same classes possible as all attributes do",
    "positive": "decide the class wherever all attributes do",
}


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
    if is_significant(facts):
        sections.append(measures_table(facts))
    sections.append(fitted_paragraphs(settings_line(facts)))
    if proof:
        noun = "key" if is_key(facts) else "reduct"
        missing = "There is no proof, since " + (
            "no attribute is needed." if facts["exact"] else f"this is not an exact {noun}."
        )
        sections.append(
            proof_table(facts, max_rows) if facts["proof"] else fitted_paragraphs(missing)
        )
    if steps:
        sections.append(
            steps_table(facts, max_rows)
            if facts["steps"]
            else fitted_paragraphs("The search took no step.")
        )
    return _joined(sections)


def html_sections(facts: Facts, max_rows: int) -> Iterator[Section]:
    """The answer, and then what lies behind it, folded away."""
    heading, names = _heading(facts), [*map(escape, facts["attributes"])]
    if is_significant(facts):
        header, *rows = evidence_rows(facts, ALL, ALL)
        ranked = [("rank", *header), *((str(n), *row) for n, row in enumerate(rows, 1))]
        yield Section(
            heading, ranked, "><>><", paragraphs=left_out_lines(facts, Room(name_lines=2))
        )
        explanation = filter(None, [" ".join(explanation_of(facts)), *_notes(facts)])
        yield Section(paragraphs=[*explanation, settings_line(facts)])
        if names:
            yield Section(draw=partial(draw_evidence, facts))
        if facts["left_out"]:
            yield left_out_table(facts)
        yield measures_table(facts)._replace(heading="Fit to the training rows", is_folded=True)
    else:
        items = [name_list("", names, max_rows, ALL)] if len(names) > MAX_ITEMS else names
        yield Section(heading, items=items, paragraphs=[*_meaning(facts), *_notes(facts)])
        yield measures_table(facts)._replace(paragraphs=[settings_line(facts)])
    if facts["proof"]:
        yield proof_table(facts, max_rows)._replace(is_folded=True)
    if facts["steps"]:
        caption = METHODS[facts["method"]].description
        draw = None if is_significant(facts) else partial(draw_steps, facts)
        yield steps_table(facts, max_rows)._replace(caption=caption, draw=draw, is_folded=True)


def _answer(facts: Facts, room: Room) -> Iterator[Section]:
    names, heading = facts["attributes"], _heading(facts, room.name_width)
    if is_significant(facts):
        rows = evidence_rows(facts, room.listed, room.name_width)
        rest = other_names(names, room.listed, room)
        yield Section(heading, rows, "<>><", paragraphs=rest)
        yield Section(paragraphs=left_out_lines(facts, room))
        yield fitted_paragraphs(*explanation_of(facts, room.listed))
    else:
        width = room.name_width if room.name_width == ALL else WIDTH - 2
        if room.listed < len(names):
            lines = name_list("", names, max(room.listed, 1), width, "  ").split("\n")
            yield Section(heading, paragraphs=lines)
        else:
            yield Section(heading, items=[shorten(escape(name), width) for name in names])
        yield fitted_paragraphs(*_meaning(facts))
        yield measures_table(facts)
    notes = [fit_lines(note, WIDTH, room.note_lines) for note in _notes(facts)]
    yield Section(paragraphs=notes)


def _heading(facts: Facts, name_width: int = ALL) -> str:
    decision = shorten(repr(facts["decision"]), name_width)
    n_kept, n_attributes = len(facts["attributes"]), facts["attributes_before"]
    size = f"{n_kept:,} of {pluralize(n_attributes, 'attribute')}"
    if is_key(facts):
        heading = f"{_kind_of_key(facts)}: {size}"
    elif not is_significant(facts):
        heading = f"{'Exact' if facts['exact'] else 'Approximate'} reduct for {decision}: {size}"
    elif not n_kept:
        heading = f"No attribute is significant for {decision}: 0 of {n_attributes:,} kept"
    elif len(requested_names(facts)) == n_kept:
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
    if is_key(facts):
        return [f"They tell apart every two rows that differ, and {needed}."]
    return [f"On the training rows they {PRESERVED[facts['preserve']]}, and {needed}."]


def _notes(facts: Facts) -> list[str]:
    return [f"Note: {note}" for note in facts["notes"]]


def _closing(facts: Facts, is_cut: bool) -> Section:
    """The settings, and how to see what the short printout leaves out."""
    flags = ["--steps", "--proof"] if facts["proof"] else ["--steps"]
    keywords = ", ".join(f"{flag[2:]}=True" for flag in flags)
    if is_cut:
        hint = f"Shortened. See {', '.join(['--full', *flags])}, or to_text({keywords})."
    else:
        hint = f"For more, see {', '.join(flags)}, or to_text({keywords})."
    return fitted_paragraphs(settings_line(facts), hint)


def _words(text: str) -> list[str]:
    """What a text says, however it is laid out."""
    return text.replace(",", "").split()


def _joined(sections: Iterable[Section]) -> str:
    return "\n\n".join(filter(None, map(as_text, sections)))
