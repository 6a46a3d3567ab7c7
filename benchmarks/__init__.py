"""Measure nocurl beside its peers: `python -m benchmarks --help`."""
