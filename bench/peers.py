"""What the others take for the same work: the floor, wowbits-cli, and Terraform or OpenTofu."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import workload
from bench.measure import Cost, measure

WOWBITS_CLI = "wowbits-cli==0.1.0b7"
TERRAFORM = shutil.which("terraform") or shutil.which("tofu")
_HERE = Path(__file__).parent
_FILES_AN_APPLY = 10


def floor(root: Path, url: str) -> Cost:
    return measure(sys.executable, _HERE / "floor.py", root, _with_driver(url))


def install_wowbits_cli(folder: Path) -> Path:
    """Returns the Python of a scratch environment that has it."""
    uv, python = Path(sys.executable).with_name("uv"), folder / "bin/python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([*install, WOWBITS_CLI, "psycopg2-binary", "pyyaml"], check=True)
    return python


def wowbits_cli(python: Path, root: Path, url: str) -> Cost:
    settings = {"WOWBITS_ROOT_DIR": root, "WOWBITS_DB_CONNECTION_STRING": _with_driver(url)}
    return measure(python, _HERE / "wowbits_cli_load.py", **settings)


def prepare_terraform(folder: Path, project: Path, agents: int) -> None:
    workload.write_terraform(folder, project, agents)
    terraform(folder, "init")


def write_terraform_state(folder: Path) -> None:
    """Apply a few agents at a time, and join the states.

    Terraform writes its whole state after each resource, so one large apply takes too long.
    """
    files, states = sorted(folder.glob("*.tf")), []
    for first in range(0, len(files), _FILES_AN_APPLY):
        with TemporaryDirectory() as part:
            for file in files[first : first + _FILES_AN_APPLY]:
                shutil.copy(file, part)
            terraform(Path(part), "apply", "-auto-approve")
            states.append(json.loads(Path(part, "terraform.tfstate").read_bytes()))
    resources = [resource for state in states for resource in state["resources"]]
    (folder / "terraform.tfstate").write_text(json.dumps(states[0] | {"resources": resources}))


def terraform(folder: Path, *arguments: str) -> Cost:
    return measure(TERRAFORM, f"-chdir={folder}", *arguments, CHECKPOINT_DISABLE=1)


def _with_driver(url: str) -> str:
    return url.replace("postgresql://", "postgresql+psycopg2://")
