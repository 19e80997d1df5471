"""How well each role's rule picks out its members, under default settings."""

from collections.abc import Iterator

from bench.tables import markdown
from stone import Graph, StructuralTopics, load_dataset, read_graph
from stone.data.datasets.download import data_folder
from stone.data.datasets.named import LOADERS

DIRECTED_FILES = ("foodweb-baydry.konect", "polblogs.gml", "wiki-Vote.txt")


def table(seed: int, quick: bool) -> str:
    rows = []
    for name, graph in real_graphs(quick):
        roles = StructuralTopics(seed=seed).fit(graph).describe().query("size > 0")
        coverage, precision = roles["coverage"], roles["precision"]
        f1 = 2 * coverage * precision / (coverage + precision)
        rows.append([f"`{name}`", len(roles), f"{coverage.min():.2f}", f"{f1.mean():.2f}"])
    return markdown(["graph", "roles", "lowest coverage", "mean F1"], rows)


def real_graphs(quick: bool) -> Iterator[tuple[str, Graph]]:
    """Every named set, and any files in the data folder's ``formats``."""
    for name in ["ring"] if quick else (name for name in LOADERS if name != "file"):
        yield name, load_dataset(name)
    for path in [] if quick else sorted(data_folder().glob("formats/*")):
        yield path.name, read_graph(path, directed=path.name in DIRECTED_FILES)
