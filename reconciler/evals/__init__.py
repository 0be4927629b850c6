"""Running eval cases on the working tree, and on a Git ref to compare it with.

`suite` loads and picks the cases, with no model library. `runner` runs them on the runtime that
serves, in which `stand_ins` take the place of tools and `recordings` may answer for a model.
"""
