// Builders for the parts of Grafana's dashboard JSON that the dashboard uses.
local datasource = { type: 'prometheus', uid: '${datasource}' };
local tooltip = { mode: 'multi', sort: 'desc' };

local panel(type, title, description, unit, queries, height) = {
  type: type,
  title: title,
  description: description,
  datasource: datasource,
  gridPos: { h: height },
  // Each step is one bar, so steps must be wide enough to see.
  maxDataPoints: 200,
  interval: '30s',
  targets: std.mapWithIndex(
    function(index, query) query { refId: std.char(std.codepoint('A') + index), datasource: datasource },
    queries,
  ),
  fieldConfig: { defaults: { unit: unit, noValue: 'No data' }, overrides: [] },
};

local defaults(fields) = { fieldConfig+: { defaults+: fields } };

local timeseries(title, description, unit, queries, calculation, style) =
  panel('timeseries', title, description, unit, queries, 8)
  + defaults({ min: 0, color: { mode: 'palette-classic' }, custom: style })
  + {
    options: {
      legend: { showLegend: true, displayMode: 'table', placement: 'bottom', calcs: [calculation] },
      tooltip: tooltip,
    },
  };

{
  range(expr, legend):: { expr: expr, legendFormat: legend, range: true, instant: false },
  instant(expr, legend=''):: { expr: expr, legendFormat: legend, range: false, instant: true },

  whenEmpty(text):: defaults({ noValue: text }),

  // Shows each of `words`, a list of { value, text, color }, in place of its number.
  words(words):: defaults({
    mappings: [{
      type: 'value',
      options: { [std.toString(word.value)]: { text: word.text, color: word.color } for word in words },
    }],
  }),

  colorAboveZero(color):: defaults({
    thresholds: { mode: 'absolute', steps: [{ value: null, color: 'green' }, { value: 1, color: color }] },
  }),

  // For time that is left. A large unit, such as years, needs a decimal.
  colorWhenRunningOut(warning):: defaults({
    decimals: 1,
    thresholds: {
      mode: 'absolute',
      steps: [{ value: null, color: 'red' }, { value: 0, color: 'orange' }, { value: warning, color: 'green' }],
    },
  }),

  stat(title, description, unit, queries)::
    panel('stat', title, description, unit, queries, 4)
    + defaults({ decimals: 0, color: { mode: 'thresholds' } })
    + $.colorAboveZero('orange')
    + {
      options: {
        reduceOptions: { calcs: ['lastNotNull'] },
        textMode: if queries[0].legendFormat == '' then 'value' else 'value_and_name',
        colorMode: 'background',
        graphMode: 'none',
        justifyMode: 'auto',
        orientation: 'auto',
        wideLayout: true,
        showPercentChange: false,
        percentChangeColorMode: 'standard',
      },
    },

  // A bar ends at its step, because it counts what happened before it.
  bars(title, description, queries)::
    timeseries(title, description, 'short', queries, 'sum', {
      drawStyle: 'bars',
      barAlignment: -1,
      fillOpacity: 80,
      showPoints: 'never',
      stacking: { mode: 'normal', group: 'A' },
    }) + defaults({ decimals: 0 }),

  lines(title, description, unit, queries)::
    timeseries(title, description, unit, queries, 'lastNotNull', {
      drawStyle: 'line',
      lineInterpolation: 'stepAfter',
    }),

  points(title, description, unit, queries)::
    timeseries(title, description, unit, queries, 'max', { drawStyle: 'points', pointSize: 9 }),

  timeline(title, description, query, words)::
    panel('state-timeline', title, description, 'none', [query], 5)
    + $.words(words)
    // Colouring by thresholds would replace the words with threshold ranges.
    + defaults({ color: { mode: 'fixed', fixedColor: 'gray' }, custom: { fillOpacity: 80, lineWidth: 0 } })
    + {
      options: {
        showValue: 'auto',
        mergeValues: true,
        rowHeight: 0.9,
        legend: { showLegend: false, displayMode: 'list', placement: 'bottom', calcs: [] },
        tooltip: { mode: 'single', sort: 'none' },
      },
    },

  // `columns` is a list of [label, heading]; the value comes last.
  table(title, description, unit, expr, columns, valueHeading)::
    local all = columns + [['Value', valueHeading]];
    panel('table', title, description, unit, [$.instant(expr) { format: 'table' }], 8)
    + {
      options: { frameIndex: 0, showHeader: true, sortBy: [{ displayName: valueHeading, desc: true }] },
      transformations: [{
        id: 'organize',
        options: {
          excludeByName: { Time: true },
          indexByName: { [all[index][0]]: index for index in std.range(0, std.length(all) - 1) },
          renameByName: { [column[0]]: column[1] for column in all },
        },
      }],
      // Labels stay text, so that a unit does not turn one that looks like a number into a date.
      fieldConfig+: {
        overrides: [{
          matcher: { id: 'byType', options: 'string' },
          properties: [{ id: 'unit', value: 'string' }, { id: 'noValue', value: '-' }],
        }],
      },
    },

  heatmap(title, description, expr)::
    panel('heatmap', title, description, 's', [$.range(expr, '{{le}}') { format: 'heatmap' }], 8)
    + {
      options: {
        calculate: false,
        color: { mode: 'scheme', scheme: 'Oranges', fill: 'dark-orange', exponent: 0.5, steps: 64, reverse: false, min: 0 },
        filterValues: { le: 0.5 },
        rowsFrame: { layout: 'le' },
        cellGap: 1,
        cellValues: { unit: 'short', decimals: 0 },
        yAxis: { unit: 's', axisPlacement: 'left' },
        showValue: 'never',
        legend: { show: true },
        tooltip: { mode: 'single' },
        exemplars: { color: 'purple' },
      },
    },

  datasourceVariable: { type: 'datasource', name: 'datasource', label: 'Data source', query: 'prometheus' },

  // "All" is `.*`, which also matches a series that lacks the label.
  labelVariable(name, label, selector):: {
    type: 'query',
    name: name,
    label: label,
    datasource: datasource,
    query: 'label_values(%s, %s)' % [selector, name],
    refresh: 2,
    sort: 1,
    multi: true,
    includeAll: true,
    allValue: '.*',
    current: { text: 'All', value: '$__all' },
  },

  // Drawn at the time that the gauge holds, which is the event's and not the scrape's.
  annotation(name, color, gauge, title):: {
    name: name,
    datasource: datasource,
    enable: true,
    iconColor: color,
    expr: '1000 * last_over_time(%s[$__interval])' % gauge,
    step: '30s',
    useValueForTime: true,
    titleFormat: title,
    textFormat: '{{apiserver}}',
    tagKeys: 'cluster,instance',
  },

  row(title):: [{ type: 'row', title: title, collapsed: false, panels: [], gridPos: { h: 1 } }],

  // Stacks `lines`, each a list of panels that share its width equally, and numbers the panels.
  layout(lines)::
    local place(done, line) =
      local width = 24 / std.length(line);
      local height = std.foldl(std.max, [each.gridPos.h for each in line], 0);
      {
        y: done.y + height,
        panels: done.panels + std.mapWithIndex(function(index, each) each {
          id: std.length(done.panels) + index + 1,
          gridPos: { x: index * width, y: done.y, w: width, h: height },
        }, line),
      };
    std.foldl(place, lines, { y: 0, panels: [] }).panels,
}
