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
    needs: s.Kinds[s.Tree]  # it is skipped where the plan holds none of these
    at: type[s.Tree] | None = p.Nested  # each tree of this kind, innermost first; None for the root


_GROUPING = (p.Aggregate, p.Distinct)
_HIDING_ORDER = (*_GROUPING, p.Sort, p.NestedValue, p.Update, p.Delete)

LOGICAL_RULES = (
    Rule(pushdown.push_filters_into_matches, p.Filter),
    Rule(pushdown.merge_consecutive_matches, p.Match),
    Rule(pushdown.split_path_conditions, s.Quantifier),
    Rule(order.ignore_unobservable_order, _HIDING_ORDER, at=None),
    Rule(updates.offer_hash_join_to_merge, p.Merge, at=p.Merge),
    Rule(updates.run_unit_branches_in_sequence, p.Union, at=p.Apply),
)
JOIN_ORDER = Rule(plan_matches, p.Step, at=None)
PHYSICAL_RULES = (
    Rule(reachability.drop_unread_trails, p.PathSearch, at=None),
    Rule(columns.skip_unread_outputs, (p.Expand, p.PathSearch, p.Call, p.LoadCsv), at=None),
    Rule(reachability.reach_each_node_once, p.PathSearch, at=None),
    Rule(top_k.restore_order_in_later_sort, p.InOrder),
    Rule(expanding.recognise_uniqueness, p.Expand),
    Rule(expanding.scan_only_where_hop_starts, p.Expand),
    Rule(expanding.filter_while_expanding, p.Expand),
    Rule(expanding.close_cycles_by_intersection, p.Expand),
    Rule(counting.count_subquery_as_degree, p.NestedValue, at=p.NestedValue),
    Rule(counting.push_aggregates_through_joins, _GROUPING),
    Rule(counting.compute_keys_after_grouping, p.Aggregate),
    Rule(top_k.sort_only_leading_rows, p.Sort),
    Rule(columns.narrow_maps_before_buffering, p.LoadCsv),
    Rule(columns.drop_unread_slots, p.Step),
)


RULES = (*LOGICAL_RULES, JOIN_ORDER, *PHYSICAL_RULES)


def optimise(root: p.Nested, planning: Planning) -> p.Nested:
    for rule in RULES if planning.optimise else (JOIN_ORDER,):
        if s.holds(root, rule.needs):
            root = _apply(rule, root, planning)
    return root


def _apply(rule: Rule, root: p.Nested, planning: Planning) -> Any:
    def rewritten(node: s.Tree) -> s.Tree:
        new = rule.rewrite(node, planning)
        return node if new == node else new  # the old tree has what is known about it

    if rule.at is None:
        return rule.rewrite(root, planning)
    return s.rewrite(root, rewritten, rule.at)
