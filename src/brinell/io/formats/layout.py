"""How a text file's table is laid out, told from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from brinell.errors import BrinellError
from brinell.io.formats.cells import (
    FRACTION,
    Kind,
    as_reading,
    bare_value,
    has_words,
    kind_of,
    split_cells,
)
from brinell.io.parse.numbers import GROUPED

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LONGEST_ROW = 2**14  # Room for 256 columns. The rest of a line is not needed to judge it.

_FILLED = re.compile(r'[^ \t,;|"\x1a\0]')
_JUDGED_ROWS = 24
_SURE_RUN = 8  # Titles hold fewer alike rows of whole numbers, and a third as many of fractions.
_SURE_VOTE = 100  # One number that can be read only one way outweighs any that could be grouped.


@dataclass(frozen=True)
class Layout:
    """The table's marks, what each column holds, and the line where its values begin."""

    delimiter: str
    decimal: str
    kinds: tuple[Kind, ...]
    first_row: int

    @property
    def width(self) -> int:
        """The number of columns, without the empty ones at the end."""
        return max(at for at, kind in enumerate(self.kinds, 1) if kind != "empty")

    def describe(self) -> str:
        separated = f", separated by {DELIMITERS[self.delimiter]}" if self.width > 1 else ""
        return f"text{separated}{', with decimal commas' if self.decimal == ',' else ''}"


