#!/usr/bin/python3
"""Writes distribution.json: log-pmfs and tails by mpmath, from each family's definition.

The mixed families are integrated numerically, so nothing here shares their closed forms.
"""

import itertools
import json
import math
from pathlib import Path
from typing import Any, Callable, Iterator

from mpmath import mp, mpf  # type: ignore

Number = Any
Function = Callable[[Number], Number]
Case = dict[str, Any]
LARGEST = 2**53


def log_integral(log_f: Function, start: Number, step: Number) -> Number:
    """Integrates exp(log_f) from start, in the direction of step, until it has died away."""
    points, values = [start], [log_f(start)]
    while values[-1] > max(values) - 60:
        while abs(log_f(points[-1] + step) - values[-1]) > 20:
            step /= 2
        points.append(points[-1] + step)
        values.append(log_f(points[-1]))
        step = mp.sign(step) * min(1.5 * abs(step), 4)
    top = max(values)
    area = mp.quad(lambda s: mp.exp(log_f(s) - top), points, method="gauss-legendre", maxdegree=4)
    return top + mp.log(abs(area))


def log_choose(n: Number, k: Number) -> Number:
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def nb_log_pmf(y: int, mean: Number, size: Number) -> Number:
    if mp.isinf(size):
        return y * mp.log(mean) - mean - mp.loggamma(y + 1)
    return log_choose(size + y - 1, y) - y * mp.log1p(size / mean) - size * mp.log1p(mean / size)


def tails_from(log_slope: Function, at: Number, upper_is_small: bool, scale: Number) -> Case:
    """Both tails, given the slope of the upper one in a predictor."""
    small = mp.exp(log_integral(log_slope, at, -scale if upper_is_small else scale))
    return {
        "lower": 1 - small if upper_is_small else small,
        "upper": small if upper_is_small else 1 - small,
    }


def nb_case(y: int, mean: Number, size: Number) -> Case:
    def log_slope(eta: Number) -> Number:
        mu = mp.exp(eta)
        return nb_log_pmf(y, mu, size) + eta + mp.log((1 + y / size) / (1 + mu / size))

    scale = min(1, mp.sqrt(1 / mpf(y + 1) + 1 / size))
    tails = tails_from(log_slope, mp.log(mean), y + 1 > mean or size < 0.01, scale)
    return {"log_pmf": nb_log_pmf(y, mean, size), **tails}


def binomial_case(y: int, n: int, p: Number) -> Case:
    def log_pmf(eta: Number) -> Number:
        return log_choose(n, y) + y * eta - n * mp.log1p(mp.exp(eta))

    def log_slope(eta: Number) -> Number:
        return log_pmf(eta) + mp.log((n - y) / (1 + mp.exp(-eta)))

    at = mp.log(p / (1 - p))
    if y == n:
        return {"log_pmf": log_pmf(at), "lower": 1, "upper": 0}
    scale = mp.sqrt(1 / mpf(y + 1) + 1 / mpf(n - y))
    return {"log_pmf": log_pmf(at), **tails_from(log_slope, at, y + 1 > n * p, scale)}


def log_mixture(log_f: Function, t: Number, a: Number) -> Number:
    """Integrates f against the density t^2 / (a t + 1) (a + x) exp(-t x), over log x."""

    def log_integrand(s: Number) -> Number:
        x = mp.exp(s)
        return log_f(x) + mp.log(t * t / (a * t + 1) * (a + x)) - t * x + s

    mode = max((mpf(s) / 2 for s in range(-70, 40)), key=log_integrand)
    sides = [log_integral(log_integrand, mode, step) for step in (mpf(-0.1), mpf(0.1))]
    return mp.log(mp.exp(sides[0]) + mp.exp(sides[1]))


def counts_near(mean: float, sd: float) -> list[int]:
    near = [round(mean + z * sd) for z in (-6, -0.5, 0, 2, 20)]
    return sorted({y for y in [0, 1, 3, 40, LARGEST] + near if 0 <= y <= LARGEST})


