"""The planted graph as the CSV files that a user would load."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks import graphs


def planted_files(edges, text_keys=False):
    """A folder with nodes.csv (id, name, age) and edges.csv (source, target, weight).

    Whatever its key, the node in row `i` is node `i` of `graphs.planted(edges)`.
    """
    folder = graphs.DATA / f"planted-{edges}-{'text' if text_keys else 'integer'}"
    if (folder / "complete").exists():
        return folder
    graph, random = graphs.planted(edges), np.random.default_rng(2)
    numbers = pa.array(random.permutation(graph.node_count))
    names = pc.binary_join_element_wise("person", numbers.cast(pa.string()), " ")
    keys = pc.replace_substring(names, "person ", "user-") if text_keys else numbers
    tables = {
        "nodes.csv": {"id": keys, "name": names, "age": random.integers(18, 90, len(keys))},
        "edges.csv": {
            "source": keys.take(graph.sources),
            "target": keys.take(graph.targets),
            "weight": graph.weights.round(3),
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        with (folder / name).open("wb") as file:
            file.write(f"{','.join(columns)}\n".encode())
            options = csv.WriteOptions(include_header=False, quoting_style="none")
            csv.write_csv(pa.table(columns), file, options)
    (folder / "complete").touch()
    return folder
