"""One chat for all agents: who answers a message, and the two ways to show it."""
