"""The named models in ``conf/model``."""

from pathlib import Path
from typing import Any

from stone.errors import StoneError


def config_folder() -> Path:
    """``conf/``: inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def _presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted((config_folder() / "model").glob("*.yaml"))}


def preset(name: str) -> dict[str, Any]:
    """The settings of ``model=name``, as in ``GraphSTONE(**preset("paper"))``."""
    import yaml

    files = _presets()
    if name not in files:
        raise StoneError(f"model must be one of {', '.join(files)}, got {name!r}")
    own = yaml.safe_load(files[name].read_text(encoding="utf-8"))
    parents = [preset(parent) for parent in own.pop("defaults", []) if parent != "_self_"]
    return {key: value for layer in (*parents, own) for key, value in layer.items()}
