"""One graph, as many tools export it. Each file gives that graph, or a message whose fix does."""

import re

import networkx as nx
import numpy as np
import pytest

from stone.data import read_graph
from stone.errors import StoneError

ENDS_2_3, ENDS_1_3 = "source=2 target=3", "source=1 target=3"

# The top of a file, a row of it, and the settings that it needs. In a row, u and v are the ends as
# numbers from 1, a and b as names, k is the row's number, w a small number, x a fraction, t a Unix
# time, d a date and r a relation.
TABLES = {
    "neo4j import": (":START_ID,since:int,:END_ID,:TYPE", "{u},{w},{v},{r}", ""),
    "neo4j id space": (":START_ID(Person),:END_ID(Person),:TYPE", "{u},{v},KNOWS", ""),
    "neo4j query": ("a.name,type(r),b.name", "{a},{r},{b}", ""),
    "neo4j query n m": ("n.name,m.name,r.since", "{a},{b},{t}", ""),
    "neo4j apoc": (
        '"_id","_labels","name","_start","_end","_type"\n"0",":Person","x",,,',
        ',,,"{u}","{v}","{r}"',
        "",
    ),
    "cytoscape": (
        "SUID,interaction,name,shared interaction,shared name",
        "{k},pp,{a} (pp) {b},pp,{a} (pp) {b}",
        "",
    ),
    "mail": ("id,date,sender,recipient,subject", "{k},{d},{a},{b},About {k}", ""),
    "years": ("name1,name2,from,to", "{a},{b},199{w},200{w}", "source=name1 target=name2"),
    "typed ends": ("", "{a},{b},gene,drug", ""),
    "regulators": ("TF\tTarget\tMode", "{a}\t{b}\t{r}", ""),
    "gephi": ("Source,Target,Type,Id,Label,timeset,Weight", "{u},{v},Undirected,{k},,,1.0", ""),
    "string links": ("protein1 protein2 combined_score", "{a} {b} {w}00", ""),
    "string export": (
        "#node1\tnode2\tnode1_string_id\tnode2_string_id\tcoexpression\tcombined_score",
        "{a}\t{b}\t9606.P{u}\t9606.P{v}\t0\t{x}",
        "",
    ),
    "biogrid": (
        "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\t"
        "Official Symbol Interactor A\tOfficial Symbol Interactor B\tSynonyms A\tScore",
        "{k}\t{u}\t{v}\t{a}\t{b}\tx|{a}\t-",
        ENDS_2_3,
    ),
    "mitab": ("#ID(s) interactor A\tID(s) interactor B\tMethod\tType", "{a}\t{b}\tx|y\t{r}", ""),
    "snap": ("# Directed graph: x.txt\n# Nodes: 9\n# FromNodeId\tToNodeId", "{u}\t{v}", ""),
    "snap temporal": ("", "{u} {v} {t}", ""),
    "snap bitcoin": ("", "{u},{v},-{w},{t}.5", ""),
    "snap reddit": (
        "SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPOST_ID\tTIMESTAMP",
        "{a}\t{b}\tp{k}\t{d}",
        "",
    ),
    "snap musae": ("numeric_id_1,numeric_id_2", "{u},{v}", ""),
    "konect": ("% asym positive\n% {m} {n} {n}", "{u} {v} 1 {t}", ""),
    "network repository": ("% a graph", "{u},{v},{x}", ""),
    "r write.csv": ('"","from","to"', '"{k}","{a}","{b}"', ""),
    "r write.csv2": ('"";"from";"to";"cost"', '"{k}";"{a}";"{b}";{w},5', ""),
    "r unnamed": ('"","V1","V2","V3"', '"{k}",{u},{v},{w}', ""),
    "r write.table": ('"from" "to"', '"{k}" "{a}" "{b}"', ""),
    "r write.table of numbers": ('"V1" "V2"', '"{k}" {u} {v}', ""),
    "r unquoted": ("from\tto", "{k}\t{u}\t{v}", ""),
    "r row names only": ("", '"{k}" "{a}" "{b}"', ENDS_2_3),
    "pandas numbers over text": ("0,1", "{a},{b}", ""),
    "pandas numbers over floats": ("0,1,2", "{u},{v},{x}", ""),
    "pandas numbers and index": (",0,1,2", "{k},{u},{v},{w}", ""),
    "pandas index only": ("", "{k},{u},{v}", ENDS_2_3),
    "pandas floats": ("source,target", "{u},{v}.0", ""),
    "numpy savetxt": ("", "{u:.18e} {v:.18e} {x:.18e}", ""),
    "spark unnamed": ("_c0,_c1,_c2", "{a},{b},{r}", ""),
    "sociopatterns": ("", "{t}\t{u}\t{v}\t{w}A\t{w}B", ENDS_2_3),
    "sociopatterns seconds": ("", "{k}020 {u} {v}", ENDS_2_3),
    "sociopatterns header": ("t,i,j", "{k}0,{u},{v}", ""),
    "multiplex": ("", "{w} {u} {v} 1", ENDS_2_3),
    "triples": ("", "{a}\t{r}\t{b}", ENDS_1_3),
    "triples of numbers": ("", "{u}\t{w}\t{v}", ENDS_1_3),
    "triples with dates": ("", "{a}\t{r}\t{b}\t{d}", ENDS_1_3),
    "triples, relation last": ("", "{a}\t{b}\t{r}", ""),
    "triples, relation first": ("", "{r},{a},{b}", ENDS_2_3),
    "triples header": ("head\trelation\ttail", "{a}\t{r}\t{b}", ""),
    "triples rdf": ("subject,predicate,object", "{a},{r},{b}", ""),
    "arrows": ("", "{a} -> {b}", ENDS_1_3),
    "payments": ("txn_id,timestamp,from_account,to_account,amount", "{k},{t},{u},{v},{x}", ""),
    "payments, payer": ("id,date,payer,payee,amount,currency", "{k},{d},{a},{b},{x},EUR", ""),
    "paysim": ("step,type,amount,nameOrig,oldbalanceOrg,nameDest", "{w},{r},{x},{a},{x},{b}", ""),
    "banks and accounts": (
        "Timestamp,From Bank,Account,To Bank,Account,Amount",
        "{d},{w},{a},{w},{b},{x}",
        "source=3 target=5",
    ),
    "elliptic": ("txId1,txId2", "{u},{v}", ""),
    "ethereum": ("hash,block_number,from_address,to_address,value", "0x{k},{t},{a},{b},{w}", ""),
    "flows": ("ts,src_ip,src_port,dst_ip,dst_port", "{t},{a},{k},{b},{w}", ""),
    "trips": ("start_time,end_time,start_station_id,end_station_id", "{d},{d},{u},{v}", ""),
    "log with ids": ("", "T{k},{a},{b},{x}", ENDS_2_3),
    "log with dates": ("", "{d},{u},{v},{x}", ENDS_2_3),
    "log with both": ("", "{k},{d},{a},{b},{x}", "source=3 target=4"),
    "log with times of day": ("", "{d} 10:00:00 {u} {v}", "source=3 target=4"),
    "weight first": ("", "{x} {u} {v}", ENDS_2_3),
    "two times": ("", "{u} {v} {k} {k}", ""),
    "small weights": ("", "{u} {v} {w}", ""),
    "letters": ("u,v,w", "{u},{v},{w}", ""),
    "start and end": ("i,j,start,end", "{u},{v},{k},{k}", ""),
    "unknown words": ("hero,villain,scenes", "{a},{b},{w}", ""),
    "unknown words and a time": ("wer,wen,date", "{u},{v},{d}", ""),
    "other language": ("Datum;Sender;Empfänger;Betrag", "{d};{a};{b};{w},50", ""),
    "relatives": ("employee_id,manager_id", "{u},{v}", ""),
    "a verb": ("user,follows", "{u},{v}", ""),
    "like a weight": ("v,w", "{u},{v}", ""),
    "relatives by name": ("parent,child", "{a},{b}", ""),
    "provenance": ("gene_a,gene_b,source", "{a},{b},{r}", ""),
    "titles": (
        "Calls from May,,\nby the first user,,\n,,\ncaller,callee,minutes",
        "{a},{b},{w}",
        "",
    ),
    "size line": ("{n} {m}", "{u} {v}", "header=true"),
    "size line, edges first": ("{m} {n}", "{u} {v}", "header=true"),
    "size line over weights": ("{n} {m}", "{u} {v} {w}", "header=true"),
    "size line of three": ("{n} {n} {m}", "{u} {v}", "header=true"),
    "size line of three over weights": ("{n} {n} {m}", "{u} {v} {w}", "header=true"),
    "sizes on two lines": ("{n}\n{m}", "{u} {v}", "header=true"),
    "count of triples": ("{m}", "{u} {v} {w}", "header=true"),
    "dimacs": ("c a graph\nc\np edge {n} {m}", "e {u} {v}", ""),
    "dimacs roads": ("c 9th challenge\np sp {n} {m}\nc arcs", "a {u} {v} 1", ""),
    "pace": ("p tw {n} {m}", "{u} {v}", ""),
    "ucinet edges": ("DL n={n}\nformat = edgelist1\ndata:", "{u} {v}", ""),
    "ucinet names": ("dl N = {n} format=edgelist1\nlabels embedded:\ndata:", "{a} {b} 1", ""),
    "no banner.mtx": ("%% a graph\n{n} {n} {m}", "{u} {v}", ""),
    "short banner.mtx": (
        "%MatrixMarket matrix coordinate pattern symmetric\n{n} {n} {m}",
        "{v} {u}",
        "",
    ),
    "only edges.mtx": ("", "{u} {v}", "format=edges"),
    "one each.sif": ("", "{a}\t{r}\t{b}", ""),
    "relations.net": ('*Vertices {n}\n*Arcs :1 "likes"\n% first', "1: {u} {v} 1 [1-3]", ""),
    "spark.json": ("", '{{"src":{u},"dst":{v},"t":{t}}}', ""),
    "apoc.jsonl": (
        "",
        '{{"type":"relationship","id":"{k}","start":{{"id":"{u}"}},"end":{{"id":"{v}"}}}}',
        "",
    ),
}
# A row for each node. u is its number and a its name; {us} and {names} are its neighbours', and
# {row} is its row of the matrix. In the top, {us} and {names} are all nodes.
LISTS = {
    "adjacency": ("", "{u} {us}", " ", "format=adjacency"),
    "adjacency of names": ("", "{a};{names}", ";", "format=adjacency"),
    "adjacency, padded": ("", "{a},{names}{padding}", ",", "format=adjacency"),
    "adjacency with colons": ("", "{a}: {names}", ", ", "format=adjacency"),
    "adjacency, two marks": ("", "{u} {us}", ",", "format=adjacency"),
    "adjacency in a cell": ("", "{u}\t{us}", ",", "format=adjacency"),
    "adjacency in quotes": ("user,friends", '{a},"{names}"', ", ", "format=adjacency"),
    "adjacency as lists": ("node,neighbors", '{u},"[{us}]"', ", ", "format=adjacency"),
    "networkx.adjlist": ("#export.py\n# GMT Mon\n# ", "{u} {us}", " ", ""),
    "several.sif": ("", "{a} pp {names}", " ", ""),
    "sif as text": ("", "{a} pp {names}", " ", "format=sif"),
    "metis": ("% a graph\n{n} {m}", "{us}", " ", "format=metis"),
    "ucinet lists": ("dl n={n} format=nodelist1\ndata:", "{u} {us}", " ", ""),
    "ucinet matrix": ("DL\nN={n}\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nDATA:", " {row}", " ", ""),
    "ucinet labels": ("dl n={n}\nlabels:\n{names}\ndata:", "{row}", ",", ""),
    "ucinet embedded": ("dl n={n}\nlabels embedded\ndata:\n{names}", "{a} {row}", " ", ""),
    "pajek lists.net": ("*Vertices {n}\n*Edgeslist", "{u} {us}", " ", ""),
    "pajek matrix.net": ("*Vertices {n}\n*Matrix", "{row}", " ", ""),
    "matrix from 0": ("", "{row}", " ", "format=matrix"),
    "matrix of pandas": (",{us}", "{u},{row}", ",", ""),
    "matrix of gephi": (";{names}", "{a};{row}", ";", ""),
    "matrix with a corner": ("name,{names}", "{a},{row}", ",", ""),
    "matrix under a title": ("Who knows whom\n\n,{names}", "{a},{row}", ",", ""),
    "matrix of write.table": ("{names}", "{a} {row}", " ", ""),
    "matrix, names on top": ("{names}", "{row}", ",", "format=matrix"),
    "matrix, names at the side": ("", "{a},{row}", ",", "format=matrix"),
    "matrix with made-up columns": (",{made_up}", "{a},{row}", ",", "format=matrix"),
}
GRAPHS = {
    "small": nx.barabasi_albert_graph(30, 2, seed=1),
    "beyond the sample": nx.powerlaw_cluster_graph(260, 3, 0.3, seed=2),
}


