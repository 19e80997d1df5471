import ast
import re
import subprocess
import sys
from pathlib import Path

import stone

PACKAGE = Path(stone.__file__).parent
PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| (\d) \| `([\w./]+)` \|", PAGE, re.M)
LEVEL = {Path(name).stem: int(level) for level, name in ROWS} | {"_core": 8}
WITHIN_A_LEVEL = {("run", "pipeline"), ("roles", "base"), ("linalg", "graph")}


def imports():
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}):
        owner = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        source = re.sub(r"if TYPE_CHECKING:\n(    .*\n)+", "", path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((owner, (start + alias.name).split(".")) for alias in node.names)


def test_the_architecture_page_has_a_row_for_each_folder_and_module():
    folders = [f"{path.parent.name}/" for path in PACKAGE.glob("*/__init__.py")]
    modules = [path.name for path in PACKAGE.glob("[!_]*.py")]
    assert sorted(name for _, name in ROWS) == sorted(folders + modules)


def test_imports_point_one_way():
    inner = {(owner, name[1]) for owner, name in imports() if name[0] == "stone" and name[1:]}
    assert len(inner) > 30
    not_down = {(a, b) for a, b in inner if b not in (a, "errors") and LEVEL[a] >= LEVEL[b]}
    assert not_down == WITHIN_A_LEVEL


def test_torch_is_imported_where_the_page_says():
    owners = {owner for owner, name in imports() if name[0] in ("torch", "dgl")}
    assert owners == {"nn", "train", "runtime"}


def test_only_the_entry_point_knows_hydra():
    assert {owner for owner, name in imports() if name[0] in ("hydra", "omegaconf")} == {"run"}


def test_code_below_the_pipeline_names_no_setting_by_its_hydra_key():
    paths = set(PACKAGE.rglob("*.py")) - {PACKAGE / "run.py", *PACKAGE.glob("pipeline/*.py")}
    texts = [
        node.value
        for path in paths
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    keyed = re.compile(r"\bdataset(=|\.[a-z{])|\bdataset\.$|\bmodel\.\w+=")
    assert len(texts) > 1000 and not list(filter(keyed.search, texts))


def test_roles_need_neither_torch_nor_dgl():
    script = """
import sys, stone
stone.StructuralTopics().fit(stone.load_dataset("ring"))
print({"torch", "dgl"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
