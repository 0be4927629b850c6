"""Running what the database holds. Importing this package loads nothing of the `[run]` extra."""
