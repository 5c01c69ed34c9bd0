"""Runs the code in the README and in docs/, and checks that their links lead somewhere."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(sh|c)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = f"{BUILD / 'examples'}:{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_code_runs(page, tmp_path):
    """A page's commands run as one script, and then its programs, beside the bundled data."""
    shutil.copytree(ROOT / "examples/data", tmp_path / "examples/data")
    (tmp_path / "build").symlink_to(BUILD)
    script = "".join(code for language, code in blocks(page) if language == "sh")
    run(["bash", "-euc", script], tmp_path)
    for code in (code for language, code in blocks(page) if language == "c"):
        (tmp_path / "example.c").write_text(code)
        flags = ["-std=c99", "-Wall", "-Werror", f"-I{ROOT / 'include'}", f"-L{BUILD / 'lib'}"]
        run(["cc", *flags, "example.c", "-lzicount", "-lm", f"-Wl,-rpath,{BUILD}/lib"], tmp_path)
        run(["./a.out"], tmp_path)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def exists(page, target):
    name, _, anchor = target.partition("#")
    linked = page.parent / name if name else page
    if not anchor or not linked.exists():
        return linked.exists()
    headings = re.findall(r"^#+ (.*)", prose(linked), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)]+)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [target for target in targets if not exists(page, target)] == []


def test_the_api_reference_is_current():
    written = subprocess.check_output([sys.executable, ROOT / "docs/api.py"], text=True)
    assert written == (ROOT / "docs/api.md").read_text(), "run docs/api.py > docs/api.md"
