"""Measurements of the product through its public interface. `python -m benchmarks --help` lists them."""
