import subprocess
import sys

from dashboard.board import blanks
from dashboard.board.board import CHARTS

FIRST_PAGE = """
import sys
from pathlib import Path
from dashboard import shell
from dashboard.board import blanks
blanks.FILE = Path(sys.argv[1])
assert blanks.load()
print(len(blanks.CHARTS["pit"].blank_plot().renderers), "holoviews" in sys.modules)
"""


def test_stored_plots_spare_holoviews_until_the_code_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(blanks, "FILE", tmp_path / "blanks.json")
    assert not blanks.load()
    blanks.store()
    said = subprocess.check_output([sys.executable, "-c", FIRST_PAGE, blanks.FILE])
    assert said.split() == [str(len(CHARTS["pit"].layers)).encode(), b"False"]
    monkeypatch.setattr(blanks, "version", lambda _: "newer")
    assert not blanks.load()
