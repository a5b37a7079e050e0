"""Times generated derivatives against hand-written ones, a peer plugin and JAX."""
