"""Settings, transactions and the other calls that scripts make about the server."""

import pytest

FIXED = "'db.temporal.timezone', 'db.transaction.timeout', 'nope', 'initial.dbms.default_database'"
NO_SUCH = "'neo4j-transaction-999999999'"
OWN = "WHERE currentQuery CONTAINS 'own'"


@pytest.mark.parametrize(
    "statement",
    [
        "CALL db.ping()",
        "CALL db.clearQueryCaches() YIELD value RETURN value STARTS WITH 'Query cache'",
        "CALL dbms.listConfig('nope')",
        "CALL dbms.listConfig('TEMPORAL.timez') YIELD name, value, defaultValue, explicitlySet",
        f"SHOW SETTINGS {FIXED} YIELD name, value, defaultValue, isExplicitlySet",
        "SHOW SETTING ['db.query.default_language'] YIELD value RETURN value",
        "SHOW SETTINGS $name YIELD name",
        "SHOW SETTINGS WHERE name = 'nope'",
        "SHOW SETTINGS 'nope' YIELD *",
        f"SHOW TRANSACTIONS {NO_SUCH}",
        "SHOW TRANSACTION 'x', 'y' YIELD *",
        f"SHOW TRANSACTIONS YIELD database, currentQuery, status, parameters {OWN}",
        f"TERMINATE TRANSACTIONS {NO_SUCH}, 'other-transaction-1', {NO_SUCH}",
        f"TERMINATE TRANSACTION [{NO_SUCH}] YIELD message WHERE true RETURN message",
        f"TERMINATE TRANSACTION {NO_SUCH} YIELD *",
        "SHOW TRANSACTIONS YIELD transactionId AS t WHERE t = '' "
        "TERMINATE TRANSACTIONS t YIELD message RETURN message",
    ],
)
def test_answers(twins, statement):
    twins.check(statement, {"name": "db.temporal.timezone"})


@pytest.mark.parametrize(
    "statement",
    [
        "SHOW SETTINGS 1",
        "SHOW SETTINGS null",
        "TERMINATE TRANSACTIONS",
        "TERMINATE TRANSACTIONS []",
        "TERMINATE TRANSACTION 'x'",
        f"TERMINATE TRANSACTION {NO_SUCH} WHERE true",
        f"SHOW TRANSACTIONS YIELD transactionId AS t, currentQuery {OWN} "
        "TERMINATE TRANSACTIONS t YIELD message RETURN message",
    ],
)
def test_refusals(twins, statement):
    twins.check(statement, may_fail=True)
