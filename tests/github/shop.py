"""The project of these stories, a file for each resource, and changes to make to it."""

import yaml

from tests.support.documents import agent, code, project, skill, tool


def start(repo):
    add(project(), tool("look"), skill("orders", tools=["look"]))(repo)
    add(agent("desk", skills=["orders"]), agent("greeter"))(repo)
    repo.write("project/functions/look.py", code("look"))


def add(*documents):
    def change(repo):
        for document in documents:
            repo.define(document, file=f"project/{document['name']}.yaml")

    return change


def edit(name, **keys):
    def change(repo):
        file = f"project/{name}.yaml"
        repo.define(yaml.safe_load((repo.root / file).read_text()) | keys, file=file)

    return change


def remove(*paths):
    return lambda repo: repo.git("rm", "-r", *(f"project/{path}" for path in paths))


def write(path, content):
    return lambda repo: repo.write(path, content)


def instructions(hub, name):
    return hub.repo.specs()[f"agent.{name}"]["instructions"]


def edit_by_hand(hub, name, text):
    hub.repo.sql("UPDATE agents SET instructions = :text WHERE name = :name", name=name, text=text)
