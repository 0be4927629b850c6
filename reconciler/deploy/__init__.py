"""The operations, which join the loader, the planner and the store. They print nothing."""
