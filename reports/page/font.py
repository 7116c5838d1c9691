"""A light copy of the figures' font. Each PDF parses its font anew, which is slow."""

import hashlib
import io
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.font_manager import FontEntry, fontManager

from hrem_core.support.cache import cache_folder
from hrem_core.support.files import replacing

NAME = "DejaVu Sans Excerpt"
# Latin-1, and the signs in our labels. Other letters come from the whole font.
LETTERS = "".join(map(chr, range(0x20, 0x100))) + "\N{MINUS SIGN}…⁰⁴⁵⁶⁷⁸⁹⁻"


@cache
def light_font() -> list[str]:
    """Its name for `font.family`; or nothing, if there is nowhere to keep it."""
    folder = cache_folder() / f"font-{mpl.__version__}"
    with suppress(OSError):
        whole = (path for path in folder.glob("*.ttf") if path.name == _name(path.read_bytes()))
        path = next(whole, None) or _write(folder)
        fontManager.ttflist.append(FontEntry(fname=str(path), name=NAME, size="scalable"))
        return [NAME]
    return []


def _name(content: bytes) -> str:
    """A checksum, so that a damaged file is not used."""
    return f"{hashlib.sha256(content).hexdigest()[:16]}.ttf"


def _write(folder: Path) -> Path:
    from fontTools import subset

    options = subset.Options(layout_features=[], legacy_kern=True, hinting=False, name_IDs=["*"])
    options.drop_tables += ["FFTM", "MATH", "GDEF", "GPOS", "GSUB"]
    cutter = subset.Subsetter(options)
    cutter.populate(text=LETTERS)
    with subset.load_font(Path(mpl.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), options) as font:
        cutter.subset(font)
        font.save(content := io.BytesIO())
    with replacing(path := folder / _name(content.getvalue())) as scratch:
        scratch.write_bytes(content.getvalue())
    return path
