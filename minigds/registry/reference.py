"""The reference for procedures and functions, from their declarations.

The shell's `:help` shows one section as text. `python -m minigds.procedures` prints them
all as Markdown, which is `docs/procedures.md`.
"""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from minigds.cypher.signatures import Parameter
from minigds.engine.library import Function, Library, Procedure
from minigds.errors import ArgumentError, did_you_mean
from minigds.registry.config import REQUIRED, AlgorithmConfig, Details, Option
from minigds.registry.estimates import ESTIMATE_COLUMNS
from minigds.values.text import literal

T = TypeVar("T")
_WIDTH = 100


@dataclass(frozen=True)
class _Table:
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class _Code:
    lines: list[str]


_Block: TypeAlias = str | _Table | _Code


def options_of(procedure: Procedure) -> list[Option]:
    return procedure.details.options if isinstance(procedure.details, Details) else []


def current_procedures(library: Library) -> list[str]:
    return sorted(name for name, procedure in library.procedures.items() if _listed(procedure))


def _listed(procedure: Procedure) -> bool:
    """Not one that a newer name replaces, nor one that carries out a command, as `SHOW INDEXES`."""
    return not procedure.deprecated_by and " " not in procedure.name


def algorithm_of(procedure: Procedure) -> str | None:
    details = procedure.details
    return details.algorithm.name if isinstance(details, Details) and details.algorithm else None


def _families(library: Library) -> dict[str, list[Procedure]]:
    """The procedures that share a section: an algorithm's modes, or one and its estimate."""
    families: dict[str, list[Procedure]] = {}
    for name, procedure in library.procedures.items():
        if _listed(procedure):
            family = algorithm_of(procedure) or name.removesuffix(".estimate")
            families.setdefault(family, []).append(procedure)
    return {name: families[name] for name in sorted(families, key=str.lower)}


def _functions(library: Library) -> list[Function]:
    return [function for _, function in sorted(library.functions.items())]


def topics(library: Library) -> list[str]:
    return [*_families(library), *(function.name for function in _functions(library))]


# Sections


def _parameters(parameters: Iterable[Parameter], with_defaults: bool = True) -> str:
    def shown(p: Parameter) -> str:
        if p.optional and not with_defaults:  # a function's optional argument is just left out
            return f"[{p.name}: {p.declared}]"
        return f"{p.name}: {p.declared}" + f" = {literal(p.default)}" * p.optional

    return ", ".join(map(shown, parameters))


def _function_signature(function: Function) -> str:
    parameters = _parameters(function.parameters, False) + ", ..." * function.variadic
    return f"{function.name}({parameters}): {function.returns.declared}"


def _mode(procedure: Procedure) -> str:
    is_estimate = procedure.name.endswith(".estimate")
    return procedure.details.mode if algorithm_of(procedure) and not is_estimate else ""


def _by_modes(items: Iterable[tuple[T, str]], modes: Sequence[str]) -> Iterator[tuple[T, str]]:
    """Each item once, with the modes that have it."""
    found: dict[T, list[str]] = {}
    for item, mode in items:
        found.setdefault(item, []).append(mode)
    for item, having in found.items():
        yield item, "" if len(having) == len(modes) else ", ".join(having)


def _option_row(option: Option, siblings: dict[str, Option]) -> tuple[str, str, str, str]:
    if option.default_from:
        default = f"as `{siblings[option.default_from].key}`"
    elif option.default is REQUIRED:
        default = "required"
    else:
        default = "generated" if callable(option.default) else f"`{literal(option.default)}`"
    meaning = option.description
    if option.values:
        meaning += f" One of {', '.join(f'`{value}`' for value in option.values)}."
    if any(bound is not None for bound in (option.min, option.max, option.above, option.below)):
        meaning += f" In {option.range_text()}."
    return f"`{option.key}`", option.type, default, meaning


def _option_rows(config: Details) -> list[tuple[str, str, str, str]]:
    return [_option_row(option, config.config.options) for option in config.options]


def _config_table(procedures: list[Procedure], without: Sequence[object] = ()) -> _Table:
    rows = [
        (row, _mode(procedure))
        for procedure in procedures
        if isinstance(procedure.details, Details)
        for row in _option_rows(procedure.details)
        if row not in without
    ]
    merged = [
        [*row[:3], f"({modes}) {row[3]}" if modes else row[3]]
        for row, modes in _by_modes(rows, [p.name for p in procedures])
    ]
    return _Table(["Key", "Type", "Default", "Meaning"], merged)


def _common_rows() -> list[tuple[str, str, str, str]]:
    return _option_rows(Details(AlgorithmConfig))


def _section(family: list[Procedure]) -> Iterator[_Block]:
    estimates = [p for p in family if p.name.endswith(".estimate")]
    main = [p for p in family if p not in estimates] or family
    yield from dict.fromkeys(p.description for p in main if p.description)
    yield _Code([f"CALL {p.name}({_parameters(p.parameters)})" for p in main])
    is_algorithm = algorithm_of(main[0]) is not None
    if (config := _config_table(main, _common_rows() if is_algorithm else ())).rows:
        yield config
    if is_algorithm:
        shown = {row[0] for row in config.rows}
        common = ", ".join(row[0] for row in _common_rows() if row[0] not in shown)
        yield f"It also takes the keys of all algorithms: {common}."
    for procedure in main:
        columns = ", ".join(
            f"`{name}` ({kind.declared})" for name, kind in procedure.columns.items()
        )
        subject = f"`{procedure.name.rpartition('.')[2]}`" if len(main) > 1 else "It"
        yield f"{subject} yields {columns or 'nothing'}."
    if estimates and main is not family:
        signature = _parameters(estimates[0].parameters)
        yield f"Add `.estimate({signature})` to the name for the memory that it needs."


