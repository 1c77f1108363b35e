"""The machinery that procedures are declared with; the procedures are in `procedures`.

A Python function and its signature go in, and an entry of the engine's `Library` comes out. Start
at `procedure.py`. `algorithm.py` derives an algorithm's modes from its `specification.py`, its
`config.py` and its `outcomes.py`; `reference.py` writes help and the manual from the entries.
"""
