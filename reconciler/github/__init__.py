"""Plans as pull request comments, applies that keep to what those showed, and the drift issue."""
