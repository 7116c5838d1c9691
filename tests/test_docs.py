"""The manual's examples work: its Python blocks, its `$ hrem` lines and its links."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """Each command, with the status that the output shown beneath it implies."""
    for language, block in re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        if language == "python":
            yield [sys.executable, "-c", block], 0
        elif language == "console":
            for line, shown in re.findall(r"^\$ hrem (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
                hrem = shutil.which("hrem", path=Path(sys.executable).parent)
                yield [hrem, *shlex.split(line, comments=True)], int("failed" in shown.lower())


@pytest.mark.slow
@every_page
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for command, status in examples(page):
        if "node" in " ".join(command[1:]).split() and not shutil.which("node"):
            continue
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
