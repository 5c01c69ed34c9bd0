"""Writes the Python module that declares the C library's functions and constants.

Usage: signatures.py HEADER_FOLDER OUTPUT"""
import re
import sys
from pathlib import Path

SCALARS = {
    "void": "None",
    "int32_t": "c_int32",
    "zic_status": "c_int32",
    "int64_t": "c_int64",
    "uint64_t": "c_uint64",
    "double": "c_double",
    "const char *": "c_char_p",
}


def translate(c_type: str) -> str:
    """Every other type is a pointer: to a handle, an array or a function."""
    return SCALARS.get(c_type.strip(), "c_void_p")


headers = sorted(Path(sys.argv[1]).glob("*.h"))
text = "".join(header.read_text(encoding="utf-8") for header in headers)
text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
lines = [
    '"""Written by signatures.py from the headers."""',
    "from ctypes import c_char_p, c_double, c_int32, c_int64, c_uint64, c_void_p",
    "from typing import Any",
    "SIGNATURES: dict[str, tuple[Any, ...]] = {",
]
for result, name, listed in re.findall(r"^([\w ]+?[ *])zic_(\w+)\(([^()]*)\);", text, re.MULTILINE):
    parameters = re.findall(r"\s*([^,]*[ *])\w+(?:,|$)", " ".join(listed.split()))
    lines.append(f'    "{name}": ({", ".join(map(translate, [result, *parameters]))},),')
lines.append("}")
lines += [f"{n} = {v}" for n, v in re.findall(r"^ +ZIC_(\w+) = (-?\d+)", text, re.MULTILINE)]
Path(sys.argv[2]).write_text("\n".join(lines) + "\n")
