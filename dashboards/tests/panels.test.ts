// What single panels say: the state, deaths, hidden signals, the exporter's health, annotations and variables.
import assert from "node:assert/strict";
import { text } from "./display";
import type { Labels } from "./engine";
import { type Day, type History, RANGE, given, series, served, sum } from "./histories";
import { type View, dashboard, only, panel, panels, query } from "./shipped";

const a = { apiserver: "a" };
const of = (name: string, values: string, labels: Labels = {}): History => series(name, { ...a, ...labels }, values);
const scraped = (values = "1x240", labels: Labels = {}): History => of("records_total", values, { level: "info", ...labels });
const last = (event: string, values: string, labels: Labels = {}): History => of(`last_${event}_timestamp_seconds`, values, labels);

/** Each series of a panel as its label values, in the order of their names, and the texts that it goes through. */
async function shown(day: Day, title: string, view: Partial<View> = {}, legend?: string): Promise<string[]> {
  const rows: string[] = [];
  for (const target of legend === undefined ? panel(title).targets : [query(title, legend)]) {
    // Words in a legend stand before the labels.
    const words = panel(title).targets.length > 1 && legend === undefined ? target.legendFormat?.replaceAll(/:? ?\{\{\w+\}\}/g, "") : "";
    for (const { labels, values } of await day.ask(target, view)) {
      const texts = values.map((value) => text(panel(title), value)).filter((each, index, all) => each !== all[index - 1]);
      const names = Object.keys(labels).toSorted().map((name) => labels[name]);
      rows.push([...(words ? [words] : []), ...names, texts.join(" > ")].join(" | "));
    }
  }
  return rows.toSorted();
}

function shows(name: string, histories: History[], expected: Record<string, string[]>, view: Partial<View> = {}): void {
  given(name, histories, async (day) => {
    for (const [title, rows] of Object.entries(expected)) assert.deepEqual(await shown(day, title, view), rows, title);
  });
}

given("nothing scraped is no data, and not zero", [], async (day) => {
  for (const { title, targets } of panels) {
    for (const target of targets) assert.deepEqual(await day.ask(target), [], title);
  }
});

// The control plane

const serves = (apiserver: string, values: string, plane = "local"): History => of("serving", values, { apiserver, control_plane: plane });
shows(
  "each control plane counts its own apiservers",
  [serves("a", "1x240"), serves("b", "1x240"), serves("c", "0x240"), serves("d", "0x240", "tenant")],
  { Serving: ["local | 2", "tenant | None"] },
);
shows(
  "one member leads",
  [of("etcd_member_info", "1x240", { member: "a1", role: "leader" }), of("etcd_member_info", "1x240", { apiserver: "b", member: "b2", role: "down" })],
  { "etcd members": ["a | a1 | leader | Yes", "b | b2 | down | No"] },
);
const slowDisk = { problem: "etcd_member", reason: "slow_disk", subject: "a1" };
given("the present cause leaves out symptoms and what is over", [
  of("problem_info", "1x240", { ...slowDisk, detail: "has a slow disk" }),
  of("problem_age_seconds", "30x240", slowDisk),
  ...[{ problem: "etcd_unreachable" }, { problem: "death" }].flatMap((labels, isOver) => [
    of("problem_info", `${1 - isOver}x240`, labels),
    of("problem_age_seconds", "5x240", labels),
  ]),
], async (day) => {
  const labels = { ...a, reason: "slow_disk", subject: "a1", detail: "has a slow disk" };
  assert.deepEqual(await day.ask(query("Present cause")), [{ labels, values: [30] }]);
});

// The state

const states = {
  starting: "Starting",
  ready: "Ready",
  ready_unconfirmed: "Ready, unconfirmed",
  unready: "Unready",
  unresponsive: "Unresponsive",
  stopped: "Stopped",
  dead: "Dead",
  unknown: "Unknown",
};
const reports = (present: string): History[] => [
  scraped(),
  ...Object.keys(states).map((state) => of("state", state === present ? "1x240" : "0x240", { state })),
];
const isInState = (word: string) => ({ State: [`a | ${word}`], "State over time": [`a | ${word}`] });
const files = (open: string, unreadable = "0x240"): History[] => [of("exporter_files_open", open), of("exporter_files_unreadable", unreadable)];

