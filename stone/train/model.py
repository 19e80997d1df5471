"""``GraphSTONE``: node embeddings from features and structural topics."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch

from stone.base import Estimator, State, prefixed, under
from stone.errors import StoneError
from stone.features.format_1 import inputs_from_format_1
from stone.features.inputs import InputMap, Inputs
from stone.features.shares import STRUCTURE_DIMS
from stone.features.sources import MOST_COLUMNS, PATTERN_BITS
from stone.graph import Graph
from stone.linalg.axes import SAMPLE_SIZE, unit_rows
from stone.roles import Analysis, StructuralTopics
from stone.roles.analysis import node_frame
from stone.runtime.limits import require_memory
from stone.runtime.progress import log, stage
from stone.runtime.threads import torch_threads
from stone.settings import NetworkSettings, TopicSettings, settings_of
from stone.settings.docstrings import with_parameters_of
from stone.train.encoders import WIDEST_TRAINED, new_encoder, trained_encoder
from stone.train.inference import Sweeps
from stone.train.loop import training_threads, uses_full_batches


@with_parameters_of(StructuralTopics)
class GraphSTONE(NetworkSettings, Estimator[Analysis]):
    """Node embeddings from a topic-weighted, two-view GCN that is trained without labels.

    An embedding has two parts. The *context* is the network's output, which describes a node's
    surroundings. The *kept* part holds the node's own features, their mean at each hop, and its
    structure. The graph decides how much room each gets. ``GraphSTONE(**stone.preset("paper"))``
    is the paper's model; the other presets are its variants and the baselines.

    Parameters
    ----------
    encoder : str
        The network: the paper's two views, or a baseline made of DGL's own layers. A baseline runs
        on the CPU, and needs ``start="random"``, ``hidden_edges=0`` and ``smoothing=0``.
    structure : bool
        Whether to find roles, and give the network its structural view. Without them the topic
        settings have no effect, but for ``length`` and, with pattern bits, ``num_walks``.
    features : str
        What the network reads. "auto" is the graph's own features, or else "patterns": which walk
        patterns each node shows. "position" is where each node lies, and its model applies to no
        other graph. "random", "topics" and "degrees" are controls. Any but "auto" replaces the
        graph's own features.
    neighbours : str
        Whom a node of a directed graph hears from: in- and out-neighbours, or the latter alone.
        It has no effect on an undirected graph.
    feature_scaling : str
        "balanced" puts columns of any unit on one footing, and "rows" gives each row length one.
    reduce_to : int or None
        The network's inputs after reduction, and at least ``dim``. None reduces nothing, and needs
        ``start="random"`` and ``own_share=0``.
    start : str
        The untrained network: a linear feature view that averages over neighbours, or random
        weights with a ReLU between layers.
    hidden : int
        The width between layers. With ``start="smoothing"`` it is only the structural view's, and
        it has no effect on a single view of one layer.
    layers : int
        Graph layers in each view.
    aggregator : str
        "sum" adds up the weighted neighbours, and "mean" divides by the degree again, as the paper
        prints it. It has no effect on a baseline encoder.
    scale_views : bool
        Give each view's output length one before they are fused. No effect on a baseline encoder.
    skip : bool
        Add the feature view's output to the fused one. No effect on a baseline encoder.
    affinity_floor : float or None
        A constant added to the similarity of two nodes' roles, so that unlike neighbours still
        count. None is the paper's Eq. 3. No effect on a baseline encoder, or without ``structure``.
    own_share : float
        With ``structure_share``, the least share of the dimensions that the kept part gets. Zero
        leaves own features and hops out of it. It has no effect on a graph without features.
    structure_share : float
        Adds to that least share, which is a third or more on a graph without features. Zero leaves
        structure out of the kept part. No effect without ``structure``, or with positions.
    smoothing : int or "auto"
        Steps of averaging over neighbours after the network. "auto" takes from two, where
        neighbours' features are alike, to six.
    scale : float
        Multiplies the embedding, and so is the length of the context.
    window : int
        The most steps of a walk between the two nodes of a training pair.
    negatives : int
        The weight of random pairs against those of walks (q in Eq. 5).
    temperature : float or None
        Divides the cosine of a pair in the loss. None uses raw inner products.
    margin : float
        Is subtracted from that cosine.
    hidden_edges : float
        The share of edges that each step hides from the network, and asks it to predict.
    learning_rate : float
        Adam's. With ``start="smoothing"`` it is scaled by (64 / ``dim``)² above 64 dimensions,
        and only the leading 512 columns are trained.
    max_steps : int
        The most training steps. Zero leaves the network untrained.
    tolerance : float
        Training stops when 20 steps gain less than this share of all that was gained since the
        first 20. It has no effect unless ``max_steps`` is above 40.
    batches : str
        Whether a step sees the whole graph or sampled neighbourhoods. "auto" goes by its size.
    fanout : int
        Neighbours sampled for each node in a mini-batch. It has no effect on full batches.

    Attributes
    ----------
    topics_ : StructuralTopics or None
        The fitted topic model; None with ``structure=False``.
    losses_ : list of float
        Eq. 5 at each training step.

    Examples
    --------
    >>> from stone.data import load_dataset
    >>> model = GraphSTONE(K=3, dim=16, max_steps=5).fit(load_dataset("ring"))
    >>> model.transform(load_dataset("ring", n=5)).shape
    (115, 16)
    """

    topics_: StructuralTopics | None
    _centre: np.ndarray | None

    def devices(self) -> dict[str, tuple[str, str]]:
        if self.device == "cpu":
            network = "cpu", "it was asked for"
        elif self.encoder != "multiview":
            network = "cpu", f"{self.encoder} runs on DGL's own CPU layers"
        elif _torch_has_gpu():
            network = "cuda", f"torch {torch.__version__} can use this GPU"
        else:
            network = "cpu", f"torch {torch.__version__} finds no GPU that it can use"
        return super().devices() | {"network": network}

    def _role_table(self) -> pd.DataFrame | None:
        return self.topics_._role_table() if self.topics_ else None

    def _fit(self, graph: Graph) -> Analysis:
        device = self._torch_device()
        self._require_memory(graph, uses_full_batches(graph, self))
        self._warn_of_unused(graph)
        self.topics_, self._centre = self._new_topics(), None
        structure = self.topics_.fit_analyse(graph) if self.topics_ else None
        seconds = dict(structure.seconds) if structure else {}
        with _torch_limits(self.threads), stage("features", seconds):
            self._input_map, inputs = InputMap.fit(graph, structure, self)
            self._widths = [view.shape[1] for view in inputs.views]
        with _torch_limits(training_threads(inputs.graph, self)), stage("training", seconds):
            context = self._input_map.shares.context
            self._encoder, self.losses_ = trained_encoder(inputs, context, self, device)
        with _torch_limits(self.threads):
            return self._embed(graph, inputs, structure, seconds, device)

    def _analyse(self, graph: Graph) -> Analysis:
        device = self._torch_device()
        self._input_map.check(graph, self)
        self._require_memory(graph, training_whole=False)
        structure = None
        if self.topics_:
            structure = self.topics_.set_params(threads=self.threads, device=self.device).analyse(
                graph
            )
        seconds = dict(structure.seconds) if structure else {}
        with _torch_limits(self.threads):
            with stage("features", seconds):
                inputs = self._input_map.apply(graph, structure, self)
            return self._embed(graph, inputs, structure, seconds, device)

    def _embed(
        self,
        graph: Graph,
        inputs: Inputs,
        structure: Analysis | None,
        seconds: dict[str, float],
        device: torch.device,
    ) -> Analysis:
        with stage("embedding", seconds):
            sweeps = Sweeps(inputs, self.encoder, device)
            context = sweeps.encode(self._encoder.to(device), inputs.views)
            self._encoder.cpu()
            if self._centre is None:
                self._centre = self._usual_output(context, inputs.graph)
            context -= self._centre
            sweeps.smooth(context, self._input_map.shares.smoothing)
            if self.temperature is not None:
                unit_rows(context)
            del sweeps
            values = np.zeros((len(context), self.dim), np.float32)
            np.multiply(context, self.scale, out=values[:, : context.shape[1]])
            np.multiply(inputs.kept, self.scale, out=values[:, self._input_map.shares.context :])
        roles = structure.roles if structure else None
        return Analysis(node_frame(values, graph.ids, "dim"), roles, seconds)

    def _usual_output(self, outputs: np.ndarray, graph: Graph) -> np.ndarray:
        """What long smoothing would spread to every node, until it drowned their differences."""
        shares = self._input_map.shares
        weight = 1 - shares.likeness if shares.smoothing else 0
        return (weight * graph.degrees / len(graph.indices)).astype(np.float32) @ outputs

    def _warn_of_unused(self, graph: Graph) -> None:
        """Name the changed settings that this graph gives nothing to do."""
        if self.fanout != NetworkSettings.fanout and uses_full_batches(graph, self):
            log.warning("`fanout` has no effect: this graph is small enough for full batches.")
        if self.own_share not in (0, NetworkSettings.own_share) and graph.features is None:
            log.warning("`own_share` has no effect: this graph has no features.")
        reads_given = graph.features is not None and self.features == "auto"
        if self.num_walks != NetworkSettings.num_walks and reads_given and not self.structure:
            log.warning("`num_walks` has no effect: this graph has features, and no roles.")
        if graph.features is not None and self.features != "auto":
            log.warning("The graph's features are not used, since `features=%s`.", self.features)

    def _new_topics(self) -> StructuralTopics | None:
        if not self.structure:
            return None
        return StructuralTopics(**settings_of(self, TopicSettings)).set_params(dim=STRUCTURE_DIMS)

    def check_device(self) -> None:
        super().check_device()
        if self.device == "cuda" and not _torch_has_gpu():
            raise StoneError(
                f"device=cuda cannot train: torch {torch.__version__} cannot use this GPU; "
                "install a CUDA build of torch, or set device=auto"
            )

    def _torch_device(self) -> torch.device:
        return torch.device(self.devices()["network"][0])

    def _require_memory(self, graph: Graph, training_whole: bool) -> None:
        """Within a factor of two of the peaks measured on graphs of several shapes."""
        reads_given = graph.features is not None and self.features == "auto"
        raw = self.dim if self.features == "position" else PATTERN_BITS
        raw = graph.features.shape[1] if graph.features is not None and reads_given else raw
        width, entries = max(self.dim, self.hidden), len(graph.indices)
        if reads_given and self.own_share:  # the context is no wider than the features
            width = max(min(self.dim, raw), self.hidden)
        trained, copies = width, 12 * self.layers
        if self.start == "smoothing":
            trained, copies = min(width, max(WIDEST_TRAINED, self.hidden)), copies // 2
        columns = max(4 * width, copies * trained * training_whole)
        columns += 3 * max(self.dim - width, 0)
        sampled = min(graph.num_nodes, SAMPLE_SIZE) * (2 * width + 100)
        if self.reduce_to is not None:
            columns += min(raw, 2 * max(self.reduce_to, self.dim) + self.reduce_to)
        if reads_given and isinstance(graph.features, np.ndarray):  # scaled a block at a time
            sampled += min(graph.num_nodes, SAMPLE_SIZE) * raw
        inputs = min(raw, MOST_COLUMNS) + self.layers * width
        parameters = 40.0 * inputs * (trained + 2 * (self.reduce_to or 0))  # with Adam's state
        per_entry = (60 if training_whole else 30) + 20 * graph.directed
        require_memory(
            parameters + 4.0 * (graph.num_nodes * columns + sampled) + per_entry * entries,
            f"embedding {graph.num_nodes:,} nodes in {self.dim} dimensions",
            ("set `batches=mini`, " if training_whole else "") + "lower `dim`, or find roles alone",
        )

    def notes(self, graph: Graph) -> list[str]:
        """What the fitted model does to this graph's feature columns, in sentences."""
        encoding = self._input_map.encoding
        return encoding.report(graph) if encoding else []

    @classmethod
    def _from_format_1(
        cls, settings: dict[str, Any], learned: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> None:
        settings["neighbours"] = "out"
        inputs, topics = under("inputs", arrays), under("topics", arrays)
        weights = prefixed("encoder", under("encoder", arrays))
        inputs_from_format_1(settings, learned["inputs"], inputs)
        if settings["structure"]:
            StructuralTopics._from_format_1(settings, learned["topics"], topics)
        arrays.clear()
        arrays |= weights | prefixed("inputs", inputs) | prefixed("topics", topics)
        arrays["centre"] = np.zeros(learned["inputs"]["shares"]["context"], np.float32)

    def _state(self) -> State:
        inputs, input_arrays = self._input_map.state()
        learned = {"inputs": inputs, "widths": self._widths, "losses": self.losses_}
        weights = {name: tensor.numpy() for name, tensor in self._encoder.state_dict().items()}
        arrays = prefixed("inputs", input_arrays) | prefixed("encoder", weights)
        arrays["centre"] = np.asarray(self._centre)
        if self.topics_:
            learned["topics"], topic_arrays = self.topics_._state()
            arrays |= prefixed("topics", topic_arrays)
        return learned, arrays

    def _restore(self, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._input_map = InputMap.restore(learned["inputs"], under("inputs", arrays))
        self._widths, self.losses_ = learned["widths"], learned["losses"]
        self._centre = centre = arrays["centre"]
        with _torch_limits(self.threads):
            self._encoder = new_encoder(self._widths, len(centre), self)
            weights = under("encoder", arrays)
            self._encoder.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        self.topics_ = self._new_topics()
        if self.topics_:
            self.topics_._mark_fitted(self.directed_)
            self.topics_._restore(learned["topics"], under("topics", arrays))


def _torch_has_gpu() -> bool:
    """``is_available`` is also true of a GPU that is full, or that this torch has no code for."""
    try:
        return torch.cuda.is_available() and bool(torch.ones(1, device="cuda").sum())
    except RuntimeError:
        return False


@contextmanager
def _torch_limits(threads: int | None) -> Iterator[None]:
    """Use this many threads, and report a failed allocation as Python does."""
    try:
        with torch_threads(threads):
            yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise StoneError(
                "the GPU is out of memory; lower `dim`, or set `device=cpu`"
            ) from error
        if "can't allocate memory" in str(error) or "bad_alloc" in str(error):
            raise MemoryError from error
        raise
