import bz2
import gzip

import pytest

from stone.data import read_graph
from stone.data.readers import text

NUMBERS = {(1, 2): 1, (1, 30): 1, (2, 30): 1}
NAMES = {("ann", "bob"): 1, ("ann", "cy"): 1, ("bob", "cy"): 1}
WEIGHTED = {(1, 2): 0.5, (1, 30): 1234.5, (2, 30): 2}


@pytest.mark.parametrize(
    "content",
    [
        "source,target\n1,2\n2,30\n30,1\n",
        "source;target\n1;2\n2;30\n30;1",
        "source\ttarget\n1\t2\n2\t30\n30\t1\n",
        "source|target\n1|2\n2|30\n30|1\n",
        "1 2\n2 30\n30 1\n",
        "  1   2\n  2  30 \n 30   1\n",
        "1\t2\n2 30\n30\t1\n",
        "30,1\n1,2\n2,30\n",
        "# calls, in May\n%more\n#\n1,2\n2,30\n30,1\n",
        "#nodes 3\n1 2\n2 30\n30 1\n",
        "source,target\n# first, second\n1,2\n#later\n2,30\n30,1\n% the end\n",
        "# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t30\n30\t1\n",
        "#source,target\n1,2\n2,30\n30,1\n",
        "Calls in May\n\nsource,target\n1,2\n2,30\n30,1\n",
        "Calls, May 2024\nsource,target\n1,2\n2,30\n30,1\n",
        "Calls;\n;\nwho;whom\n1;2\n2;30\n30;1\n",
        "Calls from May to June\nfrom to\n1 2\n2 30\n30 1\n",
        "2024,calls\nsource,target\n1,2\n2,30\n30,1\n",
        "# from May to June\n1 2 8 9\n2 30 8 9\n30 1 8 9\n",
        "1,2,a;b\n2,30,c;d\n30,1,e;f\n",
        "Calls in May\n1,2\n2,30\n30,1\n",
        "\n\nsource,target\n\n1,2\n  \n,\n2,30\n30,1\n\n\n",
        "\ufeffsource,target\r\n1,2\r\n2,30\r\n30,1\r\n",
        "\ufeff1,2\r2,30\r30,1\r",
        " source , target \n 1 , 2\n2,\t30\n30\u00a0,1\n",
        "SOURCE,Target\n1,2\n2,30\n30,1\n",
        '"source","target"\n"1","2"\n"2", "30" \n"30","1"\n',
        'date,To,note,From\nMay 1,2,,1\nMay 2,30,"a,\n# b",2\nMay 3,1,x,30\n',
        "sep=;\nsource;target\n1;2\n2;30\n30;1\n",
        "source,target,\n1,2,\n2,30,\n30,1,\n",
        "source,target\n1,2,\n2,30\n30,1,,\n",
        ",who,whom\n0,1,2\n1,2,30\n2,30,1\n",
        ",0,1\n0,1,2\n1,2,30\n2,30,1\n",
        "Unnamed: 0,who,whom\n0,1,2\n1,2,30\n2,30,1\n",
        "source,target\n1,2\nsource,target\n2,30\n30,1\n",
        "1,2,1714521600\n2,30,1714521601\n30,1,1714521602\n",
        "1 2 {}\n2 30 {}\n30 1 {}\n",
    ],
)
def test_untidy_files_read_as_the_clean_one(write, edges_of, content):
    graph = read_graph(write(content))
    assert edges_of(graph) == NUMBERS
    assert list(graph.ids) == [1, 2, 30]
    assert graph.weights is None