for (const [state, word] of Object.entries(states)) shows(`the state is ${state}`, reports(state), isInState(word));
shows("kubelet deleted a static pod's logs", [...reports("stopped"), ...files("0x240")], isInState("Stopped"));
shows("a hosted pod was deleted", [...reports("unknown"), ...files("0x240")], isInState("No log"));
shows("the file is not an apiserver's log", files("1x240", "1x240"), isInState("No log"));
for (const step of [60, 1200]) {
  const ready = (values: string): History[] => [scraped(values), of("state", values, { state: "ready" })];
  shows(`the exporter has just gone down, in steps of ${step} s`, ready("1x238 stale"), { State: ["a | No recent data"] }, { step });
  shows(`an imported log ended ten minutes ago, in steps of ${step} s`, ready("1x230"), { State: ["a | No recent data"] }, { step });
}
shows(
  "it dies and comes back",
  [scraped(), of("state", "1x99 0x9 1x130", { state: "ready" }), of("state", "0x99 1x9 0x130", { state: "dead" })],
  { State: ["a | Ready"], "State over time": ["a | Ready > Dead > Ready"] },
);
given("a check that failed within a step shows in that step", [of("failing_check", "_x12 1 stale", { check: "etcd" })], async (day) => {
  assert.deepEqual(await day.ask(query("Failing checks"), { step: 600 }), [{ labels: { ...a, check: "etcd" }, values: [1] }]);
});
shows(
  "a certificate keeps running out while the exporter is down",
  [of("serving_certificate_expiry_timestamp_seconds", `${RANGE + 3 * 86400}x100 stale`)],
  { "Serving certificate": ["a | 3.0 days"] },
);

// Problems

const problem = (labels: Labels, detail: Labels, open: string, age: string, duration: string): History[] => [
  of("problem_info", open, { ...labels, ...detail }),
  of("problem_age_seconds", age, labels),
  of("problem_duration_seconds", duration, labels),
];

given("only open problems are listed, each with its age and duration", [
  ...problem({ problem: "down" }, { detail: "dead" }, "_x230 1x10", "_x230 0x10", "_x230 0+60x10"),
  of("problem_info", "_x228 1 1 stale", { problem: "down", detail: "unresponsive" }),
  ...problem({ problem: "webhook_closed", reason: "timeout", subject: "w", provider: "eks" }, {}, "1x240", "45x240", "300x240"),
  ...problem({ problem: "webhook_closed", reason: "timeout", subject: "mended" }, {}, "1x99 0x140", "9000x240", "0x240"),
  ...problem({ problem: "etcd_full", apiserver: "b" }, {}, "1x240", "5x240", "5x240"),
], async (day) => {
  const down = { ...a, problem: "down" };
  const webhook = { ...a, problem: "webhook_closed", reason: "timeout", subject: "w" };
  const answers = await Promise.all(panel("Open problems").targets.map(async (target) => {
    const rows = await day.ask(target, { apiserver: "a" });
    return rows.toSorted((x, y) => Object.keys(x.labels).length - Object.keys(y.labels).length).map(({ labels, values }) => [labels, ...values]);
  }));
  // Grafana joins the three answers on the labels that they share.
  assert.deepEqual(answers, [
    [[{ ...down, detail: "dead" }, 1], [webhook, 1]],
    [[down, 0], [webhook, 45]],
    [[down, 600], [webhook, 300]],
  ]);
});

// Deaths

const configuration = { reason: "configuration" };
const died = (values: string): History => last("fatal", values, configuration);
const detail = (values: string, labels: Labels): History => of("last_fatal_info", values, { ...configuration, ...labels });
const [flag, file] = [{ detail: "unknown flag --x" }, { detail: "missing file /a.crt" }];

function deaths(name: string, histories: History[], expected: [labels: Labels, seconds: number][]): void {
  given(name, histories, async (day) => {
    for (const step of [60, 1200]) {
      const rows = (await day.ask(query("Latest death, by reason"), { step })).toSorted((x, y) => sum(x.values) - sum(y.values));
      assert.deepEqual(rows, expected.map(([labels, seconds]) => ({
        labels: { ...a, ...configuration, ...labels },
        values: [1000 * (day.start + seconds)],
      })));
    }
  });
}

