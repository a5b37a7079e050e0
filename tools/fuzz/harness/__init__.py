"""Turns cases into programs that check themselves, then builds and runs them."""
