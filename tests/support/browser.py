"""The console in headless Chromium."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from support.relay import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--window-size=1440,1000"]


def start_chromium(*flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium does not start as root with its sandbox on.
    for flag in FLAGS + list(flags) + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, relay, room=""):
        self.driver.get(f"{relay.console_url}#token={relay.admin_token}&room={room}")
        self.wait_for_text("#health", "healthy")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def wait_for_text(self, selector, text):
        wait_until(lambda: any(text in each for each in self.texts(selector)),
                   what=f"'{text}' in {selector}")

    def find(self, selector):
        return wait_until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector),
                          what=selector)[0]

    def press(self, within, label):
        """Clicks the button with that label in the last element that matches `within`."""
        script = """return [...document.querySelectorAll(arguments[0] + " button")]
                        .findLast((each) => each.textContent === arguments[1])"""
        wait_until(lambda: self.run(script, within, label), what=f"a button {label}").click()

    def submit(self, verb, **fields):
        for name, text in fields.items():
            self.find(f"dialog [name={name}]").send_keys(text)
        self.press("dialog", verb)

    def faults(self):
        """Exceptions and breaches of the page's policy. An HTTP error is the relay's answer."""
        return [each["message"] for each in self.driver.get_log("browser")
                if each["level"] == "SEVERE" and each["source"] != "network"]
