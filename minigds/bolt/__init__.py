"""A Bolt server over a `Database`, for the official drivers and the GDS client.

In come a client's bytes; out go records, summaries and failures. Start at `session.py`, the
protocol's state machine. `server.py` accepts connections, `wire.py` frames messages,
`packstream.py` encodes values, `cursor.py` pages results, and `turns.py` queues writers.
"""
