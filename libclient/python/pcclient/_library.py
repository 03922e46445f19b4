"""The C library, as ctypes sees it."""
import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

from ._errors import BY_ERRNO, Error, UsageError


class CValue(ctypes.Structure):
    _fields_ = [("event", c_char_p), ("mode", c_char_p), ("status", c_int), ("count", c_int64),
                ("coverage", c_double), ("reason", c_char_p), ("unit", c_char_p),
                ("scale", c_double), ("margin", c_double)]


# Its calls keep the interpreter's lock. Waiting to get that back would be counted in the region.
library = ctypes.PyDLL("libpcclient.so.1")
library.pc_last_error.restype = c_char_p
library.pc_reading_value.argtypes = [c_void_p, c_size_t]
library.pc_reading_value.restype = POINTER(CValue)


def error_of(result: int) -> Error:
    return BY_ERRNO.get(-result, Error)(library.pc_last_error().decode(errors="replace"))


def check(result: int) -> None:
    if result < 0:
        raise error_of(result)


def encode(text: str) -> bytes:
    if "\0" in text:
        raise UsageError(f"{text!r} has a NUL in it; leave that out")
    return text.encode(errors="surrogateescape")
