"""The package as its users get it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import generate
import pytest
from daemon import BINARY, ROOT, Daemon

from worldd_client import Api

PACKAGE = ROOT / "clients/python"
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def run(*command, **options) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_the_generated_code_is_not_stale():
    assert generate.OUTPUT.read_text() == generate.generate(), "run clients/python/tools/generate.py"


def test_the_tower_fits_twenty_lines_and_is_the_one_in_the_manual():
    tower = (PACKAGE / "examples/tower.py").read_text()
    assert len(tower.splitlines()) <= 20
    assert tower in (ROOT / "docs/python.md").read_text()


async def test_the_watcher_prints_a_block_once_it_is_there(daemon):
    command = [sys.executable, PACKAGE / "examples/watch.py", daemon.data, "-7,2,9", "glass"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stdout.readline() == "joined\n"
            async with Api(daemon.data) as api:
                await api.bulk({"op": "set", "at": (-7, 2, 9), "block": "glass"})
            assert watcher.communicate()[0] == "-7,2,9 holds glass\n"
        finally:
            watcher.kill()


def wheel(folder: Path) -> str:
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, PACKAGE)
    return str(next(folder.glob("worldd_client-*-py3-none-any.whl")))


def git_url(folder: Path) -> str:
    """A repository of the files as they are now, committed or not."""
    shutil.copytree(PACKAGE, folder / "clients/python", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Add the client"]):
        run("git", *command, cwd=folder, env=clean)
    return f"git+{folder.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_installs_and_builds_a_tower_outside_the_checkout(source, tmp_path):
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--target", site, source(tmp_path / "source"))
    assert (site / "worldd_client/py.typed").exists()
    shutil.copy(PACKAGE / "examples/tower.py", tmp_path)
    # Without the module `site`, the dependencies are found but the editable install is not.
    python = [sys.executable, "-S"]
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": paths}}
    found = run(*python, "-c", "import worldd_client; print(worldd_client.__file__)", **outside)
    assert Path(found.strip()).is_relative_to(site)
    with Daemon(tmp_path) as daemon:
        assert run(*python, "tower.py", daemon.data, **outside) == "The top is a lamp\n"
        census = run(BINARY, "census", "--data", daemon.data, "--json")
    assert json.loads(census)["blocks"]["bricks"] == 48