@pytest.mark.parametrize(
    "content",
    [
        "caller,callee,minutes\nann,bob,3\nbob,cy,4\ncy,ann,5\n",
        "ann,bob\nbob,cy\ncy,ann\n",
        "ann bob 3\nbob cy 4\ncy ann 5\n",
        "Who called whom\nNode 1,Node 2\nann,bob\nbob,cy\ncy,ann\n",
        '"a" "b" "weight"\n"ann" "bob" 1\n"bob" "cy" 1\n"cy" "ann" 1\n',
    ],
)
def test_a_header_is_told_from_an_edge_between_names(write, edges_of, content):
    assert edges_of(read_graph(write(content))) == NAMES


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("source,target,weight\n1,2,0.5\n2,30,2\n30,1,1234.5\n", {}),
        ("Weight,Source,Target\n5e-1,1,2\n+2,2,30\n1234.5,30,1\n", {}),
        ("source;target;weight\n1;2;0,5\n2;30;2\n30;1;1.234,5\n", {}),
        ('source,target,weight\n1,2,0.5\n2,30,2\n30,1,"1,234.5"\n', {}),
        ("source\ttarget\tweight\n1\t2\t0,5\n2\t30\t2\n30\t1\t1\u00a0234,5\n", {}),
        ("1;2;0,5\n2;30;2,0\n30;1;1234,5\n", {"weight": 3}),
        ("1 2 0,5\n2 30 2,0\n30 1 1234,5\n", {"weight": "column 3"}),
        ("from,to,Cost,weight\n1,2,.5,9\n2,30,2,9\n30,1,1234.5,9\n", {"weight": "cost"}),
        ("# source target weight\n1 2 0.5\n2 30 2\n30 1 1234.5\n", {}),
        ("% sym posweighted\n% 3 3 3\n1 2\t.5 99\n2 30\t2 98\n30 1\t1234.5 97\n", {}),
        ("1 2 {'weight': 0.5, 'x': 1}\n2 30 {'x': 1, 'weight': 2}\n30 1 {'weight': 1234.5}\n", {}),
    ],
)
def test_weights_are_read_in_any_notation(write, edges_of, content, settings):
    assert edges_of(read_graph(write(content), **settings)) == WEIGHTED


ODD_IDS = ["007", "7", "NA", "null", "1e5", "1" * 25, "Zoë", "Smith, J.", "a#1", 'a "b"', "0x10"]


@pytest.mark.parametrize("separator", ",;\t ")
def test_ids_come_back_as_written(write, separator):
    cells = ['"' + id.replace('"', '""') + '"' if " " in id else id for id in ODD_IDS]
    rows = [("source", "target"), *zip(cells, cells[1:] + cells[:1], strict=True)]
    graph = read_graph(write("".join(separator.join(row) + "\n" for row in rows)))
    assert list(graph.ids) == sorted(ODD_IDS)
    assert graph.num_edges == len(ODD_IDS)


@pytest.mark.parametrize("odd", ["007", "+7", "-0", "0x7", "0xFFFFFFF", "7.5", "7e0", "1" * 25])
def test_one_odd_spelling_deep_in_an_integer_file_is_its_own_node(write, monkeypatch, odd):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 50)
    graph = read_graph(write("".join(f"{i},{i + 1}\n" for i in range(300)) + f"{odd},7\n"))
    assert graph.num_nodes == 302
    assert {odd, "7"} <= set(graph.ids)


def test_hashtags_are_ids_and_not_comments(write, edges_of):
    graph = read_graph(write("# tags\n#a,#b\n#b,#c\n#c,ann\n"))
    assert edges_of(graph) == {("#a", "#b"): 1, ("#b", "#c"): 1, ("#c", "ann"): 1}


def test_stray_text_among_integer_ids_is_named_in_the_notes(write):
    graph = read_graph(write("#N/A,2\n2,3\n3,4\n4,5\n"))
    assert graph.notes["text_ids_among_integers"] == ["#N/A"]


@pytest.mark.parametrize(
    "content", ["wer,wen\nann,bob\n", "wer,wen,2024\n1,2,3\n", "node1,node2\nnode2,node3\n"]
)
def test_an_unclear_first_row_is_settled_by_the_header_setting(write, refusal, content):
    path = write(content)
    message = refusal(read_graph, path)
    assert "calls.csv line 1" in message
    assert "`header=true`" in message
    graphs = [read_graph(path, header=header, source=1, target=2) for header in (True, False)]
    assert [graph.num_edges for graph in graphs] == [1, 2]


@pytest.mark.parametrize("header", ["a,b,c", "target,weight,date", "from,to,src,note"])
def test_unclear_endpoints_are_settled_by_source_and_target(write, refusal, edges_of, header):
    path = write(header + "\n" + ",".join("1234"[: header.count(",") + 1]) + "\n")
    assert "set `source` and `target`" in refusal(read_graph, path)
    graph = read_graph(path, source=3, target=1, weight=False, directed=True)
    assert edges_of(graph) == {(3, 1): 1}


def test_direction_follows_the_names_and_not_the_order(write, edges_of):
    assert edges_of(read_graph(write("to,from\n1,2\n"), directed=True)) == {(2, 1): 1}


def test_the_summary_counts_what_was_dropped_merged_and_unused(write):
    content = "Calls\nsource,target,day\n1,2,a\n1,2,b\n2,1,c\n3,3,d\n4,5,e\n"
    assert read_graph(write(content)).summary() == {
        **{"nodes": 5, "edges": 2, "directed": False, "weighted": False, "features": 0},
        **{"labelled_nodes": 0, "isolated_nodes": 1, "components": 3, "self_loops_dropped": 1},
        **{"repeated_edges_merged": 1, "reverse_edges_merged": 1, "unused_columns": ["day"]},
        "title_rows_skipped": 1,
    }


