"""The catalogue, its codes and the docs' table of them agree."""

import re

from tests.conftest import ROOT
from tests.support.faulty import DOCUMENTED
from tfrwidget._faults.catalogue.codes import Code
from tfrwidget._records.damage import Cause


def test_the_table_has_every_code_in_order_and_no_other():
    assert list(DOCUMENTED) == list(Code)


def test_no_other_page_has_a_table_of_codes():
    row = re.compile(rf"^\| `({'|'.join(Code)})` \|.*\|.*\|", re.M)
    pages = [page for page in (ROOT / "docs").glob("*.md") if row.search(page.read_text("utf-8"))]
    assert [page.name for page in pages] == ["findings.md"]


def test_the_catalogue_words_every_code():
    entries = (ROOT / "tfrwidget/_faults/catalogue").glob("*.py")
    named = re.findall(r"\bCode\.([A-Z]\w+)", "".join(path.read_text("utf-8") for path in entries))
    assert {Code[name] for name in named} | set(map(Code, Cause)) == set(Code)
