import shutil
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from stone import StoneError, StructuralTopics, as_graph, preset
from stone.pipeline import export, stages, tables
from stone.pipeline.keys import as_keys
from stone.report.embedding_map import lay_out

HOSTILE = ["007", "7", "NA", "=cmd()", "Zoë", " a ", "a\tb\nc", '"/><node id="x', "a&b", "]]>"]


def sheet(path):
    return pd.read_csv(path, dtype={"node": str}, keep_default_na=False).set_index("node")


def with_hub(edges, node="=n0"):
    fan = pd.DataFrame({"source": node, "target": [f"=n{n}" for n in range(40, 460, 5)]})
    return pd.concat([edges, fan], ignore_index=True)


def test_each_rule_covers_in_the_files_what_the_summary_says(run, edges):
    outcome = run("out", with_hub(edges))
    roles = outcome.analysis.roles
    topics, measured = list(roles.memberships), list(roles.measurements)
    parquet, spreadsheet = pd.read_parquet("out/roles.parquet"), sheet("out/roles.csv")
    assert list(parquet) == ["node", "role", *topics, *measured, "misfit"]
    assert list(spreadsheet) == ["role", "description", *topics, *measured, "misfit", "reason"]
    for number, role in roles.table.query("size > 0").iterrows():
        assert role["description"] in outcome.summary
        assert f"{role['rule']}  (true of {role['coverage']:.0%}" in outcome.summary
        for table in (parquet, spreadsheet):
            members = table[table["role"] == number]
            assert members.eval(role["rule"]).mean() == pytest.approx(role["coverage"])


def test_unusual_nodes_alone_have_a_reason(run, edges):
    unusual = run("out", with_hub(edges)).analysis.roles.unusual["reason"]
    reasons = sheet("out/roles.csv")["reason"]
    assert "=n0" in unusual
    assert reasons[reasons != ""].to_dict() == unusual.add_prefix("'").to_dict()


def test_role_links_count_every_edge(run, edges):
    run("out", edges, {"directed": True})
    links, role = pd.read_csv("out/role_links.csv"), pd.read_parquet("out/roles.parquet")
    ends = edges.apply(lambda end: end.map(role.set_index("node")["role"]))
    counted = links.query("edges > 0").set_index(["source_role", "target_role"])["edges"]
    assert counted.to_dict() == ends.value_counts().to_dict()


def test_since_needs_only_the_earlier_folder_and_uses_its_model(run, edges):
    may = run("may", pd.concat([edges, pd.DataFrame([["=n9", "@gone"]], columns=list(edges))]))
    Path("may.parquet").unlink()
    shutil.move("may", "moved")
    june = pd.concat([with_hub(edges), pd.DataFrame([["=n9", "+new"]], columns=list(edges))])
    outcome = run("june", june, since="moved", model=preset("graphstone"))
    assert outcome.metrics["changes"] == {"stayed": 460, "came": 1, "went": 1, "same_model": True}
    changes = sheet("june/changes.csv")
    assert changes.index[0] == "'=n0" and changes["reason"].iloc[0] in outcome.summary
    assert changes["status"].iloc[-2:].to_dict() == {"'+new": "came", "'@gone": "went"}
    sizes = pd.read_csv("june/role_sizes.csv")
    assert sizes["before"].tolist() == may.analysis.roles.table["size"].tolist()
    assert sizes["after"].tolist() == outcome.analysis.roles.table["size"].tolist()
    july = run("july", june, since="june", load="moved/model")
    assert july.metrics["changes"]["same_model"] and "Most changed" not in july.summary


def test_since_says_when_the_runs_do_not_share_a_model(run, edges):
    run("may", edges)
    own = {"model": preset("roles") | {"K": 2}, "given": frozenset({"load"})}
    assert "do not share a model" in run("june", with_hub(edges), since="may", **own).summary
    assert sheet("june/changes.csv").index[0] == "'=n0"


