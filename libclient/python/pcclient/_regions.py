"""Regions and phases, as context managers and decorators."""
import errno
import functools
import inspect
from typing import Any, Callable, Optional, TypeVar, cast

from . import _failures
from ._errors import UsageError
from ._library import encode, error_of, is_loaded, library

Function = TypeVar("Function", bound=Callable[..., Any])
Mark = Callable[[Optional[bytes]], int]


def _encode_name(name: str) -> bytes:
    try:
        return encode(name)
    except (UsageError, UnicodeError) as error:
        if not _failures.only_warns():
            raise
        if _failures.is_first_warning():
            _failures.warn(f"a region is not counted: {error}")
        # The library refuses this name too, and the report then shows the calls as dropped.
        return b""


class _Marked:
    def __init__(self, name: str, begin: Mark, end: Mark):
        if not isinstance(name, str):
            raise UsageError('give a name, as in @pcclient.region("solve")')
        self._name, self._begin, self._end = _encode_name(name), begin, end

    def __enter__(self) -> None:
        result = self._begin(self._name)
        if result < 0:
            self._fail(result, is_begin=True)

    def __exit__(self, *exception: object) -> None:
        result = self._end(self._name)
        if result < 0:
            self._fail(result, is_begin=False)

    def _fail(self, result: int, is_begin: bool) -> None:
        if _failures.only_warns():
            if _failures.is_first_warning():
                self._warn(str(error_of(result)))
            return

        error = error_of(result)
        # A call that was dropped at a limit is still owed its end, and __exit__ will not run.
        if is_begin and -result in (errno.ENOSPC, errno.EOVERFLOW):
            self._end(self._name)
        raise _failures.with_advice(error)

    def _warn(self, message: str) -> None:
        # When it can count nothing, the library prints the reason itself, and gives that reason for
        # every call. Otherwise it refuses an end with no name for that, and records nothing of it.
        if not is_loaded:
            _failures.warn(f"regions are not counted: {message}")
        elif str(error_of(self._end(None))) != message:
            _failures.warn(message)

    def __call__(self, function: Function) -> Function:
        # Calling one of these only makes an object, so the region would count none of its work.
        if (inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function)
                or inspect.isasyncgenfunction(function)):
            raise UsageError(f"{function.__name__} is a generator or coroutine; mark its caller")

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(Function, marked)


def region(name: str) -> _Marked:
    """Counts this thread within a "with" block, or in each call of a decorated function."""
    return _Marked(name, library.pc_region_begin, library.pc_region_end)


def phase(name: str) -> _Marked:
    """The same for every thread of the process, such as those of a numerical library."""
    return _Marked(name, library.pc_phase_begin, library.pc_phase_end)
