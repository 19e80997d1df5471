import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from stone.data.datasets.download import data_folder, fetch
from stone.data.datasets.sources import SOURCES

CONTENT = b"0 1\n1 2\n"


@pytest.fixture
def server(tmp_path, monkeypatch, write):
    """Publish toy/edges.txt on loopback, with an empty data folder."""
    write(CONTENT, "edges.txt")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setitem(
            SOURCES, "toy/edges.txt", (server.url, hashlib.sha256(CONTENT).hexdigest())
        )
        monkeypatch.setenv("STONE_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    path = fetch("toy/edges.txt")
    assert (path, path.read_bytes()) == (tmp_path / "data" / "toy" / "edges.txt", CONTENT)
    (tmp_path / "edges.txt").unlink()
    assert fetch("toy/edges.txt") == path


def test_an_altered_download_is_refused_and_not_kept(server, tmp_path, write, refusal):
    write(CONTENT[:-1], "edges.txt")
    assert "truncated or altered" in refusal(fetch, "toy/edges.txt")
    assert not list((tmp_path / "data" / "toy").iterdir())


def test_a_file_altered_on_disk_is_refused(server, refusal):
    fetch("toy/edges.txt").write_bytes(b"0 2\n1 2\n")
    assert "truncated or altered" in refusal(fetch, "toy/edges.txt")


def test_offline_the_error_names_the_file_its_url_and_the_folder(server, tmp_path, refusal):
    server.shutdown()
    server.server_close()
    message = refusal(fetch, "toy/edges.txt")
    assert f"edges.txt could not be downloaded from {server.url}/edges.txt" in message
    assert str(tmp_path / "data" / "toy") in message


def test_the_default_folder_is_the_users_cache(monkeypatch):
    monkeypatch.delenv("STONE_DATA", raising=False)
    assert data_folder() == pooch.os_cache("graphstone")
