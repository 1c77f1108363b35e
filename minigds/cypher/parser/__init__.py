"""The parser: takes the text of a statement, and gives its syntax tree or a syntax error.

lark reads `grammar/cypher.lark`, fed by `lexer.py`. Start with `parsing.py`.
"""
