"""The contract of every result: a dictionary, a frame, text and HTML, and for most a plot.

A new result writes ``to_dict``, ``_frame_data`` and ``_sections``, and ``_draw`` if it has a plot.
One that may be very long writes ``_lazy_dict`` too, from which ``--json`` prints piece by piece.
It holds host data only, so that it pickles, and loads without a GPU.
"""

import importlib.util
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from roughgpu.errors import check_integer, require_extra
from roughgpu.results import plots
from roughgpu.results.html import as_html
from roughgpu.results.sections import Section, as_text

if TYPE_CHECKING:
    import pandas as pd

NOTEBOOK_ROWS = 20


def require_report() -> None:
    require_extra("A report or plot", "report", ["jinja2", "matplotlib"])


def checked_max_rows(max_rows: int | None) -> int:
    return check_integer("max_rows", sys.maxsize if max_rows is None else max_rows, 0, sys.maxsize)


class Result(ABC):
    _MAX_SHOWN: ClassVar[int] = 20
    """The ``max_rows`` of ``repr``."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, which a command's ``--json`` prints.

        Returns
        -------
        dict
            Only what ``json.dumps`` takes. A value that JSON cannot hold is given as its text.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.reduce(table).to_dict()["attributes"]
        ['x0']
        """

    def _lazy_dict(self) -> dict[str, Any]:
        """What ``to_dict`` gives, but with an iterator for any list that may be long."""
        return self.to_dict()

    @abstractmethod
    def _frame_data(self) -> Any:
        """The columns by name, or the rows as dictionaries, from which pandas makes the frame."""

    @abstractmethod
    def _sections(self, max_rows: int) -> Iterable[Section]:
        """The printout. A list that may be long needs no more than ``max_rows`` entries."""

    def _html_sections(self, max_rows: int) -> Iterable[Section]:
        """What HTML shows, which may be more than a terminal has room for."""
        return self._sections(max_rows)

    def to_frame(self) -> "pd.DataFrame":
        """The result as a pandas frame. The help of its class says what a row is.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.all_reducts(table).to_frame()
          attributes  length
        0      (x0,)       1
        """
        import pandas as pd

        frame = pd.DataFrame(data := self._frame_data(), copy=False)
        if frame.empty:  # pandas takes an empty list for floats
            return frame.astype({name: object for name in frame if isinstance(data[name], list)})
        return frame

    def to_text(self, max_rows: int | None = None) -> str:
        """The printout, which unlike ``print(result)`` does not shorten long lists.

        Parameters
        ----------
        max_rows : int, optional
            The most entries to show of a long list, such as rules or steps; all by default.

        Returns
        -------
        str

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> print(rg.induce_rules(table).to_text(1))
        2 certain rules for 'y', by covering; the first is shown
          rows  confidence  rule
             1      1.0000  IF x0 = 0 THEN y = no
        Rows and confidence are training figures.
        """
        return "\n\n".join(map(as_text, self._sections(checked_max_rows(max_rows))))

    def __repr__(self) -> str:
        return self.to_text(self._MAX_SHOWN)

    def _repr_html_(self) -> str | None:
        """The HTML for a notebook. Without Jinja2 there is none, and a notebook shows the text."""
        if not importlib.util.find_spec("jinja2"):
            return None
        return as_html(self._html_sections(NOTEBOOK_ROWS), NOTEBOOK_ROWS)


class PlottedResult(Result):
    @abstractmethod
    def _draw(self, ax: Any) -> None: ...

    def plot(self, ax: Any = None) -> Any:
        """Draw the result with matplotlib, which comes with the ``report`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; by default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> from matplotlib.figure import Figure
        >>> rg.reduce(table).plot(Figure().subplots()).get_xlabel()
        'step of the search'
        """
        require_report()
        return plots.plot(self._draw, ax)
