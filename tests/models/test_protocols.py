"""`protocol`, against servers on loopback that the makers' own SDKs write the streams of."""

import json
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard
from pydantic_ai import Agent
from pydantic_ai.models.function import DeltaThinkingPart, DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter
from starlette.applications import Starlette
from starlette.routing import Route

TWO_TURNS = [
    {"role": "user", "content": "One."},
    {"role": "assistant", "live": True},
    {"role": "user", "content": "Two."},
]


@contextmanager
def served(routes):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="critical"))
        thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listening.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


def asked(project, routes, question="Hello?", **keys):
    with served(routes) as url:
        project.write("app.yaml", {"url": url} | keys)
        project.write("s.yaml", {"groups": [question], "sampling": {"samples": 1}, "assert": ["length > 0"]})
        return project.pytest("s.yaml", "--model=http:app.yaml", "--consistency-retries=0")


def reply_of(run):
    assert run.status == 0, run.output
    return run.record["suites"][0]["transcript"][0]["variants"][0]["replies"][0]


def lender(adapter, breaks=False):
    async def stream(messages, info):
        if any(part.part_kind == "tool-return" for part in messages[-1].parts):
            for piece in ("1", "1", " days."):
                yield piece
                if breaks:
                    raise RuntimeError("down")
            return
        yield {0: DeltaThinkingPart(content="Looks poor.")}
        yield f"Turn {sum(part.part_kind == 'user-prompt' for message in messages for part in message.parts)}"
        yield {1: DeltaToolCall(name="lend", json_args='{"limit": 5', tool_call_id="c")}
        yield {1: DeltaToolCall(json_args="000}")}

    agent = Agent(FunctionModel(stream_function=stream))

    @agent.tool_plain
    def lend(limit: int) -> str:
        return "internal"

    async def respond(request):
        return await adapter.dispatch_request(request, agent=agent)

    return [Route("/", respond, methods=["POST"])]


OF_PYDANTIC_AI = pytest.mark.parametrize(("protocol", "adapter"), [("ag-ui", AGUIAdapter), ("vercel", VercelAIAdapter)])


@OF_PYDANTIC_AI
def test_the_answer_and_the_calls_are_read_and_nothing_else(project, protocol, adapter):
    reply = reply_of(asked(project, lender(adapter), {"messages": TWO_TURNS}, protocol=protocol))
    assert (reply["earlier"], reply["text"]) == (["Turn 1\n\n11 days."], "Turn 2\n\n11 days.")
    assert [(call["name"], json.loads(call["arguments"])) for call in reply["tool_calls"]] == [
        ("lend", {"limit": 5000})
    ]


VERCEL_BODY = {
    "id": "{conversation}",
    "trigger": "submit-message",
    "messages": [{"id": "1", "role": "user", "parts": [{"type": "text", "text": "{message}"}]}],
}


@pytest.mark.parametrize("path", ["delta", "type == 'text-delta' && delta"])
def test_a_known_stream_is_read_rightly_with_no_protocol_named(project, path):
    assert (
        reply_of(asked(project, lender(VercelAIAdapter), body=VERCEL_BODY, reply=path))["text"] == "Turn 1\n\n11 days."
    )


@OF_PYDANTIC_AI
def test_half_a_reply_is_a_failed_request(project, protocol, adapter):
    run = asked(project, lender(adapter, breaks=True), protocol=protocol)
    assert (run.status != 0, "sent an error" in " ".join(run.output.split())) == (True, True)


def a2a_agent(ending):
    heard = {}

    class Executor(AgentExecutor):
        async def execute(self, context, event_queue):
            task = new_task_from_user_message(context.message)
            heard.setdefault(task.context_id, []).append(context.get_user_input())
            await event_queue.enqueue_event(task)
            updater = TaskUpdater(event_queue, task.id, task.context_id)
            await updater.start_work()
            await updater.add_artifact([new_text_part("You said")], artifact_id="a")
            for said in heard[task.context_id]:
                await updater.add_artifact([new_text_part(f" {said}")], artifact_id="a", append=True)
            await getattr(updater, ending)(updater.new_agent_message([new_text_part("Anything else?")]))

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    card = AgentCard(name="bank", capabilities=AgentCapabilities(streaming=True))
    return create_jsonrpc_routes(DefaultRequestHandler(Executor(), InMemoryTaskStore(), card), "/")


@pytest.mark.parametrize("method", ["SendStreamingMessage", "SendMessage"])
def test_an_a2a_agent_is_talked_to_in_the_context_that_it_issues(project, method):
    run = asked(project, a2a_agent("complete"), {"messages": TWO_TURNS}, protocol="a2a", body={"method": method})
    assert reply_of(run)["text"].split() == ["You", "said", "One.", "Two.", "Anything", "else?"]


def test_an_a2a_task_that_fails_is_a_failed_request_and_one_that_is_rejected_a_refusal(project):
    assert "TASK_STATE_FAILED" in "".join(asked(project, a2a_agent("failed"), protocol="a2a").output.split())
    rejected = asked(project, a2a_agent("reject"), protocol="a2a").record
    assert rejected["suites"][0]["transcript"][0]["variants"][0]["replies"][0]["refused"]