def name_of(node):
    return "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(node)).title()


def table_text(graph, top, row, shuffled):
    rng = np.random.default_rng(0)
    edges = rng.permutation(graph.edges).tolist() if shuffled else sorted(graph.edges)
    rows = [
        row.format(
            **{"u": u + 1, "v": v + 1, "a": name_of(u), "b": name_of(v), "k": k},
            **{"w": rng.integers(1, 4), "x": rng.integers(1, 999) / 8 + 0.01, "t": 1714521600 + k},
            **{"d": f"2024-05-{k % 28 + 1:02}", "r": rng.choice(["likes", "works_with"])},
        )
        for k, (u, v) in enumerate(edges, 1)
    ]
    return "\n".join([top.format(n=len(graph), m=len(edges)), *rows]).lstrip() + "\n"


def list_text(graph, top, row, mark):
    def listed(nodes):
        return {"us": mark.join(str(u + 1) for u in nodes), "names": mark.join(map(name_of, nodes))}

    nodes, most = sorted(graph), max(dict(graph.degree).values())
    matrix = nx.to_numpy_array(graph, nodes, int)
    rows = [
        row.format(
            **{"u": u + 1, "a": name_of(u), "padding": mark * (most - len(graph[u]))},
            **listed(graph[u]),
            row=mark.join(map(str, matrix[u].tolist())),
        )
        for u in nodes
    ]
    made_up = mark.join(f"V{u + 1}" for u in nodes)
    top = top.format(n=len(graph), m=len(graph.edges), made_up=made_up, **listed(nodes))
    return top + "\n" * bool(top) + "\n".join(rows) + "\n"


