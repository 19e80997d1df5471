import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import stone
from stone.roles.analysis import Analysis, node_frame
from stone.roles.describe import Descriptions
from stone.roles.measure import measure


@pytest.fixture(scope="session")
def ring():
    graph = stone.load_dataset("ring")
    return graph, stone.StructuralTopics(K=4).fit_analyse(graph)


@pytest.fixture(scope="session")
def invent_analysis():
    """Return a function that deals a graph's nodes into K roles, without fitting anything."""

    def invent(graph, K, patterns=lambda role: ["0-1-0"], role=None):
        n, ids, random = graph.num_nodes, graph.ids, np.random.default_rng(0)
        role = np.arange(n) % K if role is None else role
        words = pd.DataFrame({"patterns": [patterns(number) for number in range(K)]})
        words.insert(0, "anchor", words["patterns"].str[0])
        even = np.broadcast_to(np.float32(1 / K), (n, K))
        measured = pd.DataFrame(measure(graph, threads=1, num_walks=1), graph.ids)
        roles = Descriptions.fit(measured, role, K).apply(graph, measured, role, even, even, words)
        return Analysis(node_frame(random.random((n, 3), np.float32), ids, "dim"), roles)

    return invent


@pytest.fixture(scope="session")
def trade(invent_analysis):
    """Customers (role 0) whom firms (2) pay and who pay shops (1), and three odd customers."""
    random = np.random.default_rng(0)
    rows = [(f"firm{c % 20}", f"c{c}", 2000) for c in range(400)]
    rows += [(f"c{c}", f"shop{(c + 7 * i) % 30}", 40) for c in range(400) for i in range(3)]
    rows += [(f"c{c}", f"mule{c % 3}", 900) for c in range(90)]
    source, target, amount = zip(*rows, strict=True)
    weights = amount * random.uniform(0.9, 1.1, len(rows))
    graph = stone.Graph.from_edges(source, target, weights, directed=True)
    role = graph.ids.str.startswith("shop") + 2 * graph.ids.str.startswith("firm")
    return graph, invent_analysis(graph, 3, role=role)


class Page(HTMLParser):
    """A page as a browser reads it."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self.pieces = html, [], [], []
        self.feed(re.sub(r"<style>.*</style>", "", html, flags=re.DOTALL))
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.pieces.append(data)

    def within(self, name):
        """The text of the element with this id, without its drawings."""
        element = re.search(rf'<(\w+)[^>]* id="{name}".*?</\1>', self.html, re.DOTALL)[0]
        return Page(re.sub(r"<svg.*?</svg>", "", element, flags=re.DOTALL)).text


@pytest.fixture(scope="session")
def read():
    return Page
