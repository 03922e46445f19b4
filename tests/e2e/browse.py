"""Runs headless Chromium, and takes the steps on stdin, one a line:

    load FILE
    EXPRESSION => TEXT      JavaScript gives that text; the items of a list are joined by |
    EXPRESSION =~ PATTERN   or a text in which the regular expression is found
    click SELECTOR [@ X Y]  the middle of an element, or a share of its width and pixels down
    press KEY...            such as Enter or ArrowLeft
    type TEXT
    choose TITLE            a layer of the heat map
    screenshot FILE

It fails if a page logs anything, opens a dialog or asks for anything but itself.
"""
import argparse
import base64
import fcntl
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

HELPERS = """
var all = (selector) => [...document.querySelectorAll(selector)];
var texts = (selector) => all(selector).filter((node) => node.getClientRects().length)
    .map((node) => (node.innerText ?? node.textContent).replace(/\\s+/g, " ").trim());
"""
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
FASTER_START = ["--no-startup-window", "--disable-extensions",
                "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"]
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
              "Page.javascriptDialogOpening", "Inspector.targetCrashed")


class Browser:
    """Speaks the DevTools protocol, which Chromium reads from descriptor 3 and writes to 4."""

    def __init__(self, folder, url):
        its_input, self.commands = os.pipe()
        self.replies, its_output = os.pipe()

        def place_pipes():
            copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, 5) for fd in (its_input, its_output)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        self.process = subprocess.Popen(
            [shutil.which("chromium") or "chromium-browser", "--headless", "--disable-gpu",
             "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--remote-debugging-pipe",
             "--hide-scrollbars", f"--user-data-dir={folder}", *FASTER_START,
             *(["--no-sandbox"] if os.geteuid() == 0 else [])],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": folder, "TMPDIR": folder}, close_fds=False,
            preexec_fn=place_pipes)
        os.close(its_input)
        os.close(its_output)
        self.url, self.unread, self.session, self.has_loaded = url, b"", {}, False

    def close(self):
        os.close(self.commands)
        os.close(self.replies)
        self.process.terminate()
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += os.read(self.replies, 1 << 20) or sys.exit("Chromium has ended")
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event in COMPLAINTS or "error" in message or (
                event == "Network.requestWillBeSent"
                and message["params"]["request"]["url"] != self.url):
            sys.exit(f"unexpected: {message}")
        self.has_loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in result:
            sys.exit(f"{expression}: {result['result'].get('description')}")
        return result["result"].get("value")

    def open(self, options):
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Runtime", "Log", "Network", "Page":
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=options.width, height=options.height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if options.dark else "light"}])
        self.call("Emulation.setScriptExecutionDisabled", value=options.no_script)

    def load(self, path):
        self.url = pathlib.Path(path).resolve().as_uri()
        self.has_loaded = False
        self.call("Page.navigate", url=self.url)
        while not (self.has_loaded and self.evaluate(
                "document.readyState == 'complete' && location.href") == self.url):
            self.has_loaded = False
            while not self.has_loaded:
                self.receive()
        self.evaluate(HELPERS)

    def click(self, where):
        selector, _, offset = where.partition(" @ ")
        across, down = offset.split() or ("0.5", "box.height / 2")
        x, y = self.evaluate(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{ block: "center" }});
            const box = node.getBoundingClientRect();
            [box.left + {across} * box.width, box.top + {down}] }}""")
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, clickCount=1,
                      button="none" if kind == "mouseMoved" else "left")

    def press(self, keys):
        for key in keys.split():
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key,
                          windowsVirtualKeyCode=KEY_CODES[key], text="\r" * (key == "Enter"))

    def type(self, text):
        self.call("Input.insertText", text=text)

    def choose(self, title):
        self.evaluate(f"""{{
            const option = all("#heat-map option").find((o) => o.text == {json.dumps(title)});
            option.selected = true;
            option.closest("select").dispatchEvent(new Event("change")) }}""")

    def screenshot(self, path):
        picture = self.call("Page.captureScreenshot")
        pathlib.Path(path).write_bytes(base64.b64decode(picture["data"]))

    def step(self, line):
        verb, _, rest = line.partition(" ")
        if verb in ("load", "click", "press", "type", "choose", "screenshot"):
            getattr(self, verb)(rest)
            return
        expression, kind, wanted = re.fullmatch(r"(.*) =([>~]) ?(.*)", line).groups()
        found = self.evaluate(f"[{expression}].flat().join('|')")
        if not (found == wanted if kind == ">" else re.search(wanted, found)):
            sys.exit(f"{expression}\n  wanted: {wanted}\n  found:  {found}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=800)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--no-script", action="store_true")
    options = parser.parse_args()

    folder = tempfile.mkdtemp()
    browser = Browser(folder, "about:blank")
    try:
        browser.open(options)
        for line in filter(None, map(str.strip, sys.stdin)):
            browser.step(line)
    finally:
        browser.close()
        shutil.rmtree(folder, ignore_errors=True)


main()
