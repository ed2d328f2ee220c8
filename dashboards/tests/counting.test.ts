// Every counter gets the same history, and every query that counts events must give its true total.
import assert from "node:assert/strict";
import { test } from "node:test";
import { audited, fixed, openEnded, queriesOf } from "./counters";
import type { Labels } from "./engine";
import { type History, expand, exporter, given, series, served, sum } from "./histories";
import { panels, query } from "./shipped";

const scrapedTarget = { ...exporter, apiserver: "a" };
const queries = { fixed: queriesOf(fixed), openEnded: queriesOf(openEnded) };

void test("every query that counts events is tested", () => {
  const tested = queriesOf({ ...fixed, ...openEnded, ...audited }).map((each) => each.query);
  const others = panels.filter(({ targets }) => targets.some((each) => each.expr.includes("exporter_epoch") && !tested.includes(each)));
  // These have their own tests.
  assert.deepEqual(others.map(({ title }) => title), ["Time to ready, per start", "Steps left out"]);
});

/** `scrapes` has a value wherever the apiserver was scraped. Where an open-ended series is absent, a fixed one is 0. */
function counters(values: string, scrapes: string, target: Labels): History[] {
  const counts = expand(values);
  const filled = expand(scrapes).map((scrape, minute) => {
    const count = counts[minute];
    return typeof scrape !== "number" ? (scrape ?? "_") : typeof count === "number" ? count : 0;
  });
  return [
    ...Object.entries(openEnded).map(([name, labels]) => series(name, { ...labels, ...target }, values)),
    ...Object.entries(fixed).map(([name, labels]) => series(name, { ...labels, ...target }, filled.join(" "))),
    series("records_total", { level: "info", ...target }, scrapes),
  ];
}

/** The exporter is scraped wherever `backlog` has a value, unless `scrapes` says otherwise. */
const history = (values: string, backlog = "0x240", scrapes = backlog, target: Labels = scrapedTarget): History[] => [
  ...counters(values, backlog, target),
  ...served(target, backlog, scrapes),
];

/** Scraped wherever the counters have a value, with a gauge that never changes. */
const whenScraped = (values: string, backlog = 0): History[] =>
  history(values, expand(values).map((value) => (typeof value === "number" ? backlog : (value ?? "_"))).join(" "));

/** Steps shorter than a scrape, of one scrape, of many, and of more than the hour that an outage may last. */
const STEPS = [30, 60, 1200, 7200];

/** The queries come from one template, so most histories need only a few charts and totals. */
const EXAMPLES = ["Fatal events", "etcd client errors", "Webhook failures", "TLS handshake errors", "Top subnets", "Slow traces"];
const ALL = panels.map(({ title }) => title);

/** These can have thousands of series, so their queries bridge only five minutes without scrapes. */
const CROWDED = /^tls_|^slow_|_bucket$/;

type Total = number | ((step: number, bridgesAnHour: boolean) => number);

/** Every row or series must show the total, whether or not scrapes fall on the edges of steps. */
function counts(total: Total, name: string, histories: History[], titles = EXAMPLES): void {
  for (const phase of [0, 7]) {
    given(`${name}, scraped ${phase} s early`, histories, async (day) => {
      const wrong: string[] = [];
      for (const ofKind of Object.values(queries)) {
        const chosen = ofKind.filter(({ title }) => titles.includes(title));
        assert(chosen.length >= 2);
        await Promise.all(chosen.flatMap(({ title, query: asked, names }) => STEPS.map(async (step) => {
          const expected = typeof total === "number" ? total : total(step, !names.some((each) => CROWDED.test(each)));
          // Negative values stand for words.
          const shown = (await day.ask(asked, { step })).map(({ values }) => sum(values)).filter((value) => value > 0);
          if (shown.join() !== (expected > 0 ? names.map(() => expected) : []).join()) {
            wrong.push(`${title}, in steps of ${step} s: [${shown.join()}] instead of ${expected}`);
          }
        })));
      }
      assert.deepEqual(wrong, []);
    }, phase);
  }
}

