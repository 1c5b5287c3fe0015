import csv
import errno
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from galgym.errors import InputError
from galgym.graphs import load_graph
from galgym.graphs.addresses import ADDRESSES
from galgym.graphs.downloads import git_blob_hash

FILES = {
    "graph1.edgelist": b"3\n0 1\n1 2\n",
    "graph1.x.pkl": pickle.dumps(np.arange(6.0).reshape(3, 2)),
    "graph1.y.pkl": pickle.dumps(np.array([0, 9, 9])),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name, fault = self.path[1:], self.server.fault
        self.server.requests.append(name)
        content = FILES[name][::-1] if fault == "corrupt" else FILES[name]
        self.send_response(404 if fault == "gone" else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:4])
        if fault == "race" and name == "graph1.edgelist":
            self.server.both_started.wait(60)
        if fault != "interrupted":
            self.wfile.write(content[4:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Publishes a three-node reddit1 on the loopback interface."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.requests, server.both_started = None, [], threading.Barrier(2)
        hashes = {name: git_blob_hash(content) for name, content in FILES.items()}
        monkeypatch.setitem(ADDRESSES, "reddit1", (f"http://127.0.0.1:{server.server_port}", hashes))
        monkeypatch.setenv("GALGYM_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def on_disk(folder):
    return {path.name: path.read_bytes() for path in (folder / "reddit1").iterdir()}


def test_the_hash_is_gits():
    assert git_blob_hash(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_the_addresses_match_the_published_ones(shared):
    with (shared / "data" / "sources.tsv").open() as file:
        rows = {
            (row["graph"], row["url"], row["git_blob_sha1"]) for row in csv.DictReader(file, delimiter="\t")
        }
    ours = {
        (name, f"{url}/{file}", files[file]) for name, (url, files) in ADDRESSES.items() for file in files
    }
    assert ours == {row for row in rows if not row[1].endswith((".x", ".y"))}  # Planetoid's split is unused


def test_only_missing_files_are_fetched(server, tmp_path):
    assert load_graph("reddit1-sim").num_features == 300
    assert server.requests == ["graph1.edgelist", "graph1.y.pkl"]
    assert load_graph("reddit1").features.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert server.requests[2:] == ["graph1.x.pkl"]
    assert on_disk(tmp_path) == FILES


def test_simulated_features_follow_their_formula(server):
    rng = np.random.default_rng(1)
    expected = 0.15 * rng.normal(size=300) + 0.0135 * rng.normal(size=(10, 300))[[0, 9, 9]]
    expected += 0.1 * rng.normal(size=(3, 300))
    np.testing.assert_allclose(load_graph("reddit1-sim").features, expected, atol=1e-7)


@pytest.mark.parametrize(
    ("fault", "cause"), [("interrupted", "fetched"), ("corrupt", "hash"), ("gone", "404")]
)
def test_a_failed_download_leaves_nothing_and_the_next_succeeds(fault, cause, server, tmp_path):
    server.fault = fault
    with pytest.raises(InputError, match=cause):
        load_graph("reddit1")
    assert on_disk(tmp_path) == {}
    server.fault = None
    assert load_graph("reddit1").num_edges == 2


def test_offline_the_error_says_what_to_fetch_and_where_to_put_it(server, tmp_path):
    load_graph("reddit1-sim")
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="reddit1-sim has simulated features") as error:
        load_graph("reddit1")
    assert f"{ADDRESSES['reddit1'][0]}/graph1.x.pkl" in str(error.value)
    assert str(tmp_path / "reddit1" / "graph1.x.pkl") in str(error.value)


def test_a_read_only_folder_is_read_as_it_is(server, tmp_path, monkeypatch):
    (folder := tmp_path / "reddit1").mkdir()
    (folder / "graph1.edgelist").write_text("3\n0 2\n")
    (folder / "graph1.y.pkl").write_bytes(FILES["graph1.y.pkl"])

    def refuse(*_, **__):  # permission bits would not bind root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "mkdir", refuse)
    assert load_graph("reddit1-sim").edges.tolist() == [[0], [2]]
    with pytest.raises(InputError, match=r"cannot be written.*GALGYM_DATA"):
        load_graph("reddit1")
    assert server.requests == []


def test_two_processes_may_download_at_once(server, tmp_path):
    server.fault = "race"
    script = (
        "from galgym.graphs import addresses, load_graph;"
        f"addresses.ADDRESSES['reddit1'] = {ADDRESSES['reddit1']!r};"
        "assert load_graph('reddit1').num_edges == 2"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert on_disk(tmp_path) == FILES
