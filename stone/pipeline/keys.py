"""The package names a setting as Python does, in backticks. A run names it by its key."""

import re
from dataclasses import fields

import yaml

from stone.settings import NetworkSettings, config_folder

SHARED = ("seed", "threads", "device")  # top-level keys that are also settings of the model


def as_keys(text: str, first: str = "model") -> str:
    """Reword a message for the command. A name that both groups have goes to ``first``.

    >>> as_keys("set `weight=amount`, or lower `dim` and `threads`")
    'set dataset.weight=amount, or lower model.dim and threads'
    """

    def spelled(found: re.Match[str]) -> str:
        groups = [group for group, names in _groups().items() if found["name"] in names]
        if not groups:
            return found[0]
        group = first if first in groups else groups[0]
        return f"{group}.{found['setting']}".removeprefix(".")

    return re.sub(r"`(?P<setting>(?P<name>\w+)(=[^`]*)?)`", spelled, text)


def literal(text: str) -> str:
    """Escape a value so that a config does not read ``${…}`` in it as a reference."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _groups() -> dict[str, set[str]]:
    def keys(pattern: str) -> set[str]:
        paths = config_folder().glob(pattern)
        return {key for path in paths for key in yaml.safe_load(path.read_text(encoding="utf-8"))}

    return {
        "": keys("config.yaml") | {"dataset", "model"},
        "dataset": keys("dataset/*.yaml"),
        "model": {setting.name for setting in fields(NetworkSettings)} - set(SHARED),
    }
