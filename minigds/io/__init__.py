"""Loading external data: from a file name or URL in a query to columns of text.

`sources` opens the file or download, inside the import folder, and decompresses it. `blocks` cuts
the bytes at row boundaries, `quoting` and `fields` tokenise each block with NumPy, and `reader`
drives them on threads. `load_csv` is the `LOAD CSV` operator. Start at `reader.CsvReader`, which
`apoc.load.csv` and the importer use too.
"""
