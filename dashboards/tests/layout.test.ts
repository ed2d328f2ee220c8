// What the JSON must be like, whatever the data.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { parse } from "yaml";
import { dashboard, expressions, panels } from "./shipped";

void test("links to the dashboard keep working", () => {
  assert.equal(dashboard.uid, "apiserver-log-exporter");
  assert.deepEqual(dashboard.templating.list.map(({ name }) => name), ["datasource", "cluster", "instance", "apiserver"]);
});

void test("it opens on one screen", () => {
  const open = dashboard.panels.filter((each) => !("panels" in each));
  for (const title of ["Serving", "etcd members", "Present cause", "State", "Open problems", "Failing checks", "Fatal events", "Latest death, by reason"]) {
    assert(open.some((each) => each.title === title), title);
  }
  assert(dashboard.panels.every((each) => !("panels" in each) || each.collapsed));
  // A unit of height takes 38 pixels.
  const pixels = 38 * Math.max(...open.map(({ gridPos }) => gridPos.y + gridPos.h));
  assert(pixels <= 750, `${pixels} pixels`);
  assert(panels.every(({ gridPos }) => gridPos.x + gridPos.w <= 24));
});

// Managed Prometheus services refuse a regular expression on a metric's name.
void test("no query selects by __name__, or needs a recording rule", () => {
  for (const expr of expressions) assert.doesNotMatch(expr, /__name__|apiserver_log\w*:/);
});

void test("queries are short enough to read", (context) => {
  const lengths = expressions.map(({ length }) => length).toSorted((a, b) => a - b);
  const [median, longest] = [lengths[Math.floor(lengths.length / 2)] ?? assert.fail(), Math.max(...lengths)];
  context.diagnostic(`of ${lengths.length} queries, the median has ${median} characters and the longest ${longest}`);
  assert(median < 600, `the median has ${median} characters`);
  assert(longest < 2600, `the longest has ${longest} characters`);
});

void test("the chart's ConfigMap takes at most half of what a client-side apply allows", (context) => {
  const chart = ["deploy/helm/apiserver-log-exporter", "--set=dashboards.enabled=true,image.repository=a", "--show-only=templates/dashboards.yaml"];
  const longest = ["a".repeat(53), `--namespace=${"a".repeat(63)}`];
  const configMap = parse(execFileSync("helm", ["template", ...longest, ...chart], { encoding: "utf8", stdio: "pipe" }));
  assert.deepEqual(JSON.parse(configMap.data["apiserver-log-exporter.json"]), dashboard);

  // kubectl copies the object into an annotation with Go's JSON encoder, which writes `<` as `\u003c`.
  configMap.metadata.annotations ??= {};
  const copy = `${JSON.stringify(configMap).replaceAll(/[<>&]/g, "\\u0000")}\n`;
  const bytes = Buffer.byteLength(`kubectl.kubernetes.io/last-applied-configuration${copy}`);
  context.diagnostic(`the annotation takes ${bytes} bytes`);
  assert(bytes <= 262_144 / 2, `${bytes} bytes`);
});
