"""Chromium at a laptop's size, driven by real mouse and key events over its debugging pipe."""

import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager

import pytest

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --remote-debugging-pipe"
)
WIDTH, HEIGHT, PATIENCE = 1280, 800, 60


@contextmanager
def opened_browser(profile):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    flags = [*FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # It takes commands on descriptor 3, and answers on 4.
    command = ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as one:
        try:
            yield Browser(one)
        finally:
            one.terminate()


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._sent, self._session = process, b"", 0, {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        size = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **parameters):
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._sent:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "no answer"
            more = self._process.stdout.read(1 << 20)
            assert more, "the browser has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        self.events.append(message := json.loads(text))
        return message

    def open(self, path):
        with self.loading():
            self.call("Page.navigate", url=path.as_uri())

    @contextmanager
    def loading(self):
        """Waits for the page to which the block leads."""
        self.events.clear()
        yield
        while not self._of("Page.loadEventFired"):
            self._receive()

    def _of(self, method):
        return [one["params"] for one in self.events if one.get("method") == method]

    @property
    def errors(self):
        """Of scripts, and whatever the page's policy refused."""
        return self._of("Runtime.exceptionThrown") + self._of("Log.entryAdded")

    @property
    def requests(self):
        addresses = (one["request"]["url"] for one in self._of("Network.requestWillBeSent"))
        return [one for one in addresses if not one.startswith("data:")]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="one.textContent"):
        """For the matching elements that are shown."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(one => one.checkVisibility()).map(one => {expression})")

    def click(self, selector, across=0.5, down=0.5):
        """At these shares of the element's box, on whatever lies on top there."""
        box = self.value(
            f"{{ const one = document.querySelector({json.dumps(selector)});"
            "one.scrollIntoView({block: 'center'}); one.getBoundingClientRect().toJSON() }"
        )
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for event in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=event, button="left", clickCount=1, **place)

    def type(self, selector, text):
        """In place of what the field holds."""
        self.click(selector)
        self.value("document.activeElement.select()")
        self.call("Input.insertText", text=text)