@pytest.mark.parametrize("directed", [False, True])
def test_since_refuses_a_graph_that_is_read_in_another_way(run, edges, directed):
    edges["amount"] = np.arange(len(edges)) % 7 + 1
    plain, weighted = {"directed": directed}, {"directed": directed, "weight": "amount"}
    run("plain", edges, plain)
    run("weighted", edges, weighted)
    assert run("alike", edges, weighted, since="weighted").metrics["changes"]["same_model"]
    for since, dataset, fix in [
        ("weighted", plain, "weight=COLUMN"),
        ("plain", weighted, "weight=false"),
        ("plain", {"directed": not directed}, f"directed={str(directed).lower()}"),
    ]:
        with pytest.raises(StoneError, match=f"do not compare.*{fix}"):
            run("june", edges, dataset, since=since)


def test_since_compares_graphs_whose_weights_are_all_equal(run, edges):
    run("may", edges.assign(weight=5))
    for weight in (5, np.arange(len(edges)) % 7 + 1):
        changes = run("june", edges.assign(weight=weight), since="may").metrics["changes"]
        assert (changes["came"], changes["went"]) == (0, 0)


def test_since_matches_integer_ids_with_the_same_ids_as_text(run):
    may = pd.DataFrame({"source": range(30), "target": range(1, 31)})
    run("may", may)
    june = pd.concat([may.astype(str), pd.DataFrame([["7", "007"]], columns=list(may))])
    counts = run("june", june, since="may").metrics["changes"]
    assert (counts["stayed"], counts["came"], counts["went"]) == (31, 1, 0)


def test_unlabelled_nodes_get_a_prediction_and_roles_no_link_score(run, edges, ring):
    classes = pd.Series(np.array(["=a", "@b", "c"])[ring.labels], [f"=n{n}" for n in ring.ids])
    classes = classes[ring.labels >= 0]
    classes[::2].rename_axis("node").rename("label").to_csv("labels.csv")
    Path("out").mkdir()
    Path("out/predictions.csv").write_text("mine")
    with pytest.raises(StoneError, match="did not write it"):
        run("out", edges, {"labels": "labels.csv"}, eval="paper")
    outcome = run("other", edges, {"labels": "labels.csv"}, eval="paper")
    assert set(outcome.metrics["scores"]) == {"classification_30", "classification_70"}
    predicted, hidden = sheet("other/predictions.csv")["label"], classes[1::2].add_prefix("'")
    assert len(predicted) == 460 - len(classes[::2]) and set(predicted) == {"'=a", "'@b", "c"}
    assert (predicted[hidden.index].str.lstrip("'") == hidden).mean() > 0.8


@pytest.fixture
def refuses(run, edges, monkeypatch):
    """After a first run in may/, check that a second is refused before any fit, at no loss."""
    run("may", edges)
    monkeypatch.setattr(stages, "analyse", None)

    def refuses(message, out, *arguments, **keys):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        with pytest.raises(StoneError, match=message):
            run(out, "may.parquet", *arguments, **keys)
        assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before

    return refuses


def test_a_run_never_replaces_its_input_or_a_users_note(refuses):
    refuses("is an input", "may", {"features": "may/embeddings.parquet"})
    refuses("is an input", "may", {"labels": "may/roles.csv"})
    refuses("is an input", "may", load="may/model")
    refuses("is an input", "may", since="may")
    with Path("may/roles.csv").open("a") as file:
        file.write("a note\n")
    refuses("roles.csv has changed", "may")


def test_a_question_that_cannot_be_answered_is_refused_first(refuses):
    refuses("'=n007', which is not in the graph", "june", nodes=["=n7", "=n007"])
    refuses("did you mean may", "june", since="may/model")
    pd.read_parquet("may/roles.parquet", columns=["node", "role"]).to_parquet("may/roles.parquet")
    refuses("no measurements", "june", since="may")
    Path("may/roles.parquet").write_text("cut")
    refuses("damaged", "june", since="may")


def test_a_rerun_removes_our_extra_files_and_keeps_a_users_of_the_same_name(run, edges):
    run("out", edges, export="gexf")
    Path("out/changes.csv").write_text("mine")
    run("out", edges)
    assert not Path("out/graph.gexf").exists() and Path("out/changes.csv").read_text() == "mine"


def test_a_typed_setting_without_effect_is_named(run, edges):
    model = preset("graphstone") | {"structure": False, "max_steps": 1, "K": 7, "dim": 8}
    typed = frozenset({"model.structure", "model.K", "model.dim"})
    notes = run("out", edges, model=model, given=typed).metrics["notes"]
    assert [n for n in notes if "effect" in n] == ["model.K has no effect here (structure=false)."]


