"""The database: the WowBits tables, which are the live state, and our `reconciler_*` tables."""
