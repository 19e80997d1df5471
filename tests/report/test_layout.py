import html
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bench.browser import CHROMIUM, browse
from stone import Graph
from stone.report import render_report

WIDTHS = (390, 768, 900, 1024, 1280)
# The report allows no script, so a page around it does the measuring.
MEASURE = """<script>onload = () => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument, found = {};
  page.querySelectorAll("details").forEach(details => details.open = true);
  for (const width of %s) {
    frame.width = width;
    const cut = [...page.querySelectorAll("html, .panel, .sizes, table, figure, li")].filter(e =>
      e.scrollWidth > e.clientWidth + 1 ||
      (getComputedStyle(e).overflowY != "visible" && e.scrollHeight > e.clientHeight + 1));
    const sizes = [...page.querySelectorAll("svg text")].filter(e => e.checkVisibility())
      .map(e => parseFloat(getComputedStyle(e).fontSize) * e.getScreenCTM().a);
    found[width] = [cut.map(e => e.tagName + "." + e.className), Math.min(...sizes)];
  }
  document.body.textContent = JSON.stringify(found);
}</script>"""


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
@pytest.mark.parametrize("K", [3, 8, 16])
def test_nothing_is_cut_off_or_tiny_at_any_width(K, trade, invent_analysis, tmp_path):
    short, _ = trade
    ids = short.ids + "_with_a_very_long_id_that_has_no_spaces"
    source, target = short.edges()
    graph = Graph.from_edges(ids[source], ids[target], short.weights * 1e5, directed=True)
    graph = replace(graph, labels=np.arange(graph.num_nodes) % 20)
    analysis = invent_analysis(graph, K, lambda role: ["0-1-2-3-4", "0-1-0-2-0"])
    page = render_report(
        graph,
        analysis,
        {"dataset": ids[0], "files": ["roles.csv", "embeddings.parquet"], "seconds": {"walks": 1}},
        nodes=[graph.ids[0], analysis.roles.misfit.idxmax()],
        changes=analysis.changes(invent_analysis(graph.subgraph(np.arange(5, 440)), K)),
        predictions=pd.DataFrame({"label": ids[:20], "probability": 0.5}),
    )
    around = tmp_path / "around.html"
    frame = f'<meta charset="utf-8"><body><iframe srcdoc="{html.escape(page)}"></iframe>'
    around.write_text(frame + MEASURE % list(WIDTHS), encoding="utf-8")
    found = json.loads(re.search(r"<body>(.*)</body>", browse(around, "--dump-dom"), re.DOTALL)[1])
    assert {int(width): cut for width, (cut, _) in found.items()} == {width: [] for width in WIDTHS}
    assert min(smallest for _, smallest in found.values()) >= 10
