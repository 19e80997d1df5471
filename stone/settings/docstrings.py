"""Each setting is explained once, in the ``Parameters`` section of its estimator's docstring."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

# A numpydoc section runs until a blank line and the next underlined title.
_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n+[^\n]+\n-{3,}$|\Z)", re.S | re.M)


def parameter_entries(estimator: type) -> dict[str, str]:
    """Each documented parameter's entry: its ``name : type`` line and the indented text."""
    section = _SECTION.search(inspect.cleandoc(estimator.__doc__ or ""))
    entries = re.split(r"\n+(?=\S)", section[1]) if section else []
    return {entry.partition("\n")[0].partition(":")[0].strip(): entry for entry in entries}


def with_parameters_of(other: type) -> Callable[[Class], Class]:
    """Add ``other``'s entries to a class's docstring, but for those that it words itself."""

    def extend(estimator: Class) -> Class:
        if own := parameter_entries(estimator):  # python -OO leaves none
            entries = parameter_entries(other) | own
            section = "\n".join(["Parameters", "----------", *entries.values()])
            text = inspect.cleandoc(estimator.__doc__ or "")
            estimator.__doc__ = _SECTION.sub(lambda _: section, text)
        return estimator

    return extend
