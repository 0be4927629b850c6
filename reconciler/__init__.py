"""GitOps for AI agents. docs/architecture.md is the map of this package."""
