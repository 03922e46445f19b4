"""Regions and phases, as context managers and decorators."""
import errno
import functools
import inspect
from typing import Any, Callable, TypeVar, cast

from ._errors import UsageError
from ._library import check, encode, error_of, library

Function = TypeVar("Function", bound=Callable[..., Any])


class _Marked:
    def __init__(self, name: str, begin: Callable[[bytes], int], end: Callable[[bytes], int]):
        if not isinstance(name, str):
            raise UsageError('give a name, as in @pcclient.region("solve")')
        self._name, self._begin, self._end = encode(name), begin, end

    def __enter__(self) -> None:
        result = self._begin(self._name)
        if result < 0:
            error = error_of(result)
            # A call that was dropped at a limit is still owed its end, and __exit__ will not run.
            if -result in (errno.ENOSPC, errno.EOVERFLOW):
                self._end(self._name)
            raise error

    def __exit__(self, *exception: object) -> None:
        check(self._end(self._name))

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
