// The source of ../apiserver-log-exporter.json. `scripts/check-dashboards --write` regenerates it.
local g = import 'grafana.libsonnet';
local q = import 'promql.libsonnet';
local state = import 'state.libsonnet';

local target = ['cluster', 'instance', 'apiserver'];
local targetLegend = '{{cluster}} {{instance}} {{apiserver}}';
local targetColumns = [['cluster', 'Cluster'], ['instance', 'Instance'], ['apiserver', 'Apiserver']];
local maxByTarget(labels, expr) = 'max by (%s) (%s)' % [std.join(', ', target + labels), expr];

local cures = {
  trace: ' Current apiservers log traces only with `-v=2`.',
  tls_handshake: ' Current apiservers hide TLS errors, even with `-v=2`. `--vmodule=secure_serving=5` shows them, at a risk. With any `--vmodule`, a stalled log reader hangs every request.',
};
local onlySlow = ' Only calls that the apiserver logs as slow, mostly those over 500 ms: this is not the latency of all requests.';
local uncounted = ' "Some, uncounted" means that the log shows one in this range, but from before Prometheus could count it.';

local notCounts = [
  { value: q.hidden, text: 'Hidden', color: 'purple' },
  { value: q.unknown, text: 'Unknown', color: 'gray' },
  { value: q.uncounted, text: 'Some, uncounted', color: 'orange' },
];
local noneRecorded = g.whenEmpty('None recorded');
local maybeHidden = g.whenEmpty('None recorded, or hidden: see whether it is logged, above');
local needsProbe = g.whenEmpty('Unknown without --probe.url');
local noExporter = g.whenEmpty('No exporter scraped (imported logs have none)');

local headline(title, description, expr) =
  g.stat(title, description, 'short', [g.instant(expr)]) + g.words(notCounts);

local visibility(title, signal) = g.timeline(
  title,
  'Whether each apiserver writes this signal to its log. Where it is hidden or unknown, the panels below miss that apiserver. Unknown means that the version line has been rotated away and the signal has not been seen.' + cures[signal],
  g.range(q.visibility(signal), targetLegend),
  [{ value: 0, text: 'Logged', color: 'green' }] + notCounts[:2],
);

// Bars that never draw a zero. A hidden or unknown signal adds a legend entry with no bars.
local signalBars(title, description, signal, counter, label) =
  local notice(value, text) = 'label_replace(NaN * group((%s) == %d), "%s", "%s", "", "")' %
                              [q.visibility(signal), value, label, text];
  g.bars(title, description + cures[signal], [g.range(std.join('\nor ', [
    q.perStep(counter, [label]) + ' > 0',
    notice(q.hidden, 'HIDDEN on an apiserver'),
    notice(q.unknown, 'UNKNOWN on an apiserver'),
  ]), '{{%s}}' % label)]) + maybeHidden;

local top(counter, columns) = 'topk(20, %s > 0)' % q.inRange(counter, [column[0] for column in columns]);

// The top rows, and a row for each apiserver that may not log the signal.
local signalTable(title, description, signal, counter, columns, heading) = g.table(
  title,
  description + cures[signal],
  'short',
  '%s\nor min by (apiserver) (%s) < 0' % [top(counter, columns), q.visibilityInRange(signal)],
  columns + [['apiserver', 'Missing from this table']],
  heading,
) + g.words(notCounts) + maybeHidden;

// Counters that each have one label of their own, and that differ in it.
local otherErrors =
  local kinds = [
    ['aggregated_api_errors_total', 'apiservice', 'Aggregated API'],
    ['audit_errors_total', 'plugin', 'Audit backend'],
    ['conversion_webhook_failures_total', 'kind', 'Conversion webhook'],
    ['watch_terminations_total', 'resource', 'Watch terminated'],
    ['unrecognized_errors_total', 'file', 'Unrecognized error'],
  ];
  local labels = [kind[1] for kind in kinds];
  local counts = q.overRange(q.sumBy(labels, q.rise(q.selectAny([kind[0] for kind in kinds]), labels)));
  local named = std.foldl(
    function(expr, kind) 'label_replace(%s, "problem", "%s", "%s", ".+")' % [expr, kind[2], kind[1]],
    kinds,
    counts,
  );
  'topk(20, sum by (problem, subject) (label_join(%s, "subject", "", "%s")) > 0)' %
  [named, std.join('", "', labels)];

