"""Headless Chromium, from PATH and with its own use of the network turned off."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
FLAGS = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1440,1000",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)  # fmt: skip


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # With both paths given, selenium looks nothing up and downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


IS_IN_SIGHT = """
const element = document.querySelector(arguments[0]), box = element.getClientRects()[0];
return element.contains(document.elementFromPoint(box.left + Math.min(box.width / 2, 20), box.top + box.height / 2));
"""
# For each text: its colour, and the first background behind it, as the browser paints them.
COLOURS = """
const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true }), known = {};
const painted = (colour) => known[colour] ??= (pen.clearRect(0, 0, 1, 1), pen.fillStyle = colour,
  pen.fillRect(0, 0, 1, 1), [...pen.getImageData(0, 0, 1, 1).data]);
const behind = (e) => { const c = painted(getComputedStyle(e).backgroundColor); return c[3] ? c : behind(e.parentNode); };
return [...document.querySelectorAll("body :not(script)")]
  .filter((e) => [...e.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim()))
  .map((e) => [e.textContent, painted(getComputedStyle(e).color), behind(e)]);
"""


def luminance(colour):
    """As WCAG 2 defines it."""
    red, green, blue = (
        c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour[:3]
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


class Page:
    """The coverage page at a local address."""

    def __init__(self, driver, address):
        self.driver, self.address, self.visits = driver, address, 0

    def open(self, link="", width=1280, scheme="light"):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.visits += 1  # a new query loads the page afresh
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        return self.follow(link)

    def follow(self, link):
        """In the same tab, so that an open page is not loaded again."""
        self.driver.get(f"{self.address}?{self.visits}{link}")
        return self

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return next(iter(self.texts(selector)), "")

    def until(self, condition):
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: condition(), f"it shows {self.text('#name')}")

    def shows(self, name):
        self.until(lambda: self.text("#name") == name)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        return self.driver.execute_script(
            "const e = document.activeElement; return e.ariaLabel ?? e.innerText"
        )

    def is_in_sight(self, selector):
        """On the screen, and under nothing else."""
        return self.driver.execute_script(IS_IN_SIGHT, selector)

    def contrasts(self):
        pairs = [
            (text, sorted(map(luminance, colours))) for text, *colours in self.driver.execute_script(COLOURS)
        ]
        return [(text, (light + 0.05) / (dark + 0.05)) for text, (dark, light) in pairs]
