import re
import runpy
import shlex
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir

from stone.settings import NetworkSettings, config_folder

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    lines = [
        line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()
    ]
    return [
        shlex.split(line.split("stone.run")[1], comments=True)
        for line in lines
        if "stone.run" in line
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch, ring):
    source, target = ring.edges()
    for name in ("calls.csv", "june.csv"):
        pd.DataFrame({"source": source, "target": target}).to_csv(tmp_path / name, index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if blocks(p, "python") and p.name != "tutorial.md"],
    ids=lambda p: p.name,
)
def test_the_python_examples_run(page, folder):
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), {})


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_the_commands_name_real_settings(page):
    for arguments in commands(page):
        overrides = [argument for argument in arguments if "=" in argument]
        if "-m" in arguments:
            overrides = [override.split(",")[0] for override in overrides]
        with initialize_config_dir(str(config_folder()), version_base="1.3"):
            compose("config", overrides)


def test_the_readmes_commands_for_your_own_graph_work(folder, command):
    own = [arguments for arguments in commands(PAGES[0]) if "dataset=file" in arguments]
    assert [command(folder, *arguments).returncode for arguments in own] == [0, 0]
    assert len(list(folder.rglob("report.html"))) == 2


def test_the_settings_page_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "update_settings.py"))
    page = generator["PAGE"].read_text(encoding="utf-8")
    assert page == generator["current_page"](), "run python docs/update_settings.py"
    assert all(f"| `{field.name}` |" in page for field in fields(NetworkSettings))


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
