import json
import multiprocessing
import os
from pathlib import Path

import numpy as np
import pytest

from stone import StoneError, StructuralTopics
from stone.runtime import store


def write(folder, text, names=("a", "b")):
    with store.staged(folder, "letters") as stage:
        for name in names:
            (stage / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("[!.]*")}


@pytest.fixture(params=["own folder", "shared folder"])
def earlier(request, tmp_path):
    """A folder with an earlier set in it, and the user's own files that it holds."""
    write(tmp_path / "out", "old", ("a", "b", "c"))
    mine = {"notes": "mine"} if request.param == "shared folder" else {}
    for name, text in mine.items():
        (tmp_path / "out" / name).write_text(text)
    return tmp_path / "out", mine


def test_a_second_set_replaces_the_whole_first_and_nothing_else(earlier):
    folder, mine = earlier
    write(folder, "new")
    assert contents(folder) == {"a": "new", "b": "new"} | mine
    assert not list(folder.parent.rglob("*.partial"))


def write_until(folder, renames, stop):
    rename, left = Path.rename, iter(range(renames, -99, -1))
    Path.rename = lambda *paths: stop() if next(left) == 0 else rename(*paths)
    try:
        write(folder, "new")
    finally:
        Path.rename = rename


@pytest.mark.parametrize("renames", range(2))
def test_an_interrupt_at_any_point_leaves_the_earlier_set(earlier, renames):
    folder, mine = earlier

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_until(folder, renames * (6 if mine else 1), interrupt)
    assert contents(folder) == dict.fromkeys("abc", "old") | mine


@pytest.mark.parametrize("renames", range(7))
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_never_mixes_two_sets_and_the_next_run_recovers(earlier, renames):
    folder, mine = earlier
    arguments = folder, renames, lambda: os._exit(9)
    process = multiprocessing.get_context("fork").Process(target=write_until, args=arguments)
    process.start()
    process.join()
    left = contents(folder)
    assert len(set(left.values()) - {"mine"}) <= 1 and mine.items() <= left.items()
    assert mine or left in ({}, dict.fromkeys("abc", "old"), dict.fromkeys("ab", "new"))
    write(folder, "next")
    assert contents(folder) == dict.fromkeys("ab", "next") | mine


def test_a_file_that_we_did_not_write_is_never_replaced(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(StoneError, match="did not write all of it"):
        write(tmp_path, "new")
    assert contents(tmp_path) == {"a": "mine"}


@pytest.mark.parametrize("name", ["model.json", "arrays.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "altered", "missing"])
def test_a_damaged_model_is_detected(tmp_path, name, damage):
    store.write_model(tmp_path / "m", {"K": 11111}, {"x": np.full(9, 0x31, np.uint8)})
    path = tmp_path / "m" / name
    data = path.read_bytes()
    path.write_bytes(data[:-3] if damage == "cut" else data.replace(b"11111", b"11211"))
    if damage == "missing":
        path.unlink()
    with pytest.raises(StoneError, match=r"incomplete or altered|not a saved model"):
        store.read_model(tmp_path / "m")


def test_a_newer_format_and_another_class_are_named(tmp_path):
    store.write_model(tmp_path / "m", {"class": "GraphSTONE"}, {})
    with pytest.raises(StoneError, match=r"stone\.GraphSTONE\.load"):
        StructuralTopics.load(tmp_path / "m")
    path = tmp_path / "m" / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(StoneError, match="upgrade graphstone"):
        store.read_model(tmp_path / "m")


def test_a_set_never_replaces_one_of_another_kind(tmp_path):
    write(tmp_path / "out", "old")
    with pytest.raises(StoneError, match="holds letters, not a saved model"):
        store.write_model(tmp_path / "out", {}, {})
    assert contents(tmp_path / "out") == {"a": "old", "b": "old"}


def test_a_file_added_to_one_of_our_subfolders_is_kept(tmp_path):
    def write_with_model():
        with store.staged(tmp_path / "out", "letters") as stage:
            store.write_model(stage / "model", {}, {})

    write_with_model()
    write_with_model()
    (tmp_path / "out" / "model" / "notes").write_text("mine")
    with pytest.raises(StoneError, match="did not write all of it"):
        write_with_model()
    assert (tmp_path / "out" / "model" / "notes").read_text() == "mine"
