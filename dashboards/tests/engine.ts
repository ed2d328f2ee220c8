// A real Prometheus or VictoriaMetrics on loopback: the program that $ENGINE names.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Writer } from "protobufjs/minimal";
import { compress } from "snappyjs";
import { type Query, type View, substitute } from "./shipped";

export type Labels = Record<string, string>;

/** A failed scrape, or a scrape that lacks the series, writes "stale". */
export type Sample = [seconds: number, value: number | "stale"];

export interface Series {
  labels: Labels;
  samples: Sample[];
}

export interface Answer {
  series: { labels: Labels; values: number[] }[];
  /** By Prometheus's own count, which leaves out what a subquery reads. */
  samplesRead?: number;
}

interface ApiData {
  result: { metric: Labels; value?: [number, string]; values?: [number, string][] }[];
  stats?: { samples?: { totalQueryableSamples: number } };
}

const program = process.env.ENGINE ?? "prometheus";
const isVictoriaMetrics = basename(program) === "victoria-metrics";

const flags = (directory: string): string[] =>
  isVictoriaMetrics
    ? ["-httpListenAddr=127.0.0.1:0", `-storageDataPath=${directory}`, "-retentionPeriod=100y", "-search.disableCache"]
    : [
        "--web.listen-address=127.0.0.1:0",
        `--storage.tsdb.path=${directory}`,
        "--config.file=/dev/null",
        "--web.enable-remote-write-receiver",
        // So that it takes samples of any age, in any order of series.
        "--storage.tsdb.min-block-duration=10y",
      ];

/** Prometheus's `WriteRequest`. Each number is a field's tag. */
function encode(written: Series[]): Uint8Array {
  const writer = Writer.create();
  for (const { labels, samples } of written) {
    writer.uint32(0x0a).fork();
    for (const [name, value] of Object.entries(labels).toSorted(([a], [b]) => (a < b ? -1 : 1))) {
      writer.uint32(0x0a).fork().uint32(0x0a).string(name).uint32(0x12).string(value).ldelim();
    }
    for (const [seconds, value] of samples) {
      writer.uint32(0x12).fork().uint32(0x09);
      // The stale marker is one particular NaN.
      if (value === "stale") writer.fixed32(2).fixed32(0x7ff00000);
      else writer.double(value);
      writer.uint32(0x10).int64(seconds * 1000).ldelim();
    }
    writer.ldelim();
  }
  return compress(writer.finish());
}

export class Engine {
  private constructor(
    private readonly child: ChildProcess,
    private readonly directory: string,
    private readonly url: string,
  ) {}

  static async start(): Promise<Engine> {
    const directory = mkdtempSync(join(tmpdir(), "dashboard-engine-"));
    const child = spawn(program, flags(directory), { stdio: ["ignore", "ignore", "pipe"] });
    process.on("exit", () => child.kill("SIGKILL"));
    const address = await new Promise<string>((resolve, reject) => {
      let log = "";
      child.on("error", reject).on("exit", () => reject(new Error(`${program} exited:\n${log}`)));
      child.stderr.on("data", (text: Buffer) => {
        log += text.toString();
        const found = /127\.0\.0\.1:[1-9]\d*/.exec(log);
        if (found && /Server is ready|started VictoriaMetrics/.test(log)) resolve(found[0]);
      });
    });
    return new Engine(child, directory, `http://${address}`);
  }

  async stop(): Promise<void> {
    this.child.kill("SIGKILL");
    await once(this.child, "exit");
    rmSync(this.directory, { recursive: true });
  }

  private async post(path: string, body: URLSearchParams | Uint8Array, headers: Labels = {}): Promise<string> {
    const response = await fetch(this.url + path, { method: "POST", body: body as BodyInit, headers });
    const text = await response.text();
    assert(response.ok, `${path}: ${text}`);
    return text;
  }

  /** Returns once queries see the samples. Each series must get its samples in the order of time. */
  async write(written: Series[]): Promise<void> {
    const marker = { labels: { __name__: "written", batch: `${Math.random()}` }, samples: [[Engine.epoch, 1] as Sample] };
    const all = [...written, marker];
    for (let first = 0; first < all.length; first += 100) {
      const headers = { "Content-Encoding": "snappy", "Content-Type": "application/x-protobuf" };
      await this.post("/api/v1/write", encode(all.slice(first, first + 100)), headers);
    }
    const seen = { expr: `written{batch="${marker.labels.batch}"}`, instant: true };
    for (let attempt = 0; attempt < 600; attempt++) {
      if (isVictoriaMetrics) await this.post("/internal/force_flush", new URLSearchParams());
      if ((await this.ask(seen, { end: Engine.epoch, range: 0, step: 60 })).series.length > 0) return;
      await setTimeout(100);
    }
    assert.fail(`${program} does not show what was written`);
  }

  /** A midnight at which histories can begin. */
  static readonly epoch = Date.UTC(2024, 0, 1) / 1000;

  /** Asks as Grafana does, which aligns a range query to its step in the time zone. */
  async ask({ expr, instant }: Query, view: View): Promise<Answer> {
    const aligned = (seconds: number): string => `${seconds - ((seconds + (view.utcOffset ?? 0)) % view.step)}`;
    const times: Labels = instant ? { time: `${view.end}` } : { start: aligned(view.end - view.range), end: aligned(view.end), step: `${view.step}` };
    const form = new URLSearchParams({ ...times, query: substitute(expr, view), stats: "all" });
    const data: ApiData = JSON.parse(await this.post(instant ? "/api/v1/query" : "/api/v1/query_range", form)).data;
    return {
      series: data.result.map(({ metric: { __name__: _name, ...labels }, value, values }) => ({
        labels,
        values: (values ?? (value ? [value] : [])).map(([, text]) => Number(text)),
      })),
      samplesRead: data.stats?.samples?.totalQueryableSamples,
    };
  }
}
