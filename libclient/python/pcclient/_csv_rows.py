"""pcctl's CSV, as rows of numbers and texts."""
import csv
import functools
import re
from typing import Any, Iterator

from ._errors import ReportError

Row = dict[str, Any]

# A region may be called "7" and a job "007", so the column settles the type, and not the cell.
_TEXTS = frozenset("""a_region a_status b_status command dropped effect event file function host job
                      kind label metric mode name reason region report sockets status thread unit
                      verdict""".split())
_NUMBERS = frozenset("""a a_stddev abandoned b b_stddev calls change_percent coverage cpu elapsed_ns
                        exit_status margin max min noise open open_ns pid rank rank_max rank_median
                        rank_min self self_share session signal stddev tid time_ns total total_share
                        value wall_ns""".split())
_TITLES = _TEXTS | _NUMBERS
_BOOLEANS = {"true": True, "false": False}

_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Where spreadsheets put semicolons between cells, they also write 0.5 as 0,5.
_DECIMAL_COMMA = re.compile(r";-?[0-9]+,[0-9]+;")
_SWAP_MARKS = str.maketrans(",.", ".,")
# pcctl puts an apostrophe before a text that a spreadsheet would run as a formula.
_GUARD = re.compile(r"^'(?= *[-=+@])")


@functools.lru_cache(maxsize=4096)  # Most cells repeat those of the row above.
def _typed(column: str, cell: str, has_decimal_commas: bool) -> Any:
    word = cell.strip()
    if not word:
        return None
    if column not in _TEXTS:
        number = word.translate(_SWAP_MARKS) if has_decimal_commas else word
        if _WHOLE.fullmatch(number):
            return int(number)
        if _REAL.fullmatch(number):
            return float(number)
        if column in _NUMBERS:
            raise ValueError(f"its {column} is {cell!r}, which is no plain number")
        if word.lower() in _BOOLEANS:
            return _BOOLEANS[word.lower()]
    return _GUARD.sub("", cell)


def _as_header(cells: list[str]) -> list[str]:
    """The names of the columns, or none if most of the cells are not pcctl's titles."""
    columns = [cell.strip(' "').lower().replace(" ", "_") for cell in cells]
    return columns if sum(column in _TITLES for column in columns) > max(2, len(cells) / 2) else []


def _rows(lines: Iterator[list[str]], has_decimal_commas: bool) -> Iterator[Row]:
    columns: list[str] = []
    for cells in lines:
        # Runs that were appended to one file each have a header. On stderr, notes come between.
        if not _TITLES.isdisjoint(cell.strip().lower() for cell in cells[:2]) or not columns:
            if header := _as_header(cells):
                columns = header
                continue
        if not any(cell.strip() for cell in cells) or cells[0].startswith("pcctl: "):
            continue
        if len(cells) != len(columns):
            raise ValueError(f"the header has {len(columns)} cells, and this row {len(cells)}")
        yield {column: _typed(column, cell, has_decimal_commas) if cell else None
               for column, cell in zip(columns, cells) if column}


def parse(text: str, source: str) -> list[Row]:
    """Whatever comes before the first header, such as the program's own output, is passed over."""
    lines = text.split("\n")
    start, delimiter = next(((number, mark) for number, line in enumerate(lines) for mark in ",;\t"
                             if _as_header(line.split(mark))), (0, ""))
    if not delimiter:
        raise ReportError(f"{source} is not a report; give a file that pcctl or the library wrote")

    reader = csv.reader((f"{line}\n" for line in lines[start:]), delimiter=delimiter,
                        skipinitialspace=lines[start].count(f"{delimiter} ") > 1, strict=True)
    try:
        return list(_rows(reader, delimiter == ";" and bool(_DECIMAL_COMMA.search(text))))
    except (ValueError, csv.Error) as error:
        raise ReportError(f"{source} is damaged at line {start + reader.line_num}: {error}; "
                          "give the file as pcctl wrote it") from None
