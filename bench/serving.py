"""`wowbits serve` beside bare `adk api_server`: `python -m bench.serving`. It reads Linux's /proc.

Both keep their conversations in one PostgreSQL, and ask one scripted model. The servers take
turns, so that a busy machine slows them alike.
"""

import compileall
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import httpx

import reconciler
from bench import workload
from reconciler.store.conversations import ConversationKey, ConversationStore
from reconciler.store.database import Database
from reconciler.store.location import locate
from tests.runtime.remote import API_KEY, PATIENCE, ScriptedModel, say
from tests.runtime.servers import Client
from tests.support import postgres
from tests.support.documents import agent
from tests.support.relay import Relay, relay_to
from tests.support.workspace import Workspace

AT_ONCE = 50
ROUNDS = 5
REPLY = "Your order left our warehouse today."
BARE_AGENT = """
from google.adk.agents import LlmAgent
from google.adk.models.lite_llm import LiteLlm

root_agent = LlmAgent(name="desk0", model=LiteLlm("gpt-4.1"), instruction="Help the customer.")
"""
IMPORTS = "import google.adk.agents, google.adk.runners, google.adk.models.lite_llm, litellm"

_conversations = map(str, count())


class Server(NamedTuple):
    client: Client
    pid: int

    def cpu_ms(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(peak) / 1024

    def cpu_per_message(self, conversations: Sequence[str]) -> float:
        """Sends one message to each of the conversations."""
        before = self.cpu_ms()
        for conversation in conversations:
            response = self.client.post("Where is my order?", session=conversation)
            assert REPLY in response.text, response.text
        return (self.cpu_ms() - before) / len(conversations)


@contextmanager
def running(folder: Path, *command: object) -> Iterator[Server]:
    port = postgres.free_port()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            [sys.executable, "-m", *map(str, command), "--port", str(port)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        ) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE) as http,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    http.get("/health")
                    break
                time.sleep(0.2)
            else:
                log.seek(0)
                sys.exit(log.read())
            yield Server(Client(http.request, "desk0", []), process.pid)
        finally:
            process.terminate()


def deployed(root: Path, url: str, agents: int) -> Workspace:
    """Up to 50 agents with no tools, which get the messages. Each of the rest has three tools."""
    plain = min(agents, AT_ONCE)
    workload.write_project(root, agents - plain)
    workspace = Workspace(root, url)
    workspace.define(*(agent(f"desk{n}") for n in range(plain)), file="agent_studio/desks.yaml")
    workspace.apply()
    return workspace


def short_conversations() -> list[str]:
    """Turns 1 to 10 of three new conversations."""
    return [next(_conversations) for _ in range(3)] * 10


def with_history(server: Server, workspace: Workspace, turns: int) -> str:
    """A conversation of so many turns. All but the last are copies of a real one."""
    first, conversation = next(_conversations), next(_conversations)
    server.cpu_per_message([first])
    key = ConversationKey(workspace.ids()["agent.desk0"], "u1", first)
    with Database(locate(workspace.url, None)) as database:
        store = ConversationStore(database)
        turn = store.read(key)
        assert turn
        events = [
            event | {"id": f"{n}-{event['id']}", "invocation_id": f"turn-{n}"}
            for n in range(turns - 1)
            for event in map(json.loads, turn.events)
        ]
        store.create(key._replace(conversation_id=conversation), {}, events)
    server.cpu_per_message([conversation])
    return conversation


def row(case: str, figure: str, target: str) -> None:
    print(f"| {case} | {figure} | {target} |", flush=True)


def ratio(ours: float, theirs: float, unit: str) -> str:
    return f"{ours:,.1f} against {theirs:,.1f} {unit}: {ours / theirs:.2f} times"


