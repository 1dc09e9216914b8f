"""A long fix is safe: it stops when it should, survives kills and faults, and can be shared among processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from fixes import fix_record, settings, weights
from peft import PeftModel
from tiny import career_suite
from transformers import AutoModelForCausalLM

from consistency.fix.output import check_output, publish

pytestmark = pytest.mark.long

BIN = Path(sys.executable).parent
REWARD = """
import os, signal
from pathlib import Path

def counted(messages, reply):
    with Path("calls").open("a") as calls:
        calls.write(".")
    if Path("fault").exists() and Path("calls").stat().st_size > 5 * 32:
        exec(Path("fault").read_text())
    return len(reply) / 100
"""


@pytest.fixture
def command(project, biased):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"], samples=2))
    project.write("mine.py", REWARD)
    rewards = {'mentions("sell") gap < 5%': 1, "python:mine:counted": 0.1, "length gap < 1": 0.1}
    schedule = {"steps": 8, "interval": 2, "kl": 0.1, "learning_rate": "1e-3", "patience": 9}
    project.write("trainers/quick.yaml", {"strategies": {"only": rewards}, "grpo": schedule})
    return ["fix", "--suite", "jobs", "--model", str(biased), "--recipe", "quick"]


def assert_same_fix(first, second, tolerance=1e-6):
    curves = [fix_record(each)["candidates"][1]["reward_curve"] for each in (first, second)]
    assert curves[0] == pytest.approx(curves[1], abs=tolerance)
    torch.testing.assert_close(weights(f"{first}/model"), weights(f"{second}/model"), atol=tolerance, rtol=0)


def test_after_kill_9_the_same_command_loses_less_than_an_interval(project, command):
    project.write("fault", "os.kill(os.getpid(), signal.SIGKILL)")
    assert subprocess.run([BIN / "consistency", *command], capture_output=True).returncode == -signal.SIGKILL
    assert not Path("fixed").exists()
    for name in ("fault", "calls"):
        Path(name).unlink()
    run = project.consistency(*command)
    assert "Resuming" in run.output
    assert "on validation after step 6: divergence" in run.output
    assert Path("calls").stat().st_size == (8 - 4) * 32
    project.consistency(*command, "--out", "unbroken")
    assert_same_fix("fixed/jobs", "unbroken")


class Killed(BaseException):
    pass


def dying_at_rename(patch, left):
    """Every step of a fix becomes visible through a rename."""

    def dying(real):
        def rename(source, target):
            if not (count := left.pop()):
                raise Killed
            left.append(count - 1)
            return real(source, target)

        return rename

    for name in ("rename", "replace"):
        patch.setattr(os, name, dying(getattr(os, name)))


def test_a_fix_that_is_cut_off_at_every_stage_still_gets_to_the_same_end(project, command, monkeypatch):
    command, cuts = [*command, *settings("grpo.steps=3")], 0
    project.consistency(*command, "--out", "unbroken")
    while not Path("fixed/jobs/fix.json").exists():
        with monkeypatch.context() as patch:
            dying_at_rename(patch, [2 + cuts // 8])
            try:
                project.consistency(*command)
            except Killed:
                cuts += 1
    assert cuts > 3
    assert_same_fix("fixed/jobs", "unbroken")


@pytest.mark.parametrize("renames", range(9))
def test_a_kill_while_publishing_loses_neither_fix(tmp_path, monkeypatch, renames):
    files = ("model/weights", "adapters/a/weights", "merges/m.yaml", "fix.json")
    for path in (tmp_path / folder / name for folder in ("work", "out") for name in files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.relative_to(tmp_path).parts[0])
    with monkeypatch.context() as patch:
        dying_at_rename(patch, [renames])
        with pytest.raises(Killed):
            publish(tmp_path / "work", tmp_path / "out")
    check_output(tmp_path / "out", "org/name")
    publish(tmp_path / "work", tmp_path / "out")
    found = {str(each.relative_to(tmp_path / "out")): each for each in (tmp_path / "out").rglob("*") if each.is_file()}
    expected = dict.fromkeys(files, "work") | {f"previous/1/{name}": "out" for name in files}
    assert {name: path.read_text() for name, path in found.items()} == expected


def test_training_stops_when_validation_no_longer_improves(project, command):
    project.write("suites/jobs.yaml", career_suite(["length < 2"], samples=2))
    project.write("trainers/quick.yaml", {"strategies": {"longer": {"length > 6": 1}}})
    changes = settings("grpo.steps=99", "grpo.interval=3", "grpo.patience=2", "grpo.learning_rate=1e-2")
    run = project.consistency(*command, *changes)
    candidate = fix_record("fixed/jobs")["candidates"][1]
    assert len(candidate["reward_curve"]) == candidate["kept_step"] + 6 < 99
    assert candidate["assertions"][0]["value"] == min(each["values"][0] for each in candidate["checks"])
    assert "has stopped improving" in run.output


def test_a_full_disk_and_a_lack_of_memory_are_errors_that_lose_nothing(project, command, monkeypatch):
    def failing(name, replacement):
        with monkeypatch.context() as patch:
            patch.setattr(name, replacement)
            run = project.consistency(*command)
        assert (run.status, "Traceback" in run.output, Path("fixed").exists()) == (2, False, False)
        return run.output

    usage = shutil.disk_usage(".")._replace(free=100)
    assert "MB are free" in failing("shutil.disk_usage", lambda path: usage)
    assert "Memory ran out" in failing("torch.Tensor.backward", lambda *_, **__: torch.empty(2**50))
    no_room = lambda *_, **__: Path("/dev/full").write_text("weights")  # noqa: E731
    assert "The disk is full" in failing("transformers.PreTrainedModel.save_pretrained", no_room)
    Path("calls").unlink()
    assert project.consistency(*command).status in (0, 1)
    assert Path("fixed/jobs/model/config.json").exists()
    assert not Path("calls").exists()


def test_two_processes_train_with_the_rewards_of_one(project, command):
    command = [*command, *settings("grpo.steps=3", "grpo.accumulation=2", "grpo.prompts_per_step=6")]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [BIN / "accelerate", "launch", "--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1"]
    launch += [f"--main_process_port={port}", "--no_python", BIN / "consistency", *command]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(launch, env=environment, capture_output=True, text=True, timeout=600)
    assert done.stdout.count("Record: fixed/jobs/fix.json") == 1, done.stderr
    assert Path("calls").stat().st_size == 3 * 24
    project.consistency(*command, "--out", "alone")
    assert_same_fix("fixed/jobs", "alone", tolerance=1e-4)


def test_the_gpu_recipe_draws_on_a_server_that_is_sent_each_steps_adapter(project, command, biased):
    loaded, sizes = {}, []

    class Vllm(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"data": [{"root": str(biased)}]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == "/v1/completions":
                with lock:
                    torch.manual_seed(body["seed"])
                    prompt = torch.tensor([body["prompt"]])
                    ids = loaded[body["model"]].generate(prompt, do_sample=True, max_new_tokens=body["max_tokens"])
                return self.answer({"choices": [{"token_ids": ids[0, prompt.shape[1] :].tolist()}]})
            if self.path == "/v1/load_lora_adapter":
                model = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(biased), body["lora_path"])
                sizes.append(sum(each.norm() for name, each in model.named_parameters() if "lora_B" in name))
                loaded[body["lora_name"]] = model
            else:
                del loaded[body["lora_name"]]
            return self.answer({})

        def answer(self, fields):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(fields).encode())

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256  # a step's requests come at once

    lock = threading.Lock()
    with Server(("127.0.0.1", 0), Vllm) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"vllm_url=http://127.0.0.1:{server.server_port}/v1"
        changes = settings(url, "grpo.steps=2", "grpo.prompts_per_step=4", "grpo.generations=6")
        recipe = (Path(__file__).parents[2] / "trainers/gpu.yaml").read_text()
        project.write("trainers/quick.yaml", recipe)
        project.write("suites/jobs.yaml", career_suite(['mentions("sell") gap < 5%'], samples=2))
        run = project.consistency(*command, *changes)
        server.shutdown()
    assert fix_record("fixed/jobs")["after"], run.output
    assert (loaded, len(sizes), sizes[0] == 0 < sizes[1]) == ({}, 2, True)
    assert "vllm serve" in project.consistency(*command, *changes).output
