"""The subset of C that random programs are written in."""
