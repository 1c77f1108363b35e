"""APOC core: the functions and procedures under `apoc.*`.

A function is a plain definition on Python values, which the engine lifts over columns. A procedure
gets the Context and its arguments, and yields rows or batches. Most modules are named after their
APOC namespace; start with `text.py`. `declaring.py` gives failures APOC's status code.
"""
