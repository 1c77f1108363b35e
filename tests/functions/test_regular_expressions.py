"""The expected values follow the documentation of java.util.regex.Pattern."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minigds
from minigds.functions.java_patterns import compile_java


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        (r"\p{L}+", ["été", "Жук", "中"], ["a1", " "]),
        (r"\p{Lu}\P{Lu}\pN", ["Éa٣"], ["éa1", "AA1"]),
        (r"[^\p{Alnum}\s]", ["é", "-"], ["a", "7", " "]),
        (r"\p{IsGreek}\p{InCyrillic}\p{IsAlphabetic}\p{sc=Han}\p{IsLu}", ["αЖé中É"], ["aЖé中É"]),
        (r"\p{javaLowerCase}\X", ["ée\u0301"], ["Ée", "éee"]),
        (r".*(?<=a|bc{1,3})d", ["ad", "bccd"], ["cd"]),
        (r"(?i)é[à-ÿk]", ["éK", "éà"], ["Éà", "éÀ", "é\u212a"]),
        (r"\p{Punct}+", ["[]!~_"], ["a", "«"]),
        (r"[a-z&&[^aeiou]]+", ["xyz"], ["xa", "&", "X"]),
        (r"[a-c[x-z]]", ["b", "y"], ["m", "[", "b]"]),
        (r"[^a-c[x-z]]", ["m", "\n"], ["b", "y"]),
        (r"[\w.(?:|-]+", ["a.(?:|-"], ["é", ")"]),
        (r"[]^]+", ["]^"], ["a"]),
        (r".*(?i)matrix.*", ["The MATRIX"], ["The Matri"]),
        (r"a(?i)b|c", ["aB", "C"], ["AB"]),
        (r"(a(?i)b)c", ["aBc"], ["aBC"]),
        (r"(?i)a(?-i:b)+c", ["AbbC"], ["ABC"]),
        (r"(?iu)é\w", ["Éa"], ["Éé"]),
        ("(?x) a # one (\n b # two", ["ab"], ["a b"]),
        (r"(?U)\w+", ["été"], ["a b"]),
        (r"(?<first>.)(.)\2\k<first>", ["abba"], ["abab"]),
        (r"a(?<=a)(?<!b)(?=b)(?!c)(?>b)", ["ab"], ["ac"]),
        (r"a.b", ["a-b"], ["a\nb", "a\rb", "a\u2028b"]),
        (r"(?s)a.b", ["a\rb"], ["ab"]),
        (r"a\R\h\x{1F600}\z", ["a\r\n\xa0😀"], ["a  😀"]),
        (r"\Qa.(\E+", ["a.(("], ["ab("]),
        (r"[\u4e00-\u9fa5\x41-\x43\0172]+", ["中Bz"], ["D", "4", "u"]),
        (r"[\ud83d\ude00-\ud83d\ude4f]\N{DIGIT ONE}", ["😁1"], ["a1"]),
        (r"[_\w-.]+", ["a-._"], ["@"]),
        (r"[.\d-_]", ["-", "7"], ["@", "A"]),
        (r"[a-c-e+--]", ["-", "e", ","], ["d"]),
        (r"(?x)[a b]", ["b"], [" "]),
        (r"(?i)\p{Lu}", ["é"], ["1"]),
        (r"a$\s*", ["a\r\n", "a\r", "a"], ["a\n\n"]),
        (r"(?m)a$\s+^b", ["a\r\nb", "a\rb"], ["a b"]),
        (r"(?m)a\r$\n|a\n^", [], ["a\r\n", "a\n"]),
    ],
)
def test_java_syntax(db, pattern, matching, others):
    query = "RETURN [text IN $texts WHERE text =~ $pattern]"
    assert db.run(query, texts=matching + others, pattern=pattern).value() == [matching]


@pytest.mark.parametrize("pattern", ["(a", "a)", "[a", "a\\", "(?q)a", "*", r"\x{z}", "(" * 5000])
def test_a_bad_pattern_is_named(db, pattern):
    with pytest.raises(minigds.Error, match="Invalid Regex"):
        db.run("RETURN 'a' =~ $pattern", pattern=pattern)


def test_apoc_takes_the_same_syntax(db):
    query = r"RETURN apoc.text.replace('Zoë-7!', '[^\\p{L}]', ''), apoc.text.split('a b', '\\h')"
    assert db.run(query).values() == [["Zoë", ["a", "b"]]]


def test_a_replacement_takes_as_many_digits_as_name_a_group(db):
    query = "RETURN apoc.text.replace('abcdefghij', $pattern, '$10 $11')"
    assert db.run(query, pattern="(.)" * 10).value() == ["j a1"]


COMMON = st.recursive(
    st.sampled_from(["a", "b", ".", r"\d", r"\W", "[a1]", "[^b]", r"[\d-]", r"\b"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(["{}{}", "{}|{}", "({})*{}", "(?:{})+?{}", "(?!{}){}"]),
        part,
        part,
    ),
    max_leaves=6,
)


@given(COMMON, st.text("ab1-", max_size=6))
@settings(derandomize=True, deadline=None)
def test_syntax_that_python_shares_keeps_its_meaning(pattern, text):
    assert compile_java(pattern).findall(text) == re.findall(pattern, text, re.ASCII)
