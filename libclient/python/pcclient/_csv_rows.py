"""pcctl's CSV, as rows of numbers and texts."""
import csv
import io
import re
from typing import Any, Iterator

from ._errors import ReportError

Row = dict[str, Any]

# A region may be called "7" and a job "007", so the column settles the type, and not the cell.
_TEXTS = frozenset("""a_region a_status b_status command dropped effect event file function host job
                      kind label metric mode name reason region sockets status thread unit
                      verdict""".split())
_NUMBERS = frozenset("""abandoned calls coverage cpu elapsed_ns margin max min open pid rank
                        rank_max rank_median rank_min self self_share session stddev tid time_ns
                        total total_share value wall_ns""".split())
_BOOLEANS = {"true": True, "false": False}

# The first two titles of a result, a profile and a comparison, and what is between them.
_HEADER = re.compile(r'^"?(?:event|thread|kind)"? *([,;\t]) *"?(?:value|pid|region)\b',
                     re.IGNORECASE | re.MULTILINE)
_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# pcctl puts an apostrophe before a text that a spreadsheet would run as a formula.
_GUARD = re.compile(r"^'(?= *([-=+@]|$))")


def _typed(column: str, cell: str) -> Any:
    word = cell.strip()
    if not word:
        return None
    if column not in _TEXTS:
        if _WHOLE.fullmatch(word):
            return int(word)
        if _REAL.fullmatch(word):
            return float(word)
        if column in _NUMBERS:
            raise ValueError(f"its {column} is {cell!r}, which is no plain number")
        if word.lower() in _BOOLEANS:
            return _BOOLEANS[word.lower()]
    return _GUARD.sub("", cell)


def _rows(lines: Iterator[list[str]]) -> Iterator[Row]:
    columns: list[str] = []
    for cells in lines:
        # Runs that were appended to one file each have a header. On stderr, notes come between.
        if _HEADER.match(",".join(cells[:2])):
            columns = [cell.strip().lower() for cell in cells]
        elif any(cell.strip() for cell in cells) and not cells[0].startswith("pcctl: "):
            if len(cells) != len(columns):
                raise ValueError(f"it has {len(cells)} cells, and the header has {len(columns)}")
            yield {column: _typed(column, cell) for column, cell in zip(columns, cells) if column}


def parse(text: str, source: str) -> list[Row]:
    """Whatever comes before the first header, such as the program's own output, is passed over."""
    header = _HEADER.search(text)
    if not header:
        raise ReportError(f"{source} is not a report; give a file that pcctl or the library wrote")

    lines = csv.reader(io.StringIO(text[header.start():]), delimiter=header[1], strict=True)
    try:
        return list(_rows(lines))
    except (ValueError, csv.Error) as error:
        line = text.count("\n", 0, header.start()) + lines.line_num
        raise ReportError(f"{source} is damaged at line {line}: {error}; "
                          "give the file as pcctl wrote it") from None