def classical_cases() -> Iterator[Case]:
    thetas = [1e-8, 0.02, 1.0, 11.5, 3e5, 6e16, math.inf]
    for mean, theta in itertools.product([1e-9, 0.7, 54.6, 899100.0, 4e15], thetas):
        given = {"family": "poisson"} if math.isinf(theta) else {"family": "nb", "theta": theta}
        for y in counts_near(mean, math.sqrt(mean + mean * mean / theta)):
            yield {**given, "mean": mean, "y": y, **nb_case(y, mpf(mean), mpf(theta))}
    for mean in (0.3, 2e4):
        for y in counts_near(mean, 2 * math.sqrt(mean)):
            case = nb_case(y, mpf(mean), mpf(mean) / 4)
            yield {"family": "nb1", "mean": mean, "theta": 0.25, "y": y, **case}
            yield {"family": "geometric", "mean": mean, "y": y, **nb_case(y, mpf(mean), mpf(1))}
    for n, p in itertools.product([1, 40, 10**6, LARGEST], [1e-12, 0.3, 1 - 1e-5]):
        for y in counts_near(n * p, math.sqrt(n * p * (1 - p))):
            if y <= n:
                case = binomial_case(y, n, mpf(p))
                yield {"family": "binomial", "trials": n, "probability": p, "y": y, **case}


def mixed_cases() -> Iterator[Case]:
    pairs = [(2.5, 3.0), (0.3, 1.5), (1e-6, 0.4), (700.0, 45.0), (3e9, 1e9)]
    for (r, t), family in itertools.product(pairs, ["nb-shanker", "nb-lindley", "nb-sushila"]):
        a = {"nb-shanker": t, "nb-lindley": 1, "nb-sushila": 0.05}[family]
        given = {"family": family, "r": r, "theta": t, **({"shape": a} if a == 0.05 else {})}
        for y in (0, 1, 7, 40, 1000, 100000, LARGEST):
            if y < 10**4 or t < 100:
                value = log_mixture(
                    lambda x: nb_log_pmf(y, r * mp.expm1(x), mpf(r)), mpf(t), mpf(a)
                )
                yield {**given, "y": y, "log_pmf": value}
    for t, y in itertools.product([1e-4, 0.8, 30.0, 1e7], [0, 1, 12, 1000]):
        value = log_mixture(lambda x: nb_log_pmf(y, x, mp.inf), mpf(t), mpf(t))
        yield {"family": "poisson-shanker", "theta": t, "y": y, "log_pmf": value}


def mechanism_cases() -> Iterator[Case]:
    laws = [("inflated", 0), ("hurdle", 0), ("hurdle", 3), ("truncated", 0)]
    parameters = [(1e-7, 2.0, 1e-9), (3.0, 1e-8, 0.3), (3.0, 0.7, 1 - 1e-9), (900.0, 1e6, 0.3)]
    for (zeros, k), (mean, theta, given_pi) in itertools.product(laws, parameters):
        with mp.workdps(450):
            f = [mp.exp(nb_log_pmf(y, mpf(mean), mpf(theta))) for y in range(10)]
            pi, below = mpf(0 if zeros == "truncated" else given_pi), sum(f[: k + 1])
            if zeros == "inflated":
                pmf = [pi * (y == 0) + (1 - pi) * f[y] for y in range(10)]
            else:
                pmf = [f[y] * (pi / below if y <= k else (1 - pi) / (1 - below)) for y in range(10)]
            for y in (0, 1, 3, 4, 9):
                if pmf[y] > 0:
                    given = {"family": "nb", "zeros": zeros, "threshold": k, "y": y}
                    yield {
                        **given,
                        **({"pi": given_pi} if pi > 0 else {}),
                        "mean": mean,
                        "theta": theta,
                        "log_pmf": mp.log(pmf[y]),
                        "lower": sum(pmf[: y + 1]),
                        "upper": 1 - sum(pmf[: y + 1]),
                    }


def main() -> None:
    mp.dps = 50
    cases = itertools.chain(classical_cases(), mixed_cases(), mechanism_cases())
    lines = [json.dumps(case, default=float, separators=(",", ":")) for case in cases]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
