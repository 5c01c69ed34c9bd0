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


@pytest.fixture
def zicount():
    return Command()
