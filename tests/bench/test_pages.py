import re

import pytest

pytest.importorskip("numba")

from bench import __main__ as command
from bench.paper import tables
from bench.runs import ROOT, Runner
from bench.tables import Row, f1_column, score_cell, score_table


def test_every_section_has_one_place_in_the_docs(tmp_path):
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    places = [name for name in re.findall(r"<!-- (\w+) -->", pages) if name != "end"]
    assert sorted(places) == sorted(command.sections(Runner([0], False, []), tmp_path))


def test_a_failed_section_keeps_its_text_and_the_rest_are_published(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- a -->\nold\n<!-- end -->\n<!-- b -->\nold\n<!-- end -->\n")
    assert command.regenerate({"a": lambda: 1 / 0, "b": lambda: r"\1 new"}, tmp_path) == ["a"]
    assert page.read_text() == "<!-- a -->\nold\n<!-- end -->\n<!-- b -->\n\\1 new\n<!-- end -->\n"


def test_a_section_without_a_place_is_added_once(tmp_path):
    for text in ("first", "second"):
        command.publish(tmp_path, "table3_file", text)
    assert re.findall("first|second", (tmp_path / "paper.md").read_text()) == ["second"]


def test_one_capped_seed_shows_the_cap_and_not_the_other_seeds_mean():
    done = [{"scores": {"task": {"f1": value}}} for value in (50, 54)]
    assert score_cell(done, "task", "f1") == "52.0 ± 2.0"
    assert score_cell([*done, {"capped": 900}], "task", "f1") == "over 15 minutes"


@pytest.mark.parametrize("quick", [False, True])
def test_no_other_graph_stands_in_for_aminer(quick):
    last = tables.table_3(Runner([0], quick, []), "aminer").splitlines()[-1]
    assert last == "| `paper` | no data (69.4) | no data (71.2) | no data (69.5) | no data (69.9) |"


def test_models_that_are_not_rerun_keep_their_published_cells(tmp_path):
    page = tmp_path / "page.md"
    old = "|  | A | Cora |\n| --- | --- | --- |\n| gone | 1 | 2 |\n| GCN | 3 | 4.0 ± 0.5 (9.0) |"
    page.write_text(f"<!-- a -->\n{old}\n<!-- end -->\n")
    rows = [Row("GCN", "gcn", published=(9,)), Row("new", "gat")]
    table = score_table(Runner([0], False, [], ["graphstone"]), rows, [f1_column("cora")])
    assert command.regenerate({"a": lambda: table}, tmp_path) == []
    assert page.read_text().splitlines()[3:5] == ["| GCN | 4.0 ± 0.5 (9.0) |", "| new | not run |"]
