"""A tab of headless Chromium, worked through the DevTools protocol."""

import itertools
import json
from contextlib import contextmanager
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from websockets.sync.client import connect

from harness import tools
from harness.waiting import DEADLINE, until


class Answer(NamedTuple):
    url: str
    status: int
    protocol: str
    fields: dict  # by their names in lower case


class Tab:
    def __init__(self, socket):
        self.answers = []  # from the network, redirects included
        self.failures = []  # requests that broke, and were not just given up
        self._socket = socket
        self._numbers = itertools.count()
        self._loads = 0
        self.call("Page.enable")
        self.call("Network.enable")

    def call(self, method, **parameters):
        number = next(self._numbers)
        order = {"id": number, "method": method, "params": parameters}
        self._socket.send(json.dumps(order))
        while (message := self._receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, script):
        done = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    def element(self, selector, rest):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}){rest}")

    def text(self, selector="body"):
        return self.element(selector, "?.innerText")

    def go(self, url):
        with self._loading():
            self.call("Page.navigate", url=url)

    def click(self, selector):
        self.element(selector, ".click()")

    def follow(self, selector):
        """Click what leads to another page, and wait for that."""
        with self._loading():
            self.click(selector)

    def type(self, selector, text):
        self.element(selector, ".focus()")
        self.element(selector, ".select()")
        self.call("Input.insertText", text=text)

    def choose_file(self, selector, path):
        root = self.call("DOM.getDocument")["root"]["nodeId"]
        node = self.call("DOM.querySelector", nodeId=root, selector=selector)
        self.call("DOM.setFileInputFiles", files=[str(path)], **node)

    @contextmanager
    def _loading(self):
        before = self._loads
        yield
        while self._loads == before:
            self._receive()

    def _receive(self):
        message = json.loads(self._socket.recv(DEADLINE * 2))
        event, details = message.get("method"), message.get("params", {})
        if event == "Page.loadEventFired":
            self._loads += 1
        elif event == "Network.loadingFailed" and not details.get("canceled"):
            self.failures.append(details)
        elif response := details.get("response") or details.get("redirectResponse"):
            self._note(response)
        return message

    def _note(self, response):
        if response["url"].startswith("http") and not response.get("fromDiskCache"):
            fields = {name.lower(): v for name, v in response["headers"].items()}
            summary = response["url"], response["status"], response["protocol"]
            self.answers.append(Answer(*summary, fields))


@contextmanager
def tab(directory, *options):
    port_file = directory / "profile/DevToolsActivePort"

    def address():
        if port_file.exists() and (words := port_file.read_text().split()):
            listing = f"http://127.0.0.1:{words[0]}/json"
            with build_opener(ProxyHandler({})).open(listing) as answer:
                pages = [page for page in json.load(answer) if page["type"] == "page"]
            return pages and pages[0]["webSocketDebuggerUrl"]
        return None

    with (
        tools.chromium("about:blank", directory, "--remote-debugging-port=0", *options),
        connect(until(address, "a tab is open"), proxy=None, max_size=None) as socket,
    ):
        yield Tab(socket)
