// The source of ../apiserver-log-exporter.json. `scripts/check-dashboards --write` regenerates it.
local count = import 'counting.libsonnet';
local g = import 'grafana.libsonnet';
local q = import 'promql.libsonnet';
local state = import 'state.libsonnet';

local targetLegend = '{{cluster}} {{instance}} {{apiserver}}';
local targetColumns = [['cluster', 'Cluster'], ['instance', 'Instance'], ['apiserver', 'Apiserver']];
local maxByTarget(labels, expr) = 'max by (%s) (%s)' % [std.join(', ', q.target + labels), expr];

local noFlags = ' On a managed cluster, only the provider can add a flag.';
local cures = {
  trace: ' Current apiservers log traces only with `-v=2`.' + noFlags,
  tls_handshake: ' Current apiservers hide TLS errors, even with `-v=2`. `--vmodule=secure_serving=5` shows them, at a risk. With any `--vmodule`, a stalled log reader hangs every request.' + noFlags,
};
local onlySlow = ' Only calls that the apiserver logs as slow, mostly those over 500 ms: this is not the latency of all requests.';
local uncounted = ' "Some, uncounted": the log has one from before Prometheus could count it.';

local notLogged = [{ value: q.hidden, text: 'Hidden', color: 'purple' }, { value: q.unknown, text: 'Unknown', color: 'gray' }];
local someUncounted = [{ value: q.uncounted, text: 'Some, uncounted', color: 'orange' }];
local noneRecorded = g.whenEmpty('None recorded');
local maybeHidden = g.whenEmpty('None recorded, or hidden');
local needsProbe = g.whenEmpty('Unknown without --probe.url');
local noExporter = g.whenEmpty('No exporter scraped (imported logs have none)');

local headline(title, description, counter, event=null, signal=null) = g.stat(
  title,
  description + (if event == null then '' else uncounted),
  g.count,
  [g.instant(count.headline(counter, event, signal))],
) + g.words((if signal == null then [] else notLogged) + (if event == null then [] else someUncounted));

local visibility(title, signal) = g.timeline(
  title,
  'Whether each apiserver writes this signal to its log. Where it is hidden or unknown, the panels below miss that apiserver. Unknown means that the version line has been rotated away and the signal has not been seen.' + cures[signal],
  g.range(q.visibility(signal), targetLegend),
  [{ value: 0, text: 'Logged', color: 'green' }] + notLogged,
);

// Bars that never draw a zero. A hidden or unknown signal adds a legend entry, whose bars have no height.
local signalBars(title, description, signal, counter, label) =
  local notice(value, text) = g.range('0 * group((%s) == %d)' % [q.visibility(signal), value], text);
  g.bars(title, description, [
    g.range(count.perStep(counter, [label]), '{{%s}}' % label),
    notice(q.hidden, 'HIDDEN on an apiserver'),
    notice(q.unknown, 'UNKNOWN on an apiserver'),
  ]) + maybeHidden;

local top(counter, columns, matchers=[]) =
  'topk(20, %s)' % count.inRange(counter, [column[0] for column in columns], matchers);

// The top rows, and a row for each apiserver that may not log the signal.
local signalTable(title, description, signal, counter, columns, heading) = g.table(
  title,
  description,
  g.count,
  columns + [['apiserver', 'Missing from this table']],
  [[top(counter, columns), heading], ['min by (apiserver) (%s) < 0' % q.visibilityInRange(signal), 'Signal']],
) + g.words(notLogged) + maybeHidden;

// Counters that each have one label of their own, and that differ in it.
local otherErrors =
  local kinds = [
    ['aggregated_api_errors_total', 'apiservice', 'Aggregated API'],
    ['audit_errors_total', 'plugin', 'Audit backend'],
    ['conversion_webhook_failures_total', 'kind', 'Conversion webhook'],
    ['watch_terminations_total', 'resource', 'Watch terminated'],
    ['unrecognized_errors_total', 'file', 'Unrecognized error'],
  ];
  local named = std.foldl(
    function(expr, kind) 'label_replace(%s, "problem", "%s", "%s", ".+")' % [expr, kind[2], kind[1]],
    kinds,
    count.eachInRange([kind[0] for kind in kinds], [kind[1] for kind in kinds]),
  );
  'topk(20, sum by (problem, subject) (label_join(%s, "subject", "", "%s")))' %
  [named, std.join('", "', [kind[1] for kind in kinds])];

