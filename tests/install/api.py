"""The public functions as the installed headers declare them, each with a call that succeeds."""
import ctypes
import re
import subprocess
from collections import namedtuple
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path

Function = namedtuple("Function", "name result parameters comments")
SCALARS = {"int32_t": c_int32, "int64_t": c_int64, "uint64_t": c_uint64, "double": c_double}
SCALARS["zic_status"] = c_int32
ROWS = 48
ROOM = 1 << 16
LENT = []  # handles may borrow their arguments

library = ctypes.CDLL("libzicount.so.1")


def read_headers():
    command = ["pkg-config", "--variable=includedir", "zicount"]
    folder = Path(subprocess.check_output(command, text=True).strip(), "zicount")
    declaration = r"(/\*(?:(?!\*/).)*\*/)\n([\w ]+?[ *])(zic_\w+)\(([^()]*)\);"
    for header in sorted(folder.glob("*.h")):
        text = header.read_text()
        general = "" if header.name == "core.h" else text.split("*/")[0]
        for comment, result, name, listed in re.findall(declaration, text, re.S):
            pairs = re.findall(r"\s*([^,]*[ *])(\w+)(?:,|$)", " ".join(listed.split()))
            parameters = {parameter: kind.strip() for kind, parameter in pairs}
            function = getattr(library, name)
            function.argtypes = [SCALARS.get(kind, c_void_p) for kind in parameters.values()]
            function.restype = SCALARS.get(result.strip(), c_void_p)
            yield name, Function(name, result.strip(), parameters, general + comment)


FUNCTIONS = dict(read_headers())


def array(kind, values):
    return (kind * ROOM)(*values)


def text(string):
    return ctypes.create_string_buffer(string.encode(), ROOM)


def strings(*values):
    return array(c_char_p, [value.encode() for value in values])


def handle_kind(kind):
    """`fit` for a pointer to a zic_fit, and None for what is no handle."""
    match = re.fullmatch(r"(?:const )?zic_(\w+) \*", kind)
    return match and match[1]


def attempt(name, arguments):
    """The result of a call, and its error's message."""
    error = c_void_p()
    if "error" in FUNCTIONS[name].parameters and "error" not in arguments:
        arguments = {**arguments, "error": byref(error)}
    result = getattr(library, name)(*(arguments[key] for key in FUNCTIONS[name].parameters))
    return result, error.value and ctypes.string_at(library.zic_error_message(error)).decode()


def succeed(name, defaults, **chosen):
    """Arguments with which a function has just succeeded. Exact lengths are learnt from errors."""
    arguments, exact = defaults(name, chosen), []
    while True:
        result, message = attempt(name, arguments)
        wanted = re.search(r"`(\w+)` is -?\d+, but must be (\d+)(?! or|\d)", message or "")
        if not wanted or wanted[1] in exact:
            assert not message, f"{name} needs other arguments in test_arguments.py: {message}"
            LENT.append(arguments)
            return arguments, exact
        arguments[wanted[1]] = int(wanted[2])
        exact.append(wanted[1])
