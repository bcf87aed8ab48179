"""The result of a comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from roughgpu.batches.comparison import diagrams
from roughgpu.batches.comparison.latex import as_latex
from roughgpu.batches.comparison.markdown import as_markdown
from roughgpu.batches.comparison.printout import Printout
from roughgpu.batches.comparison.spreadsheet import as_csv
from roughgpu.batches.comparison.standings import Standings, as_dict
from roughgpu.errors import check_choice
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult, checked_max_rows, require_report
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public


@public
@dataclass(frozen=True, repr=False)
class Comparison(PlottedResult):
    """Methods side by side over many tables, from :func:`compare`.

    ``comparison[measure]`` is a :class:`Standings`. ``to_frame`` has a row for each table and
    method, and a column for each measure. ``plot`` draws accuracy against size or, without those,
    the ranks by the first measure.

    Attributes
    ----------
    measures : dict of str to Standings
        The standings by measure, such as ``"accuracy:tree"``, ``"size"`` or ``"time"``.
    level : float
        The level of the tests.
    settings : tuple of str
        Sentences that give the options which the results share.
    notes : tuple of str
        What was left out or has failed, and which options differ between tables.

    Examples
    --------
    >>> import pandas as pd, roughgpu as rg
    >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
    >>> rg.compare(frame)["size"].means
    {'a': 5.0, 'b': 3.0}
    """

    measures: Mapping[str, Standings]
    level: float
    settings: tuple[str, ...]
    notes: tuple[str, ...]

    def __getitem__(self, measure: str) -> Standings:
        return self.measures[check_choice("measure", measure, self.measures)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "measures": {name: as_dict(standings) for name, standings in self.measures.items()},
            "level": self.level,
            "settings": list(self.settings),
            "notes": list(self.notes),
        }

    def to_markdown(self) -> str:
        """The whole printout as Markdown, in which no name is markup.

        Returns
        -------
        str

        Examples
        --------
        >>> import pandas as pd, roughgpu as rg
        >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
        >>> rg.compare(frame).to_markdown().splitlines()[0]
        '## Comparison of 2 methods on 1 table'
        """
        return as_markdown(self._sections(checked_max_rows(None)))

    def to_latex(self) -> str:
        r"""A LaTeX document, whose tables can be copied into a paper one by one.

        They need the packages booktabs and graphicx.

        Returns
        -------
        str

        Examples
        --------
        >>> import pandas as pd, roughgpu as rg
        >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
        >>> r"my\_data" in rg.compare(frame).to_latex()
        True
        """
        return as_latex(self._sections(checked_max_rows(None)))

    def to_csv(self) -> str:
        """Every figure unrounded, as one table with a column for each method.

        A name that a spreadsheet would run as a formula has an apostrophe before it.

        Returns
        -------
        str

        Examples
        --------
        >>> import pandas as pd, roughgpu as rg
        >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
        >>> rg.compare(frame).to_csv().splitlines()[0]
        'measure,row,name,a,b'
        """
        return as_csv(self.measures)

    def plot_ranks(self, measure: str, ax: Any = None) -> Any:
        """Draw a critical-difference diagram with matplotlib, which the ``report`` extra has.

        It has the mean ranks, and a bar that joins methods of which no two differ significantly.

        Parameters
        ----------
        measure : str
            A key of ``measures``.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import pandas as pd, roughgpu as rg
        >>> frame = pd.DataFrame({"table": "my_data", "method": ["a", "b"], "size": [5, 3]})
        >>> from matplotlib.figure import Figure
        >>> rg.compare(frame).plot_ranks("size", Figure().subplots()).get_xlabel()
        'mean rank'
        """
        require_report()
        return plots.plot(partial(diagrams.critical_difference, self[measure]), ax)

    def _frame_data(self) -> list[dict[str, Any]]:
        rows: dict[tuple[str, str], dict[str, Any]] = {}
        for measure, standings in self.measures.items():
            for table, figures in standings.figures.items():
                for method, figure in figures.items():
                    row = rows.setdefault((table, method), {"table": table, "method": method})
                    row[measure] = figure
        return list(rows.values())

    def _sections(self, max_rows: int) -> Iterator[Section]:
        return Printout(**vars(self)).sections(max_rows)

    def _draw(self, ax: Any) -> None:
        if points := diagrams.mean_points(self.measures):
            diagrams.accuracy_against_size(points, ax)
        else:
            diagrams.critical_difference(next(iter(self.measures.values())), ax)
