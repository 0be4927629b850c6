"""The least that any plan must do: `floor.py FOLDER URL`. It checks and compares nothing."""

import gc
import hashlib
import sys
from pathlib import Path

import jsonschema  # noqa: F401
import sqlalchemy as sa
import typer  # noqa: F401
import yaml

TABLES = ("agents", "skills", "tools", "agent_skills", "skill_tools", "skill_skills")

gc.disable()  # as `wowbits` does
root = Path(sys.argv[1])
documents = [list(yaml.load_all(f.read_bytes(), yaml.CSafeLoader)) for f in root.rglob("*.yaml")]
digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in root.glob("functions/*.py")]
with sa.create_engine(sys.argv[2]).connect() as connection:
    rows = [connection.exec_driver_sql(f"SELECT * FROM {table}").all() for table in TABLES]
    rows.append(connection.exec_driver_sql("SELECT id, name FROM python_functions").all())
print(len(documents), len(digests), sum(map(len, rows)))
gc.freeze()
