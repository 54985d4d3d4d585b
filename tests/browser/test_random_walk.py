"""Hundreds of random actions, after each of which the parts of the view and Python must agree."""

import random
import re
import time

import numpy as np

from tests.support.files import picture, write

ACTIONS = 240
TRAIN, COUNT = 200, 300
FILTERS = {
    "": lambda n: True,
    "label == 1": lambda n: n % 4 == 1,
    "n > 180": lambda n: n > 180,
    "n < 9 or n > 290": lambda n: n < 9 or n > 290,
    "n < 0": lambda n: False,
}
SLIPS = ["lable == 1", "n >"]
SCOPES = {"": range(COUNT), "split:train": range(TRAIN), "split:val": range(TRAIN, COUNT)}
TABS = ["Table", "Table", "Table", "Gallery", "Problems", "Compare", "Batch", "Code", "Code"]
KEYS = ["ArrowDown", "ArrowUp", "PageDown", "Home", "End", "Enter", "Escape"]
_LOOK = """(host) => {
    const root = host.shadowRoot;
    const text = (selector) => root.querySelector(selector)?.textContent ?? null;
    const number = (words) => words ? Number(words.replace(/\\D/g, "")) : null;
    return {
        waiting: [...root.querySelectorAll(".outdated, .skeleton, .list-message .working")].length,
        trouble: text(".trouble, .banner"),
        hasFocus: !!root.activeElement,
        tab: text("[role=tab][aria-selected=true]").replace(/\\d/g, ""),
        box: root.querySelector(".filter input").value,
        isWrong: !!root.querySelector(".filter.invalid"),
        scope: root.querySelector(".scope").value,
        matches: number(text(".matches")),
        rows: [...root.querySelectorAll("[role=rowheader]")].map((it) => number(it.textContent)),
        row: number(text(".row[aria-selected=true] [role=rowheader]")),
        inspected: number(text("[aria-label='Selected record'] .bar > b")),
        isOutside: !!root.querySelector(".outside"),
        isEnlarged: !!root.querySelector(".enlarged"),
        hasReadAs: !!root.querySelector(".read-as input"),
        code: text(".code pre"),
    };
}"""


def splits_read(code):
    """The split that a reader picks from its files, or else those of all the files it lists."""
    return set(re.findall(r'splits\["(\w+)"\]', code) or re.findall(r"(\w+)\.tfrecord", code))


