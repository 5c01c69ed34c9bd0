#!/usr/bin/env python3
"""Writes further_families.json: log densities and tails by mpmath, from each family's definition.

Series are summed as they are defined, and the mixed negative binomials come from their alternating
sums, at enough digits to survive the cancellation. Nothing here shares the library's forms.
"""

import itertools
import json
from pathlib import Path
from typing import Any, Callable, Iterator

from mpmath import mp, mpf  # type: ignore

Number = Any
Case = dict[str, Any]
Function = Callable[[int], Number]


def sum_outwards(term: Function, start: int, least: int) -> Number:
    """Sums terms with one peak, from `start` down to `least` and up without end."""
    total = term(start)
    for step in (-1, 1):
        k = start + step
        while k >= least and (value := term(k)) > total * 1e-22:
            total += value
            k += step
    return total


def with_tails(pmf: Function, y: int) -> Case:
    """The log probability, and where the sum is short the tails that it determines."""
    case = {"y": y, "log_pmf": mp.log(pmf(y))}
    if y <= 3000:
        lower = mp.fsum(pmf(k) for k in range(y + 1))
        if 1 - lower > 1e-25:
            case.update(lower=lower, upper=1 - lower)
    return case


def positive_cases() -> Iterator[Case]:
    for mean, ratio in itertools.product([1e-8, 3.7, 2e12], [1e-9, 0.4, 1.001, 30]):
        y = mean * ratio
        t = mpf(y) / mpf(mean)
        for shape in (1e-4, 0.6, 7.5, 4e4):
            k = mpf(shape)
            value = k * mp.log(k * t) - k * t - mp.loggamma(k) - mp.log(y)
            upper = mp.gammainc(k, k * t, regularized=True) if t > 1 else None
            lower = 1 - upper if t > 1 else mp.gammainc(k, 0, k * t, regularized=True)
            given = {"family": "gamma", "mean": mean, "shape": shape, "y": y}
            yield {**given, "log_pmf": value, "lower": lower, "upper": upper or 1 - lower}
        for sigma in (0.01, 1.3, 12.0):
            z = (mp.log(t) + mpf(sigma) ** 2 / 2) / sigma
            value = mp.log(mp.npdf(z) / sigma / y)
            given = {"family": "lognormal", "mean": mean, "sigma": sigma, "y": y}
            yield {**given, "log_pmf": value, "lower": mp.ncdf(z), "upper": mp.ncdf(-z)}
        for shape in (1.0001, 2.5, 300.0):
            odds = (t * (mp.pi / shape) / mp.sin(mp.pi / shape)) ** shape
            value = mp.log(odds * shape / y / (1 + odds) ** 2)
            given = {"family": "loglogistic", "mean": mean, "shape": shape, "y": y}
            yield {**given, "log_pmf": value, "lower": odds / (1 + odds), "upper": 1 / (1 + odds)}


def tweedie_case(y: Number, mean: Number, phi: Number, p: Number) -> Case:
    rate, alpha = mean ** (2 - p) / (phi * (2 - p)), (2 - p) / (p - 1)
    if y == 0:
        return {"log_pmf": -rate}
    x = y / (phi * (p - 1) * mean ** (p - 1))
    peak = max(int(y ** (2 - p) / (phi * (2 - p))), 1)

    def mixed(given: Callable[[Number], Number]) -> Number:
        return sum_outwards(
            lambda j: mp.exp(j * mp.log(rate) - rate - mp.loggamma(j + 1)) * given(j * alpha),
            peak,
            1,
        )

    case = {"log_pmf": mp.log(mixed(lambda k: mp.exp(k * mp.log(x) - x - mp.loggamma(k))) / y)}
    if max(peak, rate, x, peak * alpha) < 600:
        lower = mp.exp(-rate) + mixed(lambda k: mp.gammainc(k, 0, x, regularized=True))
        if y < mean and lower < 0.9:
            case.update(lower=lower, upper=1 - lower)
        elif y > mean:
            upper = mixed(lambda k: mp.gammainc(k, x, regularized=True))
            case.update(lower=1 - upper, upper=upper)
    return case


def tweedie_cases() -> Iterator[Case]:
    powers = [1.01, 1.3, 1.6, 1.95, 1.999]
    for mean, phi, p in itertools.product([0.002, 4.0, 900.0], [0.02, 1.5, 80.0], powers):
        for y in (0.0, mean * 1e-6, mean * 0.9, mean * 12):
            given = {"family": "tweedie", "mean": mean, "phi": phi, "power": p, "y": y}
            yield {**given, **tweedie_case(mpf(y), mpf(mean), mpf(phi), mpf(p))}


def near(mean: float, sd: float) -> list[int]:
    return sorted({0, 1, 3} | {max(round(mean + z * sd), 0) for z in (-3, 0, 1, 7)})


