"""Every rewrite of a plan, in order. Each may change speed or memory, and never the answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.matching import plan_matches
from minigds.planner.rules import (
    columns,
    counting,
    expanding,
    order,
    pushdown,
    reachability,
    top_k,
    updates,
)


class Rule(NamedTuple):
    rewrite: Callable[[Any, Planning], Any]
    at: type[s.Tree] | None = p.Nested  # each tree of this kind, innermost first; None for the root


LOGICAL_RULES = (
    Rule(pushdown.push_filters_into_matches),
    Rule(pushdown.merge_consecutive_matches),
    Rule(pushdown.split_path_conditions),
    Rule(order.ignore_unobservable_order, at=None),
    Rule(updates.fuse_updates_of_one_row),
)
JOIN_ORDER = Rule(plan_matches, at=None)
PHYSICAL_RULES = (
    Rule(reachability.drop_unread_trails, at=None),
    Rule(columns.skip_unread_outputs, at=None),
    Rule(reachability.reach_each_node_once, at=None),
    Rule(expanding.filter_while_expanding),
    Rule(expanding.close_cycles_by_intersection),
    Rule(counting.count_subquery_as_degree, at=p.NestedValue),
    Rule(counting.push_aggregates_through_joins),
    Rule(counting.compute_keys_after_grouping),
    Rule(top_k.sort_only_leading_rows),
    Rule(columns.narrow_maps_before_buffering),
    Rule(columns.drop_unread_slots),
)


def optimise(root: p.Nested, planning: Planning) -> p.Nested:
    for rule in (
        (*LOGICAL_RULES, JOIN_ORDER, *PHYSICAL_RULES) if planning.optimise else (JOIN_ORDER,)
    ):
        root = _apply(rule, root, planning)
    return root


def _apply(rule: Rule, root: p.Nested, planning: Planning) -> Any:
    rewrite, kind = rule
    if kind is None:
        return rewrite(root, planning)
    return s.rewrite(root, lambda node: rewrite(node, planning), kind)