// The latest death of each reason in the range, with its detail if the exporter gave one.
local latestDeaths =
  local time = q.metric('last_fatal_timestamp_seconds');
  local latest = maxByTarget(['reason'], 'max_over_time(%s[$__range])' % (time + q.scoped()));
  local info = q.metric('last_fatal_info');
  local join = 'ignoring (detail, message) group_left ()';
  // A detail belongs to a time if the same scrapes had both. In imported data, an ended series lingers for minutes.
  local dated(value, scrapes) = maxByTarget(
    ['reason', 'detail'],
    '0 * (%s == %s %s) + %s %s' % [scrapes % info, join, scrapes % time, join, value % time],
  );
  local on = 'on (%s, reason)' % std.join(', ', q.target);
  '1000 * ((%s\nor max_over_time((%s)[$__range:$__interval] offset -$__interval))\n== %s group_left () %s\nor %s %s)' % [
    dated('%s', 'timestamp(%s)'),
    dated('last_over_time(%s[$__interval])', 'count_over_time(%s[$__interval])'),
    on,
    latest,
    on,
    latest,
  ];

local openProblems =
  local labels = ['problem', 'reason', 'subject'];
  local open = q.select('problem_info') + ' == 1';
  local ofOpen(name) = maxByTarget(labels, '%s and ignoring (detail) %s' % [q.select(name), open]);
  [
    [maxByTarget(labels + ['detail'], open), null],
    [ofOpen('problem_age_seconds'), 'Since last seen'],
    [ofOpen('problem_duration_seconds'), 'Has lasted'],
  ];

local noEtcdLog = g.whenEmpty("None, or etcd's log is not followed");
local byControlPlane(expr) = [g.instant('sum by (cluster, control_plane) (%s)' % expr, '{{cluster}} {{control_plane}}')];
local causes = ['problem=~"etcd_no_quorum|etcd_outage|etcd_member|etcd_full|death|manifest_outage"'];

local controlPlane = [
  g.stat(
    'Serving',
    'How many apiservers of each control plane are known to be ready. "State" shows each one, and also those whose exporter is not scraped.',
    'none',
    byControlPlane(q.select('serving')),
  ) + g.colorAboveZero('green') + g.words([{ value: 0, text: 'None', color: 'red' }]) + g.width(3) + g.height(5),
  g.table(
    'etcd members',
    "The part of each member whose log is followed, by that member's own log. Its ID is the one that etcdctl shows.",
    'none',
    [['instance', 'Instance'], ['member', 'Member'], ['role', 'Role']],
    [[maxByTarget(['member', 'role'], '%s or 0 * %s' % [q.select('etcd_member_info', ['role="leader"']), q.select('etcd_member_info')]), 'Leads']],
  ) + g.words([{ value: 1, text: 'Yes', color: 'green' }, { value: 0, text: 'No', color: 'gray' }])
  + g.whenEmpty("etcd's log is not followed") + g.width(8) + g.height(5),
  g.table(
    'Present cause',
    'The deaths, the faults of etcd members and the changes to a manifest that explain a page or a ticket now.',
    's',
    [['instance', 'Seen on'], ['reason', 'Cause'], ['subject', 'Member, or detail'], ['detail', 'What to do']],
    [[
      maxByTarget(['reason', 'subject', 'detail'], '0 * (%s == 1) + ignoring (detail) group_left () %s' % [
        q.select('problem_info', causes),
        q.metric('problem_age_seconds'),
      ]),
      'Since last seen',
    ]],
  ) + g.whenEmpty('None, or no exporter scraped') + g.width(13) + g.height(5),
];

