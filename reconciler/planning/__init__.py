"""From the desired state and the live one to a plan. Nothing here does I/O."""
