"""`wowbits sync`: the database follows a branch, by fetching it and calling the one applier."""
