"""Notebook servers on loopback, and a headless Chromium, for tests and screenshots."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, ConsoleMessage, Page, sync_playwright

_QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_QUIET_JUPYTER = {
    "ServerApp": {"allow_root": True, "open_browser": False, "port_retries": 0},
    "LabApp": {
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "expose_app_in_browser": True,
        "extension_manager": "readonly",
        "news_url": None,
    },
    "JupyterNotebookApp": {"expose_app_in_browser": True},
}
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
_START_SECONDS = 180


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, else the one that Playwright installed."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET_BROWSER)


def watched_page(browser: Browser, errors: list[str], scale: float = 1) -> Page:
    """A page whose console errors and uncaught exceptions are added to `errors`."""
    page = browser.new_page(
        viewport={"width": 1400, "height": 1000},
        device_scale_factor=scale,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page.set_default_timeout(60_000)

    def note(message: ConsoleMessage) -> None:
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    page.on("console", note)
    page.on("pageerror", lambda error: errors.append(str(error)))
    return page


def write_notebook(path: Path, cells: list[str]) -> None:
    unrun: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": [],
    }
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "cells": [unrun | {"source": source} for source in cells],
    }
    path.write_text(json.dumps(notebook), "utf-8")


def write_kernel(folder: Path, python: Path) -> None:
    """Has the server that runs in `folder` start its kernels with this interpreter."""
    command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = folder / ".settings/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    kernel = {"argv": command, "display_name": "Python 3", "language": "python"}
    spec.write_text(json.dumps(kernel), "utf-8")


@contextmanager
def serving(folder: Path, module: str, *arguments: str) -> Iterator[str]:
    """Run `python -m module` in `folder`, with settings of its own, and give its address.

    `{port}` in an argument stands for a free port.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", module, *(each.format(port=port) for each in arguments)]
    environment = os.environ | _private_settings(folder / ".settings")
    log = folder / ".settings/log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        ) as server,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{module} did not start:\n{log.read_text('utf-8')}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _private_settings(home: Path) -> dict[str, str]:
    files: dict[str, object] = {"jupyter_server_config.json": _QUIET_JUPYTER}
    files |= {f"@jupyterlab/{name}.jupyterlab-settings": value for name, value in _SETTINGS.items()}
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps(content), "utf-8")
    folders = (
        "JUPYTER_CONFIG JUPYTER_DATA JUPYTER_RUNTIME JUPYTERLAB_SETTINGS JUPYTERLAB_WORKSPACES"
    )
    return {
        **{f"{name}_DIR": str(home) for name in folders.split()},
        "JUPYTER_PATH": str(home),
        "IPYTHONDIR": str(home),
        "XDG_CONFIG_HOME": str(home),
        "XDG_STATE_HOME": str(home),
        "MARIMO_SKIP_UPDATE_CHECK": "1",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
