"""Turns a study's table, with a line for each measure, into tables with a line for each design.

It reads Markdown from the standard input, and leaves all but the table as it is.
"""
import sys
from dataclasses import dataclass, field

MOST_MEASURES = 7


@dataclass
class Design:
    name: str
    samples: str
    targets: dict[str, str] = field(default_factory=dict)
    # By program, of which libzicount is the first, and then by measure.
    results: dict[str, dict[str, str]] = field(default_factory=dict)


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().split("|")[1:-1]]


def read_designs(lines: list[str]) -> list[Design]:
    programs = cells_of(lines[0])[4:]
    designs: list[Design] = []
    for name, samples, measure, target, *values in map(cells_of, lines[2:]):
        if name:
            designs.append(Design(name, samples))
        designs[-1].targets[measure] = target
        for program, value in zip(programs, values):
            if value:
                designs[-1].results.setdefault(program, {})[measure] = value
    return designs


def measures_of(designs: list[Design]) -> list[str]:
    return list(dict.fromkeys(measure for design in designs for measure in design.targets))


def share_tables(designs: list[Design]) -> list[list[Design]]:
    """A design joins the table before it if they have a measure in common, and there is room."""
    tables: list[list[Design]] = []
    for design in designs:
        last = tables[-1] if tables else []
        joined = measures_of(last + [design])
        if len(joined) < len(measures_of(last)) + len(design.targets) and (
            len(joined) <= MOST_MEASURES
        ):
            last.append(design)
        else:
            tables.append([design])
    return tables


def row(cells: list[str]) -> str:
    return "|" + "|".join(f" {cell} " if cell else " " for cell in cells) + "|"


def write_table(designs: list[Design]) -> str:
    measures = measures_of(designs)
    lines = [row(["Design", "Samples", *measures]), "|---" * (len(measures) + 2) + "|"]
    # A target holds down its column, from the first design that has the measure.
    targets = {m: next(d.targets[m] for d in designs if m in d.targets) for m in measures}
    changed = targets.copy()
    for design in designs:
        changed |= {m: new or "none" for m, new in design.targets.items() if new != targets[m]}
        if any(changed.values()):
            lines.append(row(["**Target**", "", *(changed.get(m, "") for m in measures)]))
        targets |= design.targets
        changed = {}
        for k, (program, values) in enumerate(design.results.items()):
            label = [f"*{program}*", ""] if k else [design.name, design.samples]
            lines.append(row(label + [values.get(m, "") for m in measures]))
    return "\n".join(lines)


def main() -> None:
    lines = sys.stdin.read().splitlines()
    print(*(line for line in lines if not line.startswith("|")), sep="\n")
    designs = read_designs([line for line in lines if line.startswith("|")])
    print(*map(write_table, share_tables(designs)), sep="\n\n")


if __name__ == "__main__":
    main()
