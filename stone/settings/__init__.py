"""Every setting's default and range. It is light, so a bad one is refused before torch loads."""

from stone.settings.network import ROUND, NetworkSettings
from stone.settings.presets import config_folder, preset
from stone.settings.protocols import check_protocol
from stone.settings.topics import TopicSettings, settings_of

__all__ = [
    "ROUND",
    "NetworkSettings",
    "TopicSettings",
    "check_protocol",
    "config_folder",
    "preset",
    "settings_of",
]
