"""The programs in examples/papers that no other test runs on bundled data, at a small size."""
import math
import re


def test_the_survey_prefers_the_model_that_made_it(zicount):
    lines = zicount.example("vaccine_uptake", "500").splitlines()
    rows = [line.split() for line in lines if line.endswith("converged")]
    assert [row[0] for row in rows] == ["Poisson", "NB", "ZIP", "ZINB"]
    assert all(len(row) == 7 for row in rows), "a run did not converge"
    assert min(rows, key=lambda row: float(row[3]))[0] == "ZINB"
    assert sum(line.startswith("antenatal") for line in lines) == 2, "the zero part is missing"


def test_the_trial_shows_its_main_effect_and_its_overdispersion(zicount):
    text = zicount.example("trial_counts")
    average, true = re.search(r"count +Time by treatment +(\S+) +(\S+)", text).groups()
    assert abs(float(average) - float(true)) < 0.1
    assert "mixed Poisson model" in text and "p = 0.005 by simulation" in text


def test_the_infants_show_their_effects(zicount):
    text = zicount.example("exposed_infants", "1")
    found = re.search(r"average (\S+) and (\S+), for a true 2.9 and 0.5", text).groups()
    assert (
        abs(math.log(float(found[0]) / 2.9)) < 0.25 and abs(math.log(float(found[1]) / 0.5)) < 0.25
    )
    assert text.count("\nCount part") == 4 and "Mean positives" in text


def test_the_county_study_runs_on_made_up_counties(zicount, tmp_path):
    lines = ["cases,lon,lat,elev_max4km_ft,pop_per_sqmi"]
    for k in range(16):
        east, north = k % 8, k // 8
        cases = 0 if k * 7 % 5 == 0 else round(math.exp(0.3 * east + 0.3 * (k * 5 % 3)))
        place = f"{-89 + 0.1 * east:.1f},{40 + 0.1 * north:.1f}"
        lines.append(f"{cases},{place},{500 + k * 37 % 300},{20 + k * 53 % 90}")
    counties = tmp_path / "counties.csv"
    counties.write_text("\n".join(lines) + "\n")
    rows = zicount.example("lyme_illinois", counties).splitlines()[1:7]
    criteria = [float(row[32:].split()[0]) for row in rows]
    assert len(criteria) == 6 and all(30 < dic < 120 for dic in criteria)
