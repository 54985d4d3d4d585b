"""One view of 250 pictures, served by each notebook host."""

import secrets
from contextlib import contextmanager

import numpy as np

from scripts.hosts import serving, write_notebook
from tests.support.files import encoded, write

SHOW = "view = TFRView('data.tfrecord', height=520)"
_ECHOING_CELL = f"""
import ipywidgets
from tfrwidget import TFRView
{SHOW}
echo = ipywidgets.Label()
ipywidgets.dlink((view, "selected"), (echo, "value"), "Python has {{}}".format)
display(view, echo)"""
_MARIMO_APP = f"""
import marimo
app = marimo.App(width="full")

@app.cell
def _():
    import marimo as mo
    from tfrwidget import TFRView
    {SHOW}
    shown = mo.ui.anywidget(view)
    shown
    return mo, shown

@app.cell
def _(mo, shown):
    mo.md(f"Python has {{shown.selected}}")
"""


def write_pictures(folder):
    """Record n has the colour (n, 90, 200)."""
    pictures = [encoded(np.full((24, 32, 3), (n, 90, 200), "u1")) for n in range(250)]
    write(folder / "data.tfrecord", [{"image": p, "n": n} for n, p in enumerate(pictures)])


@contextmanager
def app(folder, host):
    """The address of a page with the view, and below it "Python has" the selected number.

    In "jupyterlab" and "notebook", its cell has yet to be run.
    """
    write_pictures(folder)
    write_notebook(folder / "app.ipynb", [_ECHOING_CELL])
    (folder / "app.py").write_text(_MARIMO_APP)
    token = secrets.token_hex()
    jupyter = "--ip=127.0.0.1", f"--IdentityProvider.token={token}"
    arguments, route = {
        "jupyterlab": (jupyter, f"/lab/tree/app.ipynb?token={token}"),
        "notebook": (jupyter, f"/notebooks/app.ipynb?token={token}"),
        "voila": (("app.ipynb", "--no-browser", "--Voila.ip=127.0.0.1"), ""),
        "marimo": (("run", "app.py", "--headless", "--host=127.0.0.1"), ""),
    }[host]
    with serving(folder, host, *arguments, "--port={port}") as address:
        yield address + route
