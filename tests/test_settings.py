from dataclasses import fields

import numpy as np
import pytest
from hydra import compose, initialize_config_dir

from stone import StoneError, preset, walk
from stone.pipeline.job import Job
from stone.settings import NetworkSettings, TopicSettings, config_folder, topics


@pytest.mark.parametrize(
    ("name", "kind"), [("roles", TopicSettings), ("graphstone", NetworkSettings)]
)
def test_the_configs_defaults_are_the_estimators(name, kind):
    with initialize_config_dir(str(config_folder()), version_base="1.3"):
        config = compose("config", [f"model={name}"])
    shared = {key: config[key] for key in ("seed", "threads", "device")}
    assert dict(config.model) | shared == {field.name: field.default for field in fields(kind)}
    assert all(getattr(Job(out=""), key) == config[key] for key in (*shared, "eval", "load"))


@pytest.mark.parametrize(
    "path", sorted((config_folder() / "model").iterdir()), ids=lambda p: p.stem
)
def test_python_and_hydra_read_a_preset_alike(path):
    with initialize_config_dir(str(config_folder()), version_base="1.3"):
        assert dict(compose("config", [f"model={path.stem}"]).model) == preset(path.stem)


def test_the_limits_are_the_kernels():
    assert (topics.MAX_LENGTH, topics.MAX_WALKS) == (walk.MAX_LENGTH, walk.MAX_WALKS)


@pytest.mark.parametrize("name", [field.name for field in fields(NetworkSettings)])
@pytest.mark.parametrize("value", [-2, "many", float("nan"), [1], 2**40])
def test_every_setting_refuses_nonsense_and_names_its_range(name, value):
    with pytest.raises(StoneError, match=rf"^{name} must be .+, got "):
        NetworkSettings(**{name: value}).check()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("graphstone", {"K": 0}, "from 1 to 200 or auto"),
        ("graphstone", {"K": True}, "whole number"),
        ("graphstone", {"length": 20}, "from 1 to 19"),
        ("graphstone", {"words": "patterns", "K": 5, "cooccurrence": "pairs"}, "independent words"),
        ("sage", {"device": "cuda"}, "CPU layers"),
    ],
)
def test_settings_that_cannot_work_are_refused(name, changes, message):
    with pytest.raises(StoneError, match=message):
        NetworkSettings(**preset(name) | changes).check()


@pytest.mark.parametrize("name", ["graphstone", "paper", "nf", "literal", "ablation_rw", "gcn"])
@pytest.mark.parametrize("changes", [{"structure": False}, {"layers": 1}, {"max_steps": 1}])
def test_a_presets_own_values_may_be_left_idle(name, changes):
    settings = NetworkSettings(**preset(name) | changes)
    assert settings.check() is settings


def test_numpy_numbers_are_accepted():
    assert TopicSettings(K=np.int64(3), degree_share=np.float32(0.5)).check().K == 3