class Walk:
    """Acts on the view, and keeps what it ought to show, worked out with no help from it."""

    def __init__(self, lab, folder, seed):
        self.lab, self.folder, self.random = lab, folder, random.Random(seed)
        self.records = [
            {
                "n": n,
                "label": n % 4,
                "rank": n * 7 % COUNT,
                "pixels": picture(24, 32, seed=n % 5).tobytes(),
            }
            for n in range(COUNT)
        ]
        write(folder / "train.tfrecord", self.records[:TRAIN])
        write(folder / "val.tfrecord", self.records[TRAIN:])
        self.view = lab.show(folder)
        self.view.get_by_role("grid").focus()
        self.filter = self.box = self.scope = ""
        self.sort = 0
        self.selected, self.origin = 0, "default"
        self.shape = (24, 32, 3)
        self.seen = self.view.evaluate(_LOOK)
        self.log = []

    @property
    def listed(self):
        numbers = filter(FILTERS[self.filter], SCOPES[self.scope])
        return sorted(numbers, key=lambda n: self.sort * self.records[n]["rank"])

    @property
    def shows_table(self):
        return self.seen["tab"] == "Table" and not self.seen["isEnlarged"]

    def choose(self, options):
        self.log.append(chosen := self.random.choice(list(options)))
        return chosen

    def act(self):
        actions = [self.set_filter, self.set_filter, self.set_scope, self.open_tab, self.go_to]
        if self.shows_table:
            actions += [self.press_key] * 6 + [self.sort_rows, self.reload]
            actions += [self.read_as] if self.seen["hasReadAs"] else []
        else:
            actions += [self.back_to_table] * 2
        action = self.random.choice(actions)
        self.log.append(action.__name__)
        action()

    def relist(self, text, scope):
        if (text, scope) == (self.filter, self.scope):
            return
        self.filter, self.scope = text, scope
        is_kept = self.origin == "named" or (
            self.origin == "picked" and self.selected in self.listed
        )
        if not is_kept:
            self.selected, self.origin = next(iter(self.listed), None), "default"

    def enter(self, label, text):
        self.view.get_by_label(label, exact=True).fill(text)
        self.lab.page.keyboard.press("Enter")

    def set_filter(self):
        self.box = self.choose([*FILTERS, *SLIPS])
        self.enter("Filter", self.box)
        self.relist(self.box if self.box in FILTERS else self.filter, self.scope)

    def set_scope(self):
        self.view.get_by_label("File or split").select_option(scope := self.choose(SCOPES))
        self.relist(self.filter, scope)

    def open_tab(self, name=None):
        self.view.get_by_role("tab", name=name or self.choose(TABS)).press("Enter")

    def back_to_table(self):
        self.open_tab("Table")

    def go_to(self):
        self.selected, self.origin = self.choose(range(COUNT)), "named"
        self.enter("Go to record number", str(self.selected))

    def sort_rows(self):
        self.view.get_by_role("columnheader").get_by_role("button", name="rank").dispatch_event(
            "click"
        )
        self.sort = {0: 1, 1: -1, -1: 0}[self.sort]

    def press_key(self):
        key, listed, grid = self.choose(KEYS), self.listed, self.view.get_by_role("grid")
        page = grid.evaluate(_ROWS_A_PAGE)
        grid.press(key)
        moves = {"ArrowDown": 1, "ArrowUp": -1, "PageDown": page, "Home": -COUNT, "End": COUNT}
        if key in moves and listed:
            is_outside = self.selected not in listed
            row = moves[key] if is_outside else listed.index(self.selected) + moves[key]
            row = 0 if is_outside and key != "End" else row
            self.selected, self.origin = listed[np.clip(row, 0, len(listed) - 1)], "picked"

    def read_as(self):
        self.shape = self.choose(shape for shape in [(24, 32, 3), (48, 48)] if shape != self.shape)
        self.enter("Read pixels as", f"uint8{list(self.shape)}")

    def reload(self):
        self.records[-1]["label"] += 4  # The filters tell no difference, but the file does.
        write(self.folder / "val.tfrecord", self.records[TRAIN:])
        self.lab.execute("pass")
        self.view.get_by_role("button", name="Reload").press("Enter")

    def check(self):
        seen = self.seen = self.view.evaluate(_LOOK)
        listed, is_wrong = self.listed, self.box in SLIPS
        assert not seen["waiting"] and not seen["trouble"] and seen["hasFocus"]
        assert (seen["box"], seen["isWrong"], seen["scope"]) == (self.box, is_wrong, self.scope)
        assert seen["matches"] == (len(listed) if self.filter and not is_wrong else None)
        if seen["tab"] in ("Table", "Gallery"):
            assert seen["inspected"] == self.selected
            assert seen["isOutside"] == (self.selected not in [*listed, None])
        if seen["tab"] == "Table":
            assert bool(seen["rows"]) == bool(listed) and set(seen["rows"]) <= set(listed)
            first = listed.index(seen["rows"][0]) if listed else 0
            assert seen["rows"] == listed[first : first + len(seen["rows"])]
            assert seen["row"] == (self.selected if self.selected in seen["rows"] else None)
        if seen["tab"] == "Code":
            code = seen["code"] or ""
            assert [text for text in FILTERS if text and text in code] == [self.filter][
                : len(self.filter)
            ]
            assert "import" in code and str(list(self.shape)) in code
            assert splits_read(code) == ({self.scope[6:]} if self.scope else {"train", "val"})
        traits = self.lab.value(_TRAITS)
        assert traits[:3] == (self.filter, self.selected, self.shape)
        assert self.selected in (None, traits[3])


_TRAITS = """(
    view.filter,
    view.record and view.record.index,
    view.dataset[0].decode("pixels").shape,
    view.selected,
)"""
_ROWS_A_PAGE = """(grid) => {
    const size = (name) => parseFloat(grid.style.getPropertyValue(name));
    return Math.max(1, Math.floor((grid.clientHeight - size("--header")) / size("--row")));
}"""


def test_the_view_and_python_agree_after_every_action(lab, tmp_path):
    walk = Walk(lab, tmp_path, seed=14)
    for step in range(ACTIONS):
        walk.act()
        deadline = time.monotonic() + 20
        while True:
            try:
                walk.check()
                break
            except AssertionError as error:
                if time.monotonic() > deadline:
                    error.add_note(f"Step {step}, after {walk.log[-12:]}: {walk.seen}")
                    raise
                lab.page.evaluate("() => new Promise(requestAnimationFrame)")
        assert lab.errors == [], walk.log[-12:]
    assert {"reload", "read_as", "sort_rows", "Code", "lable == 1"} <= set(walk.log)
