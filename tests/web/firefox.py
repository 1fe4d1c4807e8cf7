"""The system's Firefox, driven over WebDriver BiDi by the words on the screen. Playwright needs a build of its own."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
_PATIENCE_S = 60
_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",  # Firefox's own value for "do not synchronise"
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
}
# The first that a user could press: a control under another element, or out of sight, does not count.
_FIND = """(selector, words) => [...document.querySelectorAll(selector)].find((one) => {
  if (!one.checkVisibility() || one.disabled || !one.innerText.includes(words)) return false;
  one.scrollIntoView({ block: "center" });
  const { x, y, width, height } = one.getBoundingClientRect();
  return document.readyState === "complete" && one.contains(document.elementFromPoint(x + width / 2, y + height / 2));
})"""


class CommandError(Exception):
    pass


class Tab:
    def __init__(self, socket):
        self._socket, self._sent, self.faults = socket, 0, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self._id = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self._id, viewport={"width": 1366, "height": 720})

    def send(self, method, **params):
        self._sent += 1
        self._socket.send(json.dumps({"id": self._sent, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_PATIENCE_S)))["type"] == "event":
            if (message["params"]["type"], message["params"]["level"]) == ("javascript", "error"):
                self.faults.append(message["params"]["text"])
        if message["type"] == "error":
            raise CommandError(message["message"])
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self._id, url=url, wait="complete")

    def back(self):
        self.send("browsingContext.traverseHistory", context=self._id, delta=-1)

    def find(self, words, among="h1, h2, h3, p, a"):
        """Waits for it."""
        deadline_s = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline_s:
            with suppress(CommandError):  # between two pages
                if node := self._evaluate(f"({_FIND})(...{json.dumps([among, words])})").get("sharedId"):
                    return {"sharedId": node}
            time.sleep(0.1)
        shown = self._evaluate("document.body.innerText")["value"]
        raise AssertionError(f"{words!r} is not on the screen, which says: {shown}")

    def click(self, words, among="button, a, label"):
        move = {
            "type": "pointerMove",
            "x": 0,
            "y": 0,
            "origin": {"type": "element", "element": self.find(words, among)},
        }
        self._perform("pointer", [move, *({"type": step, "button": 0} for step in ("pointerDown", "pointerUp"))])

    def fill(self, label, text):
        self.click(label, "label")
        self._perform("key", [{"type": step, "value": key} for key in text for step in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        self.send(
            "input.performActions", context=self._id, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _evaluate(self, expression):
        target = {"context": self._id}
        return self.send("script.evaluate", expression=expression, target=target, awaitPromise=False).get("result", {})


@contextmanager
def open_tab(profile):
    preferences = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _OFFLINE.items())
    (profile / "user.js").write_text("".join(preferences), "utf-8")
    command = [FIREFOX, "--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # to heed the server above
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            address = next(line.split()[-1].decode() for line in process.stderr if b"BiDi listening on" in line)
            with connect(f"{address}/session", proxy=None, open_timeout=_PATIENCE_S, ping_interval=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
