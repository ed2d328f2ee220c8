// What single panels say: the state, hidden signals, time to ready and the annotations.
local shipped = import 'shipped.libsonnet';

local series(name, values, labels='', apiserver='a') =
  shipped.series(name, [labels, 'apiserver="%s"' % apiserver], values);
local scraped(apiserver='a', values='1x240') = series('records_total', values, 'level="info"', apiserver);
local steady(name, value, labels='', apiserver='a') = series(name, '%dx240' % value, labels, apiserver);
local last(event, seconds, labels='') = steady('last_%s_timestamp_seconds' % event, seconds, labels);
local query(title, stepSeconds=60, apiserver='.*') =
  shipped.substitute(shipped.panel(title).expr, stepSeconds, apiserver);

// The number that the shipped panel shows as `text`.
local word(title, text) =
  local panels = (import '../apiserver-log-exporter.json').panels;
  local words = [each for each in panels if each.title == title][0].fieldConfig.defaults.mappings[0].options;
  [std.parseInt(value) for value in std.objectFields(words) if words[value].text == text][0];
local says(title, text, labels='{}') = shipped.expect(query(title), { [labels]: word(title, text) });
local a = '{apiserver="a"}';

local state(text, name, given, scrapes='1x240') =
  shipped.case(name, [scraped(values=scrapes)] + given, [says('State', text, a)]);
local fatal(seconds) = last('fatal', seconds, 'reason="panic"');

local stateWords = {
  starting: 'Starting',
  ready: 'Ready',
  ready_unconfirmed: 'Ready, unconfirmed',
  unready: 'Unready',
  unresponsive: 'Unresponsive',
  stopped: 'Stopped',
  dead: 'Dead',
  unknown: 'Unknown',
};
local reports(present) = [
  steady('state', if name == present then 1 else 0, 'state="%s"' % name)
  for name in std.objectFields(stateWords)
];

local states = [state(stateWords[name], name, reports(name)) for name in std.objectFields(stateWords)] + [
  state('Stopped', "kubelet deleted a static pod's logs", reports('stopped') + [steady('exporter_files_open', 0)]),
  state('No log', 'a hosted pod was deleted', reports('unknown') + [steady('exporter_files_open', 0)]),
  state('No log', "the file is not an apiserver's log", [steady('exporter_files_open', 1), steady('exporter_files_unreadable', 1)], '_'),
  state('No recent data', 'the exporter is down', [], '1x100 stale'),
  shipped.case('a check that failed within a step shows in it', [series('failing_check', '_x12 1 stale', 'check="etcd"')], [
    shipped.expect(query('Failing checks', 600), { '{apiserver="a",check="etcd"}': 1 }, 1200),
    shipped.expect(query('Failing checks', 600), {}, 1800),
  ]),
  shipped.case('a probe that has not reached its apiserver', [shipped.series('exporter_probe_reached', ['url="u"'], '0x240')], [
    shipped.expect('sum(%s)' % query('Probe'), { '{}': word('Probe', 'Not reached') }),
  ]),
  shipped.case('a certificate keeps running out while the exporter is down', [
    series('serving_certificate_expiry_timestamp_seconds', '%dx100 stale' % (shipped.rangeSeconds + 3 * 86400)),
  ], [shipped.expect(query('Serving certificate'), { [a]: 3 * 86400 })]),
];

local signals = [
  { name: 'tls_handshake', strip: 'Are TLS handshake errors logged?', headline: 'TLS handshake errors', table: 'Top subnets', bars: 'TLS handshake errors by reason', label: 'reason' },
  { name: 'trace', strip: 'Are traces logged?', headline: 'Slow requests', table: 'Slow requests by client', bars: 'Slow requests by cause', label: 'cause' },
];

local visibility(signal) =
  local visible(values, apiserver='a') = series('signal_visible', values, 'signal="%s"' % signal.name, apiserver);
  local shownAs(text) = [
    says(signal.strip, text, a),
    says(signal.headline, text),
    says(signal.table, text, a),
    shipped.expect(
      'group by (%s) (%s)' % [signal.label, query(signal.bars)],
      { ['{%s="%s on an apiserver"}' % [signal.label, std.asciiUpper(text)]]: 1 },
    ),
  ];
  [
    shipped.case(signal.name + ' is hidden', [scraped(), visible('0x240')], shownAs('Hidden')),
    shipped.case(signal.name + ' is unknown', [scraped()], shownAs('Unknown')),
    shipped.case(signal.name + ' is logged, and quiet', [scraped(), visible('1x240')], [
      says(signal.strip, 'Logged', a),
      shipped.expect(query(signal.headline), { '{}': 0 }),
      shipped.expect(query(signal.table), {}),
      shipped.expect(query(signal.bars), {}),
    ]),
    shipped.case(signal.name + ' was hidden for part of the range', [scraped(), visible('0x99 1x140')], [
      says(signal.headline, 'Hidden'),
    ]),
    shipped.case(signal.name + ' is hidden on one of two', [scraped(), visible('0x240'), scraped('b'), visible('1x240', 'b')], [
      says(signal.headline, 'Hidden'),
      shipped.expect(query(signal.headline, apiserver='b'), { '{}': 0 }),
    ]),
  ];

local fatals(values) = series('fatal_events_total', values, 'reason="panic"');

local others = [
  shipped.case('nothing scraped is not zero', [], [
    shipped.expect(query(title), {})
    for title in ['Fatal events', 'Webhook failures', 'TLS handshake errors', 'Lost or cut', 'Serving certificate', 'Probe']
  ]),
  shipped.case('a fatal from before the range', [scraped(), fatals('1x240'), fatal(-100)], [
    shipped.expect(query('Fatal events'), { '{}': 0 }),
  ]),
  shipped.case('a fatal in the range, before the first scrape', [scraped(values='_x100 1x140'), fatals('_x100 1x140'), fatal(3000)], [
    says('Fatal events', 'Some, uncounted'),
  ]),
  shipped.case('a fatal in the unfinished last step', [scraped(values='1x225'), fatals('0x223 1 1')], [
    shipped.expect(query('Fatal events', 1200), { '{}': 1 }, 225 * 60),
  ]),
  shipped.case(
    'each start has its own time to ready',
    [scraped(), series('time_to_ready_seconds_count', '0x9 1x9 2x9'), series('time_to_ready_seconds_sum', '0x9 4x9 34x9')],
    [
      shipped.expect(query('Time to ready, per start'), { [a]: 4 }, 600),
      shipped.expect(query('Time to ready, per start'), {}, 660),
      shipped.expect(query('Time to ready, per start'), { [a]: 30 }, 1200),
    ],
  ),
  shipped.case("annotations carry the event's time in milliseconds", [last('start', 100), fatal(200), last('unclean_exit', 300)], [
    shipped.expect(shipped.substitute(shipped.annotation('Starts').expr), { [a]: 100000 }),
    shipped.expect(shipped.substitute(shipped.annotation('Fatal events').expr), { '{apiserver="a",reason="panic"}': 200000 }),
    shipped.expect(shipped.substitute(shipped.annotation('Unclean exits').expr), { [a]: 300000 }),
  ]),
  shipped.case(
    'other errors keep their kind and subject',
    [scraped(), series('audit_errors_total', '_x9 2x231', 'plugin="log"'), series('watch_terminations_total', '_x9 5x231', 'resource="pods"')],
    [shipped.expect(query('Other errors'), {
      '{problem="Audit backend",subject="log"}': 2,
      '{problem="Watch terminated",subject="pods"}': 5,
    })],
  ),
];

shipped.file(states + std.flatMap(visibility, signals) + others)
