"""The claims that a role's name can make, and the share of its members for which each is true."""

import numpy as np

from stone.roles.measure import Columns

# A name has the first subject and the first flow that hold. {} takes a noun.
SHAPES = (  # exact words, softened by "mostly" where they have exceptions
    "ends of isolated pairs",
    "ends of chains",
    "ends of pairs and chains",
    "leaves",
    "members of cliques",
    "corners of triangles",
    "links in chains",
)
SUBJECTS = (
    *SHAPES[:4],
    "major hubs",
    "hubs",
    *SHAPES[4:],
    "members of dense clusters",
    "well-linked {}",
    "sparsely linked {}",
)
FLOWS = {  # the clause, and a noun that says the same
    "that only send": "pure senders",
    "that only receive": "pure receivers",
    "that split what they get and send it on": None,
    "that pool what they receive and pass it on": None,
    "that send on most links but receive more weight": None,
    "that receive on most links but send more weight": None,
    "that send on most links": None,
    "that receive on most links": None,
    "that mostly send": "senders",
    "that mostly receive": "receivers",
    "that tend to send": None,  # true of the median member only
    "that tend to receive": None,
    "that pass on what they receive": None,
    "that send more weight than they receive": "net senders",
    "that receive more weight than they send": "net receivers",
    "whose links mostly go both ways": None,
    "that both send and receive": None,
}
# A name may add one of these. Each is about some measurements, and needs a rule that is too.
_AROUND, _TRIANGLES = {"neighbour_degree", "two_step_degree"}, {"clustering", "triangles"}
DETAILS = {
    "{} among leaves": _AROUND,
    "{} attached to hubs": _AROUND,
    "{} in no triangle": _TRIANGLES,
    "{} seldom in triangles": _TRIANGLES,
    "{} in triangles": _TRIANGLES,
    "{} among small nodes": _AROUND,
    "{} among smaller nodes": _AROUND,
    "{} next to larger nodes": _AROUND,
    "mid-sized {}": {"degree"},
}
# The details that would add nothing to a subject.
_ALL, _SIZE = set(DETAILS), {"mid-sized {}"}
IMPLIED = {
    **dict.fromkeys(SUBJECTS, _ALL),
    "leaves": _ALL - {"{} attached to hubs", "{} among small nodes"},
    **dict.fromkeys(("members of cliques", "corners of triangles"), _SIZE | {"{} in triangles"}),
    **dict.fromkeys(("major hubs", "hubs"), _SIZE | {"{} in triangles", "{} among smaller nodes"}),
    "members of dense clusters": _SIZE | {"{} in triangles"},
    "well-linked {}": _SIZE,
    "sparsely linked {}": _SIZE,
}
EXACT = {*SHAPES, "that only send", "that only receive", "{} in no triangle"}


def trait_shares(members: Columns, typical: float) -> dict[str, float]:
    """The share of the members that have each trait. ``typical`` is the graph's median degree."""
    degree, around = members["degree"], members["neighbour_degree"]
    clustering, hub = members["clustering"], max(3 * typical, 6)
    middle = np.median(degree)
    large, small = middle >= max(1.4 * typical, typical + 2), middle < typical / 1.4
    traits = {
        "ends of isolated pairs": (degree == 1) & (around < 1.01),
        "ends of chains": (degree == 1) & (np.abs(around - 2) < 0.01),
        "ends of pairs and chains": (degree == 1) & (around < 2.01),
        "leaves": degree == 1,
        "major hubs": degree >= 5 * hub,
        "hubs": degree >= hub,
        "members of cliques": (clustering == 1) & (degree >= 3),
        "corners of triangles": (clustering == 1) & (degree == 2),
        "members of dense clusters": (clustering >= 0.5) & (degree >= 3),
        "links in chains": (degree == 2) & (clustering == 0) & (around < 2.9),
        "well-linked {}": (degree >= typical) & large,
        "sparsely linked {}": (degree <= typical) & small,
        "mid-sized {}": (degree >= typical / 2) & (degree <= 2 * typical) & (typical > 2),
        "{} among leaves": around < 1.5,
        "{} attached to hubs": around >= np.maximum(hub, 2 * degree),
        "{} in no triangle": clustering == 0,
        "{} seldom in triangles": clustering == 0,
        "{} in triangles": clustering > 0,
        "{} among small nodes": around <= max(typical / 1.4, 2.5),
        "{} among smaller nodes": around < degree / 1.1,
        "{} next to larger nodes": around > 1.1 * degree,
    }
    if "in_degree" in members:
        traits |= _flows(members)
    shares = {trait: float(np.mean(has)) for trait, has in traits.items()}
    return shares | {f"mostly {shape}": shares[shape] for shape in SHAPES}


def _flows(members: Columns) -> Columns:
    outs, ins = members["out_degree"], members["in_degree"]
    # More links one way than the other is not enough: the median member must have twice as many.
    senders, receivers = np.mean(outs >= 2 * ins) >= 0.5, np.mean(ins >= 2 * outs) >= 0.5
    sends, receives = (outs > ins) & senders, (ins > outs) & receivers
    balance = members.get("balance")
    lean = 0 if balance is None else np.median(balance)
    traits = {
        "that only send": ins == 0,
        "that only receive": outs == 0,
        "that mostly send": sends,
        "that mostly receive": receives,
        "whose links mostly go both ways": outs + ins > 1.5 * members["degree"],
        "that tend to send": senders & (lean >= 0),
        "that tend to receive": receivers & (lean <= 0),
        "that both send and receive": (outs > 0) & (ins > 0),
    }
    if balance is None:
        return traits
    passes = np.abs(balance) <= 0.2
    return traits | {
        "that split what they get and send it on": sends & passes,
        "that pool what they receive and pass it on": receives & passes,
        "that send on most links but receive more weight": sends & (balance < -0.1),
        "that receive on most links but send more weight": receives & (balance > 0.1),
        "that send on most links": sends & (lean < -0.2),
        "that receive on most links": receives & (lean > 0.2),
        "that pass on what they receive": passes,
        "that send more weight than they receive": balance > 0.1,
        "that receive more weight than they send": balance < -0.1,
    }
