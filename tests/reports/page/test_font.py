"""The light font in the cache."""

from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

from reports.page.font import NAME, light_font


def test_a_damaged_font_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HREM_CACHE", str(tmp_path))
    monkeypatch.setattr(fontManager, "ttflist", [])
    light_font.__wrapped__()
    (path,) = tmp_path.rglob("*.ttf")
    path.write_bytes(path.read_bytes()[:100])
    assert light_font.__wrapped__() == [NAME]
    assert FT2Font(fontManager.ttflist[-1].fname).get_char_index(ord("a"))