local isItUp = [
  g.row('Is it up, and did it die?'),
  [
    g.stat(
      'State',
      'The state that the alerts use, from the log and the probe. Without the probe, a hang or a SIGKILL shows only at the next start, and "Unknown" is usual once the start has been rotated away.',
      'none',
      [g.instant(state.now, targetLegend)],
    ) + g.words(state.words),
  ],
  [
    headline(
      'Fatal events',
      'Deaths with a known cause in this range, including kills from outside.' + uncounted,
      q.headline('fatal_events_total', 'fatal'),
    ) + g.colorAboveZero('red'),
    headline(
      'Unclean exits',
      'Runs that logged neither a shutdown nor a fatal: SIGKILL, an OOM kill or power loss. Each is counted at the next start, and is also a fatal event if its cause is known.' + uncounted,
      q.headline('unclean_exits_total', 'unclean_exit'),
    ) + g.colorAboveZero('red'),
    headline(
      'Graceful stops',
      'Shutdowns in this range. A kill by the liveness probe is one, and with the probe it is also a fatal event.',
      q.headline('shutdowns_total', 'shutdown'),
    ),
    headline(
      'Starts',
      'Starts in this range. Several for one apiserver are a crash loop.' + uncounted,
      q.headline('starts_total', 'start'),
    ),
  ],
  [
    g.timeline(
      'State over time',
      'The state of each apiserver at each step. A gap means that its exporter was not scraped. A restart within one step shows only in the annotations and the counts.',
      g.range(state.atEachStep, targetLegend),
      state.words,
    ),
  ],
  [
    g.timeline(
      'Failing checks',
      'Each /readyz check that failed in a step, from the probe or the log. Some fail during every start, and "shutdown" fails during a drain.',
      g.range('max_over_time(%s[$__interval])' % q.select('failing_check'), '{{check}} ' + targetLegend),
      [{ value: 1, text: 'Failing', color: 'red' }],
    ) + noneRecorded,
    g.stat(
      'Serving certificate',
      "Time until the certificate that each apiserver last showed the probe expires. It turns orange a week ahead, when the alert's default warns.",
      's',
      [g.instant('last_over_time(%s[$__range]) - time()' % q.select('serving_certificate_expiry_timestamp_seconds'), targetLegend)],
    ) + g.colorWhenRunningOut(7 * 86400) + needsProbe,
  ],
  [
    g.points(
      'Time to ready, per start',
      'One point for each start that became ready, from its first log record. Starts within one step are averaged. Without the probe, the time of a restart can be a lower bound.',
      's',
      [g.range('%s / (%s > 0)' % [
        q.perStep('time_to_ready_seconds_sum', target),
        q.perStep('time_to_ready_seconds_count', target),
      ], targetLegend)],
    ) + g.whenEmpty('No start was seen to become ready'),
    g.lines(
      'Milestones of the latest start',
      'Seconds from the first log record to serving, caches_synced and ready. A start that is stuck lacks the later ones.',
      's',
      [g.range(q.select('startup_milestone_seconds'), '{{milestone}} ' + targetLegend)],
    ) + g.whenEmpty('No start seen'),
    g.timeline(
      'Version',
      'The version that each start logged. Look here for an upgrade that matches the trouble.',
      g.range(q.select('version_info'), '{{version}} ' + targetLegend),
      [{ value: 1, text: 'Latest start', color: 'blue' }],
    ) + g.whenEmpty('No version line seen'),
  ],
];

local why = [
  g.row('Why?'),
  [
    g.table(
      'Latest death, by reason',
      'When each apiserver last died of each cause, by the clock of its node, even if that is before this range. "interrupted" is a fatal after shutdown began.',
      'dateTimeAsIso',
      '1000 * ' + maxByTarget(['reason'], 'max_over_time(%s[$__range])' % q.select('last_fatal_timestamp_seconds')),
      targetColumns + [['reason', 'Reason']],
      'Died at',
    ) + noneRecorded,
    g.bars(
      'Endings',
      'How runs ended, in each step: a fatal with its reason, an unclean exit or a graceful stop. A kill from outside whose cause is known counts as a fatal and as one of the other two.',
      [
        g.range(q.perStep('fatal_events_total', ['reason']) + ' > 0', 'fatal: {{reason}}'),
        g.range(q.perStep('unclean_exits_total'), 'unclean exit'),
        g.range(q.perStep('shutdowns_total'), 'graceful stop'),
      ],
    ),
  ],
  [
    g.bars(
      'etcd client errors',
      'Failed dials and calls to etcd in each step. A frozen etcd gives timeout, and a full one space_exceeded.',
      [g.range(q.perStep('etcd_client_errors_total', ['reason']), '{{reason}}')],
    ),
    g.bars(
      'Log records by level',
      'Records in each step, info left out. A rise that no other panel explains is in "Other errors", or in the log.',
      [g.range(q.sumBy(['level'], q.rise(q.select('records_total', ['level!="info"']), [])), '{{level}}')],
    ),
    g.table(
      'Other errors',
      'The 20 most frequent in this range: failing aggregated APIs, audit backends and conversion webhooks, terminated watches, and error records that no detector claims, by Go file. A single watcher that is closed for being slow is logged only from `-v=1`.',
      'short',
      otherErrors,
      [['problem', 'Problem'], ['subject', 'Subject']],
      'Events',
    ) + noneRecorded,
  ],
  [visibility('Are traces logged?', 'trace')],
  [
    g.heatmap(
      'Slow etcd calls',
      'etcd spans in each step, by duration.' + onlySlow + cures.trace,
      q.perStep('etcd_trace_duration_seconds_bucket', ['le']),
    ) + maybeHidden,
    g.heatmap(
      'Slow traces',
      'Trace blocks in each step, by total time.' + onlySlow + cures.trace,
      q.perStep('trace_duration_seconds_bucket', ['le']),
    ) + maybeHidden,
    signalTable(
      'Slow etcd calls by resource',
      'The 20 most frequent in this range. One resource suggests large or many objects; all of them, etcd itself.',
      'trace',
      'etcd_trace_duration_seconds_count',
      [['resource', 'Resource'], ['operation', 'Operation']],
      'Calls',
    ),
  ],
];

