// Prints what the TLS panels cost with 1,500 series, against a plain increase().
import { type Load, comparisons, samplesRead, viewOf, write } from "./cost";
import { Engine } from "./engine";
import type { Query } from "./shipped";

const ROUNDS = 7;
const tls = { counters: ["tls_handshake_errors_total"], apiservers: 3, series: 500 };
// Each step is the one that Grafana picks for that range.
const loads: Load[] = [
  { ...tls, range: 24 * 3600, step: 300, scrapeInterval: 60 },
  { ...tls, range: 24 * 3600, step: 300, scrapeInterval: 30 },
  { ...tls, range: 3600, step: 30, scrapeInterval: 30 },
];

async function measure(load: Load): Promise<void> {
  const engine = await Engine.start();
  await write(engine, load);
  const view = viewOf(load);
  const milliseconds = async (query: Query): Promise<number> => {
    const start = performance.now();
    await engine.ask(query, view);
    return performance.now() - start;
  };
  const rows: Record<string, Record<string, number>> = {};
  for (const { title, query, plain } of comparisons(load)) {
    const [samples, plainSamples] = [await samplesRead(engine, query, view), await samplesRead(engine, plain, view)];
    let [ms, plainMs] = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++) {
      ms = Math.min(ms, await milliseconds(query));
      plainMs = Math.min(plainMs, await milliseconds(plain));
    }
    rows[title] = {
      samples,
      "samples ratio": Number((samples / plainSamples).toFixed(2)),
      ms: Math.round(ms),
      "time ratio": Number((ms / plainMs).toFixed(1)),
    };
  }
  await engine.stop();
  console.log(`${load.range / 3600} h in steps of ${load.step} s, scraped every ${load.scrapeInterval} s`);
  console.table(rows);
}

void (async () => {
  for (const load of loads) await measure(load);
})();