deaths("a death has its detail", [died("_x100 5990x140"), detail("_x100 1x140", flag)], [[flag, 5990]]);
deaths("a death in the last scrape has its detail", [died("_x240 14390"), detail("_x240 1", flag)], [[flag, 14390]]);
deaths("a message is not shown", [died("5x240"), detail("1x240", { ...flag, message: "text" })], [[flag, 5]]);
deaths("a death has no detail", [died("5x240"), detail("1x240", {})], [[{}, 5]]);
deaths("an older exporter has no details", [died("5x240")], [[{}, 5]]);
deaths("the detail changes", [died("5x99 5990x140"), detail("1x99 stale", flag), detail("_x100 1x140", file)], [[file, 5990]]);
deaths("the detail of an imported log changes", [died("5x99 5990x140"), detail("1x99", flag), detail("_x100 1x140", file)], [[file, 5990]]);
deaths("the latest death has lost the detail", [died("5x99 5990x140"), detail("1x99 stale", flag)], [[{}, 5990]]);
deaths("the exporter went down later", [died("5x100 stale"), detail("1x100 stale", flag)], [[flag, 5]]);
deaths("the exporter went down a minute later", [died("_x105 6290 stale"), detail("_x105 1 stale", flag)], [[flag, 6290]]);
deaths(
  "each reason has its row",
  [died("5x240"), detail("1x240", flag), last("fatal", "9x240", { reason: "panic" })],
  [[flag, 5], [{ reason: "panic" }, 9]],
);
deaths(
  "the exporter's pod was replaced",
  ["1x99 stale", "_x100 1x140"].flatMap((values, index) => [
    last("fatal", values, { ...configuration, pod: `${index}` }),
    detail(values, { ...flag, pod: `${index}` }),
  ]),
  [[flag, 1]],
);

const fatals = (values: string): History => of("fatal_events_total", values, configuration);

shows("a fatal from before the range", [scraped(), fatals("1x240"), died("-100x240")], { "Fatal events": ["0"] });
shows("a fatal in the range, before the first scrape", [
  scraped("_x100 1x140"),
  ...served(a, "_x100 5990x140"),
  fatals("_x100 1x140"),
  died("_x100 3000x140"),
], { "Fatal events": ["Some, uncounted"] });
shows(
  "a fatal from before the range, on a node whose clock is half an hour ahead",
  [scraped(), fatals("0x109 1x130"), died("_x110 8390x130")],
  { "Fatal events": ["0"] },
  { range: 7200 },
);
shows("a fatal in the unfinished last step", [scraped("1x235"), fatals("0x233 1 1")], { "Fatal events": ["1"] }, { step: 1200, end: 235 * 60 });
shows("fatals on both sides of the range's start", [scraped(), fatals("0x119 1 3x119")], { "Fatal events": ["2"] }, { range: 7200 });
shows(
  "endings keep their kind and reason",
  [scraped(), fatals("0x9 2x230"), of("shutdowns_total", "0x9 1x230"), of("unclean_exits_total", "0x240")],
  { Endings: ["fatal: | configuration | 2", "graceful stop | 1"] },
);
shows(
  "each start has its own time to ready",
  [scraped(), of("time_to_ready_seconds_count", "0x9 1x9 2x9"), of("time_to_ready_seconds_sum", "0x9 4x9 34x9")],
  { "Time to ready, per start": ["a | 4 s > 30 s"] },
);

// Hidden signals

const signals = [
  { signal: "tls_handshake", strip: "Are TLS handshake errors logged?", total: "TLS handshake errors", table: "Top subnets", bars: "TLS handshake errors by reason" },
  { signal: "trace", strip: "Are traces logged?", total: "Slow requests", table: "Slow requests by client", bars: "Slow requests by cause" },
];

