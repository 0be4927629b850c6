"""Benchmarks. `make bench` runs them; the tests never do."""
