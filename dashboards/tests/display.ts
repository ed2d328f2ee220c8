// What Grafana's own code makes of a panel's numbers.
import { FieldType, createDataFrame, createTheme, formattedValueToString, getDisplayProcessor, getFieldDisplayValues } from "@grafana/data";
import type { Panel } from "./shipped";

// Grafana asks the browser for its language, and Node.js 20 has no `navigator`.
Object.defineProperty(globalThis, "navigator", { value: { language: "en-US", languages: ["en-US"] } });

const theme = createTheme();
const COLORS = ["gray", "green", "yellow", "orange", "red", "purple", "blue"];

export type Tile = [text: string, color: string | undefined];

/** The tiles of a stat panel whose queries return one series for each of `values`. */
export function tiles({ fieldConfig, options }: Panel, values: (number | null)[]): Tile[] {
  const data = values.map((value) =>
    createDataFrame({
      fields: [
        { name: "Time", type: FieldType.time, values: [0] },
        { name: "Value", type: FieldType.number, values: [value], config: fieldConfig.defaults },
      ],
    }),
  );
  const reduceOptions = options.reduceOptions ?? { calcs: [] };
  return getFieldDisplayValues({ data, fieldConfig, reduceOptions, theme, replaceVariables: (text) => text }).map(({ display }) => [
    formattedValueToString(display),
    COLORS.find((name) => theme.visualization.getColorByName(name) === display.color) ?? display.color,
  ]);
}

/** The text of one value, in a panel of any type. */
export function text({ fieldConfig }: Panel, value: number): string {
  const field = { type: FieldType.number, config: fieldConfig.defaults };
  return formattedValueToString(getDisplayProcessor({ field, theme, timeZone: "utc" })(value));
}
