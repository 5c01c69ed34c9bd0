"""The C library: its functions, errors, handles and callbacks."""
from __future__ import annotations

import ctypes
from collections.abc import Generator
from ctypes import byref, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any, NoReturn

from . import _signatures as constants

__all__ = ["constants"]


class Error(ValueError):
    """Input that the library refuses. `status` names the kind, such as "formula" or "data"."""

    status = ""


class FileError(Error, OSError):
    """A file or stream that cannot be read or written."""


class Functions:
    """The library's functions, without their prefix zic_."""

    _library = ctypes.CDLL(str(Path(__file__).with_name("_native.so")))

    def __getattr__(self, name: str) -> Any:
        if name not in constants.SIGNATURES:
            raise AttributeError(name)
        function = getattr(self._library, "zic_" + name)
        function.restype, *arguments = constants.SIGNATURES[name]
        function.argtypes = arguments
        setattr(self, name, function)
        return function


c = Functions()


def exception(error: int | c_void_p) -> Exception:
    status, message = c.error_status(error), c.error_message(error).decode(errors="replace")
    if status == constants.ERROR_MEMORY:
        return MemoryError(message)
    refusal = FileError(message) if status == constants.ERROR_IO else Error(message)
    refusal.status = c.constant_name(b"error", status).decode()
    return refusal


def call(function: Any, *arguments: Any) -> None:
    """Calls a function whose last parameter is the error, and raises that."""
    error = c_void_p()
    if function(*arguments, byref(error)) != 0:
        try:
            raise exception(error)
        finally:
            c.error_free(error)


def text_of(function: Any, *arguments: Any) -> str:
    """The text of a function that first tells its size."""
    size = c_int64()
    call(function, *arguments, None, 0, byref(size))
    text = ctypes.create_string_buffer(size.value)
    call(function, *arguments, text, size, None)
    return text.value.decode()


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character")
    return text.encode()


def parse(kind: str, name: str) -> int:
    """The constant of a kind, such as "format", with a name."""
    value = c_int32()
    call(c.constant_parse, kind.encode(), encode(name), byref(value))
    return value.value


class Handle:
    """A pointer that ctypes accepts, with what must outlive it."""

    def __init__(self, pointer: int | None, *owners: object) -> None:
        self._as_parameter_ = c_void_p(pointer)
        self._owners = owners
        self._free: Any = None

    @classmethod
    def new(cls, free: Any, function: Any, *arguments: Any) -> Handle:
        """The handle that a function gives, which `free` releases once nothing refers to it."""
        handle = cls(None)
        handle._free = free
        call(function, *arguments, byref(handle._as_parameter_))
        return handle

    def keep(self, *borrowed: object) -> None:
        self._owners += borrowed

    def __del__(self) -> None:
        if self._free:
            self._free(self._as_parameter_)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a handle of the C library cannot be copied")


class Interruptible:
    """A progress callback in which Python's signal handlers run, and may cancel the call.

    A handler runs as soon as Python code does, which in a plain function is before any `try`, and
    an exception cannot cross C. A generator resumes inside its `try`. It takes only the first of
    the callback's arguments."""

    _type = ctypes.CFUNCTYPE(c_int32, c_void_p)

    def __init__(self) -> None:
        self.raised: list[BaseException] = []
        watcher = self._watch(self.raised)
        next(watcher)
        self.callback = self._type(watcher.send)

    @staticmethod
    def _watch(raised: list[BaseException]) -> Generator[int, None, None]:
        while True:
            try:
                while True:
                    yield len(raised)
            except GeneratorExit:
                return
            except BaseException as interruption:
                raised.append(interruption)
