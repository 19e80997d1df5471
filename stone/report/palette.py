"""The report's colours."""

INK = "#1c2430"
MUTED = "#5b6675"
LINE = "#a9b2be"
FAINT = "#dde2e8"
WHITE = "#ffffff"

# Okabe and Ito's set for colour-blind readers, then most of Paul Tol's muted set and a brown.
# More colours could not be told apart, so later roles share a grey and go by their numbers.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#ddcc77", "#117733"),
    *("#cc6677", "#7a4a1e"),
)
_LATER = "#6b7480"
NO_GROUP = "#c3c9d1"
_LIGHT = {"#e69f00", "#cc79a7", "#56b4e9", "#f0e442", "#999933", "#44aa99", "#ddcc77", NO_GROUP}


def colour_of(group: int) -> str:
    """The colour of a role. A negative number means that a node has none."""
    if group < 0:
        return NO_GROUP
    return COLOURS[group] if group < len(COLOURS) else _LATER


def text_on(colour: str) -> str:
    return INK if colour in _LIGHT else WHITE
