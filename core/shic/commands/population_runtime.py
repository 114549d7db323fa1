"""Runtimes that do not pass on notes and warnings as they are."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from shic.utils.runtime import Item, Notice, Result, Runtime


class PopulationRuntime(Runtime):
    """Keeps its own messages, and passes them on under its name. The workers are the run's."""

    def __init__(self, run: Runtime, name: str) -> None:
        """What the run has said so far, of reading the file, holds for every population."""
        super().__init__(run.options)
        self._run, self._name, self._pools = run, name, run._pools
        self.notes, self.warnings = list(run.notes), list(run.warnings)

    def tell(self, message: str) -> None:
        self.notes.append(message)
        self._run.tell(self._named(message))

    def warn(self, code: str, message: str) -> None:
        if Notice(code, message) not in self.warnings:
            self.warnings.append(Notice(code, message))
            self._run.warn(code, self._named(message))

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        label: str,
        *arguments: Any,
        **keywords: Any,
    ) -> Iterator[Result]:
        return super().map(function, items, self._named(label), *arguments, **keywords)

    def _named(self, text: str) -> str:
        return f"{self._name}: {text}"


class UnheardRuntime(Runtime):
    """For a look at the data whose findings another step tells."""

    def tell(self, message: str) -> None:
        pass

    def warn(self, code: str, message: str) -> None:
        pass
