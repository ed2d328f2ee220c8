// The shipped dashboard, and what Grafana does to its queries.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { FieldConfigSource, ReduceDataOptions } from "@grafana/data";

export interface Query {
  expr: string;
  instant?: boolean;
  legendFormat?: string;
}

export interface Panel {
  type: string;
  title: string;
  gridPos: { x: number; y: number; w: number; h: number };
  targets: Query[];
  fieldConfig: FieldConfigSource;
  options: { reduceOptions?: ReduceDataOptions };
}

interface Row extends Pick<Panel, "type" | "title" | "gridPos"> {
  collapsed: boolean;
  panels: Panel[];
}

interface Dashboard {
  uid: string;
  panels: (Panel | Row)[];
  annotations: { list: (Query & { name: string })[] };
  templating: { list: { name: string; query: string; regex?: string }[] };
}

/** scripts/check-dashboards runs the tests in the repository's root. */
export const dashboard: Dashboard = JSON.parse(readFileSync("dashboards/apiserver-log-exporter.json", "utf8"));

export const panels: Panel[] = dashboard.panels.flatMap((each) => ("panels" in each ? each.panels : [each]));

/** The PromQL of every panel, annotation and variable. */
export const expressions: string[] = [
  ...[...panels.flatMap(({ targets }) => targets), ...dashboard.annotations.list].map(({ expr }) => expr),
  ...dashboard.templating.list.map((variable) => variable.query).filter((each) => each.startsWith("query_result")),
];

export function only<Item>(items: Item[], what: string): Item {
  const [item, ...others] = items;
  assert(item !== undefined && others.length === 0, `there is no single ${what}`);
  return item;
}

export const panel = (title: string): Panel => only(panels.filter((each) => each.title === title), `panel "${title}"`);

/** A panel's first query, or the one with that legend. */
export const query = (title: string, legend?: string): Query =>
  panel(title).targets.find((each) => legend === undefined || each.legendFormat === legend) ?? assert.fail(`no such query in "${title}"`);

/** What the user has selected. Times are in seconds. */
export interface View {
  end: number;
  range: number;
  step: number;
  utcOffset?: number;
  apiserver?: string;
}

export function substitute(expr: string, view: View): string {
  const values: Record<string, string> = {
    __interval: `${view.step}s`,
    __interval_ms: `${view.step * 1000}`,
    __range: `${view.range}s`,
    __range_s: `${view.range}`,
    cluster: ".*",
    instance: ".*",
    apiserver: view.apiserver ?? ".*",
  };
  return expr.replaceAll(/\$\{(\w+)\}|\$(\w+)/g, (variable, braced?: string, bare?: string) => {
    return values[braced ?? bare ?? ""] ?? assert.fail(`unknown variable ${variable}`);
  });
}