local whoIsAffected = [
  g.row('Who is affected?'),
  [
    headline(
      'Webhook failures',
      'Failed admission calls in this range.' + uncounted,
      q.headline('webhook_failures_total', 'webhook_failure'),
    ),
    headline(
      'Slow requests',
      'Requests traced as slow in this range. It is 0 only if every selected apiserver logs traces.' + cures.trace,
      q.headline('slow_requests_total', signal='trace'),
    ),
    headline(
      'TLS handshake errors',
      'Failed inbound handshakes in this range. It is 0 only if every selected apiserver logs them.' + cures.tls_handshake + uncounted,
      q.headline('tls_handshake_errors_total', 'tls_handshake_error', 'tls_handshake'),
    ),
    headline(
      'Authentication failures',
      'Requests with a bad certificate or token in this range.' + uncounted,
      q.headline('authentication_failures_total', 'authentication_failure'),
    ),
  ],
  [
    g.bars(
      'Webhook failures by name and reason',
      'Failed admission calls in each step. Failing closed rejects the request; failing open admits it unchecked.',
      [g.range(
        q.perStep('webhook_failures_total', ['webhook', 'mode', 'reason']) + ' > 0',
        '{{webhook}}: {{reason}} (fails {{mode}})',
      )],
    ) + noneRecorded,
    local columns = [['webhook', 'Webhook'], ['mode', 'Fails'], ['reason', 'Reason']];
    g.table(
      'Top failing webhooks',
      'The 20 most frequent failures in this range.',
      'short',
      top('webhook_failures_total', columns),
      columns,
      'Failures',
    ) + noneRecorded,
  ],
  [
    signalBars(
      'Slow requests by cause',
      'Slow requests in each step, by what took most of their time.' + onlySlow,
      'trace',
      'slow_requests_total',
      'cause',
    ),
    signalTable(
      'Slow requests by client',
      'The 20 most frequent in this range. A client chooses its own user agent.' + onlySlow,
      'trace',
      'slow_requests_total',
      [['user_agent', 'Client'], ['verb', 'Verb'], ['resource', 'Resource'], ['cause', 'Cause']],
      'Requests',
    ),
  ],
  [visibility('Are TLS handshake errors logged?', 'tls_handshake')],
  [
    signalBars(
      'TLS handshake errors by reason',
      "Failed inbound handshakes in each step. A steady eof or reset is usually a load balancer's TCP probe.",
      'tls_handshake',
      'tls_handshake_errors_total',
      'reason',
    ),
    signalTable(
      'Top subnets',
      "The 20 largest sources of failed handshakes in this range. Network names come from the exporter's configuration.",
      'tls_handshake',
      'tls_handshake_errors_total',
      [['subnet', 'Subnet'], ['network', 'Network'], ['reason', 'Reason']],
      'Errors',
    ),
  ],
  [
    g.bars(
      'Authentication failures by reason',
      'Requests with a bad certificate or token, in each step. The log does not name the client.',
      [g.range(q.perStep('authentication_failures_total', ['reason']), '{{reason}}')],
    ),
    g.bars(
      'Failed requests',
      'Requests that timed out, panicked without killing the process, or met data that could not be decrypted, in each step.',
      [
        g.range(q.perStep('request_timeouts_total'), 'timed out'),
        g.range(q.perStep('recovered_panics_total'), 'recovered panic'),
        g.range(q.perStep('decryption_failures_total'), 'decryption failed'),
      ],
    ),
  ],
];

local exporter(name) = 'apiserver_log_exporter_%s{cluster=~"$cluster", instance=~"$instance"}' % name;
local zeroIfScraped = '0 * group(last_over_time(%s[$__range]))' % q.select('exporter_files_open');
local lost(name, labels, legend) = g.instant('%s\nor %s' % [
  q.overRange(q.sumBy([], q.rise(q.select('exporter_' + name), labels))),
  zeroIfScraped,
], legend);