def test_columns_without_a_header_are_named_by_number_when_unused(write):
    assert read_graph(write("1 2 5\n2 3 6\n")).notes["unused_columns"] == ["column 3"]


def test_the_sides_of_a_bipartite_konect_file_stay_apart(write, edges_of):
    graph = read_graph(write("% bip unweighted\n1 1 \n1 2 \n", "out.ratings"))
    assert edges_of(graph) == {("left:1", "right:1"): 1, ("left:1", "right:2"): 1}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("source,target,weight\n1,2,1\n\n2,3,-1\n", "line 4 has '-1' in column weight"),
        ("source,target,weight\n1,2,NaN\n", "line 2 has 'NaN' in column weight"),
        ("source,target,weight\n1,2,1\n2,3,\n", "line 3 has nothing in column weight"),
        ("source,target,weight\n1,2,1\n2,3,1e39\n", "line 3 has '1e39'"),
        ("source,target,weight\n1,2,1\n2,3,many\n", "line 3 has 'many'"),
        ("source\ttarget\tweight\n1\t2\t1,234\n", "decimals or thousands"),
        ("source,target\n1,2\n3\n", "line 3 has 1 column, expected 2"),
        ("1\n2,3\n3,4\n", "line 1 has 1 column, expected 2"),
        ("1 2\n3\n4 5\n", "line 2 has 1 column, expected 2"),
        ("source,target,weight\n1,2\n2,3\n", "line 2 has 2 columns, expected 3"),
        ("source,target\nann,bob\nSmith, J.,ann\n", "line 3 has 3 columns, expected 2"),
        ("source,target\n1,2\n3,\n", "line 3 has nothing in column target"),
        ("source\ttarget\n1\t2\n\t3\n", "line 3 has nothing in column source"),
        (",2\n3,4\n", "line 1 has nothing in column 1"),
        ('source,target,note\n1,2,"open\n2,3,x\n3,4,y\n', "line 2 has a stray quote"),
        ("source,target\n1,2\n#2,3\n", "line 3 has '#2'"),
        ("source,target\n1,2\n1.23457E+11,2\n", "a spreadsheet has rounded"),
        ("source,target,weight\n1,2,-1\n", "`weight=false`"),
        ("", "the file is empty"),
        ("# nothing\n\n", "has no rows"),
        ("source,target\n", "has a header but no rows"),
        ("source,target\n1,2\nZoë,2\n".encode("cp1252"), "line 3 is not utf-8 text"),
        ("source,target\n1,2\n".encode("utf-16"), "`encoding`"),
        ("source,target\n1,2\n".encode("utf-16-le"), "`encoding`"),
    ],
)
def test_bad_input_is_refused_with_the_file_and_the_line(write, refusal, content, expected):
    path = write(content)
    message = refusal(read_graph, path)
    assert message.startswith(str(path))
    assert expected in message


@pytest.mark.parametrize(("row", "problem"), [("5", "1 column"), ("5,6,-1", "'-1'")])
def test_line_numbers_hold_across_blocks(write, refusal, monkeypatch, row, problem):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 64)
    content = "# title\nsource,target,weight\n" + '1,"a\nb",1\n\n' * 100 + "1,2,1\n" * 200
    assert f"line 503 has {problem}" in refusal(read_graph, write(f"{content}{row}\n1,2,1\n"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_setting_reads_other_encodings(write, encoding):
    path = write("source,target\r\nZoë,Léa\r\n".encode(encoding))
    assert list(read_graph(path, encoding=encoding).ids) == ["Léa", "Zoë"]


@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("bz2", bz2.compress)])
def test_compressed_files_are_read_unless_truncated(write, edges_of, refusal, suffix, compress):
    packed = compress(b"1 2\n2 30\n30 1\n")
    assert edges_of(read_graph(write(packed, f"a.txt.{suffix}"))) == NUMBERS
    assert "cannot be read" in refusal(read_graph, write(packed[:-9], f"b.txt.{suffix}"))


def test_paths_may_hold_spaces_accents_and_brackets(write, edges_of):
    assert edges_of(read_graph(str(write("1,2\n", "appels d'été [mai] (2).csv")))) == {(1, 2): 1}


def test_an_endless_line_is_refused(write, refusal, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 64)
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 1000)
    assert "over 1,000 characters" in refusal(read_graph, write("1," * 1000))