local isItUp = [
  controlPlane,
  [
    g.stat(
      'State',
      'The state that the alerts use, from the log and the probe. Without the probe, a hang or a SIGKILL shows only at the next start, and "Unknown" is usual once the start has been rotated away.',
      'none',
      [g.instant(state.now, targetLegend)],
    ) + g.words(state.words) + g.width(12),
    headline(
      'Fatal events',
      'Deaths with a known cause in this range, including kills from outside.',
      'fatal_events_total',
      'fatal',
    ) + g.colorAboveZero('red') + g.width(3),
    headline(
      'Unclean exits',
      'Runs that logged neither a shutdown nor a fatal: SIGKILL, an OOM kill or power loss. Each is counted at the next start, and is also a fatal event if its cause is known.',
      'unclean_exits_total',
      'unclean_exit',
    ) + g.colorAboveZero('red') + g.width(3),
    headline(
      'Graceful stops',
      'Shutdowns in this range. A kill by the liveness probe is one, and with the probe it is also a fatal event.',
      'shutdowns_total',
      'shutdown',
    ) + g.width(3),
    headline(
      'Starts',
      'Starts in this range. Several for one apiserver are a crash loop.',
      'starts_total',
      'start',
    ) + g.width(3),
  ],
  [
    g.table(
      'Open problems',
      'What is wrong at the end of this range. The alerts and the status page show the same list. An exporter that is not scraped lists nothing, and neither does an imported log.',
      's',
      targetColumns + [['problem', 'Problem'], ['reason', 'Reason'], ['subject', 'Subject'], ['detail', 'Detail']],
      openProblems,
    ) + g.whenEmpty('None open, or no exporter scraped') + g.width(14) + g.height(5),
    g.table(
      'Latest death, by reason',
      'When each apiserver last died of each cause, by the clock of its node, even if that is before this range. The detail is the flag, file, hook, check, endpoint or Go function at fault. "interrupted" is a fatal after shutdown began.',
      'dateTimeAsIso',
      targetColumns + [['reason', 'Reason'], ['detail', 'Detail']],
      [[latestDeaths, 'Died at']],
    ) + noneRecorded + g.width(10) + g.height(5),
  ],
  [
    g.timeline(
      'State over time',
      'The state of each apiserver at each step. A gap means that its exporter was not scraped. A restart within one step shows only in the annotations and the counts.',
      g.range(state.atEachStep, targetLegend),
      state.words,
    ),
    g.timeline(
      'Failing checks',
      'Each /readyz check that failed in a step, from the probe or the log. Some fail during every start, and "shutdown" fails during a drain.',
      g.range('max_over_time(%s[$__interval])' % q.select('failing_check'), '{{check}} ' + targetLegend),
      [{ value: 1, text: 'Failing', color: 'red' }],
    ) + noneRecorded,
  ],
];

local startsAndStops = [
  [
    g.bars(
      'Endings',
      'How runs ended, in each step: a fatal with its reason, an unclean exit or a graceful stop. A kill from outside whose cause is known counts as a fatal and as one of the other two.',
      [g.range(
        count.perStepByKind(
          { fatal_events_total: 'fatal:', unclean_exits_total: 'unclean exit', shutdowns_total: 'graceful stop' },
          ['reason'],
        ),
        '{{kind}} {{reason}}',
      )],
    ) + noneRecorded,
    g.points(
      'Time to ready, per start',
      'One point for each start that became ready, from its first log record. Starts within one step are averaged. Without the probe, the time of a restart can be a lower bound.',
      's',
      [g.range(count.meanPerStep('time_to_ready_seconds'), targetLegend)],
    ) + g.whenEmpty('No start was seen to become ready'),
    g.lines(
      'Milestones of the latest start',
      'Seconds from the first log record to serving, caches_synced and ready. A start that is stuck lacks the later ones.',
      's',
      [g.range(q.select('startup_milestone_seconds'), '{{milestone}} ' + targetLegend)],
    ) + g.whenEmpty('No start seen'),
  ],
  [
    g.timeline(
      'Version',
      'The version that each start logged. Look here for an upgrade that matches the trouble.',
      g.range(q.select('version_info'), '{{version}} ' + targetLegend),
      [{ value: 1, text: 'Latest start', color: 'blue' }],
    ) + g.whenEmpty('No version line seen'),
    g.stat(
      'Serving certificate',
      "Time until the certificate that each apiserver last showed the probe expires. It turns orange a week ahead, when the alert's default warns.",
      's',
      [g.instant('last_over_time(%s[$__range]) - time()' % q.select('serving_certificate_expiry_timestamp_seconds'), targetLegend)],
    ) + g.colorWhenRunningOut(7 * 86400) + needsProbe,
  ],
];

