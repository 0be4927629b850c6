"""The Dockerfile's steps, run in a folder with no container: `python -m tests.serving.dockerfile`.

It installs every package, so it is no part of the suite. This Python stands in for FROM. USER is
followed only if root runs this, and Python is installed where that user can read it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

import httpx
import openai

from tests.runtime.remote import API_KEY, PATIENCE, ScriptedModel, call
from tests.runtime.servers import deploy
from tests.serving.support import TOKEN
from tests.support.documents import agent, tool
from tests.support.postgres import running_server, scratch_database
from tests.support.workspace import Workspace

ROOT = Path(__file__).parents[2]


def build(app):
    """The image's command, and how to start it."""
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environ["PATH"] = f"{Path(sys.executable).parent}:{environ['PATH']}"
    how = {"cwd": app, "env": environ}
    for line in (ROOT / "Dockerfile").read_text().replace("/app", str(app)).splitlines():
        match line.split(maxsplit=1):
            case ["COPY", paths]:
                *sources, target = paths.split()
                (app / target).mkdir(parents=True, exist_ok=True)
                for source in map(ROOT.joinpath, sources):
                    if source.is_dir():
                        shutil.copytree(source, app / target, dirs_exist_ok=True)
                    else:
                        shutil.copy(source, app / target)
            case ["RUN", command]:
                as_root = command.replace("nobody", "nobody" if os.geteuid() == 0 else "$(id -u)")
                subprocess.run(["sh", "-c", as_root], check=True, stdout=subprocess.DEVNULL, **how)
            case ["ENV", pairs]:
                environ.update(p.split("=") for p in Template(pairs).substitute(environ).split())
            case ["USER", user]:
                python = Path(sys.executable).resolve()
                if os.geteuid() == 0 and all(p.stat().st_mode & 1 for p in python.parents):
                    how["user"], environ["HOME"] = user, "/nonexistent"
            case ["CMD", command]:
                return json.loads(command), how
            case words:
                assert words[0] in ("#", "FROM", "WORKDIR", "EXPOSE"), line
    raise AssertionError("The Dockerfile has no CMD.")


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server() as cluster,
        scratch_database(cluster) as url,
        ScriptedModel() as model,
    ):
        Path(folder).chmod(0o755)
        (app := Path(folder, "image")).mkdir()
        command, how = build(app)
        shop = Workspace(Path(folder, "shop"), url)
        deploy(shop, tool("find"), agent("desk", tools=["find"]), functions=["find"])
        model.script("", call("find", query="7"), "Found.")
        how["env"] |= {
            "WOWBITS_DB_CONNECTION_STRING": url,
            "WOWBITS_API_TOKEN": TOKEN,
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_API_KEY": API_KEY,
        }
        subprocess.run(["wowbits", "prepare"], check=True, **how)
        with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, **how) as server:
            try:
                base = json.loads(server.stdout.readline())["url"].replace("0.0.0.0", "127.0.0.1")
                httpx.get(f"{base}/ready", timeout=PATIENCE).raise_for_status()
                reply = openai.OpenAI(base_url=f"{base}/v1", api_key=TOKEN).chat.completions.create(
                    model="desk", messages=[{"role": "user", "content": "Order 7?"}]
                )
                assert json.loads(server.stdout.readline())["run"] == reply.id
            finally:
                server.terminate()
        assert server.returncode == 0 and model.requests[-1].results == [{"result": "ok"}]
        print(f"The image's server answered, as {how.get('user', 'this user')}.")


if __name__ == "__main__":
    main()
