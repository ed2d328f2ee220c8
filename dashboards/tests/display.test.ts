// The text and colour of each stat panel.
import assert from "node:assert/strict";
import { test } from "node:test";
import { audited, fixed, openEnded, queriesOf } from "./counters";
import { type Tile, text, tiles } from "./display";
import { panel, panels } from "./shipped";

type Shown = [value: number, ...Tile];

const counts = (color: string): Shown[] => [
  [0, "0", "green"],
  [1, "1", color],
  [1499, "1,499", color],
  [1500, "1,500", color],
  [12_345_678, "12,345,678", color],
];
const uncounted: Shown = [-3, "Some, uncounted", "orange"];
const notLogged: Shown[] = [[-1, "Hidden", "purple"], [-2, "Unknown", "gray"]];
const noExporter = "No exporter scraped (imported logs have none)";
const DAY = 86400;

const stats: Record<string, { whenEmpty?: string; shows: Shown[] }> = {
  Serving: { shows: [[0, "None", "red"], [1, "1", "green"], [3, "3", "green"]] },
  State: {
    shows: [
      [0, "No recent data", "purple"],
      [1, "No log", "purple"],
      [2, "Unknown", "gray"],
      [3, "Dead", "red"],
      [4, "Stopped", "orange"],
      [5, "Unresponsive", "red"],
      [6, "Unready", "orange"],
      [7, "Starting", "yellow"],
      [8, "Ready, unconfirmed", "blue"],
      [9, "Ready", "green"],
    ],
  },
  "Fatal events": { shows: [...counts("red"), uncounted] },
  "Unclean exits": { shows: [...counts("red"), uncounted] },
  "Graceful stops": { shows: [...counts("orange"), uncounted] },
  Starts: { shows: [...counts("orange"), uncounted] },
  "Serving certificate": {
    whenEmpty: "Unknown without --probe.url",
    shows: [
      [-2 * DAY, "-2.0 days", "red"],
      [0, "0 s", "orange"],
      [6 * DAY, "6.0 days", "orange"],
      [14 * DAY, "2.0 weeks", "green"],
    ],
  },
  "Webhook failures": { shows: [...counts("orange"), uncounted] },
  "Slow requests": { shows: [...counts("orange"), ...notLogged] },
  "TLS handshake errors": { shows: [...counts("orange"), uncounted, ...notLogged] },
  "Lost or cut": { whenEmpty: noExporter, shows: counts("orange") },
  "Exporter faults": { whenEmpty: noExporter, shows: counts("orange") },
};

void test("every stat panel is tested", () => {
  assert.deepEqual(panels.filter(({ type }) => type === "stat").map(({ title }) => title), Object.keys(stats));
});

for (const [title, { whenEmpty = "No data", shows }] of Object.entries(stats)) {
  void test(`${title} is gray without data`, () => {
    assert.deepEqual(tiles(panel(title), []), [[whenEmpty, "gray"]]);
    for (const value of [null, NaN]) assert.deepEqual(tiles(panel(title), [value]), [[whenEmpty, "gray"]], `${value}`);
  });
  void test(`${title} has the right text and colour`, () => {
    assert.deepEqual(tiles(panel(title), shows.map(([value]) => value)), shows.map(([, ...tile]) => tile));
  });
}

void test("tables and legends show every digit of a count", () => {
  for (const { title, names } of queriesOf({ ...fixed, ...openEnded, ...audited })) {
    // A heatmap's unit is that of its buckets.
    if (panel(title).type === "heatmap") continue;
    if (names.some((name) => /_seconds_(sum|total)$/.test(name))) assert.equal(text(panel(title), 90), "1.50 mins", title);
    else assert.equal(text(panel(title), 1499), "1,499", title);
  }
});
