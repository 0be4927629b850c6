"""The working tree beside the runtime: running agents from it, and noticing that it differs."""
