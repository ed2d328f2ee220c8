// Every counter gets the same history, and every query that counts events must give its true total.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixed, openEnded, queriesOf, standIns } from "./counters";
import type { Labels } from "./engine";
import { type History, expand, given, series, sum } from "./histories";
import { panels, query } from "./shipped";

const exporter = { job: "apiserver-log-exporter", instance: "node-1" };
const scrapedTarget = { ...exporter, apiserver: "a" };
const queries = { fixed: queriesOf(fixed), openEnded: queriesOf(openEnded) };

void test("every query that counts events is tested", () => {
  const tested = [...queries.fixed, ...queries.openEnded].map((each) => each.query);
  const others = panels.filter(({ targets }) => targets.some((each) => each.expr.includes("lag_bytes[") && !tested.includes(each)));
  // That is a ratio of two counters, and has its own test.
  assert.deepEqual(others.map(({ title }) => title), ["Time to ready, per start"]);
});

/** `scrapes` has a value wherever the apiserver was scraped. Where an open-ended series is absent, a fixed one is 0. */
function history(values: string, scrapes = "1x240", target: Labels = scrapedTarget): History[] {
  const counts = expand(values);
  const filled = expand(scrapes).map((scrape, minute) => {
    const count = counts[minute];
    return typeof scrape !== "number" ? (scrape ?? "_") : typeof count === "number" ? count : 0;
  });
  return [
    ...Object.entries(openEnded).map(([name, labels]) => series(name, { ...labels, ...target }, values)),
    ...Object.entries(fixed).map(([name, labels]) => series(name, { ...labels, ...target }, filled.join(" "))),
    series("records_total", { level: "info", ...target }, scrapes),
    ...standIns.map(([name, labels]) => series(name, { ...labels, ...target }, values)),
  ];
}

/** A series is dropped only at the limit, so there are others. These never rise. */
const idleOthers = (values: string): History[] =>
  [...Object.entries(openEnded), ...standIns].map(([name, labels]) =>
    series(name, { ...labels, [Object.keys(labels)[0] ?? ""]: "another", ...scrapedTarget }, values),
  );

const whenScraped = (values: string): History[] => history(values, values);

const reader = (lag: string, lastRecord: string): History[] => [
  series("exporter_lag_bytes", scrapedTarget, lag),
  series("exporter_last_record_timestamp_seconds", scrapedTarget, lastRecord),
];

/** A log whose first scrape, at minute 105, holds 16 events. `started` is the exporter's start time. */
const appears = ({ started = "1x240", lastRecord = "_x105 6280x135" } = {}): History[] => [
  ...history("_x105 16x135", "_x105 1x135"),
  ...reader("_x105 0x135", lastRecord),
  { labels: { __name__: "process_start_time_seconds", ...exporter }, values: started },
];

/** Steps shorter than a scrape, of one scrape, of many, and of more than the hour that an outage may last. */
const STEPS = [30, 60, 1200, 7200];

/** The queries come from three templates, so most histories need only a chart and a total of each. */
const EXAMPLES = ["Fatal events", "etcd client errors", "TLS handshake errors", "Top subnets", "Slow traces"];
const ALL = panels.map(({ title }) => title);

type Total = number | ((kind: string, step: number, title: string) => number);

/** A table of clients subtracts once, so it counts only from the end of a long outage or a loss of state. */
const beforeLoss = (title: string, events: number): number => (title === "Top subnets" ? 0 : events);

