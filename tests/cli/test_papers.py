"""The programs in examples/papers that no other test runs on bundled data, at a small size."""
import math


def test_the_survey_prefers_the_model_that_made_it(zicount):
    lines = zicount.example("vaccine_uptake", "500").splitlines()
    rows = [line.split() for line in lines if line.endswith("converged")]
    assert [row[0] for row in rows] == ["Poisson", "NB", "ZIP", "ZINB"]
    assert all(len(row) == 7 for row in rows), "a run did not converge"
    assert min(rows, key=lambda row: float(row[3]))[0] == "ZINB"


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
