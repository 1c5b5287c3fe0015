import csv
import gzip
import io
import unicodedata
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from galgym.cli.graphs import Graphs
from galgym.errors import InputError
from galgym.graphs import load_graph

TABLES = {
    "edges": [
        ["source", "target", "weight"],
        ["007", "1e5", 0.5],
        ["1e5", "NA", 1.25],
        ["NA", "José Ñ", 2],
        ["007", "José Ñ", 1500.5],
    ],
    "features": [["id", "age", "member"], ["NA", -1.5, 1], ["007", 3.25, 0], ["José Ñ", 7, 1], ["1e5", 2, 0]],
    "labels": [["node", "label"], ["007", "Réseaux"], ["NA", "Rule, learning"], ["1e5", ""]],
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(edges, features=None, labels=None, **options):
    """The graph of tables given as text."""
    files = {"edges": edges, "features": features, "labels": labels}
    files = {role: text for role, text in files.items() if text is not None}
    for role, text in files.items():
        Path(f"{role}.csv").write_text(text, encoding="utf-8")
    return load_graph(**{role: f"{role}.csv" for role in files}, **options)


def pairs(graph):
    return sorted(map(sorted, graph.node_ids[graph.edges].T.tolist()))


def labels_of(graph):
    return {
        node: graph.class_names[c] for node, c in zip(graph.node_ids, graph.labels, strict=True) if c >= 0
    }


def saved_somehow(role, rng):
    """One of TABLES with a random mix of the habits of people and spreadsheets."""
    header, *body = TABLES[role]
    separator = str(rng.choice(list(",;\t| ")))
    mark = "," if separator in ";\t" and rng.random() < 0.5 else "."
    rows = [[cell if isinstance(cell, str) else str(cell).replace(".", mark) for cell in row] for row in body]
    rows = [rows[index] for index in rng.permutation(len(rows))]
    if rng.random() < 0.3:
        rows.insert(2, [""] * len(header) * int(rng.integers(2)))
    if rng.random() < 0.7:
        rows.insert(0, [name.upper() if rng.random() < 0.3 else name for name in header])
    if rng.random() < 0.3:
        rows.insert(0, ["Exported table", *[""] * (len(header) - 1) * int(rng.integers(2))])
    if separator != " " and rng.random() < 0.3:
        rows = [[f" {cell} " for cell in row] for row in rows]
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if rng.random() < 0.3 else csv.QUOTE_MINIMAL
    ending = "\r\n" if rng.random() < 0.5 else "\n"
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    content = unicodedata.normalize(rng.choice(["NFC", "NFD"]), text.getvalue())
    data = content.encode(rng.choice(["utf-8", "utf-8-sig"]))
    path = Path(f"{role}.txt.gz" if rng.random() < 0.2 else f"{role}.txt")
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def test_every_way_of_saving_gives_the_same_graph():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        graph = load_graph(**{role: saved_somehow(role, rng) for role in TABLES}, raw_features=True)
        assert graph.node_ids.tolist() == ["007", "1e5", "José Ñ", "NA"], seed
        assert graph.edges.tolist() == [[0, 0, 1, 2], [1, 2, 3, 3]], seed
        assert graph.weights.tolist() == [0.5, 1500.5, 1.25, 2], seed
        assert graph.features.tolist() == [[3.25, 0], [2, 0], [7, 1], [-1.5, 1]], seed
        assert labels_of(graph) == {"007": "Réseaux", "NA": "Rule, learning"}, seed


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n",
        "# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "  1   2\n 2\t3\n",
        "1 2 {}\n2 3 {}\n",
        "citing,cited\n1,2\n2,3\n",
        ",citing,cited\n0,1,2\n1,2,3\n",
        "id,Target,Source,type\n8,2,1,x\n9,3,2,y\n",
        "Edges, exported today\nsource,target\n1,2\n2,3\n",
        "Edges, exported today\nciting,cited\n1,2\n2,3\n",
        "All the edges\n1 2\n2 3\n",
        "sep=;\nfrom;to;\n1;2;\n2;3;\n",
        ",,\n,source,target\n,1,2\n,2,3\n",
        "source,target\n1,2\nsource,target\n2,3",
        "source,target,year\n1,2,1999\n2,3,2004\n",
    ],
)
def test_edge_lists_as_programs_write_them(text):
    graph = load(text)
    assert (pairs(graph), graph.weights) == ([["1", "2"], ["2", "3"]], None)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("u,v\nv,w\nw,u\n", ["u", "v"]),
        ("node_1,node_2\nnode_3,node_4\n", ["node_1", "node_2"]),
        ("#a,#b\n#b,#c\n", ["#a", "#b"]),
        ("8,9\n1,2\n", ["8", "9"]),
        ("user_a,user_e,0.5\nuser_c,user_d,2\n", ["user_a", "user_e"]),
    ],
)
def test_a_first_edge_is_not_taken_for_a_header(text, first):
    assert first in pairs(load(text))


