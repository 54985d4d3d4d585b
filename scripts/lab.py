"""Drives one notebook in real JupyterLab, or in Notebook 7."""

import ast
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent
from typing import Any

from playwright.sync_api import Browser, Locator, Page

from .hosts import serving, watched_page, write_kernel, write_notebook

_PANEL = "window.jupyterapp?.shell.currentWidget"
_RUN_CELLS = f"""async (sources) => {{
    const cells = {_PANEL}.model.sharedModel;
    const old = cells.cells.length;
    cells.insertCells(old, sources.map((source) => ({{ cell_type: "code", source }})));
    cells.deleteCellRange(0, old);
    window.running = window.jupyterapp.commands.execute("notebook:run-all-cells");
}}"""
_EVALUATE = f"""async ([code, value]) => {{
    const kernel = {_PANEL}.sessionContext.session.kernel;
    const request = kernel.requestExecute({{ code, user_expressions: {{ value }} }});
    const {{ content }} = await request.done;
    return content.status === "ok" ? content.user_expressions.value : content;
}}"""


class Lab:
    def __init__(self, page: Page, folder: Path, errors: list[str]) -> None:
        self.page = page
        self.folder = folder
        """The kernel's working directory."""
        self.errors = errors
        """What the browser's console has reported."""

    def start(self, *cells: str) -> None:
        """Replace the notebook's cells and run them all, without waiting."""
        self.page.evaluate(_RUN_CELLS, [dedent(cell).strip() for cell in cells])

    def run(self, *cells: str) -> None:
        self.start(*cells)
        self.page.evaluate("async () => { await window.running }")
        failed = self.page.locator(".jp-OutputArea-output").filter(
            has_text="Traceback (most recent"
        )
        if failed.count():
            raise RuntimeError(failed.first.inner_text())

    def show(self, source: object, options: str = "") -> Locator:
        """Show `view = TFRView(source, options)` alone in the notebook."""
        self.run(f"view = TFRView({str(source)!r}, {options})\nview")
        self.views.first.locator(".header").wait_for()
        return self.views.first

    @property
    def views(self) -> Locator:
        return self.page.locator(".tfrwidget")

    def execute(self, code: str) -> None:
        self._evaluate(dedent(code), "None")

    def submit(self, code: str) -> None:
        """Like `execute`, without waiting."""
        kernel = f"{_PANEL}.sessionContext.session.kernel"
        self.page.evaluate(f"(code) => void {kernel}.requestExecute({{ code }})", code)

    def value(self, expression: str) -> Any:
        """The value of an expression in the kernel, which must print as a literal."""
        return ast.literal_eval(ast.literal_eval(self._evaluate("", f"repr({expression})")))

    def restart(self) -> None:
        """Restart the kernel, and leave the outputs as they are."""
        self.page.evaluate(f"() => {_PANEL}.sessionContext.restartKernel()")
        self.wait_until_ready()

    def reload(self) -> None:
        """Save the notebook and load the page again. The kernel goes on."""
        self.command("docmanager:save")
        self.page.reload()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        """For the page and the kernel, in which `tfrwidget` and `TFRView` are then imported."""
        self.page.wait_for_function(f"{_PANEL}?.sessionContext?.session?.kernel?.status === 'idle'")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.execute("import tfrwidget\nfrom tfrwidget import TFRView")

    def set_theme(self, name: str) -> None:
        """`name` is "Light" or "Dark"."""
        theme = f"JupyterLab {name}"
        self.command("apputils:change-theme", theme=theme)
        self.page.locator(f"body[data-jp-theme-name='{theme}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def command(self, name: str, **arguments: object) -> None:
        script = "async (call) => { await window.jupyterapp.commands.execute(...call) }"
        self.page.evaluate(script, [name, arguments])

    def _evaluate(self, code: str, expression: str) -> str:
        reply = self.page.evaluate(_EVALUATE, [code, expression])
        if reply["status"] != "ok":
            raise RuntimeError(f"{reply.get('ename')}: {reply.get('evalue')}")
        return str(reply["data"]["text/plain"])


@contextmanager
def open_lab(
    browser: Browser,
    folder: Path,
    module: str = "jupyterlab",
    scale: float = 1,
    python: Path | None = None,
) -> Iterator[Lab]:
    """`module` is "jupyterlab" or "notebook". The kernel has `tfrwidget` and `TFRView` imported.

    `python` is the kernel's interpreter, if that is not the server's.
    """
    if python:
        write_kernel(folder, python)
    write_notebook(folder / "trial.ipynb", [""])
    token, errors = secrets.token_hex(), list[str]()
    flags = "--ip=127.0.0.1", "--port={port}", f"--IdentityProvider.token={token}"
    with serving(folder, module, *flags) as address, watched_page(browser, errors, scale) as page:
        route = "lab/tree" if module == "jupyterlab" else "notebooks"
        page.goto(f"{address}/{route}/trial.ipynb?token={token}")
        lab = Lab(page, folder, errors)
        lab.wait_until_ready()
        if module == "jupyterlab":
            page.evaluate("window.jupyterapp.shell.collapseLeft()")
        yield lab
