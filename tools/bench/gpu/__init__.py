"""The benchmarks that need a GPU, or the emulator."""
