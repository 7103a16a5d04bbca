"""The manual: its examples run, and what it names exists."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from skyloft import Settings
from skyloft.cli import load
from skyloft.operations.stack import Stack

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def run_shown(script, folder, home):
    """Run a page's commands, check that they print what it shows, and return what they print."""
    environ = {
        name: value for name, value in os.environ.items() if not re.match("SKYLOFT_.*_URL", name)
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=environ | {"SKYLOFT_HOME": str(home), "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    output = done.stdout
    for shown in re.findall("# → (.*)", script):
        assert shown in output
        output = output.partition(shown)[2]
    return done.stdout


@pytest.mark.skipif(not shutil.which("curl") and not os.environ.get("CI"), reason="no curl on PATH")
@pytest.mark.parametrize("page", ["README.md", "docs/http.md", "docs/sensors.md"])
def test_the_shell_examples_run_and_print_what_they_show(page, tmp_path):
    home = tmp_path / "home"
    try:
        assert run_shown("".join(blocks(page, "sh")), tmp_path, home)
    finally:
        Stack(Settings.load({"SKYLOFT_HOME": str(home)})).erase()


def test_the_python_examples_run(settings, archive, monkeypatch, capsys):
    for name, value in settings.environ().items():
        monkeypatch.setenv(name, value)
    names = {}
    for code in blocks("docs/python.md", "python"):
        exec(code, names)
    names["test_my_uploader"](archive)
    assert re.fullmatch(r"created \w{64}\n.* 100 \['M0XYZ'\]\n", capsys.readouterr().out)


def commands(group, name="skyloft"):
    for word, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def test_every_command_is_in_the_manual_and_has_an_example():
    listed = set(re.findall(r"`(skyloft [a-z ]+)`", (ROOT / "docs/commands.md").read_text()))
    assert listed == {name for name, _ in commands(load())}
    assert [name for name, command in commands(load()) if name not in command.help] == []


def test_every_guarantee_names_a_test():
    named = re.findall(r"`(\S+\.py)::(\w+)`", (ROOT / "docs/guarantees.md").read_text())
    assert len(named) > 10
    assert [
        test for file, test in named if f"def {test}(" not in (ROOT / "tests" / file).read_text()
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
