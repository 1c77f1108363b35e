"""A made-up social network: people in communities, with posts, topics and places.

Degrees are skewed. 50,000 people make 353,000 nodes and 3 million relationships.
"""

import numpy as np
import pandas as pd

WORDS = "graph data river stone cloud music paper light green north"
ENDS = {
    "KNOWS": ("Person", "Person"),
    "LIVES_IN": ("Person", "City"),
    "PART_OF": ("City", "Country"),
    "FOLLOWS": ("Person", "Topic"),
    "WROTE": ("Person", "Post"),
    "LIKES": ("Person", "Post"),
    "ABOUT": ("Post", "Topic"),
    "REPLY_TO": ("Post", "Post"),
}


def network(people):
    """The frames of nodes by label, and of relationships by type."""
    rng = np.random.default_rng(7)
    posts, topics, cities, countries = people * 6, 2000, 1000, 50

    def skewed(count, size, power=2.5):
        return rng.permutation(count)[(rng.random(size) ** power * count).astype(np.int64)]

    def named(prefix, count):
        return pd.DataFrame(
            {"id": np.arange(count), "name": [f"{prefix}{i}" for i in range(count)]}
        )

    def pairs(source, target):
        return pd.DataFrame({"source": source, "target": target}).drop_duplicates()

    words = np.array(WORDS.split())
    text = (
        pd.Series(words[rng.integers(10, size=posts)]) + " " + words[rng.integers(10, size=posts)]
    )
    nodes = {
        "Person": named("person", people).assign(
            age=rng.integers(16, 80, people), score=rng.random(people)
        ),
        "Post": pd.DataFrame(
            {
                "id": np.arange(posts),
                "text": text + " " + pd.Series(np.arange(posts)).astype(str),
                "day": rng.integers(0, 3650, posts),
                "words": rng.integers(1, 500, posts),
            }
        ),
        "Topic": named("topic", topics),
        "City": named("city", cities),
        "Country": named("country", countries),
    }
    a = skewed(people, people * 15, 1.5)
    near = (a // 200 * 200 + rng.integers(200, size=len(a))) % people
    b = np.where(rng.random(len(a)) < 0.3, skewed(people, len(a), 1.8), near)
    knows = pairs(np.minimum(a, b)[a != b], np.maximum(a, b)[a != b])
    replies = np.arange(posts // 3, posts)
    relationships = {
        "KNOWS": knows.assign(since=rng.integers(2000, 2025, len(knows))),
        "LIVES_IN": pairs(np.arange(people), skewed(cities, people // 50 + 1).repeat(50)[:people]),
        "PART_OF": pairs(np.arange(cities), skewed(countries, cities, 1.5)),
        "FOLLOWS": pairs(rng.integers(people, size=people * 5), skewed(topics, people * 5)),
        "WROTE": pairs(skewed(people, posts, 2), np.arange(posts)),
        "LIKES": pairs(skewed(people, posts * 3, 1.5), skewed(posts, posts * 3)),
        "ABOUT": pairs(rng.integers(posts, size=posts * 2), skewed(topics, posts * 2)),
        "REPLY_TO": pairs(replies, (rng.random(len(replies)) * replies).astype(np.int64)),
    }
    return nodes, relationships
