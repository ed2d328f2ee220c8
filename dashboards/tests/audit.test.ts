// Every counter of the audit log gets the same history, with no main log, and each of its queries must give the true total.
import assert from "node:assert/strict";
import { audited, queriesOf } from "./counters";
import type { Labels } from "./engine";
import { type History, exporter, given, series, served, sum } from "./histories";

const scrapedTarget = { ...exporter, apiserver: "a" };
const queries = queriesOf(audited);

const counters = (values: string, target: Labels = scrapedTarget): History[] =>
  Object.entries(audited).map(([name, labels]) => series(name, { ...labels, ...target }, values));
const running = served(scrapedTarget, "0x240");
const reread = served(scrapedTarget, "0x99 stale 6030x139");

function counts(total: number, name: string, histories: History[]): void {
  for (const phase of [0, 7]) {
    given(`${name}, scraped ${phase} s early`, histories, async (day) => {
      assert.equal(queries.length, 8);
      await Promise.all(queries.flatMap(({ title, query }) => [30, 60, 1200].map(async (step) => {
        const shown = (await day.ask(query, { step })).map(({ values }) => sum(values));
        assert.deepEqual(shown, total > 0 ? [total] : [], `${title}, in steps of ${step} s`);
      })));
    }, phase);
  }
}

counts(21, "a series is born at its first burst, and a second follows", [...running, ...counters("_x105 16x29 21x105")]);
counts(3, "an idle series is dropped, then born again", [...running, ...counters("16x39 stale _x94 3x105")]);
counts(5, "a scrape fails between two bursts", [...served(scrapedTarget, "0x119 stale 0x119"), ...counters("16x117 18x1 stale 21x119")]);
counts(2, "the first scrape holds an old log", [...served(scrapedTarget, "_x105 6290x135"), ...counters("_x105 500x44 502x90")]);
counts(2, "a restart turns the audit log on", [...reread, ...counters("_x101 500x48 502x90")]);
counts(2, "an old audit log becomes readable", [...served(scrapedTarget, "0x104 6290x135"), ...counters("_x105 500x44 502x90")]);
counts(8, "events come before, in and after a restart with state", [
  ...served(scrapedTarget, "0x99 stale 0x139"),
  ...counters("16x49 20x49 stale 21x48 24x90"),
]);
counts(7, "events come before and after a restart without state", [...reread, ...counters("96x49 100x49 stale 60x48 63x90")]);
counts(0, "the exporter is not scraped for two hours", [
  ...served(scrapedTarget, "0x29 stale _x119 0x90"),
  ...counters("16x29 stale _x119 16x90"),
]);
counts(0, "an old log takes three scrapes to read", [
  ...served(scrapedTarget, "_x105 6290 6350 6380x133"),
  ...counters("_x105 100 300 500x133"),
]);
counts(16, "an imported log is two samples long", counters("_x106 16 16", { apiserver: "a" }));
