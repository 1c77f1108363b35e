"""Reading the files and URLs that queries name. `reader.read_csv` is the one CSV reader."""
