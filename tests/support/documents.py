"""Short ways to write the documents and functions of a project."""


def project(name="shop", **keys):
    return {"kind": "project", "name": name, **keys}


def mcp(name, **keys):
    return {"kind": "mcp", "name": name, "url": "http://localhost:8931/mcp", **keys}


def connector(name, **config):
    return {"kind": "connector", "name": name, "provider": "custom", "config": config}


def tool(name, **keys):
    return {"kind": "tool", "name": name, **keys}


def mcp_tool(name, server, **keys):
    return tool(name, type="MCP_SERVER", mcp_config_name=server, **keys)


def skill(name, **keys):
    return {"kind": "skill", "name": name, "instructions": "Do your part.", **keys}


def agent(name, **keys):
    return {"kind": "agent", "name": name, "instructions": "Help the customer.", **keys}


def code(name, result="ok"):
    return f"def {name}(query: str) -> str:\n    return {result!r}\n"


SEQUENTIAL = {"exec_mode": "sequential"}
