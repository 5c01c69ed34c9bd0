"""These tests need an installed copy on the search paths; tests/install/run.sh sees to that."""
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Of art ~ kid5 + phd + ment | ment, by pscl.
FIRST_LINE = "converged, log-likelihood -1559.7818\n"
ESTIMATES = [0.37965263, -0.08866526, -0.00494733, 0.02552343, -0.77467370, -0.62828927]


def run(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)


def output(*command, cwd):
    finished = run(*command, cwd=cwd)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def articles():
    return ROOT / "examples/data/biochemists.csv"


@pytest.fixture(scope="session")
def flags():
    """The compiler's and the linker's flags for the installed library."""
    command = ["pkg-config", "--cflags", "--libs", "zicount"]
    return subprocess.check_output(command, text=True).split()
