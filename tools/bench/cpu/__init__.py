"""The benchmarks that run on one core of the CPU."""