@pytest.mark.parametrize(
    ("tables", "message", "options", "expected"),
    [
        (["ann,bo\ncy,di\n"], "edges.csv, line 1.*--without-header", {"without_header": "edges.csv"}, None),
        (["a;b;1,234\nb;c;2\n"], "edges.csv, line 1.*--decimal", {"decimal": ","}, [1.234, 2]),
        (["a;b;2\nb;c;1.234\n"], "edges.csv, line 2.*--decimal", {"decimal": ","}, [2, 1234]),
        (["1 2 0,5\n2 3 1,5\n"], "edges.csv.*--separator", {"separator": "space"}, [0.5, 1.5]),
        (["a,b,1,7\nb,c,2,8\n"], "edges.csv, line 1.*--weight-column", {"weight_column": 4}, [7, 8]),
        (["a,b,1\nb,c,-2\n"], "line 2.*negative.*--weight-column", {"weight_column": "none"}, None),
        (["a,b\nb,c\n", None, "a,x\nb,NA\n"], "labels.csv, line 2.*--unlabelled", {"unlabelled": "NA"}, None),
        (
            ["a,b\nb,c\n", None, "id,p,q\na,x,y\n"],
            "labels.csv, line 2.*--label-column",
            {"label_column": "q"},
            None,
        ),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(tables, message, options, expected):
    with pytest.raises(InputError, match=message):
        load(*tables)
    graph = load(*tables, **options)
    assert graph.num_edges == 2
    assert graph.weights is None if expected is None else graph.weights == pytest.approx(expected)


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        (
            {"labels": "a,x\n\nb,y\na,y\n"},
            {},
            "line 4: node 'a' is labelled 'y' here, but 'x' in labels.csv, line 1",
        ),
        ({"labels": "node,label\nzed,x\n"}, {}, "labels.csv, line 2: node 'zed' is not in the graph"),
        ({"labels": "zed,x\na,x\n"}, {}, "line 1: node 'zed' is not in the graph"),
        ({"labels": 'node,label\na,"x\nb,y\n'}, {}, "line 2: a quote"),
        ({"labels": "node,label\na,x,y\n"}, {}, "line 2: 3 cells"),
        (
            {"features": "id,f\na,1\nb,2\n"},
            {},
            "edges.csv, line 2: node 'c' has an edge but no row in features.csv",
        ),
        ({"features": "id,f\na,1\nb,tall\nc,2\n"}, {}, "line 3: 'tall' in column f.*--categorical"),
        ({"features": "id,f\na,1\nb,inf\nc,2\n"}, {}, "line 3: 'inf' in column f"),
        ({"features": "id;f\na;0,5\nb;0.5\nc;2\n"}, {}, "line 2: '0,5'.*--decimal"),
        ({"features": "id,f,g\na,1,1\nb,2\nc,2,2\n"}, {}, "line 3: the row is shorter"),
        ({"features": "id,f\na,1\nb,2\nc,3\na,4\n"}, {}, "line 5: node 'a' already has a different row"),
        ({"features": "id,f\na,1\nb,2\nc,3\n"}, {"ignore": "g"}, "--ignore g: there is no such column"),
        ({"labels": "id,label\na,x\n"}, {"label_column": "g"}, "--label-column g"),
        ({}, {"wieght_column": "g"}, "unknown option"),
    ],
)
def test_mistakes_are_named(tables, options, message):
    with pytest.raises(InputError, match=message):
        load("a,b\nb,c\n", **tables, **options)


@pytest.mark.parametrize(
    "tables",
    [
        ["person1,person2\nann,bo\nbo,cy\n", None, "paper_id,field\nann,x\n"],
        ["von;nach\nann;bo\nbo;cy\n", "Knoten;Größe\nann;1,5\nbo;2\ncy;3\n", "ann;x\n"],
    ],
)
def test_unusual_column_names_above_ids_that_are_words(tables):
    graph = load(*tables)
    assert (pairs(graph), labels_of(graph)) == ([["ann", "bo"], ["bo", "cy"]], {"ann": "x"})


