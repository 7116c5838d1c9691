"""Where users' code comes from: Python, an R file, or any program. Loading it runs it."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hrem_core.errors import InputError
from hrem_core.model.data import Data
from hrem_core.model.door import is_model
from verification.isolation.loading import load, split_reference
from verification.isolation.shipping import pack, unpack


@dataclass(frozen=True)
class Source:
    """`file.py`, `package.module`, either with `:attribute`; `file.R`; or the command of --exec."""

    reference: str
    is_command: bool = False
    search_path: tuple[str, ...] = ()  # further folders to import from
    packed: bytes = field(default=b"", repr=False)  # an object, which `reference` only names
    data: bytes = field(default=b"", repr=False)  # what the model's `dataset()` returned

    @classmethod
    def of(cls, given: Any) -> "Source":
        """From a reference, a path, a module or an object."""
        if isinstance(given, Source):
            return given
        if isinstance(given, str | os.PathLike):
            return cls(os.fspath(given))
        name = getattr(given, "__name__", None) or f"the {type(given).__name__} object"
        return cls(name, search_path=tuple(sys.path), packed=pack(_model_in(given), name))

    @property
    def is_r(self) -> bool:
        return not (self.is_command or self.packed) and self.reference.lower().endswith(".r")

    @property
    def is_remote(self) -> bool:
        """Whether its functions run in a program of their own."""
        return self.is_command or self.is_r

    def absolute(self, folder: Path = Path()) -> "Source":
        """The same source from any working folder, given the one that it is relative to."""
        if self.is_command or self.packed:
            return self
        is_whole = (folder / self.reference).is_file()
        file = self.reference if is_whole else split_reference(self.reference)[0]
        if not (folder / file).is_file():
            return self
        attribute = self.reference.removeprefix(file)
        return replace(self, reference=f"{(folder / file).resolve()}{attribute}")

    def load(self) -> Any:
        """The module or object; or the module's `model`, if only that is a model."""
        if self.is_remote:
            from verification.isolation.remote import Remote

            return Remote(self._words(), self.reference, is_r=self.is_r)
        sys.dont_write_bytecode = True
        sys.path.extend(folder for folder in self.search_path if folder not in sys.path)
        return _model_in(
            unpack(self.packed, self.reference) if self.packed else load(self.reference)
        )

    def dataset(self) -> Data | None:
        """The data that it carries, if any. `load` first: they may be of the user's classes."""
        return unpack(self.data, f"the data of {self.reference}") if self.data else None

    def _words(self) -> list[str] | str:
        if self.is_command:
            try:
                return self.reference if os.name == "nt" else shlex.split(self.reference)
            except ValueError as error:
                raise InputError(f"cannot start {self.reference!r}: {error}") from None
        if not Path(self.reference).is_file():
            raise InputError(f"no such file: {self.reference}")
        if not (rscript := shutil.which("Rscript")):
            raise InputError(f"{self.reference} needs R, and Rscript is not on the PATH; install R")
        return [
            rscript,
            str(Path(__file__).with_name("serve.R")),
            str(Path(self.reference).resolve()),
        ]


def _model_in(loaded: Any) -> Any:
    inner = None if is_model(loaded) else getattr(loaded, "model", None)
    return inner if is_model(inner) and not hasattr(loaded, "hrem") else loaded
