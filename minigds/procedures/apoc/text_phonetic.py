"""`apoc.text.*` for matching words by their sound: Soundex and Double Metaphone."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator

from minigds.cypher.signatures import PURE
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import namespace
from minigds.registry.procedure import Row, procedure

_text = namespace("text", "String")
_TWO = "text1: String, text2: String"
_SOUNDEX = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123012-02245501262301-202")


def _soundex(text: str) -> str:
    if not (letters := "".join(filter(str.isalpha, text)).upper()):
        return ""
    if not letters.isascii():
        raise ProcedureError(f"Soundex has no code for a letter of `{text}`. Try apoc.text.clean.")
    digits = letters.translate(_SOUNDEX)
    runs = [digit for digit, _ in itertools.groupby(digits[0] + digits[1:].replace("-", ""))]
    return (letters[0] + "".join(runs[1:]).replace("0", "") + "000")[:4]


@_text("phonetic", "text: String")
def phonetic(text: str) -> str:
    """The American Soundex codes of the words, one after another."""
    return "".join(map(_soundex, re.findall(r"\w+", text, re.ASCII)))


@procedure(
    "apoc.text.phoneticDelta",
    _TWO,
    "phonetic1: String, phonetic2: String, delta: Integer",
    effects=PURE,
)
def phonetic_delta(context: Context, first: str | None, second: str | None) -> Iterator[Row]:
    """The Soundex code of each text, and how many of their four characters agree."""
    a, b = (text and _soundex(text) for text in (first, second))
    yield {"phonetic1": a, "phonetic2": b, "delta": sum(map(str.__eq__, a or "", b or ""))}


# The primary code of Double Metaphone (Lawrence Philips, 2000). At each position, the first rule
# that matches consumes its letters and gives its sound. `<s>` and `<!s>` test one of `_FACTS`,
# which are about the whole word.
_SILENT_GH = "(?:(?<=[BHD].)|(?<=[BHD]..)|(?<=[BH]...))"
_METAPHONE = [
    ("^[GKP](?=N)|^W(?=R)|^P(?=S)", ""),
    ("^[AEIOUY]", "A"),
    ("BB?", "P"),
    ("CH(?=IA)|(?<=[^AEIOUY]A)CH(?![IE])|(?<=[BM]A)CH(?=ER)", "K"),
    ("^CA(?=ESAR)", "S"),
    (
        "(?<!^)CH(?=AE)|^CH(?=ARAC|ARIS|OR(?!E)|YM|IA|EM)|<g>CH|(?<=OR)CH(?=ES|ID)|(?<=AR)CH(?=IT)",
        "K",
    ),
    ("CH(?=[TS])|(?:(?<=[AOUE])|^)CH(?=[LRNMBHFVW]|$)|<mc>CH", "K"),
    ("CH", "X"),
    ("(?<!WI)CZ", "S"),
    ("CCI(?=A)", "X"),
    ("(?<=^A)CC(?:[IE]|H(?!U))|(?<=U)CCE(?=[ES])", "KS"),
    ("(?<!^M)CC(?:[IE]|H(?!U))", "X"),
    ("(?<!^M)CC|C[KGQ]", "K"),
    ("C[IEY]", "S"),
    ("C(?:C(?![EI]))?", "K"),
    ("DG[IEY]", "J"),
    ("DG", "TK"),
    ("D[TD]?", "T"),
    ("FF?|VV?|PH", "F"),
    ("(?<=[^AEIOUY])GH|^GH(?!I)", "K"),
    ("^GH", "J"),
    (f"{_SILENT_GH}GH|(?<=I)GH", ""),
    ("(?<=[CGLRT].U)GH", "F"),
    ("GH", "K"),
    ("(?<=^[AEIOUY])GN<!s>", "KN"),
    ("GN(?!EY)<!s>", "N"),
    ("GN", "KN"),
    ("GL(?=I)<!s>", "KL"),
    ("^G(?=Y|E[SPBLYIR]|I[BLNE]).", "K"),
    ("(?<![EI])(?<!^[DRM]AN(?=GER))(?<![RO](?=GY))G(?:E(?=R)|Y)", "K"),
    ("<g>G[EIY]|GE(?=T)|<g>(?<=[AO])GG(?=I)", "K"),
    ("G[EIY]|(?<=[AO])GG(?=I)", "J"),
    ("GG?|KK?|QQ?", "K"),
    ("(?:^|(?<=[AEIOUY]))H[AEIOUY]", "H"),
    ("^J(?=OSE$)", "H"),
    ("J(?=OSE)", "J"),
    ("(?:^J|(?<=[AEIOUY])J(?=[AO])<!s>|J$|(?<![SKL])J(?![LTKSNMBZ]))J?", "J"),
    ("JJ", ""),
    ("LL?", "L"),
    ("MM|(?<=U)MB(?=$|ER)|M", "M"),
    ("NN?", "N"),
    ("P[PB]?", "P"),
    ("(?<=IE)(?<!M[EA]IE)R$<!s>", ""),
    ("RR?", "R"),
    ("(?<=[IY])S(?=L)", ""),
    ("^S(?=UGAR)", "X"),
    ("SH(?=EIM|OEK|OLM|OLZ)", "S"),
    ("SH", "X"),
    ("SI[OA]|SZ", "S"),
    ("SCH(?=E[RN])", "X"),
    ("SCH(?=OO|UY|E[DM])", "SK"),
    ("SCH", "X"),
    ("SC[IEY]", "S"),
    ("SC.?", "SK"),
    ("(?<=[AO]I)S$", ""),
    ("SS?", "S"),
    ("TIO(?=N)|TIA|TCH", "X"),
    ("TH(?=[OA]M)|<g>TH|<g>TT(?=H)", "T"),
    ("TH|TT(?=H)", "0"),
    ("T[TD]?", "T"),
    ("WR", "R"),
    ("^W(?=[AEIOUYH])", "A"),
    ("<!g>WI[CT]Z", "TS"),
    ("^X", "S"),
    ("(?<=[AO]U)X$", ""),
    ("X[CX]?", "KS"),
    ("ZH", "J"),
    ("ZZ?", "S"),
    (".", ""),
]
_FACTS = {"s": "W|K|CZ", "g": "^SCH", "mc": "^MC"}


@functools.cache
def _metaphone_rules(facts: frozenset[str]) -> re.Pattern[str]:
    source = "|".join(f"({rule})" for rule, _ in _METAPHONE)
    source = re.sub(r"<(!?)([a-z]+)>", lambda m: "(?!)" * ((m[2] in facts) == bool(m[1])), source)
    return re.compile(source, re.DOTALL)


def _metaphone(word: str) -> str:
    rules = _metaphone_rules(frozenset(k for k, fact in _FACTS.items() if re.search(fact, word)))
    return "".join(_METAPHONE[(m.lastindex or 0) - 1][1] for m in rules.finditer(word))[:4]


@_text("doubleMetaphone", "value: String")
def double_metaphone(text: str) -> str:
    """The primary Double Metaphone codes of the words, one after another."""
    return "".join(_metaphone(word.upper()) for word in re.findall(r"\w+", text, re.ASCII))
