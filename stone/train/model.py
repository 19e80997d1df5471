"""``GraphSTONE``: node embeddings from features and structural topics."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch

from stone.base import Estimator, State, prefixed, under
from stone.errors import StoneError
from stone.features.encoding import Encoding
from stone.features.inputs import InputMap, Inputs
from stone.features.scaling import scaling_from_format_1
from stone.features.shares import STRUCTURE_DIMS
from stone.features.sources import MOST_COLUMNS, PATTERN_BITS
from stone.graph import Graph
from stone.nn import MultiViewGCN, baseline_encoder
from stone.nn.encoder import Encoder
from stone.roles import Analysis, StructuralTopics
from stone.roles.analysis import node_frame
from stone.runtime.limits import require_memory
from stone.runtime.progress import log, stage
from stone.runtime.threads import resolve_threads
from stone.settings import NetworkSettings, TopicSettings, settings_of
from stone.train.blocks import Neighbourhoods
from stone.train.loop import infer, train, uses_full_batches


class GraphSTONE(NetworkSettings, Estimator):
    """A topic-weighted, two-view GCN, trained without labels, with or without node features.

    docs/settings.md lists the parameters. ``GraphSTONE(**stone.preset("paper"))`` is the paper's
    model; the other presets are its variants and the baselines.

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

    def transform(self, graph: Any) -> pd.DataFrame:
        """Each node's embedding, as (nodes, dim). The graph need not be the fitted one."""
        return self.analyse(graph).embeddings

    def fit_transform(self, graph: Any, y: None = None) -> pd.DataFrame:
        return self.fit_analyse(graph).embeddings

    def _fit(self, graph: Graph) -> Analysis:
        device = self._torch_device()
        self._require_memory(graph, uses_full_batches(graph, self))
        self._warn_of_unused(graph)
        self.topics_ = self._new_topics()
        structure = self.topics_.fit_analyse(graph) if self.topics_ else None
        seconds = dict(structure.seconds) if structure else {}
        with _torch_limits(self.threads):
            with stage("features", seconds):
                self._input_map, inputs = InputMap.fit(graph, structure, self)
                self._widths = [view.shape[1] for view in inputs.views]
            with stage("training", seconds):
                self._encoder = self._new_encoder().to(device)
                around = Neighbourhoods(graph, self.encoder, inputs.node_topics)
                self.losses_ = train(self._encoder, graph, around, inputs.views, self, device)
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
            around = Neighbourhoods(graph, self.encoder, inputs.node_topics)
            context = infer(self._encoder.to(device), around, inputs.views, self, device)
            self._encoder.cpu()
            values = np.hstack([context, *inputs.kept])
            values *= self.scale
        roles = structure.roles if structure else None
        return Analysis(node_frame(values, graph.ids, "dim"), roles, seconds)

    def _warn_of_unused(self, graph: Graph) -> None:
        """Name the changed settings that this graph gives nothing to do."""
        if self.fanout != NetworkSettings.fanout and uses_full_batches(graph, self):
            log.warning("fanout has no effect: this graph is small enough for full batches.")
        if self.own_share not in (0, NetworkSettings.own_share) and graph.features is None:
            log.warning("own_share has no effect: this graph has no features.")
        reads_given = graph.features is not None and self.features == "auto"
        if self.num_walks != NetworkSettings.num_walks and reads_given and not self.structure:
            log.warning("num_walks has no effect: this graph has features, and structure=false.")
        if graph.features is not None and self.features != "auto":
            log.warning("The graph's features are not used, since features=%s.", self.features)

    def _new_topics(self) -> StructuralTopics | None:
        if not self.structure:
            return None
        return StructuralTopics(**settings_of(self, TopicSettings)).set_params(dim=STRUCTURE_DIMS)

    def _new_encoder(self) -> Encoder:
        sizes = self.hidden, self._input_map.layout.context, self.layers
        with torch.random.fork_rng(devices=[]):  # leaves the caller's generator as it was
            torch.default_generator.manual_seed(int(self.seed))
            if self.encoder != "multiview":
                return baseline_encoder(self.encoder, self._widths[0], *sizes)
            return MultiViewGCN(
                self._widths,
                *sizes,
                aggregator=self.aggregator,
                scale_views=self.scale_views,
                skip=self.skip,
                start_smoothed=self.start == "smoothing",
            )

    def check_device(self) -> None:
        super().check_device()
        if self.device == "cuda" and not _torch_has_gpu():
            raise StoneError(
                f"device=cuda cannot train: torch {torch.__version__} cannot use this GPU; "
                "install a CUDA build of torch, or set device=auto"
            )

    def _torch_device(self) -> torch.device:
        wanted = self.device != "cpu" and self.encoder == "multiview"
        return torch.device("cuda" if wanted and _torch_has_gpu() else "cpu")

    def _require_memory(self, graph: Graph, training_whole: bool) -> None:
        raw = PATTERN_BITS if graph.features is None else graph.features.shape[1]
        width = max(self.dim, self.hidden)
        columns = 6 * width * (2 * self.layers if training_whole else 1)
        if self.reduce_to is not None:
            columns += 2 * min(raw, max(self.reduce_to, self.dim) + self.reduce_to)
        inputs = min(raw, MOST_COLUMNS) + self.layers * width
        parameters = 40.0 * inputs * (width + 2 * (self.reduce_to or 0))  # with Adam's state
        require_memory(
            parameters
            + 4.0 * graph.num_nodes * columns
            + (60 if training_whole else 8) * len(graph.indices),
            f"embedding {graph.num_nodes:,} nodes in {self.dim} dimensions",
            ("set batches=mini, " if training_whole else "") + "lower dim, or use model=roles",
        )

    def notes(self, graph: Graph) -> list[str]:
        """What the fitted model does to this graph's feature columns, in sentences."""
        encoding = self._input_map.encoding
        return encoding.report(graph) if encoding else []

    @classmethod
    def _from_format_1(
        cls, settings: dict[str, Any], learned: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> None:
        inputs = learned["inputs"]
        encoding = Encoding(inputs.pop("width"), inputs.pop("names"))
        inputs["encoding"] = encoding.state() if inputs["source"] == "given" else None
        if scaling := under("inputs.scaling", arrays):
            arrays |= prefixed("inputs.scaling", scaling_from_format_1(scaling))

    def _state(self) -> State:
        inputs, input_arrays = self._input_map.state()
        learned = {"inputs": inputs, "widths": self._widths, "losses": self.losses_}
        weights = {name: tensor.numpy() for name, tensor in self._encoder.state_dict().items()}
        arrays = prefixed("inputs", input_arrays) | prefixed("encoder", weights)
        if self.topics_:
            learned["topics"], topic_arrays = self.topics_._state()
            arrays |= prefixed("topics", topic_arrays)
        return learned, arrays

    def _restore(self, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._input_map = InputMap.restore(learned["inputs"], under("inputs", arrays))
        self._widths, self.losses_ = learned["widths"], learned["losses"]
        self._encoder = self._new_encoder()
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
    before = torch.get_num_threads()
    torch.set_num_threads(resolve_threads(threads))
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise StoneError("the GPU is out of memory; lower dim, or set device=cpu") from error
        if "can't allocate memory" in str(error) or "bad_alloc" in str(error):
            raise MemoryError from error
        raise
    finally:
        torch.set_num_threads(before)
