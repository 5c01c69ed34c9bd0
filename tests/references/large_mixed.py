"""Simulated ZINB counts for mixed models too large to commit. Usage: large_mixed.py NAME > CSV."""
import math
import random
import sys


def draw_count(source: random.Random, mean: float, zero: float) -> int:
    """A structural zero with that chance, or else an NB count with a theta of 2."""
    if source.random() < zero:
        return 0
    left, count = -mean / 2 * math.log(source.random() * source.random()), 0
    while (left := left + math.log(source.random())) > 0:
        count += 1
    return count


def draw_normal(source: random.Random, sd: float) -> float:
    """From uniforms alone, as Python keeps only their stream the same between its versions."""
    return sd * math.sqrt(-2 * math.log(source.random())) * math.cos(math.tau * source.random())


def simulate(rows: int, levels: tuple[int, int], zero: float) -> str:
    """Factors a and b with effects of SD 0.5 and 0.4, and slopes for x and for w, which is a's."""
    source = random.Random(1)
    first, second, w = (
        [draw_normal(source, sd) for _ in range(count)]
        for sd, count in zip((0.5, 0.4, 1), (*levels, levels[0]))
    )
    lines = ["y,x,w,a,b"]
    for _ in range(rows):
        a, b = (int(source.random() * count) for count in levels)
        x = draw_normal(source, 1)
        mean = math.exp(0.8 + 0.3 * x + 0.2 * w[a] + first[a] + second[b])
        lines.append(f"{draw_count(source, mean, zero)},{x:.3f},{w[a]:.3f},{a},{b}")
    return "\n".join(lines) + "\n"


DESIGNS = {
    "crossed": (10000, (900, 900), 0.25),
    "wide": (4000, (800, 210), 0.0),
    "few": (9600, (8, 210), 0.0),
}

if __name__ == "__main__":
    sys.stdout.write(simulate(*DESIGNS[sys.argv[1]]))