def test_another_encoding_takes_a_flag():
    Path("edges.csv").write_bytes("source,target\nJosé,b\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        load_graph("edges.csv")
    assert pairs(load_graph("edges.csv", encoding="cp1252")) == [["José", "b"]]


def test_a_node_table_is_imputed_standardised_and_encoded():
    table = "id,size,flag,town,note,label\na,1,yes,Oslo,hi,x\nb,,no,Bern,ho,\nc,5,no,OSLO,,y\nTotal,6,,,,\n"
    graph = load("a,b\nb,c\n", table, categorical=["town"], ignore=["note"])
    assert graph.features.tolist() == [[-1, 1, 0, 1], [0, 0, 1, 0], [1, 0, 0, 1]]
    assert labels_of(graph) == {"a": "x", "c": "y"}
    assert {"features.csv: empty cells imputed: 1", "features.csv: columns standardised: 1"} <= set(
        graph.notes
    )


def test_the_unit_of_a_column_does_not_matter():
    rng = np.random.default_rng(0)
    columns = {
        "normal": rng.normal(size=50),
        "counts": rng.poisson(0.4, 50),
        "flag": rng.integers(2, size=50),
    }
    frame = pd.DataFrame({"id": range(50), **columns, "constant": 0.1})
    edges = pd.DataFrame({"source": [0], "target": [1]})
    plain, rescaled = (load_graph(edges=edges, features=frame * [1, *[unit] * 4]) for unit in (1, 1234.5))
    np.testing.assert_array_equal(plain.features, rescaled.features)
    np.testing.assert_array_equal(plain.features[:, 2], frame["flag"])


def test_features_as_lists_arrays_or_bare_rows():
    expected = [[1, 0, 1, 1], [0, 1, 0, 0], [0, 0, 0, 1]]
    Path("edges.csv").write_text("0,1\n1,2\n")
    Path("lists.json").write_text('{"2": [3], "0": [0, 2, 3], "1": [1]}')
    Path("lists.tsv").write_text("id\twords\n0\t0,2,3\n1\t1\n2\t3\n")
    Path("vectors.tsv").write_text("id\twords\n0\t1,0,1,1\n1\t0,1,0,0\n2\t0,0,0,1\n")
    np.save("matrix.npy", expected)
    np.savetxt("bare.txt", expected)
    pd.DataFrame(expected).to_csv("pandas.csv")
    for features in (
        "lists.json",
        "lists.tsv",
        "vectors.tsv",
        "matrix.npy",
        "pandas.csv",
        np.array(expected),
    ):
        assert load_graph(edges="edges.csv", features=features).features.tolist() == expected, features
    assert load_graph(edges="edges.csv", features="bare.txt", id_column="none").features.tolist() == expected


def test_dataframes_keep_their_own_ids():
    edges = pd.DataFrame({"a": [10, 2], "b": [2, 3], "weight": [0.5, 1]})
    features = pd.DataFrame({"f": [1.0, np.nan, 3.0]}, index=pd.Index([10, 3, 2], name="paper"))
    labels = pd.DataFrame({"node": [10, 2, 3], "label": [1, np.nan, 0]})
    graph = load_graph(edges=edges, features=features, labels=labels)
    assert graph.node_ids.tolist() == [2, 3, 10]
    assert (graph.features.ravel().tolist(), graph.labels.tolist()) == ([1, 0, -1], [-1, 0, 1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,Theory\nb,theory.\nc,Theory\n", ["Theory"] * 3),
        ("a,1\nb,1.0\nc,1.10\n", ["1", "1", "1.10"]),
        ("a,0\nb,-1\nc,1\n", ["0", "1"]),
        ("a,1\nb,-1\n", ["1", "-1"]),
        ("node,label\na\nb,x\n", ["x"]),
        ("node,label\n", []),
        ("", []),
    ],
)
def test_labels_as_people_type_them(text, expected):
    assert list(labels_of(load("a,b\nb,c\n", labels=text)).values()) == expected


def test_labels_add_to_a_partly_labelled_graph_and_replace_a_full_set():
    partly = load("a,b\nb,c\n", labels="a,y\n")
    Path("round2.csv").write_text("node,label\nb,x\n")
    full = load_graph(partly, labels=["round2.csv", {"c": "y"}])
    assert labels_of(full) == {"a": "y", "b": "x", "c": "y"}
    assert labels_of(load_graph(full, labels={"a": "z"})) == {"a": "z"}
    assert labels_of(load_graph(full, labels=np.array([-1, 4, 4]))) == {"b": 4, "c": 4}


def test_a_folder_of_tables_is_a_source():
    graph = load("a,b\nb,c\n", "id,f\na,1\nb,2\nc,3\n", "a,x\n")
    assert load_graph(Path.cwd()).fingerprint == graph.fingerprint
    Path("old_edges.csv").touch()
    with pytest.raises(InputError, match="several edges files"):
        load_graph(Path.cwd())


def test_the_command_lists_without_downloading(capsys, monkeypatch):
    monkeypatch.setenv("GALGYM_DATA", "data")
    Graphs().run()
    lines = [line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()]
    assert ["synthetic1", "embedded"] in lines
    assert ["pubmed", "downloads on first use"] in lines
    assert not Path("data").exists()


def test_the_command_describes_and_saves(capsys):
    graph = load("a,b\nb,a\nb,b\nb,c\n", labels="a,[red]x\n")
    Graphs(edges=Path("edges.csv"), labels=(Path("labels.csv"),), out=Path("saved.npz")).run()
    output = capsys.readouterr().out
    assert all(part in output for part in ("3 nodes, 2 edges", "[red]x: 1", "self-loops dropped: 1"))
    assert load_graph("saved.npz").fingerprint == graph.fingerprint
    with pytest.raises(InputError, match="never overwritten"):
        Graphs(sources=("saved.npz",), out=Path("saved.npz")).run()


def test_a_feature_that_may_be_the_class_is_pointed_out():
    tables = "a,b\nb,c\nc,a\n", "id,age,target\na,30,0\nb,31,1\nc,41,1\n"
    assert "target is taken as a feature" in " ".join(load(*tables).notes)
    assert "taken as a feature" not in " ".join(load(*tables, label_column="target").notes)


def test_features_without_ids_get_the_flag_that_settles_it():
    tables = "0,1\n1,2\n2,0\n", "0.5,0.1\n0.2,0.3\n0.9,0.7\n"
    with pytest.raises(InputError, match="--id-column none"):
        load(*tables)
    assert load(*tables, id_column="none").num_features == 2


def weights_by_ends(graph):
    ends = graph.node_ids[graph.edges].T.tolist()
    return dict(zip(map("".join, ends), graph.weights.tolist(), strict=True))


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
def test_networkx_edge_lists_keep_their_weights(delimiter):
    network = nx.Graph()
    network.add_edge("u", "v", type='it\'s "a, b"; {c}', weight=3, cost=5)  # looks like a header
    network.add_edge("a", "b", weight=np.float64(1.125), cost=6)
    network.add_edge("b", "c")
    nx.write_edgelist(network, "saved.edgelist", delimiter=delimiter)
    for column in (None, 3):
        graph = load_graph("saved.edgelist", weight_column=column)
        assert weights_by_ends(graph) == {"uv": 3, "ab": 1.125, "bc": 1}
        assert "weighted by weight; left out: type, cost" in graph.notes[0]
    assert weights_by_ends(load_graph("saved.edgelist", weight_column="cost")) == {"uv": 5, "ab": 6, "bc": 1}
    assert load_graph("saved.edgelist", weight_column="none").weights is None


@pytest.mark.parametrize("mark", [",", "\t"])
@pytest.mark.parametrize("note", ["void f() {}", "seen {'k': 1}", "{'at': <Point>}"])
def test_braces_in_a_spare_column_change_nothing(mark, note):
    for header, first in (("weight", {"ab": 2, "bc": 3}), ("year", None)):
        rows = [["source", "target", header, "note"], ["a", "b", "2", note], ["b", "c", "3", note]]
        graph = load("\n".join(map(mark.join, rows)))
        assert graph.node_ids.tolist() == ["a", "b", "c"]
        assert (first and weights_by_ends(graph)) == first and (graph.weights is None) == (first is None)


def test_a_given_separator_settles_lines_that_end_in_braces():
    assert load("a,b,void f() {}\nb,c,void g() {}", separator=",").node_ids.tolist() == ["a", "b", "c"]
    assert load("a,x b {0: 1, 'weight': 2}\nb c,y {}", separator="space").weights.tolist() == [2, 1]


def test_attributes_may_be_empty_or_a_column_of_a_frame():
    graph = load("a b {}\nc d {}\n")
    assert graph.weights is None and graph.num_edges == 2
    frame = pd.DataFrame([("a", "b", {"weight": 2.5}), ("b", "c", {})], columns=["source", "target", "data"])
    for graph in (load_graph(edges=frame), load(frame.to_csv(index=False))):
        assert weights_by_ends(graph) == {"ab": 2.5, "bc": 1}


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("a b {}\nb c {'weight': open('ran', 'w')}", "line 2: .*not a finite number"),
        ("a b {}\nb c {'weight': -2}", "line 2: the weight -2 is negative"),
        ("a b {}\nb c {'weight': None}", "line 2: the weight is missing"),
        ("a b {}\nb c {'w': <Point>}", "line 2: cannot read the attributes"),
        ("Ann Lee E1 {}\nBo Kim E1 {}", "line 1: .*ids hold spaces"),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}", "say which with --separator"),
        ("Ann Lee Bo {}\nCy Di {}\nDi Ed {}", "line 1: 4 cells"),
    ],
)
def test_unclear_attributes_are_refused_and_never_run(edges, message):
    with pytest.raises(InputError, match=message):
        load(edges)
    assert not Path("ran").exists()
