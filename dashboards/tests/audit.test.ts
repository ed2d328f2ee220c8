// Every counter of the audit log gets the same history, with no main log, and each of its queries must give the true total.
import assert from "node:assert/strict";
import { test } from "node:test";
import { audited, queriesOf } from "./counters";
import type { Labels } from "./engine";
import { type History, given, series, sum } from "./histories";
import { panels } from "./shipped";

const exporter = { job: "apiserver-log-exporter", instance: "node-1" };
const scrapedTarget = { ...exporter, apiserver: "a" };
const queries = queriesOf(audited);

void test("every query that counts audit events is tested", () => {
  const counting = panels.flatMap(({ targets }) => targets).filter(({ expr }) => expr.includes(">1e7"));
  assert.deepEqual(queries.map(({ query }) => query), counting);
  assert.equal(counting.length, 8);
});

const counters = (values: string, target: Labels = scrapedTarget): History[] =>
  Object.entries(audited).map(([name, labels]) => series(name, { ...labels, ...target }, values));
const started = (values: string): History => ({ labels: { __name__: "process_start_time_seconds", ...exporter }, values });
const running = started("1x240");
const restarted = started("1x99 stale 6030x139");

function counts(total: number, name: string, histories: History[]): void {
  for (const phase of [0, 7]) {
    given(`${name}, scraped ${phase} s early`, histories, async (day) => {
      await Promise.all(queries.flatMap(({ title, query }) => [30, 60, 1200].map(async (step) => {
        const shown = (await day.ask(query, { step })).map(({ values }) => sum(values));
        assert.deepEqual(shown, total > 0 ? [total] : [], `${title}, in steps of ${step} s`);
      })));
    }, phase);
  }
}

counts(21, "a series is born at its first burst, and a second follows", [running, ...counters("_x105 16x29 21x105")]);
counts(3, "an idle series is dropped, then born again", [running, ...counters("16x69 stale _x64 3x105")]);
counts(5, "a scrape fails between two bursts", [started("1x119 stale 1x119"), ...counters("16x117 18x1 stale 21x119")]);
counts(2, "the first scrape holds an old log", [started("_x105 1x135"), ...counters("_x105 500x44 502x90")]);
counts(2, "a restart turns the audit log on", [restarted, ...counters("_x101 500x48 502x90")]);
counts(7, "events come before and after a restart with state", [restarted, ...counters("16x49 20x49 stale 20x48 23x90")]);
counts(7, "events come before and after a restart without state", [restarted, ...counters("96x49 100x49 stale 60x48 63x90")]);
counts(0, "the exporter is not scraped for two hours", [started("1x29 stale _x119 1x90"), ...counters("16x29 stale _x119 16x90")]);
counts(0, "an old log takes three scrapes to read", [
  started("_x105 1x135"),
  ...counters("_x105 100 300 500x133"),
  series("exporter_lag_bytes", scrapedTarget, "_x105 9e8 4e8 0x133"),
]);
counts(16, "the exporter is a second behind a flood", [running, ...counters("_x105 16x135"), series("exporter_lag_bytes", scrapedTarget, "5e6x240")]);
counts(16, "an imported log is two samples long", counters("_x106 16 16", { apiserver: "a" }));
