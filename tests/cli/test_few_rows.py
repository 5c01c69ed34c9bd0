"""The defaults for small samples, against tests/references/small_samples.R."""
import csv
import io
import itertools
import json
import math
import random
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXPECTED = json.loads((ROOT / "tests/references/small_samples.json").read_text())
CLIFF = "tests/data/simulated-cliff.csv", "y ~ x1 + x2 + x3", "--family", "zinb"
EXPOSURE = "tests/data/simulated-exposure.csv", "y ~ t + offset(log(e))"
GENES = ROOT / "tests/data/simulated-genes.csv"


def rows_of(finished):
    return list(csv.DictReader(io.StringIO(finished.stdout)))


def values(rows, key):
    return [float(row[key]) for row in rows]


def test_an_undetermined_zero_part_is_penalised(zicount):
    report = zicount.json("fit", *CLIFF)
    assert report["status"] == "converged"
    assert [report["loglik"]] == pytest.approx(EXPECTED["cliff_loglik"], abs=1e-4)
    count_part = values(report["parameters"][:4], "upper")
    assert count_part == pytest.approx(EXPECTED["cliff_upper"][:4], abs=1e-3)
    for key in ("estimate", "se"):
        assert values(report["parameters"], key) == pytest.approx(
            EXPECTED["cliff_" + key], abs=1e-3
        )
    assert any("shrunk by a penalty" in note for note in report["notes"])
    assert any("dispersion is adjusted" in note for note in report["notes"])


def test_a_profile_follows_what_the_estimator_maximised(zicount):
    row = zicount.json("fit", *CLIFF, "--profile")["parameters"][2]
    assert row["profile"] == pytest.approx(EXPECTED["cliff_profile"], abs=1e-3)


def test_a_penalty_of_0_finds_the_cliff(zicount):
    report = zicount.json("fit", *CLIFF, "--penalty", 0)
    assert report["loglik"] > EXPECTED["cliff_loglik"][0] + 1
    assert {p["flag"] for p in report["parameters"] if p["part"] == "zero"} == {"separated"}


def test_the_estimator_survives_saving(zicount, tmp_path):
    fitted = zicount("fit", *CLIFF, "--save", tmp_path / "model.json").stdout
    assert "by penalised maximum" in fitted
    assert zicount("show", tmp_path / "model.json").stdout == fitted


def test_a_search_ends_with_the_fit_of_its_chosen_formula(zicount):
    chosen = zicount.json("step", *CLIFF, "--keep", "x1")
    alone = zicount.json("fit", CLIFF[0], chosen["formula"], *CLIFF[2:])
    assert chosen["loglik"] == pytest.approx(alone["loglik"], abs=1e-8)


def test_a_hurdle_without_a_bar_takes_the_exposure(zicount, tmp_path):
    model = tmp_path / "model.json"
    after = "--margins", "--check", "--test-terms", "--test-distribution", "--profile"
    report = zicount.json("fit", *EXPOSURE, "--family", "zap", "--save", model, *after)
    assert [report["loglik"]] == pytest.approx(EXPECTED["hurdle_loglik"], abs=1e-5)
    means = values(rows_of(zicount("predict", model, EXPOSURE[0]))[:3], "mean")
    assert means == pytest.approx(EXPECTED["hurdle_mean"], rel=1e-5)
    models = zicount.json("compare", *EXPOSURE, "--models", "zip,zap")["models"]
    assert [len(model["parameters"]) for model in models] == [4, 5]


def test_compare_asks_a_zero_part_to_pass_a_test(zicount):
    assert zicount.json("compare", *CLIFF[:2], "--penalty", 0)["chosen"] == "NB"
    visits = zicount.json("compare", "examples/data/nmes.csv", "visits ~ chronic + insurance")
    assert visits["chosen"] in ("ZINB", "ZANB") and "excess zeros" in visits["reason"]


@pytest.fixture
def batch(zicount, tmp_path):
    samples = tmp_path / "samples.csv"
    lines = [f"s{k + 1},{'ab'[k // 3]},{k % 3}" for k in range(6)]
    samples.write_text("\n".join(["id,group,pair", *lines]) + "\n")

    def run(*options, counts=GENES, terms="group", family="nb"):
        formula = f"~ {terms} + offset(log(size))"
        arguments = counts, samples, formula, "--family", family, "--library-size", "size"
        return rows_of(zicount("batch", *arguments, *options))

    return run


def test_library_sizes_are_those_of_edger(batch):
    rate = values(batch(terms="1", family="poisson")[:1], "count_(Intercept)")
    # Rounding in edgeR's logarithms breaks ties, and so trims a gene or two differently.
    assert rate == pytest.approx(EXPECTED["first_gene_rate"], abs=2e-4)


def test_few_samples_get_p_values_near_those_of_edger(batch):
    found = values(batch("--test", "group"), "p")
    gaps = [abs(math.log(a / b) / min(math.log(b), -1)) for a, b in zip(found, EXPECTED["gene_p"])]
    assert sum(gaps) / len(gaps) < 0.05 and max(gaps) < 0.3


def test_the_plain_ratio_is_one_option_away(batch):
    for row in batch("--test", "group", "--ratio")[:50]:
        assert float(row["p"]) == pytest.approx(math.erfc(math.sqrt(float(row["chisq"]) / 2)))


def test_pairs_are_the_same_as_blocks_or_as_random_effects(batch):
    fixed = batch("--test", "group", terms="group + factor(pair)")
    random = batch("--test", "group", terms="(1 | pair) + group")
    assert values(random, "p") == pytest.approx(values(fixed, "p"), rel=1e-6)


def test_empty_responses_change_no_other_test(batch, tmp_path):
    padded = tmp_path / "padded.csv"
    padded.write_text(GENES.read_text() + "".join(f"e{k},0,0,0,0,0,0\n" for k in range(200)))
    for options in [], ["--ratio"]:
        rows = batch("--test", "group", *options, counts=padded)
        assert rows[:400] == batch("--test", "group", *options)
        assert {row["adjusted_p"] for row in rows[400:]} == {"NA"}


def test_an_adjusted_dispersion_raises_no_false_alarm(zicount):
    """A true ZINB with 26 coefficients. Chance rejects 4 of 15 once in 200 times."""
    generator, rejected = random.Random(1), 0
    for _ in range(15):
        levels, rows = [generator.gauss(1, 0.4) for _ in range(25)], ["y,w,g"]
        for k in range(400):
            w, rate = generator.gauss(0, 1), math.exp(levels[k % 25]) * generator.gammavariate(
                2, 0.5
            )
            events = itertools.accumulate(generator.expovariate(rate) for _ in range(200))
            at_risk = generator.random() > 1 / (1 + math.exp(1 - 0.7 * w))
            rows.append(f"{sum(time < 1 for time in events) * at_risk},{w},g{k % 25}")
        report = zicount.json("fit", "-", "y ~ w + g | w", "--check", stdin="\n".join(rows))
        (test,) = (row for row in report["diagnostics"] if row["test"] == "dispersion")
        rejected += test["p"] < 0.05
    assert rejected < 4