counts(16, "a series is born at its first burst", history("_x105 16x135"), ALL);
counts(21, "a second burst follows the first", history("_x105 16x29 21x105"));
counts(3, "an idle series is dropped, then born again", history("16x39 stale _x94 3x105"));
counts(16, "the scrape before the burst failed", history("_x101 16x139", "0x99 stale 0x139"));
counts(16, "the exporter ends just after a burst", history("_x105 16 stale", "0x105 stale"));
counts(16, "a burst comes long after old lines", history("_x105 16x135", "-9000x240"), ALL);
counts(16, "the node's clock is half an hour ahead", history("_x125 16x115", "0x118 8940x121"));

counts(0, "one scrape fails", whenScraped("16x99 stale 16x139"));
counts(5, "a scrape fails between two bursts", whenScraped("16x117 18x1 stale 21x119"));
counts(3, "events happen in a restart with state", whenScraped("16x118 stale _x2 19x118", -9000), ALL);
counts(0, "the exporter is down for 20 minutes", whenScraped("16x89 stale _x19 16x130"));
counts(0, "the exporter is down for two hours", whenScraped("16x29 stale _x119 16x90"), ALL);
counts(2, "a burst comes just before two hours down", whenScraped("16x27 18x1 stale _x119 18x90"));
counts(
  // The longest step holds the whole gap.
  (step, bridgesAnHour) => (bridgesAnHour || step === 7200 ? 3 : 0),
  "events happen while the exporter is down",
  whenScraped("16x89 stale _x19 19x130"),
  ALL,
);
counts(
  // The longest step holds the first gap, and ends in the second.
  (step, bridgesAnHour) => (bridgesAnHour ? 7 : step === 7200 ? 3 : 2),
  "events happen before and in two outages",
  whenScraped("16x87 18x1 stale _x19 19x4 stale _x9 23x115"),
);
counts(0, "an upgrade changes a target label", [
  ...history("16x104 stale", "0x104 stale", undefined, { ...scrapedTarget, pod: "old" }),
  ...history("_x105 16x135", "_x105 0x135", undefined, { ...scrapedTarget, pod: "new" }),
]);

counts(3, "a restart without state reads a shorter log again", history("100x99 stale 60x29 63x109", "0x99 stale 6030x139"));
counts(0, "a restart without state reads a longer log", history("100x99 stale 500x139", "-9000x99 stale 6030x139"), ALL);
counts(0, "a restart without state is scraped before it reads", history("100x99 stale _ 100x138", "-9000x99 stale 0 6090x138"));
counts(
  // In the longest steps, the last three events share a step with the old lines.
  (step) => (step === 7200 ? 100 : 103),
  "events come before and after a restart without state",
  history("0x49 100x99 stale 60x29 63x59", "0x149 stale 9030x89"),
);

counts(0, "the first scrape holds an old log", history("_x105 500x135", "_x105 6290x135"), ALL);
counts(0, "an outage follows the first scrape of an old log", whenScraped("_x105 500x4 stale _x19 500x110", 6290));
counts((step) => (step > 300 ? 0 : 2), "new events follow an old log", history("_x105 500x4 502x130", "_x105 6290x135"));
counts(0, "an old log's series is soon dropped", history("_x105 500x4 stale", "_x105 6290x135"));
counts(0, "an old log takes three scrapes to read", history("_x105 100 300 500x133", "_x105 6290 6350 6380x133"));
counts(0, "Prometheus first scrapes an exporter that has run for long", history("_x105 500x135", "_x105 0x135"));

counts(16, "a new pod's first scrape holds a burst", history("_x105 16x135", "_x105 0x135", "1x240"), ALL);
counts(0, "an old log is copied in", history("_x105 16x135", "_x105 6290x135", "1x240"));
counts(0, "an old log is copied in, on a node whose clock is behind", history("_x105 16x135", "_x105 4490x135", "1x240"));
counts(0, "an old log becomes readable", history("_x105 16x135", "0x104 6290x135"));

given("a time zone that shifts the steps counts nothing twice", history("7x60 8+1x29 37x149"), async (day) => {
  for (const title of ["etcd client errors", "TLS handshake errors by reason"]) {
    for (const step of [1200, 3600]) {
      const shown = await day.ask(query(title), { step, utcOffset: 5.5 * 3600 });
      assert.equal(sum(shown.flatMap(({ values }) => values)), 30, `${title}, in steps of ${step} s`);
    }
  }
});

counts(16, "an imported log is three samples long", counters("_x105 0 16 16", "_x105 0 1 1", { apiserver: "a" }), ALL);
