"""Keeps a page reload quick, however many views the kernel holds.

A view lives until it is closed, even when its cell has been run again. On a reload JupyterLab
fetches the state of every widget in one message. Meanwhile each output waits two seconds for its
model, and says "model not found" if that time runs out while the page is taking the message in.
A view's state holds the bundle and its first paint, some 300 kB, so dozens of views make that
likely. Only the views used last therefore send all that. The others send a small loader, which
asks for the rest if the view is on the page.
"""

from pathlib import Path

from .._base.cache import LruCache
from .._protocol.view import Restored
from .dispatch import handles
from .state import ViewState

BUNDLE = (Path(__file__).parent / "bundle.js").read_text("utf-8")
LOADER = (Path(__file__).parent / "loader.js").read_text("utf-8")
RESTORE = "restore"
RECENT_VIEWS: LruCache[int, bool] = LruCache(4)
"""By `id`, so that it keeps no view alive."""


@handles(RESTORE)
def restore(state: ViewState) -> Restored:
    """What the loader needs to show the view."""
    return {"bundle": BUNDLE, "firstPaint": state.first_paint}
