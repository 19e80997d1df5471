import multiprocessing
import os
import shutil
from pathlib import Path

import pytest

from stone import StoneError
from stone.runtime import folders, store


def write(folder, text, names=("a", "b")):
    with folders.staged(folder, "letters") as stage:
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
    with pytest.raises(StoneError, match="did not write it"):
        write(tmp_path, "new")
    assert contents(tmp_path) == {"a": "mine"}


def test_a_set_never_replaces_one_of_another_kind(tmp_path):
    write(tmp_path / "out", "old")
    with pytest.raises(StoneError, match="holds letters, not a saved model"):
        store.write_model(tmp_path / "out", {}, {})
    assert contents(tmp_path / "out") == {"a": "old", "b": "old"}


def write_with_model(folder, text="new"):
    with folders.staged(folder, "letters") as stage:
        (stage / "a").write_text(text)
        store.write_model(stage / "model", {"text": text}, {})


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [".DS_Store", "model/.DS_Store", "model/notes", "model/x/y"])
def test_an_added_file_neither_blocks_a_rerun_nor_is_lost(tmp_path, name):
    write_with_model(out := tmp_path / "out", "old")
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    write_with_model(out)
    assert (out / name).read_text() == "mine"
    assert store.read_model(out / "model")[0]["text"] == "new"


def test_a_file_added_during_the_writing_is_kept(tmp_path):
    write(out := tmp_path / "out", "old")
    with folders.staged(out, "letters") as stage:
        (stage / "a").write_text("new")
        (out / "notes").write_text("mine")
    assert contents(out) == {"a": "new", "notes": "mine"}


@pytest.mark.parametrize("name", ["a", "model/model.json", "model/arrays.safetensors"])
def test_a_changed_file_is_never_replaced_even_with_its_size_and_date_kept(tmp_path, name):
    write_with_model(out := tmp_path / "out", "old")
    stamp = (out / name).stat().st_mtime_ns
    (out / name).write_bytes(b"!" + (out / name).read_bytes()[1:])
    os.utime(out / name, ns=(stamp, stamp))
    before = everything(tmp_path)
    with pytest.raises(StoneError, match=f"{name} has changed since"):
        folders.check_writable(out, "letters", ["b"])
    with pytest.raises(StoneError, match="has changed since"):
        write_with_model(out)
    if name != "a":
        with pytest.raises(StoneError, match="has changed since"):
            store.write_model(out / "model", {}, {})
    assert everything(tmp_path) == before


def test_a_model_saved_over_a_runs_own_is_kept_by_the_next_run(tmp_path):
    write_with_model(out := tmp_path / "out")
    store.write_model(out / "model", {"text": "mine"}, {})
    with pytest.raises(StoneError, match="has changed since"):
        write_with_model(out)


def test_a_copied_set_or_one_with_a_file_removed_can_be_replaced(tmp_path):
    write_with_model(tmp_path / "first", "old")
    shutil.copytree(tmp_path / "first", out := tmp_path / "out", copy_function=shutil.copy)
    (out / "a").unlink()
    write_with_model(out)
    assert (out / "a").read_text() == "new"


@pytest.mark.parametrize("given", ["out/a", "out/model", "link", "out/../out/a", "out"])
def test_an_input_is_never_replaced(tmp_path, given):
    write_with_model(out := tmp_path / "out")
    (tmp_path / "link").symlink_to(out / "a")
    (out / "edges.csv").touch()
    folders.check_writable(out, "letters", ["b"], inputs=[out / "edges.csv", out / "absent"])
    with pytest.raises(StoneError, match="is an input of this run"):
        folders.check_writable(out, "letters", ["b"], inputs=[tmp_path / given])


@pytest.fixture
def without_digests(tmp_path):
    """A folder as release 0.1.0 wrote it."""
    out = tmp_path / "out"
    shutil.copytree(Path(__file__).parents[1] / "saved" / "format1" / "roles", out / "model")
    (out / "a").write_text("old")
    (out / ".graphstone").write_text("letters\n.graphstone\na\nmodel")
    return out


def test_a_set_without_digests_is_set_aside(without_digests):
    before = sorted(everything(without_digests).values())
    write_with_model(without_digests)
    write_with_model(without_digests)
    assert (without_digests / "a").read_text() == "new"
    assert sorted(everything(without_digests / "written-by-0.1.0").values()) == before


def test_a_later_date_shows_a_change_in_a_set_without_digests(without_digests):
    later = (without_digests / ".graphstone").stat().st_mtime + 60
    os.utime(without_digests / "a", (later, later))
    with pytest.raises(StoneError, match="a has changed since"):
        write_with_model(without_digests)


def test_a_format_1_model_is_replaced_if_its_checksum_holds(without_digests):
    os.utime(without_digests / "model" / ".graphstone", (0, 0))  # as a checkout may leave it
    store.write_model(without_digests / "model", {}, {})
    assert len(list((without_digests / "model").iterdir())) == 3
