// What the queries of open-ended counters cost on Prometheus, against a plain increase() of the same series.
import assert from "node:assert/strict";
import { audited, openEnded, queriesOf } from "./counters";
import { Engine, type Labels, type Sample, type Series } from "./engine";
import { type Query, type View, substitute } from "./shipped";

export interface Load {
  counters: string[];
  apiservers: number;
  /** Of each counter, for each apiserver. */
  series: number;
  /** These three are in seconds. */
  range: number;
  step: number;
  scrapeInterval: number;
}

const counters = { ...openEnded, ...audited };

/** The data reaches further back than any query does. */
const HISTORY_BEFORE_RANGE = 2 * 3600;

export function viewOf({ range, step }: Load): View {
  return { end: Engine.epoch + HISTORY_BEFORE_RANGE + range + 11, range, step };
}

/** Counters that rise at different rates. One scrape in 200 fails. */
export async function write(engine: Engine, load: Load): Promise<void> {
  const scrapes = (HISTORY_BEFORE_RANGE + load.range) / load.scrapeInterval;
  const scraped = (labels: Labels, value: (scrape: number, seconds: number) => number): Series => ({
    labels,
    samples: Array.from({ length: scrapes }, (_, scrape): Sample => {
      const seconds = Engine.epoch + scrape * load.scrapeInterval + 7;
      return [seconds, scrape % 200 === 149 ? "stale" : value(scrape, seconds)];
    }),
  });
  for (let node = 0; node < load.apiservers; node++) {
    const exporter = { job: "apiserver-log-exporter", instance: `node-${node}` };
    const named = (name: string, labels: Labels = {}): Labels => ({ __name__: `apiserver_log_${name}`, ...exporter, apiserver: `a-${node}`, ...labels });
    await engine.write([
      scraped({ __name__: "apiserver_log_exporter_epoch", ...exporter }, () => 0),
      scraped(named("records_total", { level: "info" }), (scrape) => 1 + scrape),
      scraped(named("exporter_files_open"), () => 1),
      ...["tls_handshake", "trace"].map((signal) => scraped(named("signal_visible", { signal }), () => 1)),
    ]);
    for (const name of load.counters) {
      const labels = counters[name] ?? assert.fail(name);
      const [varying = ""] = Object.keys(labels);
      await engine.write(
        Array.from({ length: load.series }, (_, index) =>
          scraped(named(name, { ...labels, [varying]: `${index}` }), (scrape) => 1 + Math.floor(scrape / (1 + (index % 60)))),
        ),
      );
    }
  }
}

/** Each query of the load's counters, and the plainest query that could stand in its place. */
export function comparisons(load: Load): { title: string; query: Query; plain: Query }[] {
  return queriesOf(counters)
    .filter(({ names }) => names.some((name) => load.counters.includes(name)))
    .map(({ title, query, names }) => {
      const by = /sum by \((.*?)\)/.exec(query.expr)?.[1] ?? "";
      // A chart's increase() needs several scrapes in its window, for which Grafana takes four.
      const window = query.instant ? "$__range" : `${Math.max(load.step, 4 * load.scrapeInterval)}s`;
      const sum = `sum by (${by}) (${names.map((name) => `increase(apiserver_log_${name}[${window}])`).join(" or ")})`;
      return { title, query, plain: { expr: query.expr.startsWith("topk") ? `topk(20, ${sum})` : sum, instant: query.instant } };
    });
}

/** The outermost subqueries of an expression that has no variables. */
function subqueries(expr: string): { expr: string; seconds: number }[] {
  const found: { start: number; end: number; seconds: number }[] = [];
  const opened: number[] = [];
  for (const { 0: token, 1: seconds, index } of expr.matchAll(/\(|\)(?:\[(\d+)s\w*:)?/g)) {
    const start = token === "(" ? void opened.push(index) : opened.pop();
    if (start !== undefined && seconds) found.push({ start, end: index + 1, seconds: Number(seconds) });
  }
  return found
    .filter((inner) => !found.some((outer) => outer.start < inner.start && outer.end > inner.end))
    .map(({ start, end, seconds }) => ({ expr: expr.slice(start, end), seconds }));
}

/** Prometheus counts the results of a subquery but not what it reads, so this runs each one as a range query too. */
export async function samplesRead(engine: Engine, query: Query, view: View): Promise<number> {
  let total = (await engine.ask(query, view)).samplesRead ?? assert.fail("the engine gives no statistics");
  const covered = query.instant ? 0 : view.range;
  for (const { expr, seconds } of subqueries(substitute(query.expr, view))) {
    total += await samplesRead(engine, { expr }, { ...view, range: covered + seconds });
  }
  return total;
}
