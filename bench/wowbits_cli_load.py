"""Runs in wowbits-cli's environment, and has it load a whole workspace in one transaction."""

import os
from pathlib import Path

from core import agents, functions
from pylibs.database_manager import get_session_context

root = Path(os.environ["WOWBITS_ROOT_DIR"])
everything = {"tools": {}, "skills": {}, "agents": []}
for file in sorted(root.glob("agent_studio/*.yaml")):
    config = agents.load_yaml_config(file)
    everything["tools"] |= config["tools"]
    everything["skills"] |= config["skills"]
    everything["agents"] += config["agents"]
with get_session_context() as session:
    functions.scan_and_create_functions(session, root / "functions", install_requirements=False)
    session.flush()
    agents.create_agent_from_config(session, everything)