local canITrustIt = [
  g.row('Can I trust this data?'),
  [
    g.timeline(
      'Exporter scrapes',
      'Whether Prometheus reached each exporter. Events during a short outage appear in the step that ends it.',
      g.range('up{%s, cluster=~"$cluster", instance=~"$instance"}' % q.exporters, '{{cluster}} {{instance}}'),
      [{ value: 0, text: 'Down', color: 'red' }, { value: 1, text: 'Up', color: 'green' }],
    ) + noExporter,
    g.timeline(
      'Log files',
      "Whether the exporter can read each log. Unless it can, that apiserver's zeros mean nothing: run `apiserver-log-exporter check` on the node.",
      g.range('-1 * sgn(%s > 0) or sgn(%s)' % [q.select('exporter_files_unreadable'), q.select('exporter_files_open')], targetLegend),
      [
        { value: -1, text: 'Missing or unreadable', color: 'red' },
        { value: 0, text: 'Gone', color: 'gray' },
        { value: 1, text: 'Reading', color: 'green' },
      ],
    ) + noExporter,
    g.timeline(
      'Probe',
      'Whether each probe has reached its apiserver. It stays "In use" during an outage. Where it has not, the log alone gives the state: check `--probe.url`.',
      g.range(exporter('probe_reached'), '{{cluster}} {{instance}} {{url}}'),
      [{ value: 0, text: 'Not reached', color: 'orange' }, { value: 1, text: 'In use', color: 'green' }],
    ) + g.whenEmpty('Off: a hang or a kill shows only at the next start'),
  ],
  [
    g.lines(
      'Unread bytes',
      'How far the exporter is behind each log. It should stay near zero.',
      'bytes',
      [g.range(q.select('exporter_lag_bytes'), targetLegend)],
    ) + noExporter,
    g.lines(
      'Age of the newest record',
      'Time since each log last had a record. A healthy apiserver can be quiet for minutes; one that is much quieter than its peers may be dead, or logging elsewhere.',
      's',
      [g.range('time() - (%s > 0)' % q.select('exporter_last_record_timestamp_seconds'), targetLegend)],
    ) + noExporter,
  ],
  [
    g.stat(
      'Lost or cut',
      'In this range: gaps where lines were lost, read errors, lines cut at the length limit, and events counted under `__overflow__` because a metric reached its series limit.',
      'short',
      [
        lost('gaps_total', [], 'gaps'),
        lost('read_errors_total', ['reason'], 'read errors'),
        lost('truncated_lines_total', [], 'truncated lines'),
        lost('overflowed_events_total', ['metric'], 'overflowed events'),
      ],
    ) + noExporter,
    g.stat(
      'Exporter faults',
      'Apiservers past the limit and exporters whose last reload failed, now; and failed saves of the state in this range, after which a restart can count lines again.',
      'short',
      [
        g.instant('sum(%s)' % exporter('apiservers_ignored'), 'apiservers ignored'),
        g.instant('sum(1 - %s)' % exporter('config_last_reload_successful'), 'failed reloads'),
        g.instant('ceil(sum(increase(%s[$__range])))' % exporter('state_save_errors_total'), 'failed saves'),
      ],
    ) + noExporter,
  ],
];

// Imported logs have only the first metric, and a path that matches nothing only the second.
local known(matchers) = '{%s}' % std.join(
  ', ',
  ['__name__=~"apiserver_log_(records_total|exporter_files_open)"'] + matchers,
);
local annotation(name, color, event, title) =
  g.annotation(name, color, q.select('last_%s_timestamp_seconds' % event), title);

{
  uid: 'apiserver-log-exporter',
  title: 'kube-apiserver log',
  description: "What kube-apiserver's log says: whether it died, why, who is affected, and whether the data can be trusted.",
  tags: ['kubernetes', 'apiserver-log-exporter'],
  schemaVersion: 39,
  editable: true,
  graphTooltip: 1,
  time: { from: 'now-1h', to: 'now' },
  refresh: '1m',
  templating: {
    list: [
      g.datasourceVariable,
      g.labelVariable('cluster', 'Cluster', known([])),
      g.labelVariable('instance', 'Instance', known(['cluster=~"$cluster"'])),
      g.labelVariable('apiserver', 'Apiserver', known(['cluster=~"$cluster"', 'instance=~"$instance"'])),
    ],
  },
  annotations: {
    list: [
      annotation('Starts', 'blue', 'start', 'Started'),
      annotation('Fatal events', 'red', 'fatal', 'Died: {{reason}}'),
      annotation('Unclean exits', 'orange', 'unclean_exit', 'Unclean exit'),
    ],
  },
  panels: g.layout(isItUp + why + whoIsAffected + canITrustIt),
}
