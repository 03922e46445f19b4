"""Saved reports, as plain rows. pcctl reads them, so that Python sees just what it prints.

The modules that are slow to import wait until they are needed, since most scripts that import this
package are being measured.
"""
import os
from pathlib import Path
from typing import Iterable, Union

from . import _csv_rows, _failures
from ._csv_rows import Row
from ._errors import ReportError, UsageError

Place = Union[str, bytes, "os.PathLike[str]"]

_ENDINGS = (".json", ".jsonl", ".csv", ".gz")
_GZIP = b"\x1f\x8b"


def _pcctl() -> str:
    """A notebook's kernel often has a short PATH, so the package's own prefix is tried too."""
    import shutil

    folders = [*os.get_exec_path(), *(str(top / "bin") for top in Path(__file__).parents[:5])]
    found = shutil.which("pcctl", path=os.pathsep.join(folders))
    if not found:
        raise ReportError("reading a report needs pcctl; install it, or add its folder to PATH")
    return found


def _run_report(paths: list[Path], options: list[str], notes: set[str]) -> list[Row]:
    import subprocess

    done = subprocess.run([_pcctl(), "report", "--csv", *options, "--", *paths],
                          capture_output=True, encoding="utf-8", errors="replace", check=False)
    said = [line.removeprefix("pcctl: ") for line in done.stderr.splitlines()]
    if done.returncode:
        raise ReportError(said[-1] if said else f"pcctl ended with status {done.returncode}")
    notes.update(said)
    return _csv_rows.parse(done.stdout, str(paths[0]))


def _is_for_pcctl(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        return True
    with path.open("rb") as file:
        start = file.read(256)
    return start.startswith(_GZIP) or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")


def _rows_of(path: Path, options: list[str], notes: set[str]) -> list[Row]:
    try:
        if _is_for_pcctl(path):
            return _run_report([path], options, notes)
        if "--flat" in options:
            raise UsageError(f"{path} is CSV, whose regions cannot be summed; give the JSON")
        return _csv_rows.parse(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeError:
        raise ReportError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir()
             if file.suffix.lower() in _ENDINGS and not file.name.startswith(".")]
    if not files:
        raise ReportError(f"there is no .json, .csv or .pb.gz file in {path}")
    # So that rank 10 comes after rank 9.
    return sorted(files, key=lambda file: (len(file.name), file.name))


def _listed(places: Iterable[object]) -> list[Path]:
    paths = []
    for place in places:
        if isinstance(place, (str, bytes, os.PathLike)):
            paths.append(Path(os.path.expanduser(os.fsdecode(place))))
        elif isinstance(place, Iterable) and not hasattr(place, "read"):
            paths += _listed(place)
        else:
            raise UsageError(f"{place!r} is no path; give the name of a file or a folder")
    return paths


def load(*places: Union[Place, Iterable[Place]], merge: bool = False, flat: bool = False,
         per_thread: bool = False) -> list[Row]:
    """The rows that "pcctl report --csv" prints, as dicts of numbers, texts and None.

    Each place is a file, a folder, or a list of them. Unless one file is named alone, each row's
    "report" is the file that it came from. With merge, the files are added up
    instead. flat and per_thread are pcctl's --flat and --per-thread.
    """
    from concurrent.futures import ThreadPoolExecutor

    paths = _listed(places)
    options = ["--flat"] * flat + ["--per-thread"] * per_thread
    notes: set[str] = set()
    if not paths:
        raise UsageError("there is nothing to load; give a file or a folder")
    for path in paths:
        if not os.access(path, os.R_OK):
            raise ReportError(f"cannot read {path}; check its name and its permissions")

    if merge:
        rows = _run_report(paths, options, notes)
    elif len(places) == 1 and isinstance(places[0], (str, bytes, os.PathLike)) \
            and not paths[0].is_dir():
        rows = _rows_of(paths[0], options, notes)
    else:
        files = [file for path in paths for file in _files_in(path)]
        with ThreadPoolExecutor() as pool:
            parts = pool.map(lambda file: _rows_of(file, options, notes), files)
            rows = [{**row, "report": row.get("report") or str(file)}
                    for file, part in zip(files, parts) for row in part]
    for note in sorted(notes):
        _failures.warn(note)
    return rows