for (const { signal, strip, total, table, bars } of signals) {
  const visible = (values: string, labels: Labels = {}): History => of("signal_visible", values, { signal, ...labels });
  const shownAs = (word: string) => ({
    [strip]: [`a | ${word}`],
    [total]: [word],
    [table]: [`a | ${word}`],
    [bars]: [`${word.toUpperCase()} on an apiserver | 0`],
  });
  shows(`${signal} is hidden`, [scraped(), visible("0x240")], shownAs("Hidden"));
  shows(`${signal} is unknown`, [scraped()], shownAs("Unknown"));
  shows(`${signal} is logged, and quiet`, [scraped(), visible("1x240")], { [strip]: ["a | Logged"], [total]: ["0"], [table]: [], [bars]: [] });
  shows(`${signal} was hidden for part of the range`, [scraped(), visible("0x99 1x140")], { [total]: ["Hidden"] });
  const two = [scraped(), visible("0x240"), scraped("1x240", { apiserver: "b" }), visible("1x240", { apiserver: "b" })];
  shows(`${signal} is hidden on one of two`, two, { [total]: ["Hidden"] });
  shows(`${signal} is logged by the one that is selected`, two, { [total]: ["0"] }, { apiserver: "b" });
}

const handshakes = (values: string, subnet: string, apiserver = "a"): History =>
  of("tls_handshake_errors_total", values, { apiserver, subnet, network: "lb", reason: "eof" });
shows(
  "a table has the counts of one apiserver and the word for another",
  [scraped(), of("signal_visible", "1x240", { signal: "tls_handshake" }), scraped("1x240", { apiserver: "b" }), handshakes("_x9 1499x231", "10.0.0.0/24")],
  { "Top subnets": ["b | Unknown", "lb | eof | 10.0.0.0/24 | 1,499"], "TLS handshake errors": ["1,499"] },
);
shows(
  "a series that is dropped takes nothing from another, and an old log nothing from another exporter",
  [
    scraped(),
    handshakes("900x104 stale", "10.0.0.0/24"),
    handshakes("_x105 7x135", "10.0.1.0/24"),
    ...served(a, "0x240"),
    ...served({ ...a, instance: "node-2" }, "0x104 6290x135"),
    of("tls_handshake_errors_total", "_x105 500x135", { instance: "node-2", subnet: "10.0.1.0/24", network: "unknown", reason: "eof" }),
  ],
  { "TLS handshake errors": ["7"] },
);
shows(
  "other errors keep their kind and subject",
  [scraped(), of("audit_errors_total", "_x9 2x231", { plugin: "log" }), of("watch_terminations_total", "_x9 5x231", { resource: "pods" })],
  { "Other errors": ["Audit backend | log | 2", "Watch terminated | pods | 5"] },
);
shows(
  "dependency failures keep their dependency and reason",
  [scraped(), of("dependency_failures_total", "_x9 4x231", { dependency: "kms", reason: "timeout" })],
  { "Dependency failures": ["kms | timeout | 4"] },
);

// The audit log

const auditStrip = "Is the audit log read?";
const kubelet = { user: "system:node", user_agent: "kubelet", verb: "get", resource: "nodes" };
const requests = (values: string, labels: Labels = {}): History => of("audit_requests_total", values, { ...kubelet, code: "200", ...labels });

shows("there is no audit log", [scraped(), ...files("1x240")], { [auditStrip]: ["a | No audit log"], "Top clients by requests": [] });
shows("an audit log is turned on, and its slow requests have annotations only after an upgrade", [
  scraped(),
  requests("_x50 1+1x190"),
  of("audit_latency_visible", "_x100 0x49 1x90"),
], { [auditStrip]: ["a | No audit log > Read > No latency annotations > Read"] });
shows(
  "an audit log alone can be chosen, and is no apiserver",
  [...files("1x240"), requests("5x9 8x230"), ...reports("ready").map(({ labels, values }) => ({ labels: { ...labels, apiserver: "b" }, values }))],
  {
    [auditStrip]: ["a | Read"],
    "Top clients by requests": ["system:node | kubelet | 3"],
    State: [],
    "State over time": [],
    "Fatal events": [],
    "Are traces logged?": [],
    "Log files": ["a | Reading"],
  },
  { apiserver: "a" },
);
shows("an unreadable audit log hides no state", [...reports("ready"), ...files("1x240", "1x240")], isInState("Ready"));
shows(
  "a client's requests are added up, and only 403 and 429 are refusals",
  ["200", "403", "404", "429"].map((code) => requests(`0x9 ${code}x230`, { code })),
  {
    "Top clients by requests": ["system:node | kubelet | 1,436"],
    "Throttled and refused": ["403 | system:node | kubelet | 403", "429 | system:node | kubelet | 429"],
  },
);
shows("a client's time keeps its fraction", [of("audit_request_seconds_total", "0.5x9 0.75x230", kubelet)], {
  "Top clients by time": ["system:node | kubelet | 250 ms"],
});

