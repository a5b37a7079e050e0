"""Says what a program and its derivatives must compute, or that it is no fair test."""
