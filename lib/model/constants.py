"""Lists the constants of the public headers for constants.c, so that each has a name.

Usage: constants.py HEADER_FOLDER OUTPUT DEPFILE"""
import re
import sys
from pathlib import Path

folder, output, depfile = map(Path, sys.argv[1:])
headers = sorted(folder.glob("*.h"))
text = "".join(header.read_text(encoding="utf-8") for header in headers)
found = re.findall(r"^ +ZIC_([A-Z]+)_(\w+) =", text, re.MULTILINE)
output.write_text("".join(f'{{"{k.lower()}", "{n.lower()}", ZIC_{k}_{n}}},\n' for k, n in found))
sources = " ".join(str(header).replace(" ", "\\ ") for header in headers)
depfile.write_text(f"{output}: {sources}\n")
