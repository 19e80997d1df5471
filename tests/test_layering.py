import ast
import re
import subprocess
import sys
from pathlib import Path

import stone

# A module may import from its own line only itself, and from any later line.
LAYERS = [
    "run",
    "pipeline",
    "report train",
    "features evaluate data",
    "roles nn",
    "base topic",
    "walk linalg",
    "graph",
    "runtime settings",
    "errors _core",
]
DEPTH = {name: depth for depth, line in enumerate(LAYERS) for name in line.split()}
PACKAGE = Path(stone.__file__).parent


def imports():
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}):
        owner = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        source = re.sub(r"if TYPE_CHECKING:\n(    .*\n)+", "", path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((owner, (start + alias.name).split(".")) for alias in node.names)


def test_imports_point_one_way():
    inner = {(owner, name[1]) for owner, name in imports() if name[0] == "stone" and name[1:]}
    assert len(inner) > 30
    assert {(a, b) for a, b in inner if a != b and DEPTH[a] >= DEPTH[b]} == set()


def test_only_the_entry_point_knows_hydra():
    assert {owner for owner, name in imports() if name[0] in ("hydra", "omegaconf")} == {"run"}


def test_roles_need_neither_torch_nor_dgl():
    script = """
import sys, stone
stone.StructuralTopics().fit(stone.load_dataset("ring"))
print({"torch", "dgl"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
