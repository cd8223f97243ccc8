"""Simulated meetings with known answers, for training and for benchmarks."""
