"""Headless browsers, for the reports."""

import os
import shutil

from selenium import webdriver


def start(name="chromium", downloads=None):
    """A driver, or None where the browser and its driver are not on PATH."""
    return {"chromium": _chromium, "firefox": _firefox}[name](downloads and str(downloads))


def _chromium(downloads):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        return None
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1300,1100"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")  # Chromium will not start as root without it.
    for flag in flags:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    if downloads:
        several = "profile.default_content_setting_values.automatic_downloads"
        options.add_experimental_option(
            "prefs", {"download.default_directory": downloads, several: 1}
        )
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def _firefox(downloads):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        return None
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for flag in "--headless", "--width=1300", "--height=1100":
        options.add_argument(flag)
    options.set_preference("network.dns.disabled", True)  # The pages are files.
    if downloads:
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", downloads)
        options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))
