import json

import numpy as np
import pytest

from stone import StoneError, StructuralTopics
from stone.runtime import store


@pytest.mark.parametrize("name", ["model.json", "arrays.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "altered", "missing"])
def test_a_damaged_model_is_detected(tmp_path, name, damage):
    store.write_model(tmp_path / "m", {"K": 11111}, {"x": np.full(9, 0x31, np.uint8)})
    path = tmp_path / "m" / name
    data = path.read_bytes()
    path.write_bytes(data[:-3] if damage == "cut" else data.replace(b"11111", b"11211"))
    if damage == "missing":
        path.unlink()
    with pytest.raises(StoneError, match=r"incomplete or altered|not a saved model"):
        store.read_model(tmp_path / "m")


def test_a_newer_format_and_another_class_are_named(tmp_path):
    store.write_model(tmp_path / "m", {"class": "GraphSTONE"}, {})
    with pytest.raises(StoneError, match=r"stone\.GraphSTONE\.load"):
        StructuralTopics.load(tmp_path / "m")
    path = tmp_path / "m" / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(StoneError, match="upgrade graphstone"):
        store.read_model(tmp_path / "m")
