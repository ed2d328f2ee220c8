// Builders for the parts of Grafana's dashboard JSON that the dashboard uses. Grafana fills in the other options.
local datasource = { type: 'prometheus', uid: '${datasource}' };

local refId(index) = std.char(std.codepoint('A') + index);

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
    function(index, query) query { refId: refId(index) },
    queries,
  ),
  fieldConfig: { defaults: { unit: unit }, overrides: [] },
};

local defaults(fields) = { fieldConfig+: { defaults+: fields } };

local timeseries(title, description, unit, queries, calculation, style) =
  panel('timeseries', title, description, unit, queries, 8)
  + defaults({ min: 0, custom: style })
  + {
    options: {
      legend: { displayMode: 'table', calcs: [calculation] },
      tooltip: { mode: 'multi', sort: 'desc' },
    },
  };

{
  // The unit that shows every digit. `short` shows 1,499 as "1 K".
  count:: 'locale',

  range(expr, legend):: { expr: expr, legendFormat: legend, range: true },
  instant(expr, legend=null):: { expr: expr, [if legend != null then 'legendFormat']: legend, instant: true },

  whenEmpty(text):: defaults({ noValue: text }),

  // Shows each of `words`, a list of { value, text, color }, in place of its number.
  words(words):: defaults({
    mappings+: [{
      type: 'value',
      options: { [std.toString(word.value)]: { text: word.text, color: word.color } for word in words },
    }],
  }),

  colorAboveZero(color):: defaults({
    thresholds: {
      mode: 'absolute',
      steps: [{ value: null, color: 'gray' }, { value: 0, color: 'green' }, { value: 1, color: color }],
    },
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
    + defaults({
      decimals: 0,
      noValue: 'No data',
      color: { mode: 'thresholds' },
      // Grafana would give no data the colour of the lowest threshold.
      mappings: [{ type: 'special', options: { match: 'null+nan', result: { color: 'gray' } } }],
    })
    + $.colorAboveZero('orange')
    + {
      options: {
        reduceOptions: { calcs: ['lastNotNull'] },
        textMode: if 'legendFormat' in queries[0] then 'value_and_name' else 'value',
        colorMode: 'background',
        graphMode: 'none',
      },
    },

  // A bar ends at its step, because it counts what happened before it.
  bars(title, description, queries)::
    timeseries(title, description, $.count, queries, 'sum', {
      drawStyle: 'bars',
      barAlignment: -1,
      fillOpacity: 80,
      showPoints: 'never',
      stacking: { mode: 'normal' },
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
    + defaults({ color: { mode: 'fixed', fixedColor: 'gray' } })
    + {
      options: {
        legend: { showLegend: false },
      },
    },

  // `columns` is a list of [label, heading]. `values` is a list of [query, heading], which come last. Rows with
  // the same labels are merged. The first value is not shown if its heading is null.
  table(title, description, unit, columns, values)::
    local field(index) = 'Value #' + refId(index);
    local shown = [[field(index), values[index][1]] for index in std.range(0, std.length(values) - 1) if values[index][1] != null];
    // Grafana does not number the value if only one query has an answer.
    local all = columns + [['Value', shown[0][1]]] + (if std.length(values) > 1 then shown else []);
    panel('table', title, description, unit, [$.instant(value[0]) { format: 'table' } for value in values], 8)
    + {
      options: { sortBy: [{ displayName: shown[0][1], desc: true }] },
      transformations: (if std.length(values) > 1 then [{ id: 'merge', options: {} }] else []) + [{
        id: 'organize',
        options: {
          excludeByName: { Time: true, [if values[0][1] == null then field(0)]: true },
          indexByName: { [all[index][0]]: index for index in std.range(0, std.length(all) - 1) },
          renameByName: { [column[0]]: column[1] for column in all },
        },
      }],
      // Labels stay text, so that a unit does not turn one that looks like a number into a date.
      fieldConfig+: {
        overrides: [
          { matcher: { id: 'byType', options: 'string' }, properties: [{ id: 'unit', value: 'string' }] },
          // The panel's own text is for an empty table, and not for an empty cell.
          { matcher: { id: 'byRegexp', options: '/.*/' }, properties: [{ id: 'noValue', value: '-' }] },
        ],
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
        cellValues: { unit: $.count, decimals: 0 },
        yAxis: { unit: 's', axisPlacement: 'left' },
      },
    },

  datasourceVariable: { type: 'datasource', name: 'datasource', label: 'Data source', query: 'prometheus' },

  // "All" is `.*`, which also matches a series that lacks the label.
  labelVariable(name, label, expr):: {
    type: 'query',
    name: name,
    label: label,
    datasource: datasource,
    query: 'query_result(group by (%s) (%s))' % [name, expr],
    regex: '/="(.+)"}/',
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

  height(units):: { gridPos+: { h: units } },
  width(units):: { gridPos+: { w: units } },

  // Stacks the lines of `firstScreen`, and then each of `rows`, collapsed, with its { title, lines }.
  // A line is a list of panels, which share its width equally unless they all have a width.
  layout(firstScreen, rows)::
    local stack(lines, top, firstId) = std.foldl(
      function(done, line)
        local widths = [std.get(each.gridPos, 'w', 24 / std.length(line)) for each in line];
        local height = std.foldl(std.max, [each.gridPos.h for each in line], 0);
        {
          y: done.y + height,
          panels: done.panels + std.mapWithIndex(function(index, each) each {
            id: firstId + std.length(done.panels) + index,
            gridPos: { x: std.foldl(function(a, b) a + b, widths[:index], 0), y: done.y, w: widths[index], h: height },
          }, line),
        },
      lines,
      { y: top, panels: [] },
    );
    local open = stack(firstScreen, 0, 1);
    open.panels + std.mapWithIndex(function(index, row) {
      type: 'row',
      id: 100 * (index + 1),
      title: row.title,
      collapsed: true,
      gridPos: { x: 0, y: open.y + index, w: 24, h: 1 },
      panels: stack(row.lines, self.gridPos.y + 1, self.id + 1).panels,
    }, rows),
}
