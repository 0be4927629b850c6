"""Turns that refund orders, and five ways to interrupt them on a real server."""

import json
import os
import re
import signal
import subprocess
import threading
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tests.runtime.refunds import refunds_told, wait_until
from tests.runtime.remote import PATIENCE, call, say
from tests.support.documents import SEQUENTIAL, agent, skill, tool
from tests.support.postgres import SERVER_USER, find_program

# `case` comes from each conversation's state, so that each turn has a script of its own.
TOOLS = ["refund", "hasty"]
DOCUMENTS = (
    tool("refund"),
    tool("hasty", timeout=2),
    skill("clerk", instructions="<clerk {case}>", tools=TOOLS),
    skill("aside", instructions="<aside>"),
    skill("chain", skills=["aside", "clerk"], config=SEQUENTIAL),
    skill("fan", skills=["aside", "clerk"], config={"exec_mode": "parallel"}),
    agent("desk", instructions="<desk {case}>", tools=TOOLS, skills=["clerk", "chain", "fan"]),
)
MOMENTS = ("as the model calls", "in a tool", "after the tools")


class ServerProcess:
    def __init__(self, workspace):
        arguments = "run", "agent", "desk", "--mode", "api", "--port", "0"
        self.process = workspace.spawn(*arguments)
        self.port = int(re.search(r"^Serving .*:(\d+)$", self.process.stderr.readline())[1])
        self.output = []
        threading.Thread(target=self.output.extend, args=[self.process.stderr], daemon=True).start()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    """The PostgreSQL server of a workspace, which must have been started for this test."""

    def __init__(self, workspace):
        ((folder,),) = workspace.sql("SHOW data_directory")
        self._data = Path(folder)

    def control(self, *command):
        subprocess.run(
            [find_program("pg_ctl"), *command, "--wait", "-D", self._data, "-l", "log"],
            user=SERVER_USER,
            cwd=self._data.parent,
            check=True,
            capture_output=True,
        )


class Turn:
    """Two refunds in one reply, by the agent or by a skill below it, held at a chosen moment."""

    def __init__(self, case, random, model, ledger, moments):
        self.case, self._model, self._ledger = case, model, ledger
        self.orders = [f"{case}a", f"{case}b"]
        self.moment = random.choice(moments)
        self._through = random.choice([None, "clerk", "chain", "fan"])
        self._path = random.choice(["/run", "/run_sse"])
        self._invents_a_tool = random.random() < 0.5
        self._model_waits, self.model_may_go_on = threading.Event(), threading.Event()

    def begin(self, port):
        def wait():
            self._model_waits.set()
            self.model_may_go_on.wait(PATIENCE)

        first, second = (call(self._ledger.name, order=order) for order in self.orders)
        third = call("send_mail") if self._invents_a_tool else say()
        replies = [third + first + second, say("Done.")]
        if self.moment == "in a tool":
            self._ledger.hold(self.orders[1])
        else:
            held = 0 if self.moment == "as the model calls" else 1
            replies[held] = say(wait) + replies[held]
        if self._through:
            self._model.script(f"<clerk {self.case}>", *replies)
            replies = [call(self._through, request="Refund both"), "Done."]
        self._model.script(f"<desk {self.case}>", *replies)
        body = {"appName": "desk", "userId": "u1", "sessionId": self.case, "streaming": True}
        body |= {"newMessage": {"parts": [{"text": "Refund"}]}, "stateDelta": {"case": self.case}}
        self.connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        headers = {"Content-Type": "application/json"}
        self.connection.request("POST", self._path, json.dumps(body), headers)

    def reach_the_moment(self):
        if self.moment == "in a tool":
            self._ledger.wait_for(*self.orders)
        else:
            wait_until(self._model_waits.is_set)

    def let_go(self):
        self.model_may_go_on.set()
        self._ledger.release(self.orders[1])

    def read_to_the_end(self):
        with suppress(OSError, HTTPException):
            self.connection.getresponse().read()
        self.connection.close()

    def follow_up(self, server):
        """Send the next message. For each order, return what its models read of the refund."""
        desk, clerk = f"<desk {self.case}>", f"<clerk {self.case}>"
        self._model.script(desk, call("clerk", request="Check"), "Still here.")
        self._model.script(clerk, "Checked.")
        assert server.say("What happened?", session=self.case) == "Still here."
        told = refunds_told(self._model.asked(desk)[-2])
        assert refunds_told(self._model.asked(clerk)[-1]) == told, self.case
        return {order: told.get(order, "not called") for order in self.orders}


def kill_worker(ledger, order):
    with suppress(ProcessLookupError):
        os.kill(ledger.worker_of(order), signal.SIGKILL)
