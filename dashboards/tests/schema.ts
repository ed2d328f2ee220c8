// Grafana's own types for a dashboard, narrowed to what this project's dashboards must have.
// scripts/check-dashboards compiles each JSON file as a value of `Dashboard`, so a misspelt
// key, a wrong type, an unknown enum value or an unknown unit is a compile error.
import type * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import type * as heatmap from "@grafana/grafana-foundation-sdk/heatmap";
import type * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import type * as stat from "@grafana/grafana-foundation-sdk/stat";
import type * as statetimeline from "@grafana/grafana-foundation-sdk/statetimeline";
import type * as table from "@grafana/grafana-foundation-sdk/table";
import type * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import type * as units from "@grafana/grafana-foundation-sdk/units";

/** `T` as JSON has it: each string enum becomes its values. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;

/** Grafana fills in each option that a panel leaves out. */
type Optional<T> = T extends unknown[] ? T : T extends object ? { [Key in keyof T]?: Optional<T[Key]> } : T;

/** `T` with the fields of `Narrower` in place of its own. */
type With<T, Narrower> = Omit<T, keyof Narrower> & Narrower;

// The SDK leaves options, custom fields and targets untyped, because they depend on the plugin.
type Panel<Type, Options, Custom> = With<
  dashboard.Panel,
  {
    type: Type;
    title: string;
    description: string;
    targets: Omit<prometheus.Dataquery, "_implementsDataqueryVariant">[];
    options: Optional<Options>;
    fieldConfig: With<
      dashboard.FieldConfigSource,
      { defaults: With<dashboard.FieldConfig, { unit: (typeof units)[keyof typeof units]; custom?: Custom }> }
    >;
  }
>;

type AnyPanel =
  | Panel<"heatmap", heatmap.Options, heatmap.FieldConfig>
  | Panel<"stat", stat.Options, never>
  | Panel<"state-timeline", statetimeline.Options, statetimeline.FieldConfig>
  | Panel<"table", table.Options, table.FieldConfig>
  | Panel<"timeseries", timeseries.Options, timeseries.FieldConfig>;

export type Dashboard = Json<
  With<dashboard.Dashboard, { panels: (With<dashboard.RowPanel, { panels: AnyPanel[] }> | AnyPanel)[] }>
>;
