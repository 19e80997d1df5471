"""What a table's column names say: which hold the endpoints, the weight or a node's id."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from stone.errors import StoneError
from stone.graph.options import Column


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


KEY = _any_of("id ids idx index name number no key code label")
KIND = _any_of("""node vertex user account acct person gene protein ip airport address addr station
    entity actor author artist book client company course customer director disease doc document
    drug employee event film group item member merchant movie page paper patient product project
    repo song store student supplier tag team track vendor word compound plant pollinator""")
# Words for a node that is of the same kind as the one at the other end.
RELATIVE = _any_of("""friends? manager boss supervisor parent child children neighbou?rs? contacts?
    partner other ref reference referrer related linked who whom winner loser ego alter mentor tf
    regulator head tail subject object pre home away follows cites knows links? mentions? context
    opponent counterparty trustee ratee reports_to""")
SOURCE = _any_of("source src from caller sender origin orig originator follower citing payer")
TARGET = _any_of("""target tgt trg dst dest destination to callee receiver recipient followee
    followed cited payee beneficiary""")
# Words that mark the two ends only as a pair, the surest first.
PAIRS = "head:tail subject:object 1:2 a:b u:v i:j pre:post lender:borrower start:end"
SIDES = [(SOURCE, TARGET), *(pair.split(":") for pair in PAIRS.split())]
MEASURE = _any_of("""weights? amount amt count value score freq frequency total sum size strength
    duration minutes seconds cost price distance rating volume quantity qty capacity flow""")
NOT_A_NODE = re.compile(
    rf"(.*_)?({MEASURE}|time|timestamp|date|datetime|day|week|month|year|ts|type|sign|relation"
    rf"|predicate|interaction|class|category)(_.*)?|(edge|row|transaction|txn|trip)_?{KEY}"
    r"|[ntw]|label|index|unnamed_\d+|"
)
MADE_UP = re.compile(r"((v|x|c|f|col|column|var|field|unnamed)_?)?\d+")  # by R, pandas or Spark
WEIGHT_NAME = re.compile("(edge|r|e)?weights?(int|long|float|double)?")  # Neo4j adds the type
ID_NAME = re.compile("id|(node|vertex)(id|name)?")
LABEL_NAME = re.compile("labels?|class")
UNNAMED = re.compile(r"|unnamed\d+")  # how pandas writes its index, and reads it back


def matching(pattern: re.Pattern[str], names: Sequence[str]) -> list[int]:
    """Positions of the names that fit a pattern, whatever their case and punctuation."""
    return [i for i, name in enumerate(names) if pattern.fullmatch(snake(name).replace("_", ""))]


@lru_cache(2**14)
def snake(name: str) -> str:
    """A name as lower-case words: "FromNodeId" is from_node_id, and "gene1" gene_1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def display_names(names: Sequence[str]) -> list[str]:
    """The names, with "column 3" for a third column that has none."""
    return [name or f"column {i + 1}" for i, name in enumerate(names)]


def counts_from_zero(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 …, as pandas calls columns that have no names."""
    return list(cells) == [str(i) for i in range(len(cells))]


def named_ends(names: Sequence[str], loosely: bool = False) -> list[int] | None:
    """The two columns called source and target or the like, if there is just one such pair.

    ``loosely`` accepts any other words round those, as in from_bank and to_bank.
    """
    words = [snake(re.sub(r"\(.*\)$", "", name)) for name in names]  # Neo4j's :END_ID(Person)
    rests = ["(.*_)?{}(_.*)?"] if loosely else ["{}", f"{{}}_?{KEY}", _with_nouns("{}")]
    for sides in SIDES:
        for rest in rests:
            source, target, third = (
                [i for i, word in enumerate(words) if _could_be(rest.format(side), word)]
                for side in (*sides, {"2": "[03]", "b": "c"}.get(sides[1], "$^"))
            )
            if len(source) == len(target) == 1 and source != target and not third:
                return source + target
    return None


def names_edge_columns(cells: Sequence[str], *chosen: Column) -> bool:
    """Whether a row holds the usual names of an edge table's columns, or the chosen ones."""
    named = {c.casefold() for c in chosen if isinstance(c, str) and not c.isdecimal()}
    familiar = _with_nouns(f"({SOURCE}|{TARGET}|{RELATIVE}|{KIND}|{KEY}|start|end)") + "(_[12ab])?"
    return bool(
        sum(bool(re.fullmatch(familiar, snake(cell))) for cell in cells) > 1
        or (len(cells) > 2 and matching(WEIGHT_NAME, cells))
        or named & {cell.casefold() for cell in cells}
    )


def kind_of(name: str) -> str:
    """What a column's name says that its nodes are: "customer" for from_customer_id."""
    empty = re.compile(rf"{SOURCE}|{TARGET}|{KEY}|start|end|node|vertex|col(umn)?|var|\d+|.")
    words = (re.sub(f"^({KIND})id$", r"\1", word) for word in snake(name).split("_"))
    return "_".join(word for word in words if not empty.fullmatch(word))


def weight_column(names: Sequence[str], weight: Column) -> int | None:
    """The chosen column, or else one called weight. ``False`` chooses none."""
    if weight is None or weight is True:
        found = matching(WEIGHT_NAME, names)
        if len(found) > 1 or (weight and not found):
            raise StoneError(
                f"it is unclear which column ({listing(names)}) is the weight: "
                "set `weight` to its name or number"
            )
        return found[0] if found else None
    return None if weight is False else find_column(names, weight, "weight")


def find_column(names: Sequence[str], choice: str | int, setting: str) -> int:
    """The position of the column that a setting names, or numbers from 1."""
    wanted = str(choice).strip()
    shown = display_names(names)
    found = [i for i, name in enumerate(shown) if name == wanted]
    found = found or [i for i, name in enumerate(shown) if name.casefold() == wanted.casefold()]
    if len(found) == 1:
        return found[0]
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise StoneError(
        f"`{setting}={choice}` matches {len(found) or 'none'} of the columns "
        f"({listing(names)}): give a column's name, or its number counting from 1"
    )


def listing(names: Sequence[str]) -> str:
    shown = [name[:40] for name in display_names(names[:12])]
    return ", ".join(shown + ["…"] * (len(names) > 12)) or "there are none"


def _with_nouns(word: str) -> str:
    return f"(({KIND}|{KEY})_?)*{word}(_?({KIND}|{KEY}))*"


def _could_be(pattern: str, word: str) -> bool:
    return bool(re.fullmatch(pattern, word)) and not NOT_A_NODE.fullmatch(word)
