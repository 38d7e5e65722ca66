"""A real `knomic` process with its window on an X server, and real key events for it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

DELAY = 16  # milliseconds between keys; SDL takes a release and a press that are much closer for auto-repeat


class Desk:
    def __init__(self, display, folder):
        self.folder = folder
        self.environment = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}

    @contextmanager
    def knomic(self, *arguments):
        command = [sys.executable, "-c", "from knomic.commands import main; main()", *map(str, arguments)]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as self.process:
            try:
                self.wait_for("step")
                self.window("windowfocus", "--sync")
                yield self
            finally:
                self.process.kill()

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=60
        ).stdout

    def press(self, *keys):
        self.xdotool("key", "--delay", DELAY, *keys)

    def click(self, x, y):
        self.window("mousemove", "--window", "%1", x, y, "click", 1)

    def answer(self, text):
        self.xdotool("type", "--delay", DELAY, text)
        self.press("Return")

    def steps(self, count):
        self.press(*["period"] * count)

    def window(self, *arguments):
        return self.xdotool(
            "search", "--all", "--onlyvisible", "--pid", self.process.pid, "--class", ".", *arguments
        )

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in (title := self.window("getwindowname")):
            assert self.process.poll() is None, "the program ended"
            assert time.monotonic() < deadline, f"{text!r} never came to the title {title!r}"
            time.sleep(0.02)

    def output(self):
        printed = self.process.communicate(timeout=30)[0]
        assert self.process.returncode == 0
        return printed
