"""A Bolt server over a `Database`, for the official drivers and the GDS client."""
