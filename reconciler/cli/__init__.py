"""The commands. Heavy imports stand inside them, so that `--help` and completion stay quick."""