def find_layout(lines: list[str]) -> Layout:
    """Return the layout under which most of `lines` are alike rows of numbers."""
    filled = list(filter(_FILLED.search, lines))
    later = filled[len(filled) // 2 :]  # These lie below any titles.
    sample = [line[:LONGEST_ROW] for line in later[:: max(1, len(later) // _JUDGED_ROWS)]]
    text = "\n".join(sample)
    # A single column counts as separated by tabs.
    fits = {mark: _fit(sample, mark) for mark in DELIMITERS if mark in text or mark == "\t"}
    delimiter = max(fits, key=lambda mark: (fits[mark][0], fits[mark][1].count("number")))
    score, kinds = fits[delimiter]
    if not score:
        line = " ".join(text.partition("\n")[0][:60].split())
        seen = f", but lines such as {line!r}" if line and line.isprintable() else ""
        raise BrinellError(
            f"it holds no table of numbers{seen}. Export the waveform as plain numbers, with one "
            "row for each sample."
        )
    if delimiter == "," and kinds == ("number", "number") and fits["\t"][0] == score:
        if not _are_two_columns(lines[: _find_first_row(lines, "\t", ("number",))], later):
            delimiter, kinds = "\t", ("number",)
    elif delimiter == "," and "." not in text:
        _check_commas(text)
    first_row = _find_first_row(lines, delimiter, kinds)
    rows = [split_cells(line, delimiter) for line in (*lines[first_row:][:_SURE_RUN], *sample)]
    columns = zip(kinds, zip_longest(*rows, fillvalue=""), strict=False)
    votes = sum(_vote_on_decimal(cells, delimiter) for kind, cells in columns if kind == "number")
    first_row += _count_rows_of_facts(lines[first_row:], delimiter, kinds)
    return Layout(delimiter, "," if votes > 0 else ".", kinds, first_row)


def _fit(sample: list[str], delimiter: str) -> tuple[float, tuple[Kind, ...]]:
    """Return how well `delimiter` makes alike rows of values, and the kind of each column."""
    if not any("number" in map(kind_of, split_cells(line, delimiter)) for line in sample[::5]):
        return 0, ()  # Text is slow to judge, and a wrong mark leaves nothing else.
    rows = [tuple(map(kind_of, split_cells(line, delimiter))) for line in sample]
    rows = [row for row in rows if "number" in row]
    if 2 * len(rows) < len(sample):
        return 0, ()
    width = max(Counter(map(len, rows)).items(), key=lambda item: (item[1], item[0]))[0]
    alike = [row for row in rows if len(row) == width]
    kinds = tuple(map(_commonest, zip(*alike, strict=True)))
    if "number" not in kinds:
        return 0, ()
    # Cut at the wrong mark, a row leaves cells of text that still hold the right one.
    cells = split_cells(sample[len(sample) // 2], delimiter)
    uncut = sum(
        kind_of(c) == "text" and bool(re.search(r"\d[,;|\t ]|[,;|\t ][-\d]", c)) for c in cells
    )
    return (0.5 + len(alike) / len(sample)) / (1 + uncut), kinds


def _commonest(column: Sequence[Kind]) -> Kind:
    counts = Counter(kind for kind in column if kind != "empty")
    return counts.most_common(1)[0][0] if counts else "empty"


def _find_first_row(lines: list[str], delimiter: str, kinds: tuple[Kind, ...]) -> int:
    """Return the first line of the first sure run of rows, or else of the longest."""
    start = run = best_start = best_run = 0
    for number, line in enumerate(lines):
        cells = split_cells(line, delimiter)
        has_fraction = any(map(FRACTION.search, cells))
        # An empty first column may hold the names of settings, or above its values a sensor's.
        if kinds[0] == "empty" != kinds[1] and has_words(cells[:1]):
            start, run = number, int(_is_row(cells, kinds) and has_fraction)
        elif _is_row(cells, kinds):
            start, run = start if run else number, run + (3 if has_fraction else 1)
        elif has_words(cells):
            run = 0
        if run > best_run:
            best_start, best_run = start, run
        if run >= _SURE_RUN:
            break
    return best_start


def _is_row(cells: list[str], kinds: tuple[Kind, ...]) -> bool:
    """Tell a row of values. A column such as the speed may begin later than the others."""
    is_reading = len(cells) == 1 or "number" in map(kind_of, cells)  # "OL" may also be a name.
    row = [kind_of(as_reading(cell) if is_reading else cell) for cell in cells]
    pairs = zip_longest(kinds, row, fillvalue="empty")
    fitting = [kind == found for kind, found in pairs if kind in ("number", "stamp")]
    has_holes = len(row) >= len(kinds) and "text" not in row and row[0] != "empty"
    return all(fitting) or (has_holes and sum(fitting) >= 2)


def _count_rows_of_facts(rows: list[str], delimiter: str, kinds: tuple[Kind, ...]) -> int:
    """Return how many of the first rows of numbers are no samples.

    pandas heads an array with 0,1,2. Some loggers begin with the rate and the count of samples,
    which are whole and a hundred times larger than the fractions below them.
    """
    top = [split_cells(line[:LONGEST_ROW], delimiter) for line in rows[: 2 * _JUDGED_ROWS]]
    # Under 0,1 the first column may go on as a clock that starts at 0, or as a row counter.
    if len(top) > 2 and counts_up(top[0]):
        return int(len(top[0]) > 2 or not top[0][:1] < top[1][:1] < top[2][:1])
    at = max(at for at, kind in enumerate(kinds) if kind in ("number", "stamp"))
    cells = ["".join(row[at : at + 1]) for row in top]
    wholes = list(takewhile(re.compile(r"\d+( ?Hz)?").fullmatch, cells))
    digits = [len(match[1]) for cell in cells if (match := re.match(r"[-+]?(\d*)[.,]\d+$", cell))]
    is_larger = len(digits) > _JUDGED_ROWS and max(map(len, wholes), default=0) > 2 + max(digits)
    return len(wholes) if is_larger else 0


def counts_up(cells: list[str]) -> bool:
    """Tell cells that number their columns, from 0 or from 1."""
    counts = ([str(n + first) for n in range(len(cells))] for first in (0, 1))
    return len(cells) > 1 and cells in counts


def _are_two_columns(above: list[str], later: list[str]) -> bool:
    """Tell 12,34 as two whole numbers from the same with a decimal comma."""
    pairs = [line.strip().split(",") for line in later if line.count(",") == 1]
    if any(re.match(r"0\d|\d+[eE]", right) or left == "-0" for left, right in pairs):
        return False
    header = next((line for line in reversed(above) if line.strip()), None)
    if header is not None:
        return "," in header
    if len({left for left, _ in pairs}) == len(pairs) or any(right == "0" for _, right in pairs):
        return True
    raise BrinellError(
        f"its rows, such as {later[0].strip()}, could be one number with a decimal comma or two "
        "columns. Add a header row that names each column."
    )


def _check_commas(rows: str) -> None:
    """Refuse cells such as -0 and 0039, which are the halves of a number with a decimal comma."""
    if re.search(r"(?m)(^|,)(-0,\d|0\d\d\d)", re.sub(r'"[^"\n]*"', "", rows)):
        raise BrinellError(
            "it uses commas both between columns and as the decimal mark. Export it again with "
            "semicolons between the columns, or with decimal points."
        )


def _vote_on_decimal(cells: Sequence[str], delimiter: str) -> int:
    """Return above 0 for decimal commas and below 0 for points: the surer, the further."""
    marked = []
    for cell in cells:
        if (marks := re.findall("[.,]", cell)) and kind_of(cell) == "number":
            if not GROUPED.fullmatch(bare_value(cell)):
                return _SURE_VOTE if marks[-1] == "," else -_SURE_VOTE
            marked.append((bare_value(cell), marks))
    if not marked:
        return 0
    # Three digits follow every mark. It groups thousands if the values below 1000 have none.
    mark = marked[0][1][0]
    is_grouping = mark == delimiter or any(len(marks) > 1 for _, marks in marked)
    is_grouping |= any(re.fullmatch(r"[+-]?[1-9]\d\d", cell) for cell in cells) and not any(
        re.match(r"[+-]?\d{3}[.,]", number) for number, _ in marked
    )
    return 1 if (mark == ",") != is_grouping else -1
