import assert from "node:assert/strict";
import { test } from "node:test";
import { type Load, comparisons, samplesRead, viewOf, write } from "./cost";
import { Engine } from "./engine";

// These can have thousands of series.
const counters = [
  "tls_handshake_errors_total",
  "slow_requests_total",
  "trace_duration_seconds_bucket",
  "etcd_trace_duration_seconds_bucket",
  "audit_request_seconds_total",
  "audit_requests_total",
  "audit_slow_requests_total",
];
// The step and the scrapes of the benchmark, with fewer series and hours.
const load: Load = { counters, apiservers: 1, series: 200, range: 4 * 3600, step: 300, scrapeInterval: 60 };

void test("no heavy query reads more than three times the samples of a plain increase()", async (context) => {
  const engine = await Engine.start();
  context.after(() => engine.stop());
  await write(engine, load);
  const ratios = [];
  for (const { title, query, plain } of comparisons(load)) {
    const ratio = (await samplesRead(engine, query, viewOf(load))) / (await samplesRead(engine, plain, viewOf(load)));
    // Below 1, some reads would have escaped the count.
    assert(ratio >= 1 && ratio <= 3, `${title} reads ${ratio} times as many`);
    ratios.push(ratio);
  }
  assert.equal(ratios.length, 12);
  context.diagnostic(`${ratios.length} queries read at most ${Math.max(...ratios).toFixed(2)} times as many`);
});
