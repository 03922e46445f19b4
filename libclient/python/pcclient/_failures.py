"""Whether a region or phase that fails raises an exception, or warns and lets the program run on.

The choice is kept in the environment alone. So it also reaches the workers that multiprocessing
spawns, which do not run the part of a script that is under "if __name__ == '__main__'".
"""
import contextlib
import os
import sys
import threading

from ._errors import Error

VARIABLE = "PC_WARN_ON_FAILURE"
_YES = ("1", "y", "yes", "true", "on")
_NO = ("", "0", "n", "no", "false", "off")

# Taken by the first to warn, and never released, so that no thread or forked child waits for it.
_first_warning = threading.Lock()


def warn_on_failure(enabled: bool = True) -> None:
    """From now on, regions and phases that fail print one line on stderr, and raise nothing.

    This sets PC_WARN_ON_FAILURE, so it also holds in the processes that this one starts.
    """
    os.environ[VARIABLE] = "1" if enabled else "0"


def _setting() -> str:
    return os.environ.get(VARIABLE, "").strip().lower()


def only_warns() -> bool:
    return _setting() in _YES


def with_advice(error: Error) -> Error:
    """Adds a line to the traceback where Python can, and leaves the message as it is."""
    if sys.version_info >= (3, 11):
        if _setting() in _NO:
            error.add_note(f"To run on, call pcclient.warn_on_failure() or set {VARIABLE}=1.")
        else:
            error.add_note(f"{VARIABLE} is {os.environ[VARIABLE]!r}; set it to 1 or 0.")
    return error


def is_first_warning() -> bool:
    return _first_warning.acquire(blocking=False)


def warn(message: str) -> None:
    """Not through the warnings module, since "-W error" would turn that into an exception."""
    if sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            sys.stderr.write(f"pcclient: {message}\n")
