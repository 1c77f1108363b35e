"""Timings of minigds beside its peers, with answers checked. Run `make bench`."""
