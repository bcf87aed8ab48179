"""The plots of a reduct, from the ``facts`` that ``Reduct.to_dict`` gives."""

from typing import Any

import numpy as np

from roughgpu.results import plots

GAIN = "#b5530c"


def draw_evidence(facts: dict[str, Any], ax: Any) -> None:
    """A bar for each kept attribute's evidence, and a line for the gain so far."""
    entries = facts["evidence"]
    evidence = {entry["attribute"]: entry["evidence"] for entry in entries}
    plots.bars(ax, evidence, "evidence", "attribute", plots.FAINT)
    if not entries:
        ax.text(0.5, 0.5, "No attribute is significant.", ha="center", transform=ax.transAxes)
        return
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_xlim(0, 2 * max(*evidence.values(), entries[0]["threshold"]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlabel("evidence (bars); significant beyond the dotted line")
    ax.axvline(entries[0]["threshold"], color="black", linestyle=":", linewidth=1)
    gains, top = [entry["gain"] for entry in entries[: plots.MAX_NAMES]], ax.twiny()
    top.plot(gains, range(len(gains)), color=GAIN, marker="o", markersize=4, clip_on=False)
    top.set_xlim(0, 1)
    top.set_xlabel("gain so far, on the training rows (line)", color=GAIN)
    top.xaxis.set_major_formatter("{x:.0%}")
    top.tick_params(colors=GAIN)
    top.spines["right"].set_visible(False)


def draw_steps(facts: dict[str, Any], ax: Any) -> None:
    """The score at each step of the search."""
    names, kept = [step["attribute"] for step in facts["steps"]], set(facts["attributes"])
    places, scores = np.arange(len(names)) + 1, np.array([step["score"] for step in facts["steps"]])
    is_kept = np.array([name in kept for name in names], bool)
    ax.plot(places, scores, color=plots.FAINT, marker=".", label="step")
    if is_kept.any():
        ax.plot(places[is_kept], scores[is_kept], "o", color=plots.MAIN, label="attribute kept")
        ax.legend(frameon=False)
    if len(names) <= plots.MAX_NAMES:
        labels = plots.tick_labels("start" if name is None else name for name in names)
        ax.set_xticks(
            places, labels, rotation=45, ha="right", rotation_mode="anchor", **plots.PLAIN
        )
    ax.set(xlabel="step of the search", ylabel=f"score of {facts['method']}")
