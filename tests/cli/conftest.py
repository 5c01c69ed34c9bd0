"""Fixtures for tests of the command. ZICOUNT names it; the default is the one in build/."""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Command:
    """Runs `zicount` from the checkout's root, so that data paths are relative to it."""

    path = Path(os.environ.get("ZICOUNT", ROOT / "build/examples/zicount")).resolve()

    def __call__(self, *arguments, status=0, stdin=None):
        """The finished process, whose exit status must be `status`."""
        run = subprocess.run(
            [self.path, *map(str, arguments)], cwd=ROOT, input=stdin, capture_output=True, text=True
        )
        assert run.returncode == status, run.stderr or run.stdout
        return run

    def json(self, *arguments, **options):
        """The parsed output with --json."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, **options):
        """The message for bad input."""
        return self(*arguments, status=2, **options).stderr

    def example(self, name, *arguments):
        """The output of an example program that is built beside the command."""
        program = self.path.with_name(name)
        if not program.exists():
            pytest.skip(f"{name} is not built beside the command")
        run = subprocess.run([program, *arguments], cwd=ROOT, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def check_case(self, case):
        """Fits one entry of a file in tests/references and compares the report with it."""
        report = self.json("fit", case["data"], case["formula"], *case["args"])
        assert report["status"] == case["status"]
        assert report["loglik"] == pytest.approx(case["loglik"], abs=case["tolerance"])
        found = {(p["part"], p["name"]): p for p in report["parameters"]}
        for expected in case.get("parameters", []):
            parameter, se = found[expected["part"], expected["name"]], expected.get("se")
            assert parameter["flag"] == expected.get("flag"), expected
            if se is not None:
                assert parameter["estimate"] == pytest.approx(expected["estimate"], abs=0.02 * se)
                assert parameter["se"] == pytest.approx(se, rel=0.01), expected


@pytest.fixture
def zicount():
    return Command()
