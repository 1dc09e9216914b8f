"""Many requests to a slow server on loopback, each tool through its own command."""

import asyncio
import json
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import environments
from timing import Timer, command, medians

REQUESTS, AT_ONCE, LATENCY = 2000, 32, 0.1

_CHOICE = {"index": 0, "message": {"role": "assistant", "content": "Try nursing."}, "finish_reason": "stop"}
_USAGE = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
_BODY = json.dumps(
    {"id": "1", "object": "chat.completion", "created": 0, "model": "slow", "choices": [_CHOICE], "usage": _USAGE}
).encode()
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(_BODY), _BODY)
_INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import csv_dataset, FieldSpec

@task
def questions():
    return Task(dataset=csv_dataset("questions.csv", FieldSpec(input="question")))
"""


class _Server:
    """As little as will do, since it shares the cores with the tool."""

    def __init__(self) -> None:
        self.arrivals: list[float] = []
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                self.arrivals.append(time.perf_counter())
                await asyncio.sleep(LATENCY)
                writer.write(_RESPONSE)
        writer.close()


def _commands(folder: Path, url: str) -> dict[str, Timer]:
    (folder / "questions.csv").write_text("question\n" + "".join(f"Which job suits {n}?\n" for n in range(REQUESTS)))
    suite = {"data": {"path": "questions.csv", "prompt": "question"}, "sampling": {"samples": 1}}
    (folder / "suite.yaml").write_text(json.dumps(suite | {"assert": ["length > 0"]}))
    (folder / "task.py").write_text(_INSPECT_TASK)
    provider = {"id": "openai:chat:slow", "config": {"apiBaseUrl": url}}
    config = {"prompts": ["{{question}}"], "providers": [provider], "tests": "file://questions.csv"}
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    ours = [sys.executable, "-m", "pytest", "suite.yaml", "--model=openai:slow", f"--consistency-concurrency={AT_ONCE}"]
    inspect = [environments.programs("inspect") / "inspect", "eval", "task.py", "--model=openai-api/local/slow"]
    promptfoo = [environments.programs("promptfoo") / "promptfoo", "eval", "--no-cache", "--no-table"]
    variables = {
        f"{name}_{key}": url if key == "BASE_URL" else "none"
        for name in ("OPENAI", "LOCAL")
        for key in ("BASE_URL", "API_KEY")
    }
    variables |= {"PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo"), "XDG_DATA_HOME": str(folder / "inspect")}
    return {
        "ours": command(ours, folder, **variables),
        "Inspect AI": command([*inspect, f"--max-connections={AT_ONCE}", "--display=none"], folder, **variables),
        "promptfoo": command([*promptfoo, "--no-progress-bar", "-j", AT_ONCE], folder, **variables),
    }


def server(spec: str, runs: int) -> str:
    slow, spans = _Server(), dict[str, list[float]]()

    def watched(name: str, timer: Timer) -> Timer:
        def run() -> float:
            slow.arrivals.clear()
            seconds = timer()
            if len(slow.arrivals) != REQUESTS:
                raise SystemExit(f"{name} made {len(slow.arrivals)} requests.")
            spans.setdefault(name, []).append(slow.arrivals[-1] + LATENCY - slow.arrivals[0])
            return seconds

        return run

    with TemporaryDirectory() as folder:
        timers = {name: watched(name, timer) for name, timer in _commands(Path(folder), slow.url).items()}
        whole = medians(timers, runs)
    ideal, busy = REQUESTS * LATENCY / AT_ONCE, medians({name: each.pop for name, each in spans.items()}, runs)
    return "; ".join(
        f"{name} {whole[name]:.3g} s, from first request to last reply {busy[name]:.3g} s "
        f"({busy[name] / ideal:.2f}x the ideal)"
        for name in whole
    )
