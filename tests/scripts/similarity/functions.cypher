RETURN gds.similarity.jaccard([1, 1, 2], [1.0, 1, 1, null]) AS repeats,
       gds.similarity.jaccard([], []) AS empty,
       gds.similarity.overlap([1, 1, 2], [1, 1, 3, 4]) AS overlap,
       gds.similarity.overlap([], [1]) AS none;
----
| repeats | empty | overlap | none |
| 0.5     | 1.0   | ~0.333  | 0.0  |

RETURN gds.similarity.cosine([0, 0], [1, 2]) AS zero, gds.similarity.cosine(null, [1]) AS missing,
       gds.similarity.pearson([0.1, 0.1, 0.1], [1, 2, 4]) AS constant,
       gds.similarity.euclideanDistance([3, null], [0, 4]) AS distance;
----
| zero | missing | constant | distance |
| NaN  | null    | 0.0      | 5.0      |

RETURN gds.similarity.cosine([1], [1, 2]);
----
ProcedureError: Vectors must be non-empty and of the same size, but have 1 and 2 values

RETURN gds.similarity.cosine(['1'], [1]);
----
CypherTypeError: a List of Number

RETURN gds.util.oneHotEncoding([1, 'a', true, [2]], [1.0, [2], 'z']) AS some,
       gds.util.oneHotEncoding(['a'], null) AS none;
----
| some         | none |
| [1, 0, 0, 1] | [0]  |
