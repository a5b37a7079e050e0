"""Makes random programs that are likely to be well defined. The oracle has the last word."""
