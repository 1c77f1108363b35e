"""Heuristics on column names: which are ids, amounts, or a source and target pair."""

from __future__ import annotations

import re

_WORD = re.compile(r"\d+|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")


def _pairs(text: str) -> set[tuple[str, ...]]:
    return {tuple(pair.split("/")) for pair in text.split()}


# The source comes first. These name the ends wherever they stand.
_DIRECTED = _pairs(
    "source/target source/destination source/dest src/dst src/dest src/tgt src/trg origin/dest "
    "origin/destination sender/receiver sender/recipient caller/callee follower/followee "
    "follower/followed follower/following citing/cited payer/payee"
)
_PERIODS = _pairs("from/to start/end")  # directed too, but years are named so as well
_UNORDERED = _pairs(
    "0/1 1/2 a/b u/v x/y i/j left/right first/second home/away parent/child winner/loser"
)
_ROLES = {word for pair in _DIRECTED | _PERIODS | _UNORDERED for word in pair}
_PEERS = {"friend", "follower", "followee", "neighbor", "neighbour", "opponent", "partner"}
_SAME_KIND = _pairs(
    "employee/manager boss/employee employee/supervisor home/visitor guest/home black/white"
)  # each in alphabetical order
_IDENTIFIERS = {"id", "key", "no", "nr", "code", "idx", "index"}
_FILLERS = _IDENTIFIERS | {"node", "vertex", "name", "column", "col"}
_MEASURES = re.compile(
    "(weight|score|rating|star|count|value|amount|cost|price|distance|length|duration|rank|age"
    "|quantity|qty|date|time|timestamp|ts|datetime|year|month|week|day|season|round|since|w)s?"
)
_PEOPLE = "person|people|user|member|friend|employee|manager|customer|author|actor|player|student"
_OTHER_KINDS = (
    "team|company|group|circle|community|category|product|item|order|film|movie|song|book|paper"
    "|course|event|city|country|airport|station|gene|protein|word|tag"
)
_THINGS = re.compile(
    f"({_PEOPLE}|{_OTHER_KINDS}|title|type|label|character|account|email|page|subject|object)s?"
)


def words(name: str) -> list[str]:
    """Split a name into lower-case words: `sourceNodeID` gives source, node and id."""
    return [word.casefold() for word in _WORD.findall(name)]


def entity_of(name: str) -> str:
    """What a column is about: `team` for `home_team_id`, and nothing for `source` or `node1`."""
    own = [w for w in words(name) if w not in _ROLES | _FILLERS and not w.isdecimal()]
    kind = "".join(own)
    if kind.endswith("id") and (kind[:-2] in _ROLES | _FILLERS or _THINGS.fullmatch(kind[:-2])):
        return entity_of(kind[:-2])
    return kind.removesuffix("s") if len(kind) > 1 else ""


def is_identifier(name: str) -> bool:
    own = words(name) or [""]
    return own[-1] in _IDENTIFIERS or (
        own[-1].endswith("id") and entity_of(own[-1]) == own[-1][:-2]
    )


def is_measure(name: str) -> bool:
    own = [word for word in words(name) if word not in _ROLES]
    return bool(own and _MEASURES.fullmatch(own[-1]))


def pairing(first: str, second: str) -> str | None:
    """`directed`, `period` or `unordered`, if the names differ only in role, as a1 and a2 do."""
    one, other = (words(re.sub("(?<=[a-z])id$", " id", name)) for name in (first, second))
    if len(one) != len(other):
        return None
    differing = [pair for pair in zip(one, other, strict=True) if pair[0] != pair[1]]
    for pairs, sort in ((_DIRECTED, "directed"), (_PERIODS, "period"), (_UNORDERED, "unordered")):
        if len(differing) == 1 and differing[0] in pairs:
            return sort
    return None


def are_alike(first: str, second: str) -> bool:
    """Whether two columns are about one kind of thing. A user's friend is a user."""
    one, other = (set(words(name)) - _FILLERS or {""} for name in (first, second))
    has_peer = one <= _PEERS or other <= _PEERS or tuple(sorted(one ^ other)) in _SAME_KIND
    return entity_of(first) == entity_of(second) or (has_peer and not are_apart(first, second))


def are_apart(first: str, second: str) -> bool:
    """Whether one column holds people, and the other what cannot be people."""
    kinds = {entity_of(first), entity_of(second)}
    return all(kinds & set(known.split("|")) for known in (_PEOPLE, _OTHER_KINDS))


def are_ends(cells: list[str]) -> bool:
    """Whether a row names a source and a target."""
    cells = cells[:20]
    return any(pairing(a, b) in ("directed", "period") for a in cells for b in cells)


def is_common(name: str) -> bool:
    """Whether this is far likelier to name a column than to be a value. `Target` may be a shop."""
    own = words(name) or [""]
    if len(own) > 1 and own[-1].isdecimal():  # user1 is as likely a key
        return False
    is_role = own[0] in _ROLES and len(own[0]) > 1 and name.islower()
    is_known = own[-1] in _FILLERS or is_identifier(name) or is_measure(name)
    return is_role or (len(name) > 1 and is_known) or bool(_THINGS.fullmatch("".join(own)))
