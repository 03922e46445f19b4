"""This process's own region totals. No program is started for them, since it would be counted."""
import ctypes
import errno
import json
from typing import Any, Iterator

from ._csv_rows import Row
from ._library import check, is_loaded, library

_OF_CALLS = ("calls", "open", "abandoned", "wall_ns")
_OF_VALUE = ("value", "unit", "mode", "status", "coverage", "reason", "margin", "min", "max")


def _report() -> Any:
    text = ctypes.c_char_p()
    result = library.pc_regions_report(ctypes.byref(text)) if is_loaded else -errno.ENODATA
    if result == -errno.ENODATA:
        return {"regions": []}
    check(result)
    try:
        return json.loads(text.value or b"")
    finally:
        ctypes.CDLL(None).free(text)


def _rows_of(region: Any, part: Any) -> Iterator[Row]:
    calls = {key: part.get(key, 0) for key in _OF_CALLS}
    # A region that counts no event still has its calls and its time.
    for value in [*part["counts"], *part.get("metrics", [])] or [{}]:
        yield {"region": "/".join(region["path"]), "phase": region.get("phase"),
               "tid": part.get("tid"), **calls, "event": value.get("event"),
               "metric": value.get("name"), **{key: value.get(key) for key in _OF_VALUE}}


def regions(*, per_thread: bool = False) -> list[Row]:
    """The totals so far of this process's regions and phases, as load() would give them.

    There is a row for each event and metric of each region. With per_thread, each thread's rows
    follow, and have its "tid". Calls that are still open add nothing to the values.
    """
    return [row for region in _report()["regions"]
            for part in [region, *(region["threads"] if per_thread else [])]
            for row in _rows_of(region, part)]
