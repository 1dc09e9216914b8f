"""Follow a page of the manual as a reader would: save its files, run its commands, and compare what they print."""

import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[1]
_FIGURE = re.compile(r"\d[\d.,]*")


def blocks_of(page):
    """Each fenced block's language and text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def file_name_of(block):
    """A block that is a whole file opens with a comment that names it."""
    named = re.match(r"# ([\w./-]+\.\w+)\n", block)
    return named and named[1]


def commands_of(block):
    """Each command, with the stretches of output that the page shows between its lines of dots."""
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        yield command, re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)


def _words(text):
    """Lines break by the terminal's width, and figures move with the order of a CPU's sums."""
    return _FIGURE.sub("0", " ".join(text.split()))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _serve(arguments, folder, environment, stack):
    port = _free_port()
    endpoint = folder / "app.yaml"
    endpoint.write_text(endpoint.read_text().replace(":8000", f":{port}"))
    server = stack.enter_context(subprocess.Popen([*arguments, str(port)], cwd=folder, env=environment))
    stack.callback(server.terminate)
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


def follow(page, folder, changed=lambda command: command, bin_folder=Path(sys.executable).parent):
    """It gives the number of commands. One that `changed` alters, to make it quick, only has to run."""
    environment = os.environ | {"PATH": f"{bin_folder}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "110"}
    environment = {name: value for name, value in environment.items() if not name.startswith("PYTEST_")}
    count = 0
    with ExitStack() as stack:
        for language, block in blocks_of(page):
            if language == "yaml" and (name := file_name_of(block)):
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(block, "utf-8")
            if language == "python":
                subprocess.run([bin_folder / "python", "-c", block], cwd=folder, env=environment, check=True)
            for command, shown in commands_of(block) if language == "console" else ():
                count += 1
                if command.endswith("&"):
                    _serve(shlex.split(command)[:-1], folder, environment, stack)
                    continue
                typed = changed(command)
                done = subprocess.run(shlex.split(typed), cwd=folder, env=environment, capture_output=True, text=True)
                output = done.stdout + done.stderr
                assert done.returncode in (0, 1), f"{command}\n{output}"
                assert "Traceback (most recent" not in output, f"{command}\n{output}"
                for stretch in shown if typed == command else ():
                    assert _words(stretch) in _words(output), f"{command} did not print:\n{stretch}\nbut:\n{output}"
    return count