// The read loop's time is also in the reads that waited for it.
local waits = ['operation!="linearizableReadLoop"'];

local whatIsFailing = [
  [
    g.bars(
      'Dependency failures',
      'Log lines in each step about a failed call to an authenticator, authorizer, KMS plugin, egress proxy or kubelet, or a certificate file that failed to reload. Some are logged only when a request needs the dependency, so a quiet step does not prove that it works.',
      [g.range(count.perStep('dependency_failures_total', ['dependency', 'reason']), '{{dependency}}: {{reason}}')],
    ) + noneRecorded,
    g.bars(
      'etcd client errors',
      'Failed dials and calls to etcd in each step. A frozen etcd gives timeout, and a full one space_exceeded. too_large is no outage.',
      [g.range(count.perStep('etcd_client_errors_total', ['reason'], withZeros=true), '{{reason}}')],
    ),
  ],
  [
    g.bars(
      'Log records by level',
      'Records in each step, info left out. A rise that no other panel explains is in "Other errors", or in the log.',
      [g.range(count.perStep('records_total', ['level'], ['level!="info"'], withZeros=true), '{{level}}')],
    ),
    g.table(
      'Other errors',
      'The 20 most frequent in this range: failing aggregated APIs, audit backends and conversion webhooks, terminated watches, and error records that no detector claims, by Go file. A single watcher that is closed for being slow is logged only from `-v=1`.',
      g.count,
      [['problem', 'Problem'], ['subject', 'Subject']],
      [[otherErrors, 'Events']],
    ) + noneRecorded,
  ],
  [
    g.bars(
      "Faults in etcd's log",
      "What each member's own log shows in each step. A few of slow, which has no evidence of why, are normal.",
      [g.range(count.perStep('etcd_member_faults_total', ['cause']), '{{cause}}')],
    ) + noEtcdLog,
    g.heatmap(
      "etcd's own traces",
      'Requests that took over 100 ms in etcd, in each step, by duration. etcd logs them from 3.5 with no flag. This is not the latency of all requests.',
      count.perStep('etcd_member_trace_duration_seconds_bucket', ['le'], waits, withZeros=true),
    ),
    local columns = [['resource', 'Resource'], ['operation', 'Operation'], ['step', 'Longest step']];
    g.table(
      "etcd's traces by resource",
      'The 20 most frequent in this range. raft is a wait for a disk or a quorum, apply a member that lags, and range a large read.',
      g.count,
      columns,
      [[top('etcd_member_trace_duration_seconds_count', columns, waits), 'Requests']],
    ) + noEtcdLog,
  ],
  [visibility('Are traces logged?', 'trace')],
  [
    g.heatmap(
      'Slow etcd calls',
      'etcd spans in each step, by duration.' + onlySlow,
      count.perStep('etcd_trace_duration_seconds_bucket', ['le'], withZeros=true),
    ),
    g.heatmap(
      'Slow traces',
      'Trace blocks in each step, by total time.' + onlySlow,
      count.perStep('trace_duration_seconds_bucket', ['le'], withZeros=true),
    ),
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
  [
    headline(
      'Webhook failures',
      'Failed admission calls in this range.',
      'webhook_failures_total',
      'webhook_failure',
    ),
    headline(
      'Slow requests',
      'Requests traced as slow in this range. It is 0 only if every selected apiserver logs traces.',
      'slow_requests_total',
      signal='trace',
    ),
    headline(
      'TLS handshake errors',
      'Failed inbound handshakes in this range. It is 0 only if every selected apiserver logs them.',
      'tls_handshake_errors_total',
      'tls_handshake_error',
      'tls_handshake',
    ),
  ],
  [
    g.bars(
      'Webhook failures by name and reason',
      'Failed admission calls in each step. Failing closed rejects the request; failing open admits it unchecked.',
      [g.range(
        count.perStep('webhook_failures_total', ['webhook', 'mode', 'reason']),
        '{{webhook}}: {{reason}} (fails {{mode}})',
      )],
    ) + noneRecorded,
    local columns = [['webhook', 'Webhook'], ['mode', 'Fails'], ['reason', 'Reason']];
    g.table(
      'Top failing webhooks',
      'The 20 most frequent failures in this range.',
      g.count,
      columns,
      [[top('webhook_failures_total', columns), 'Failures']],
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
      [g.range(count.perStep('authentication_failures_total', ['reason'], withZeros=true), '{{reason}}')],
    ),
    g.bars(
      'Failed requests',
      'Requests that timed out, panicked without killing the process, or met data that could not be decrypted, in each step.',
      [g.range(count.perStepByKind({
        request_timeouts_total: 'timed out',
        recovered_panics_total: 'recovered panic',
        decryption_failures_total: 'decryption failed',
      }, withZeros=true), '{{kind}}')],
    ),
  ],
];

local client = [['user', 'User'], ['user_agent', 'Client']];
local maybeUnaudited = g.whenEmpty('None recorded, or no audit log');
local maybeUnannotated = g.whenEmpty('None recorded, or no audit log with latency annotations');
local auditTable(title, description, counter, columns, heading, matchers=[], unit=g.count) = g.table(
  title,
  description,
  unit,
  columns,
  [[top('audit_' + counter, columns, matchers), heading]],
) + maybeUnaudited;

local whoLoadsIt = [
  [
    g.timeline(
      'Is the audit log read?',
      'Totals below are those of the audit policy. Without latency annotations (before 1.24, 1.34.0 to 1.34.6 and 1.35.0 to 1.35.3), slow requests have no cause and no etcd time.',
      g.range(q.auditVisibility, targetLegend),
      [
        { value: 0, text: 'Read', color: 'green' },
        { value: q.hidden, text: 'No latency annotations', color: 'purple' },
        { value: q.unknown, text: 'No audit log', color: 'gray' },
      ],
    ),
  ],
  [
    auditTable('Top clients by requests', 'Only what the audit policy records. `__hidden__` is a person.', 'requests_total', client, 'Requests'),
    auditTable('Top clients by time', 'Watches and streams add no time.', 'request_seconds_total', client, 'Time', unit='s'),
  ],
  [
    g.bars(
      'Audited slow requests by cause',
      'Requests over 500 ms in each step. A write that waits for etcd is "unknown".',
      [g.range(count.perStep('audit_slow_requests_total', ['cause']), '{{cause}}')],
    ) + maybeUnaudited,
    auditTable(
      'etcd time of slow reads and deletes',
      'Only requests over 500 ms. A create, an update or a patch has no etcd time.',
      'etcd_duration_seconds_sum',
      [['verb', 'Verb'], ['resource', 'Resource']],
      'Time',
      unit='s',
    ) + maybeUnannotated,
  ],
  [
    auditTable(
      'Throttled and refused',
      '429 is throttled, or a blocked eviction. 403 is forbidden.',
      'requests_total',
      client + [['code', 'Code']],
      'Requests',
      ['code=~"403|429"'],
    ),
    auditTable(
      '401s by subnet',
      'By the address that connected, which may be a proxy.',
      'unauthorized_requests_total',
      [['subnet', 'Subnet'], ['network', 'Network'], ['user_agent', 'Client']],
      'Requests',
    ),
  ],
  [
    auditTable(
      'Deprecated APIs',
      'Who called one in this range.',
      'deprecated_requests_total',
      client + [['resource', 'Resource'], ['removed_release', 'Removed in']],
      'Requests',
    ),
  ],
];

local exporterLabels = ['cluster', 'instance'];
local exporterScope = q.scoped(labels=exporterLabels);
local exporter(name) = q.metric('exporter_' + name) + exporterScope;
local mishaps(name, legend) = g.instant(count.mishapsInRange('exporter_' + name, q.scoped()), legend);
local overflowed = '%s\nor 0 * group(last_over_time(%s[$__range]))' %
                   [count.inRange('exporter_overflowed_events_total'), q.select('exporter_files_open')];

local canITrustIt = [
  [
    g.timeline(
      'Exporter scrapes',
      'Whether Prometheus reached each exporter. Events during a short outage appear in the step that ends it.',
      g.range('up' + q.scoped(["job=~'.*apiserver-log-exporter.*'"], exporterLabels), '{{cluster}} {{instance}}'),
      [{ value: 0, text: 'Down', color: 'red' }, { value: 1, text: 'Up', color: 'green' }],
    ) + noExporter,
    g.timeline(
      'Log files',
      "Whether the exporter can read each log. Unless it can, that apiserver's zeros mean nothing: run `apiserver-log-exporter check` on the node. A pushed log reads as open even if nothing comes: see the age of the newest record.",
      g.range('-1 * group without () (%s > 0) or sum without () (%s > bool 0)' % [q.select('exporter_files_unreadable'), q.select('exporter_files_open')], targetLegend),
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
      'Time since each log last had a record. A healthy apiserver can be quiet for minutes; one that is much quieter than its peers may be dead, or logging elsewhere. For a pushed log this includes the delay of delivery, and a replaced instance ages until it expires.',
      's',
      [g.range(q.select('exporter_last_record_age_seconds'), targetLegend)],
    ) + noExporter,
    g.bars(
      'Steps left out',
      'The counts leave out a step in which the exporter read old lines, or that follows an hour without scrapes. TLS errors, slow requests, the heatmaps and the audit row also leave out a step that follows 5 minutes without scrapes, which is not marked here.',
      [g.range('group without () (%s)' % count.leftOut, '{{instance}}')],
    ) + noneRecorded,
  ],
  [
    g.stat(
      'Lost or cut',
      'In this range: gaps where lines were lost, read errors, lines cut at the length limit, and events counted under `__overflow__` because a metric reached its series limit.',
      g.count,
      [
        mishaps('gaps_total', 'gaps'),
        mishaps('read_errors_total', 'read errors'),
        mishaps('truncated_lines_total', 'truncated lines'),
        g.instant(overflowed, 'overflowed events'),
      ],
    ) + noExporter,
    g.stat(
      'Exporter faults',
      'Apiservers past the limit and exporters whose last reload failed, now; and failed saves of the state in this range, after which a restart can count lines again.',
      g.count,
      [
        g.instant('sum(%s)' % exporter('apiservers_ignored'), 'apiservers ignored'),
        g.instant('sum(1 - %s)' % exporter('config_last_reload_successful'), 'failed reloads'),
        g.instant(count.mishapsInRange('exporter_state_save_errors_total', exporterScope, restartsAtZero=true), 'failed saves'),
      ],
    ) + noExporter,
  ],
];

// Imported logs have only the first metric, and a path that matches nothing only the second.
local known(matchers) = std.join(' or ', [
  'last_over_time(apiserver_log_%s{%s}[$__range])' % [metric.name, std.join(',', metric.matchers + matchers)]
  for metric in [{ name: 'records_total', matchers: ['level="info"'] }, { name: 'exporter_files_open', matchers: [] }]
]);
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
  panels: g.layout(isItUp, [
    { title: 'How did it start and stop?', lines: startsAndStops },
    { title: 'What is failing or slow?', lines: whatIsFailing },
    { title: 'Who is affected?', lines: whoIsAffected },
    { title: 'Who loads it? (totals of the audit policy)', lines: whoLoadsIt },
    { title: 'Can I trust this data?', lines: canITrustIt },
  ]),
}
