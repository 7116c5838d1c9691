"""Where users' code comes from: Python, an R file, or any program. Loading it runs it."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrem_core.errors import InputError
from hrem_core.model.door import is_model
from verification.isolation.loading import load, split_reference


@dataclass(frozen=True)
class Source:
    """`file.py`, `package.module`, either with `:attribute`; `file.R`; or the command of --exec."""

    reference: str
    is_command: bool = False

    @property
    def is_r(self) -> bool:
        return not self.is_command and self.reference.lower().endswith(".r")

    def absolute(self, folder: Path = Path()) -> "Source":
        """The same source from any working folder, given the one that it is relative to."""
        is_whole = (folder / self.reference).is_file()
        file = self.reference if is_whole else split_reference(self.reference)[0]
        if self.is_command or not (folder / file).is_file():
            return self
        return Source(str((folder / file).resolve()) + self.reference.removeprefix(file))

    def load(self) -> Any:
        """The module or object; or the module's `model`, if only that is a model."""
        if self.is_command or self.is_r:
            from verification.isolation.remote import Remote

            return Remote(self._words(), self.reference, is_r=self.is_r)
        loaded = load(self.reference)
        inner = None if is_model(loaded) else getattr(loaded, "model", None)
        return inner if is_model(inner) and not hasattr(loaded, "hrem") else loaded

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