// The exporter

shows("a log is read, lost and gone", files("2x99 1x9 0x130", "0x99 1x9 0x130"), { "Log files": ["a | Reading > Missing or unreadable > Gone"] });
shows("a probe reaches its apiserver", [series("exporter_probe_reached", { url: "u" }, "0x9 1x230")], { Probe: ["u | Not reached > In use"] });
shows("an exporter goes down", [{ labels: { __name__: "up", job: "apiserver-log-exporter" }, values: "1x9 0x230" }], {
  "Exporter scrapes": ["apiserver-log-exporter | Up > Down"],
});
shows("no step is left out for a new pod", served(a, "_x105 0x135", "1x240"), { "Steps left out": [] }, { range: 3 * 3600 });
shows("a step is left out for old lines", served(a, "0x104 6290x135"), { "Steps left out": ["1"] }, { range: 3 * 3600 });
shows("a step is left out after two hours down", served(a, "0x89 stale _x119 0x30"), {
  "Steps left out": ["1"],
}, { range: 3 * 3600 });
shows("the exporter falls behind", [of("exporter_lag_bytes", "0x9 2048x230")], { "Unread bytes": ["a | 0 B > 2 KiB"] });

for (const [name, legend] of Object.entries({ gaps: "gaps", read_errors: "read errors", truncated_lines: "truncated lines" })) {
  for (const [values, total] of [["0x240", "0"], ["5x240", "0"], ["1x89 stale _x19 4x130", "3"], ["9x99 stale 6x29 8x109", "2"]] as const) {
    given(`${legend} go ${values}`, [of(`exporter_${name}_total`, values)], async (day) => {
      for (const step of [30, 1200]) assert.deepEqual(await shown(day, "Lost or cut", { step }, legend), [total]);
    });
  }
}
given("failed saves are counted across a restart", [series("exporter_state_save_errors_total", {}, "4x9 7x89 stale 2x139")], async (day) => {
  assert.deepEqual(await shown(day, "Exporter faults", {}, "failed saves"), ["5"]);
});

// Annotations and variables

given("annotations carry the event's time", [last("start", "100x240"), died("200x240"), last("unclean_exit", "300x240")], async (day) => {
  for (const [name, seconds] of Object.entries({ Starts: 100, "Fatal events": 200, "Unclean exits": 300 })) {
    const { values } = only(await day.ask(only(dashboard.annotations.list.filter((each) => each.name === name), name)), name);
    assert.deepEqual(new Set(values), new Set([1000 * (day.start + seconds)]));
  }
});

given(
  "variables offer an imported log, and a path that matches nothing",
  [scraped("1x9"), of("exporter_files_open", "0x240", { apiserver: "/var/log/{a,b}/*", instance: "node-1:9100", cluster: "east" })],
  async (day) => {
    const offered: Record<string, string[]> = {};
    for (const { name, query: definition, regex = "" } of dashboard.templating.list.slice(1)) {
      const expr = /^query_result\((.*)\)$/.exec(definition)?.[1] ?? assert.fail(definition);
      // Grafana applies the variable's regular expression to such a line for each series.
      const lines = (await day.ask({ expr, instant: true })).map(({ labels }) => {
        return `{${Object.entries(labels).map(([label, value]) => `${label}="${value}"`).join(",")}} 1 1704067200000`;
      });
      offered[name] = lines.flatMap((line) => new RegExp(regex.slice(1, -1)).exec(line)?.[1] ?? []).toSorted();
    }
    assert.deepEqual(offered, { cluster: ["east"], instance: ["node-1:9100"], apiserver: ["/var/log/{a,b}/*", "a"] });
  },
);
