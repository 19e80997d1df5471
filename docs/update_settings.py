"""Rewrite the tables of settings.md from the estimators: ``python docs/update_settings.py``."""

import json
import re
from dataclasses import Field, fields
from pathlib import Path

from stone import GraphSTONE, StructuralTopics
from stone.settings.docstrings import parameter_entries

PAGE = Path(__file__).with_name("settings.md")
TOP_LEVEL = ("seed", "threads", "device")  # the command takes these without "model."


def row(setting: Field, entry: str) -> str:
    default = json.dumps(setting.default).strip('"')
    meaning = " ".join(entry.partition("\n")[2].split()).replace("``", "`").replace("|", r"\|")
    allowed = setting.metadata["allowed"].removeprefix("one of ")
    return f"| `{setting.name}` | {default} | {allowed} | {meaning} |"


def table(heading: str, settings: list[Field], entries: dict[str, str]) -> str:
    rows = [row(setting, entries.get(setting.name, "")) for setting in settings]
    return "\n".join([f"| {heading} | default | values | meaning |", "| --- " * 4 + "|", *rows])


def current_page() -> str:
    topic, network = parameter_entries(StructuralTopics), parameter_entries(GraphSTONE)
    shared = fields(StructuralTopics)
    own = [
        setting
        for setting in fields(GraphSTONE)
        if setting not in shared or network.get(setting.name) not in (None, topic.get(setting.name))
    ]
    tables = {
        "run settings": table("key", [s for s in shared if s.name in TOP_LEVEL], topic),
        "topic settings": table("`model.`", [s for s in shared if s.name not in TOP_LEVEL], topic),
        "network settings": table("`model.`", own, network),
    }
    return re.sub(
        r"(<!-- ([a-z]+ settings) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{tables[found[2]]}\n{found[3]}",
        PAGE.read_text(encoding="utf-8"),
        flags=re.S,
    )


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
