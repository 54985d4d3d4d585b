"""The tour of the hosts in Firefox. Selenium drives it, as Playwright needs a build of its own."""

import os
import shutil
from contextlib import suppress

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from tests.browser.apps import app
from tests.browser.drawn import eventually
from tests.conftest import ROOT

_QUIET = {
    "app.update.disabledForTesting": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}
# marimo nests one shadow root in another.
_FIND = """
const find = (selector, root = document) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("*")]
        .flatMap((it) => it.shadowRoot ? find(selector, it.shadowRoot) : []),
];
const texts = (selector) => find(selector).map((it) => it.textContent);
const colour = (selector) => {
    const [drawn] = find(selector);
    if (!drawn?.width) return null;
    const context = new OffscreenCanvas(9, 9).getContext("2d");
    context.drawImage(drawn, 0, 0, 9, 9);
    return [...context.getImageData(4, 4, 1, 1).data.slice(0, 3)];
};
"""
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


@pytest.fixture(scope="module")
def firefox():
    path = os.pathsep.join([str(ROOT / ".venv-firefox/bin"), os.environ["PATH"]])
    binary, driver = (shutil.which(name, path=path) for name in ("firefox", "geckodriver"))
    if not (binary and driver):
        pytest.skip("Firefox and geckodriver are not installed: see scripts/ensure-firefox")
    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(binary)
    options.add_argument("--headless")
    for name, value in _QUIET.items():
        options.set_preference(name, value)
    # With both paths given, Selenium downloads nothing.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        opened.set_window_size(1400, 1100)
        yield opened


@pytest.mark.parametrize("host", ["jupyterlab", "notebook", "voila", "marimo"])
def test_the_tour(firefox, tmp_path, host):
    def read(expression):
        return firefox.execute_script(f"{_FIND} return {expression}")

    def becomes(expression, expected, seconds=30):
        with suppress(AssertionError):
            eventually(lambda: read(expression) == expected, seconds)
        assert read(expression) == expected, read("texts('.header, .toolbar, .banner')")

    with app(tmp_path, host) as address:
        firefox.get(address)
        if host in ("jupyterlab", "notebook"):
            becomes(f"{_KERNEL}?.status", "idle", 120)
            becomes("find('#jupyterlab-splash').length", 0)
            read("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        becomes("texts('[role=rowheader]').slice(0, 2)", ["0", "1"], 120)
        becomes("colour('[aria-rowindex=\"3\"] img')", [1, 90, 200])
        read("find('.go-to')[0]").send_keys("222", Keys.ENTER)
        becomes("texts('.inspector .bar > b')", ["Record 222"])
        becomes("colour('.card canvas')", [222, 90, 200])
        becomes("document.body.innerText.includes('Python has 222')", True)
        read("find('.filter input')[0]").send_keys("n > 247", Keys.ENTER)
        becomes("texts('[role=rowheader]')", ["248", "249"])
        becomes("texts('.coverage')", ["250 records"])
        read("find('.filter .icon')[0]").click()
        becomes("find('[role=grid]').some((it) => it.getRootNode().activeElement === it)", True)
