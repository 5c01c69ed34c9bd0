"""The Fortran binding. Expected values are those of pscl's zeroinfl(dist = "negbin")."""
import pytest
from conftest import ESTIMATES, FIRST_LINE, output, run


def test_fortran(root, articles, flags, tmp_path):
    sources = [root / "examples/ffi/fortran" / name for name in ("zicount.f90", "example.f90")]
    strict = ["-std=f2018", "-Wall", "-Werror", "-fcheck=bounds"]
    output("gfortran", *strict, *sources, *flags, "-o", "example", cwd=tmp_path)
    first, *rest = output("./example", articles, cwd=tmp_path).splitlines(keepends=True)
    assert first == FIRST_LINE
    assert [float(line.split()[0]) for line in rest[:6]] == pytest.approx(ESTIMATES, abs=1e-4)
    (tmp_path / "bad.csv").write_text(articles.read_text().replace("\n0,", "\n-1,", 1))
    assert "row 1: the count" in run("./example", "bad.csv", cwd=tmp_path).stderr