def genpois_cases() -> Iterator[Case]:
    pairs = [(1e-6, 2.0), (2.5, 1.0), (2.5, 400.0), (30.0, 0.5), (800.0, 9.0), (3e6, 0.7)]
    for mean, phi in pairs:
        theta, spread = mean / mp.sqrt(phi), 1 - 1 / mp.sqrt(phi)

        def pmf(k: int) -> Number:
            rate = theta + spread * k
            return theta * mp.exp((k - 1) * mp.log(rate) - rate - mp.loggamma(k + 1))

        for y in near(mean, (phi * mean) ** 0.5):
            yield {"family": "genpois", "mean": mean, "phi": phi, **with_tails(pmf, y)}


def compois_cases() -> Iterator[Case]:
    """Chooses lambda and finds the mean, so that nothing is solved for."""
    pairs = [(1e-7, 0.5), (0.8, 1e6), (0.97, 300.0), (1.2, 20.0), (2.5, 1.0), (40.0, 0.25)]
    for rate, phi in pairs + [(1e40, 0.02), (25.0, 2.0), (2.0, 12.0), (1e9, 0.5)]:
        nu, peak = 1 / mpf(phi), int(mpf(rate) ** phi)

        def term(k: int) -> Number:
            return mp.exp(k * mp.log(rate) - nu * mp.loggamma(k + 1))

        total = sum_outwards(term, peak, 0)
        mean = float(sum_outwards(lambda k: k * term(k), max(peak, 1), 1) / total)
        for y in near(mean, (mean * min(phi, mean + 1)) ** 0.5):
            case = with_tails(lambda k: term(k) / total, y)
            if case.get("upper", 1) < 1e-9:
                del case["lower"], case["upper"]
            yield {"family": "compois", "mean": mean, "phi": phi, **case}


def betabinomial_cases() -> Iterator[Case]:
    chances, thetas = [1e-9, 0.3, 0.999], [1e-5, 1.7, 60.0, 1e12]
    for n, p, theta in itertools.product([1, 25, 2500, 10**8], chances, thetas):
        a, b = mpf(theta) * p, theta * (1 - mpf(p))

        def pmf(k: int) -> Number:
            return mp.binomial(n, k) * mp.beta(a + k, b + n - k) / mp.beta(a, b)

        for y in sorted({0, 1, round(n * p * 0.95), n - 1, n}):
            case = with_tails(pmf, y) if n < 2500 or p == 0.3 else {"log_pmf": mp.log(pmf(y))}
            given = {"family": "betabinomial", "trials": n, "probability": p, "theta": theta}
            yield {**given, "y": y, **case}


def mixture_cases(given: Case, mgf: Callable[[Number], Number]) -> Iterator[Case]:
    with mp.workdps(1200):
        r = mpf(given["r"])
        at = [mgf(-r - j) for j in range(121)]

        def pmf(y: int) -> Number:
            terms = (mp.binomial(y, j) * (-1) ** j * at[j] for j in range(y + 1))
            return mp.binomial(r + y - 1, y) * mp.fsum(terms)

        cases = [with_tails(pmf, y) for y in (0, 1, 3, 40)]
        cases.append({"y": 120, "log_pmf": mp.log(pmf(120))})
    yield from ({**given, **case} for case in cases)


def mixed_cases() -> Iterator[Case]:
    ge = [
        (2.5, 2, 4),
        (1e-5, 0.4, 1.2),
        (40, 0.01, 3),
        (3, 1e9, 30),
        (2e5, 5, 1e5),
        (0.7, 60, 1.01),
    ]
    for r, a, b in ge:
        yield from mixture_cases(
            {"family": "nb-ge", "r": r, "shape": a, "theta": b},
            lambda s: a * mp.beta(a, 1 - s / b),
        )
    crack = [(2.5, 1.5, 0.2, 0.3), (1e-5, 3, 0.49, 1), (30, 1e-3, 0.1, 0.6), (4, 1e6, 5e-7, 0)]
    for r, shape, t, g in crack + [(2e5, 0.8, 1e-5, 0.9)]:

        def mgf(s: Number) -> Number:
            q = mp.sqrt(1 - 2 * s * t)
            return mp.exp(shape * (1 - q)) * (1 - g * (1 - q)) / q

        given = {"family": "nb-crack", "r": r, "shape": shape, "theta": t, "weight": g}
        yield from mixture_cases(given, mgf)


def main() -> None:
    mp.dps = 60
    cases = itertools.chain(
        positive_cases(),
        tweedie_cases(),
        genpois_cases(),
        compois_cases(),
        betabinomial_cases(),
        mixed_cases(),
    )
    lines = [json.dumps(case, default=float, separators=(",", ":")) for case in cases]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
