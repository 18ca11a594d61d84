"""Simulated teachers with a known truth, for the demo, the examples and the tests."""