def test_a_loaded_model_may_differ_from_todays_preset_and_says_so(run, edges):
    run("may", edges, model=preset("roles") | {"num_walks": 17})
    outcome = run("june", edges, load="may/model", given=frozenset({"model"}))
    assert "keeps its own num_walks=17" in outcome.summary
    with pytest.raises(StoneError, match="has encoder=None"):
        run("july", edges, load="may/model", model=preset("paper"), given=frozenset({"model"}))


def test_a_setting_is_named_by_its_key():
    text = "`features`, `header=true`, `K` and `seed`, but not `make build` or `amount`"
    rest = "dataset.header=true, model.K and seed, but not `make build` or `amount`"
    assert as_keys(text) == f"model.features, {rest}"
    assert as_keys(text, "dataset") == f"dataset.features, {rest}"


def test_every_text_in_a_spreadsheet_is_inert(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 1)
    index = pd.Index(["-5", "-a", " +1"], name="node")
    frame = pd.DataFrame({"=head": ["@x", None, "ok"], "number": [-1.5, np.nan, 2]}, index)
    tables.write_csv(tmp_path / "t.csv", frame, pd.Series(list("=a="), index, "category", "kind"))
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines() == [
        '"node","\'=head","number","kind"',
        '"-5","\'@x",-1.5,"\'="',
        '"\'-a",,,"a"',
        '"\' +1","ok",2,"\'="',
    ]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", ["graphml", "gexf"])
def test_an_export_opens_with_the_same_ids_edges_and_roles(run, monkeypatch, kind, directed):
    monkeypatch.setattr(export, "_VALUES_AT_ONCE", 5)
    source, target = [HOSTILE[0]] * 9 + HOSTILE[4:1:-1], HOSTILE[1:] + HOSTILE[5:8]
    edges = pd.DataFrame({"source": source, "target": target, "weight": np.arange(1, 13) / 4})
    roles = run("out", edges, {"directed": directed}, export=kind).analysis.roles
    opened = getattr(nx, f"read_{kind}")(f"out/graph.{kind}")
    assert opened.is_directed() == directed and opened.number_of_edges() == len(edges)
    assert [opened.edges[e]["weight"] for e in zip(source, target, strict=True)] == [*edges.weight]
    nodes = pd.DataFrame.from_dict(dict(opened.nodes), orient="index")
    assert nodes["role"].to_dict() == roles.role.to_dict()
    np.testing.assert_allclose(nodes[list(roles.measurements)], roles.measurements, rtol=1e-6)
    if kind == "graphml":
        other = igraph.Graph.Read_GraphML("out/graph.graphml")
        assert other.vs["name"] == sorted(HOSTILE) and other.vs["role"] == roles.role.tolist()
        assert sorted(other.es["weight"]) == [*edges.weight]


def test_an_id_with_control_characters_breaks_neither_xml_nor_the_terminal(run):
    edges = pd.DataFrame({"source": "a\x1b[2J", "target": ["a\\u001b[2J", "b", "c"]})
    outcome = run("out", edges, export="graphml", nodes=["a\x1b[2J"])
    assert len(nx.read_graphml("out/graph.graphml")) == 4
    assert "\x1b" not in outcome.summary and r"a\x1b[2J" in outcome.summary


def test_embeddings_that_wait_on_disk_give_the_files_of_those_in_memory(run, edges, monkeypatch):
    monkeypatch.setattr("stone.roles.documents._ROOTED_AT_ONCE", 100)
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 64 * 70)
    outcome, graph = run("out", edges), as_graph(edges)
    expected = StructuralTopics.load("out/model").analyse(graph)
    assert outcome.analysis.embeddings.shape == (460, 0)
    written = pd.read_parquet("out/embeddings.parquet").set_index("node")
    pd.testing.assert_frame_equal(written, expected.embeddings.loc[written.index], atol=1e-5)
    assert written.index.equals(graph.ids)
    caption = lay_out(written, outcome.analysis.roles.role.to_numpy()).caption
    assert "keeps" in caption and caption in Path("out/report.html").read_text("utf-8")
    assert sorted(path.name for path in Path().iterdir()) == ["out", "out.parquet"]
