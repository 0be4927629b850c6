"""Running the agents and functions of a release. This file imports none of the `[run]` extra."""
