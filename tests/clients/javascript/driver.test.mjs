// Neo4j's JavaScript driver against `minigds serve`.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";

import neo4j from "neo4j-driver";

const PASSWORD = "for-these-tests";
let server, uri, driver;

before(async () => {
  const python = process.env.MINIGDS_PYTHON ?? ".venv/bin/python";
  server = spawn(python, ["-m", "minigds", "serve", "--port", "0"], {
    env: { ...process.env, MINIGDS_PASSWORD: PASSWORD },
    stdio: ["ignore", "pipe", "inherit"],
  });
  for await (const line of createInterface(server.stdout)) {
    uri = line.match(/bolt:\/\/\S+/)[0].replace("bolt", "neo4j");
    break;
  }
  driver = neo4j.driver(uri, neo4j.auth.basic("neo4j", PASSWORD), { useBigInt: true });
});

after(async () => {
  await driver?.close();
  server.kill();
});

const one = async (query, parameters) =>
  (await driver.executeQuery(query, parameters)).records[0].get(0);

test("a query gives values of every kind", async () => {
  const sent = { text: "é", whole: 2n ** 62n, part: 0.5, list: [true, null] };
  assert.deepEqual(await one("RETURN $sent", { sent }), sent);
  const moment = await one("RETURN datetime('2024-03-01T12:00[Europe/Paris]')");
  assert.equal(moment.toStandardDate().toISOString(), "2024-03-01T11:00:00.000Z");
  const path = await one("CREATE p = (:A {n: 1})<-[:R]-(:B) RETURN p");
  assert.deepEqual([path.start.properties, path.end.labels], [{ n: 1n }, ["B"]]);
  assert.equal(path.segments[0].relationship.startNodeElementId, path.end.elementId);
  assert.equal((await driver.executeQuery("UNWIND range(1, 2500) AS n RETURN n")).records.length, 2500);
});

test("a transaction commits, or rolls back", async () => {
  const session = driver.session();
  const { summary } = await session.executeWrite((tx) =>
    tx.run("CREATE (:Town)-[:ROAD]->(:Town), (:Town)"),
  );
  assert.equal(summary.counters.updates().nodesCreated, 3);
  const undone = await session.beginTransaction();
  await undone.run("CREATE (:Town)");
  await undone.rollback();
  await session.run("CALL gds.graph.project('towns', 'Town', 'ROAD')");
  await session.close();
  assert.equal(await one("CALL gds.wcc.stats('towns') YIELD componentCount"), 2n);
});

test("errors have Neo4j's codes", async () => {
  await assert.rejects(one("RETURN nothing"), { code: "Neo.ClientError.Statement.SyntaxError" });
  const stranger = neo4j.driver(uri, neo4j.auth.basic("neo4j", "wrong"));
  await assert.rejects(stranger.getServerInfo(), { code: "Neo.ClientError.Security.Unauthorized" });
  await stranger.close();
});
