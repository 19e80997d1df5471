"""Different spellings of one id: 7 and 7.0, or an accent as one character or as two."""

from __future__ import annotations

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.errors import StoneError

# numpy.savetxt writes 7.000000000000000000e+00, and R writes 100000 as 1e+05.
SCIENTIFIC = r"-?[0-9](\.[0-9]{15,})?e\+(0[0-9]|1[0-4])"
WHOLE_NUMBER = rf"^(-?[0-9]+(\.0+)?|{SCIENTIFIC})$"
# As a spreadsheet writes a number, as C's %g does, and as a float too long to be exact is written.
ROUNDED = (
    r"^-?[0-9]+(([.,][0-9]+)?E\+[0-9]{2,3}|\.[0-9]{5}e\+[0-9]{2}|\.[0-9]+e\+(1[5-9]|[2-9][0-9]))$"
)


def all_match(texts: pa.Array | pa.ChunkedArray, pattern: str) -> bool:
    """Whether every text fits a pattern. The first few usually settle it."""
    parts = (texts[:9], texts)
    return all(pc.all(pc.match_substring_regex(p, pattern), min_count=0).as_py() for p in parts)


def respell(distinct: pa.Array) -> pa.Array:
    """Give distinct texts that are one id the same spelling. The rest stay as written."""
    if all_match(distinct, WHOLE_NUMBER):
        return as_whole_numbers(distinct)
    composed = compose_accents(distinct)
    if composed is distinct:
        return distinct
    codes = composed.dictionary_encode().indices.to_numpy()
    return pc.if_else(np.bincount(codes)[codes] > 1, composed, distinct)


def as_whole_numbers(texts: pa.Array) -> pa.Array:
    """Write each whole number without its point or exponent."""
    texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)\.0+$", r"\1")
    scientific = pc.match_substring_regex(texts, f"^{SCIENTIFIC}$")
    values = texts.filter(scientific).cast(pa.float64()).to_numpy()
    if not len(values) or (values % 1).any():
        return texts
    return pc.replace_with_mask(texts, scientific, pa.array(values.astype(int)).cast(texts.type))


def compose_accents(texts: pa.Array) -> pa.Array:
    """Unicode's composed form, NFC. Returns ``texts`` itself if that changes nothing.

    Older versions of pyarrow decompose when they are asked for NFC.
    """
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    accented = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
    written = texts.filter(accented).to_pylist()
    composed = [unicodedata.normalize("NFC", text) for text in written]
    if composed == written:
        return texts
    return pc.replace_with_mask(texts, accented, pa.array(composed, texts.type))


def refuse_rounded(ids: pd.Index) -> None:
    """Different ids may have been rounded to the same text, which would merge their nodes."""
    if ids.dtype.kind == "i":
        return
    texts = pa.array(ids)
    for text in texts.filter(pc.match_substring_regex(texts, ROUNDED)):
        raise StoneError(
            f"the id {text} looks like a number that a spreadsheet has rounded, so different "
            "nodes may now share it: export the ids again from their source, as text"
        )


def count_lookalikes(ids: pd.Index) -> int:
    """The number of ids that differ from another only in letter case or a final dot.

    A no-break space for a space, or a wide letter for a narrow one, counts as a change of case.
    """
    if ids.dtype.kind == "i":
        return 0
    texts = pa.array(ids)
    is_ascii = pc.all(pc.string_is_ascii(texts)).as_py()
    plain = pc.ascii_lower(texts) if is_ascii else pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    plain = pc.utf8_rtrim(plain, ".")
    if plain.equals(texts):
        return 0
    counts = pc.value_counts(plain).field("counts").to_numpy()
    return int(counts[counts > 1].sum())
