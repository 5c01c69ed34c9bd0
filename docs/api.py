#!/usr/bin/env python3
"""Prints the API reference from the public headers' comments: docs/api.py > docs/api.md"""
import re
from pathlib import Path

HEADERS = Path(__file__).parents[1] / "include/zicount"
FRAME = re.compile(r'^(#.*|extern "C" \{|\})\n', re.MULTILINE)


def prose(comment: str) -> str:
    """A comment as Markdown. Indented lines stay as they are laid out."""
    lines = re.sub(r"^ \* ?", "", comment.strip(), flags=re.MULTILINE).split("\n")
    text = ""
    for line in lines:
        if line.startswith("  "):
            text += ("" if text.endswith("\n\n") or "\n    " in text[-200:] else "\n") + "  " + line
        else:
            pieces = re.split(r"(`[^`]*`)", line)
            pieces[::2] = [re.sub(r"([*<|])", r"\\\1", piece) for piece in pieces[::2]]
            text += "".join(pieces)
        text += "\n"
    return text


def section(name: str) -> str:
    """Each comment at the margin, after the declarations that it describes."""
    _, summary, opening, *rest = re.split(
        r"^/\* (.*?)\*/\n", FRAME.sub("", (HEADERS / name).read_text()), flags=re.M | re.S
    )
    text = f"\n## {name}\n\n{prose(summary)}"
    for comment, code in zip(["", *rest[::2]], [opening, *rest[1::2]]):
        if code.strip():
            text += f"\n```h\n{code.strip()}\n```\n"
        if comment:
            text += f"\n{prose(comment)}"
    return text


def main() -> None:
    names = re.findall(r"#include <zicount/(.*)>", (HEADERS / "zicount.h").read_text())
    print("# API reference\n")
    print("Written from the headers by `docs/api.py`. `<zicount/zicount.h>` includes them all.\n")
    print(" · ".join(f"[{name}](#{name.replace('.', '')})" for name in names))
    print("".join(map(section, names)), end="")


if __name__ == "__main__":
    main()