def report_messages(bare: Server, ours: dict[int, Server], relays: dict[int, Relay]) -> None:
    servers = [bare, *ours.values()]
    for server in servers:
        server.cpu_per_message(short_conversations()[:6])
    rounds = [[s.cpu_per_message(short_conversations()) for s in servers] for _ in range(ROUNDS)]
    theirs, *own = (sum(taken) / ROUNDS for taken in zip(*rounds, strict=True))
    for agents, taken in zip(ours, own, strict=True):
        case = f"Server CPU for a text message, {agents:,} deployed, against bare ADK"
        row(case, ratio(taken, theirs, "ms"), "at most 1.0")
    sizes = []
    for agents, server in ours.items():
        before = relays[agents].bytes
        server.cpu_per_message(conversations := short_conversations())
        sizes.append((relays[agents].bytes - before) / len(conversations))
    case = "Bytes to and from the database for a message, 1,000 agents against 1"
    row(case, ratio(sizes[1], sizes[0], "bytes"), "the same")


def report_turns(server: Server, workspace: Workspace, model: ScriptedModel) -> None:
    """The means of turns 8 to 12, and of turns 476 to 525."""
    early, late, long = [], [], with_history(server, workspace, 475)
    for _ in range(ROUNDS):
        short = [with_history(server, workspace, 7) for _ in range(2)]
        early.append(server.cpu_per_message(short * 5))
        late.append(server.cpu_per_message([long] * 10))
    assert len(model.requests[-1].dialogue) == 2 * 525 - 1
    figure = ratio(sum(late) / ROUNDS, sum(early) / ROUNDS, "ms")
    row("Server CPU for turn 500 against turn 10", figure, "at most 4")


def report_memory(server: Server, model: ScriptedModel) -> None:
    all_are_waiting = threading.Barrier(AT_ONCE, timeout=PATIENCE)
    model.script("", say(all_are_waiting.wait, REPLY))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        asked = [pool.submit(server.client.say, "Hi", appName=f"desk{n}") for n in range(AT_ONCE)]
    assert {reply.result() for reply in asked} == {REPLY}
    model.script("", REPLY)
    case = f"Peak memory, {AT_ONCE} messages at once to {AT_ONCE} of 1,000 agents"
    row(case, f"{server.peak_mebibytes():.0f} MiB", "under 450 MiB")


def report_start(workspace: Workspace) -> None:
    def cpu_seconds(*arguments: str) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=workspace.root, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    chat = "-m", "reconciler", "chat", "-m", "@desk0 Hi", "--db", workspace.url
    rounds = [(cpu_seconds(*chat), cpu_seconds("-c", IMPORTS)) for _ in range(3)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    case = "CPU for all of `chat -m`, against importing ADK and LiteLLM"
    row(case, ratio(ours, theirs, "s"), "at most 1.15")


def main() -> None:
    compileall.compile_dir(reconciler.__path__[0], quiet=1)  # as pip does when it installs
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(postgres.running_server())
        model = stack.enter_context(ScriptedModel())
        model.script("", REPLY)
        os.environ.update(OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_API_KEY=API_KEY)
        os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", WOWBITS_CACHE_DIR=f"{folder}/cache")
        workspaces, relays, ours = {}, {}, {}
        for agents in (1, 1000):
            url = stack.enter_context(postgres.scratch_database(cluster))
            workspaces[agents] = deployed(folder / str(agents), url, agents)
            relays[agents] = relay = stack.enter_context(relay_to(url))
            serving = running(folder, "reconciler", "serve", "--db", relay.url)
            ours[agents] = stack.enter_context(serving)
        Workspace(folder / "bare", "").write("desk0/agent.py", BARE_AGENT)
        sessions = postgres.changed(relays[1].url, drivername="postgresql+asyncpg")
        options = "--log_level=warning", "--auto_create_session", "--session_service_uri", sessions
        bare = stack.enter_context(
            running(folder, "google.adk.cli", "api_server", "bare", *options)
        )

        print("| Case | Measured | Target |\n|---|---|---|")
        report_messages(bare, ours, relays)
        report_memory(ours[1000], model)
        report_turns(ours[1], workspaces[1], model)
        report_start(workspaces[1])


if __name__ == "__main__":
    main()
