import re
from difflib import SequenceMatcher

import pandas as pd
import pytest

from bench.tutorial import BLOCK, PAGE, current_page


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    return folder, outputs(current_page(folder))


def outputs(page):
    return [code for language, code in BLOCK.findall(page) if language == "text"]


def test_the_page_shows_what_its_steps_print(followed):
    for shown, printed in zip(outputs(PAGE.read_text(encoding="utf-8")), followed[1], strict=True):
        # Another machine's rounding may move a few nodes, and so a few figures.
        alike = SequenceMatcher(None, shown.split(), printed.split(), autojunk=False).ratio()
        assert printed.strip()
        assert alike > 0.8, f"run python -m bench.tutorial, since a step now prints:\n{printed}"


def test_what_the_page_says_of_the_output_is_true(followed):
    folder, (_, roles, _, explained, similar, *_) = followed
    assert {"carousel", "collector"} <= set(re.findall(r"(\w+)-\d", roles))
    assert "it is unusual" in explained
    assert re.findall(r"^(\w+)-\d", similar, re.MULTILINE)[:5] == ["collector"] * 5
    distances = [float(line.split()[1]) for line in similar.splitlines()[2:]]
    assert distances[5] > 1.5 * distances[4]
    changed = pd.read_csv(folder / "runs/june/changes.csv")["node"]
    assert set(changed[:4]) == {f"person-{number}" for number in (404, 1234, 2020, 3141)}
    report = (folder / "runs/june/report.html").read_text(encoding="utf-8")
    assert 'id="asked"' in report
    assert 'id="changes"' in report
