"""Import a library without those parts of its dependencies that we never call."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class _Postponed(ModuleType):
    """Stands for a module, and imports it when one of its names is first read."""

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks this of every module
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def postponed(*names: str) -> Iterator[None]:
    """Within the block, importing these modules is free. Each still loads if it is ever used."""
    stand_ins = [_Postponed(name) for name in names if name not in sys.modules]
    sys.modules.update({module.__name__: module for module in stand_ins})
    try:
        yield
    finally:
        for module in stand_ins:
            module.withdraw()