/** Every row or series must show the total, whether or not scrapes fall on the edges of steps. */
function counts(total: Total, name: string, histories: History[], titles = EXAMPLES): void {
  for (const phase of [0, 7]) {
    given(`${name}, scraped ${phase} s early`, histories, async (day) => {
      const wrong: string[] = [];
      for (const [kind, ofKind] of Object.entries(queries)) {
        const chosen = ofKind.filter(({ title }) => titles.includes(title));
        assert(chosen.length >= 2);
        await Promise.all(chosen.flatMap(({ title, query: asked, names }) => STEPS.map(async (step) => {
          const expected = typeof total === "number" ? total : total(kind, step, title);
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
counts(16, "the burst comes soon after the first scrape", history("_x105 16x135", "_x102 1x138"), ALL);
counts(3, "an idle series is dropped, then born again", [...history("16x69 stale _x64 3x105"), ...idleOthers("9x240")]);
counts(16, "the scrape before the burst failed", history("_x101 16x139", "1x99 stale 1x139"));
counts(16, "the exporter ends just after a burst", history("_x105 16 stale", "1x105 stale"));

counts(0, "one scrape fails", whenScraped("16x99 stale 16x139"));
counts(5, "a scrape fails between two bursts", whenScraped("16x117 18x1 stale 21x119"));
counts(0, "the exporter is down for 20 minutes", whenScraped("16x89 stale _x19 16x130"));
counts(0, "the exporter is down for two hours", whenScraped("16x29 stale _x119 16x90"));
counts((_kind, _step, title) => beforeLoss(title, 2), "a burst comes just before two hours down", whenScraped("16x27 18x1 stale _x119 18x90"));
counts(3, "events happen while the exporter is down", whenScraped("16x89 stale _x19 19x130"), ALL);
counts(7, "events happen before and in two outages", whenScraped("16x87 18x1 stale _x19 19x4 stale _x9 23x115"));
counts(3, "a restart without state reads a shorter log again", whenScraped("100x99 stale 60x29 63x109"));
counts(
  // In the longest steps, the last three events share a step with the fall.
  (_kind, step, title) => beforeLoss(title, 100) + (step > 1200 ? 0 : 3),
  "events come before and after a restart without state",
  history("0x49 100x99 stale 60x29 63x59", "9x149 stale 5x89"),
);
counts(0, "an upgrade changes a target label", [
  ...history("16x104 stale", "1x104 stale", { ...scrapedTarget, pod: "old" }),
  ...history("_x105 16x135", "_x105 1x135", { ...scrapedTarget, pod: "new" }),
]);

counts(0, "the first scrape holds an old log", history("_x105 500x135", "_x105 1x135"), ALL);
counts(0, "an outage follows the first scrape of an old log", whenScraped("_x105 500x4 stale _x19 500x110"));
counts(
  // The price of reading an open-ended counter only twice: a first step that holds old events has no baseline.
  (kind, step) => (kind === "openEnded" && step > 300 ? 0 : 2),
  "new events follow an old log",
  history("_x105 500x4 502x130", "_x105 1x135"),
);
counts(0, "an old log's series is soon dropped", [...history("_x105 500x4 stale", "_x105 1x135"), ...idleOthers("_x105 9x135")]);
counts(0, "an old log takes three scrapes to read", [
  ...history("_x105 100 300 500x133", "_x105 1x135"),
  ...reader("_x105 9e8 4e8 0x133", "_x105 -9000 -8000 6410+60x133"),
]);
counts(16, "the exporter lags during a real storm", [...history("_x105 16x135"), ...reader("9e6x240", "-10+60x240")]);

counts(16, "a new pod's first scrape holds a burst", appears());
counts(0, "an old log is copied in", appears({ lastRecord: "_x105 -9000x135" }));
counts(0, "a restart adds the path of a running apiserver", appears({ started: "1x104 6280x135" }));
counts(0, "a running apiserver's log becomes readable", [
  ...appears(),
  series("exporter_read_errors_total", { ...exporter, reason: "permission", apiserver: "/var/log/*" }, "1x104 stale"),
]);

given("a time zone that shifts the steps counts nothing twice", history("7x60 8+1x29 37x149"), async (day) => {
  for (const title of ["etcd client errors", "TLS handshake errors by reason"]) {
    for (const step of [1200, 3600]) {
      const shown = await day.ask(query(title), { step, utcOffset: 5.5 * 3600 });
      assert.equal(sum(shown.flatMap(({ values }) => values)), 30, `${title}, in steps of ${step} s`);
    }
  }
});

counts(16, "an imported log is three samples long", history("_x105 0 16 16", "_x105 0 1 1", { apiserver: "a" }));
