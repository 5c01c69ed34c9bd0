"""These tests need an installed copy on the search paths; tests/install/run.sh sees to that."""
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "examples/ffi/python"))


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
