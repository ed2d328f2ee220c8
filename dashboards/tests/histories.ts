// Made-up histories, each on a day of its own in one engine, and what the dashboard makes of them.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { type Answer, Engine, type Labels, type Sample } from "./engine";
import type { Query, View } from "./shipped";

/** Every test looks at four hours, which hold 241 scrapes. */
export const RANGE = 4 * 3600;

/** In `values`, as for promtool, `AxN` is N + 1 samples, `A+BxN` rises by B, and `_xN` is N missing ones. */
export interface History {
  labels: Labels;
  values: string;
}

export const series = (name: string, labels: Labels, values: string): History => ({
  labels: { __name__: `apiserver_log_${name}`, ...labels },
  values,
});

export const exporter = { job: "apiserver-log-exporter", instance: "node-1" };

/** What an exporter serves beside its counters. `backlog` is its epoch, which old lines change, in each scrape that has the apiserver. */
export const served = (target: Labels, backlog: string, scrapes = backlog): History[] => {
  const { apiserver: _apiserver, ...ofExporter } = target;
  const marks = expand(backlog);
  const inEachScrape = expand(scrapes).map((scrape, minute) => (typeof scrape === "number" ? (marks[minute] ?? 0) : (scrape ?? "_")));
  return [series("exporter_epoch", ofExporter, inEachScrape.join(" "))];
};

export function expand(values: string): (Sample[1] | undefined)[] {
  return values.split(" ").flatMap((word): (Sample[1] | undefined)[] => {
    if (word === "stale") return [word];
    const [, first, rise, more] = /^(_|-?[\d.e]+)(?:\+(\d+))?(?:x(\d+))?$/.exec(word) ?? assert.fail(`bad values: ${word}`);
    if (first === "_") return Array.from({ length: Number(more ?? 1) }, () => undefined);
    return Array.from({ length: Number(more ?? 0) + 1 }, (_, index) => Number(first) + index * Number(rise ?? 0));
  });
}

/** One history in the engine. Times in the history and in `view` count from its start, but a timestamp of 0 stays 0. */
export interface Day {
  start: number;
  ask(query: Query, view?: Partial<View>): Promise<Answer["series"]>;
}

let engine: Engine;
let days = 0;
const pending: Parameters<Engine["write"]>[0] = [];

before(async () => {
  engine = await Engine.start();
  await engine.write(pending);
});
after(() => engine.stop());

/** Declares a test. Scrapes come once a minute, `phase` seconds before the full minute. */
export function given(name: string, histories: History[], check: (day: Day) => Promise<void>, phase = 0): void {
  const start = Engine.epoch + ++days * 86400;
  for (const { labels, values } of histories) {
    const zero = labels["__name__"]?.endsWith("_timestamp_seconds") ? start : 0;
    const samples = expand(values).flatMap((value, minute): Sample[] =>
      value === undefined ? [] : [[start + 60 * minute - phase, value === "stale" || value === 0 ? value : zero + value]],
    );
    if (samples.length > 0) pending.push({ labels, samples });
  }
  const ask: Day["ask"] = async (query, view) =>
    (await engine.ask(query, { range: RANGE, step: 60, ...view, end: start + (view?.end ?? RANGE) })).series;
  void test(name, () => check({ start, ask }));
}

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