def check(path, graph, fix, first_id=1):
    settings = {}
    if fix:
        with pytest.raises(StoneError) as caught:
            read_graph(path)
        for setting in fix.split():
            assert f"`{setting}`" in str(caught.value)
            key, value = setting.split("=")
            settings[key] = True if value == "true" else value
    read = read_graph(path, **settings)
    node_of = {name: u for u in graph for name in (u + first_id, name_of(u))}
    nodes = np.array([node_of[name] for name in read.ids])
    assert len(nodes) == len(graph)
    assert read.weights is None
    found = zip(*(nodes[ends] for ends in read.edges()), strict=True)
    assert set(map(frozenset, found)) == set(map(frozenset, graph.edges))


def file_name(case):
    return "g" + "".join(re.findall(r"\.(?:mtx|sif|net|jsonl?|adjlist)$", case) or [".txt"])


@pytest.mark.parametrize("size", GRAPHS)
@pytest.mark.parametrize("case", TABLES)
def test_a_table_gives_its_graph_or_the_whole_fix(write, case, size):
    top, row, fix = TABLES[case]
    text = table_text(GRAPHS[size], top, row, shuffled=size != "small")
    check(write(text, file_name(case)), GRAPHS[size], fix)


@pytest.mark.parametrize("size", GRAPHS)
@pytest.mark.parametrize("case", LISTS)
def test_a_row_for_each_node_gives_its_graph_or_the_whole_fix(write, case, size):
    top, row, mark, fix = LISTS[case]
    path = write(list_text(GRAPHS[size], top, row, mark), file_name(case))
    check(path, GRAPHS[size], fix, first_id=0 if "from 0" in case else 1)