def _common_section() -> Iterator[_Block]:
    yield "Every algorithm takes these keys. Keys match in any case, and a null counts as absent."
    yield _Table(["Key", "Type", "Default", "Meaning"], [list(row) for row in _common_rows()])
    columns = re.sub(r"(\w+): ([^,]+)", r"`\1` (\2)", ESTIMATE_COLUMNS)
    yield f"An `.estimate` yields {columns}."


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _summary(description: str) -> str:
    return re.split(r"(?<=\.) (?=[A-Z`])", _one_line(description.partition("\n\n")[0]))[0]


# As text, for the shell


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines, in columns. The last cell of a row does not set a width."""
    heads = itertools.zip_longest(*(row[:-1] for row in rows), fillvalue="")
    widths = [max(map(len, column)) for column in heads]
    return ["  ".join([*map(str.ljust, row[:-1], widths), row[-1]]).rstrip() for row in rows]


def _key_as_text(key: str, kind: str, default: str, meaning: str) -> str:
    head = f"  {key}: {kind}, {'default ' * (default != 'required')}{default}".replace("`", "")
    return head + "\n" + textwrap.indent(textwrap.fill(meaning, _WIDTH - 6), " " * 6)


def _as_text(block: _Block) -> str:
    match block:
        case _Code(lines):
            return "\n".join(f"  {line}" for line in lines)
        case _Table(_, rows):
            return "\n".join(itertools.starmap(_key_as_text, rows))
    return block if "\n" in block else textwrap.fill(block, _WIDTH)


def help_text(library: Library, topic: str) -> str:
    """About an algorithm, a procedure, a function, or all the names that start with a prefix."""
    families, folded = _families(library), topic.lower()
    by_name = {name.lower(): [procedure] for name, procedure in library.procedures.items()}
    by_name |= {name.lower(): family for name, family in families.items()}
    blocks: list[_Block] = []
    if family := by_name.get(folded):
        if newer := family[0].deprecated_by:
            blocks.append(f"This is an older name for `{newer}`.")
        blocks += _section(family)
    if function := library.functions.get(folded):
        blocks += filter(None, [function.description, _Code([_function_signature(function)])])
    if folded == "algorithms":
        names = ", ".join(name for name, family in families.items() if algorithm_of(family[0]))
        blocks += [names, *_common_section()]
    if blocks:
        return "\n\n".join(map(_as_text, blocks))
    described = {name: family[0].description for name, family in families.items()}
    described |= {f"{function.name}()": function.description for function in _functions(library)}
    rows = [[n, _summary(text)] for n, text in described.items() if n.lower().startswith(folded)]
    if rows:
        return "\n".join(aligned(rows))
    raise (
        library.explain_missing("procedure", topic)
        or library.explain_missing("function", topic)
        or ArgumentError(
            f"There is no help on `{topic}`.{did_you_mean(topic, topics(library))} "
            "`:help gds` lists the procedures."
        )
    )


# As Markdown, for the manual


def _as_markdown(block: _Block) -> str:
    match block:
        case _Code(lines):
            return "\n".join(["```cypher", *lines, "```"])
        case _Table(header, rows):
            cells = ([cell.replace("|", "\\|") for cell in row] for row in rows)
            grid = [header, ["---"] * len(header), *cells]
            return "\n".join(f"| {' | '.join(row)} |" for row in grid)
    return block


def _chapter(families: dict[str, list[Procedure]]) -> Iterator[_Block]:
    for name, family in families.items():
        yield f"### {name}"
        yield from _section(family)


def markdown(library: Library) -> str:
    families = _families(library)
    algorithms = {name: family for name, family in families.items() if algorithm_of(family[0])}
    index = [
        [f"[{name}](#{name.lower().replace('.', '')})", _summary(family[0].description)]
        for name, family in algorithms.items()
    ]
    functions = [
        [f"`{_function_signature(f)}`", _one_line(f.description)] for f in _functions(library)
    ]
    older = [
        [f"`{name}`", f"`{procedure.deprecated_by}`"]
        for name, procedure in sorted(library.procedures.items())
        if procedure.deprecated_by
    ]
    blocks: list[_Block] = [
        "# Procedures and functions",
        "`python -m minigds.procedures > docs/procedures.md` writes this page from the\n"
        "declarations. In the shell, `:help gds.louvain` shows one section.",
        "## Algorithms",
        _Table(["Algorithm", "What it does"], index),
        *_common_section(),
        *_chapter(algorithms),
        "## Other procedures",
        *_chapter({name: family for name, family in families.items() if name not in algorithms}),
        "## Functions",
        "Names match in any case. An argument in square brackets is optional.",
        _Table(["Function", "What it gives"], functions),
        "## Older names",
        _Table(["Name", "Replaced by"], older),
    ]
    return "\n\n".join(map(_as_markdown, blocks)) + "\n"
