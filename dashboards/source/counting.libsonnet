// How far a counter rose in one step. increase() would give 0 for a series that is born at its first
// burst, and would count a log that is read again as new events. docs/dashboards.md has the rules.
local q = import 'promql.libsonnet';

// The labels of each counter, beyond those of its apiserver and scrape target.
// These have a few series, which are all in the first scrape and are never dropped.
local fixed = {
  authentication_failures_total: ['reason'],
  decryption_failures_total: [],
  etcd_client_errors_total: ['reason'],
  fatal_events_total: ['reason'],
  records_total: [],
  recovered_panics_total: [],
  request_timeouts_total: [],
  shutdowns_total: [],
  starts_total: [],
  time_to_ready_seconds_count: [],
  time_to_ready_seconds_sum: [],
  unclean_exits_total: [],
};
// These have up to hundreds of series, each born at its first event.
local openEnded = {
  aggregated_api_errors_total: ['apiservice'],
  audit_errors_total: ['plugin'],
  conversion_webhook_failures_total: ['kind'],
  dependency_failures_total: ['dependency', 'reason'],
  etcd_trace_duration_seconds_bucket: ['operation', 'resource', 'le'],
  etcd_trace_duration_seconds_count: ['operation', 'resource'],
  slow_requests_total: ['verb', 'resource', 'user_agent', 'cause'],
  tls_handshake_errors_total: ['subnet', 'network', 'reason'],
  trace_duration_seconds_bucket: ['trace', 'resource', 'le'],
  unrecognized_errors_total: ['file'],
  watch_terminations_total: ['resource'],
  webhook_failures_total: ['webhook', 'mode', 'reason'],
};
local labelsOf(names) = std.flatMap(function(name) (fixed + openEnded)[name], names);

// A metric that is born with the counter's first series, and has far fewer of its own.
local standIns = {
  local traces = { names: ['trace_duration_seconds_count'], labels: ['trace', 'resource'] },
  etcd_trace_duration_seconds_bucket: { names: ['etcd_trace_duration_seconds_count'], labels: ['operation', 'resource'] },
  slow_requests_total: traces,
  tls_handshake_errors_total: { names: ['last_tls_handshake_error_timestamp_seconds'], labels: ['network', 'reason'] },
  trace_duration_seconds_bucket: traces,
};

// The text is terse because it is repeated in every counting query, and the ConfigMap has a size limit.
local inStep(over) = function(selector) over + '_over_time(' + selector + '[$__interval])';
local last = inStep('last'), min = inStep('min'), max = inStep('max'), count = inStep('count');
local stepAgo(selector) = selector + ' offset $__interval';
local anyOf(parts) = if std.length(parts) == 1 then parts[0] else '(' + std.join(' or ', parts) + ')';

// Conditions with one series for each apiserver. The join to the counter applies the variables to them.
local scraped = "apiserver_log_records_total{level='info'}";
local lag = 'apiserver_log_exporter_lag_bytes';
local lastRecord = 'apiserver_log_exporter_last_record_timestamp_seconds';
local process = 'process_start_time_seconds{%s}' % q.exporters;
local longAgo = 'time()-$__interval_ms/1000-300';

// A running exporter found a log with recent lines, as with a new pod. A log that only became readable is
// not new, and that error may be under its path instead of its name.
local newLog =
  local denied = "apiserver_log_exporter_read_errors_total{reason='permission'}";
  max(lastRecord) + '>' + longAgo + ' and on(cluster,job,instance)'
  + '(' + stepAgo(process) + '==' + last(process) + ' unless on(cluster,job,instance) ' + stepAgo(denied) + '>0)';

// The step began while the exporter was working through old lines.
local catchingUp = anyOf([stepAgo(lag), max(lag)]) + '>65536 and ' + anyOf([stepAgo(lastRecord), min(lastRecord)]) + '<' + longAgo;

local sumBy(labels, expr) = 'sum' + (if labels == [] then '' else ' by(%s)' % std.join(',', labels)) + '(' + expr + ')';
local ignoring(labels) = ' ignoring(%s)' % std.join(',', ['level'] + labels);

// Unlike `-`, this keeps a series that has no baseline.
local minus(value, baseline) = "sum without(end)(label_replace(%s,'end','1','','')or -%s)" % [value, baseline];

// The negative offset takes in the unfinished last step, which holds the newest events. The millisecond
// keeps the first step on engines whose ranges are open on the left.
local overRange(perStep, over='sum') =
  over + '_over_time((' + perStep + ')[${__range_s}s1ms:$__interval] offset -$__interval)';

// An apiserver's first step holds nothing old if its log is imported, and so begins with zeros, or if it is new,
// or if the first scrape had no series of these counters.
local nothingOld(names) =
  local standIn = std.get(standIns, names[0], { names: names, labels: labelsOf(names) });
  local longest = 'max without(%s)(%s)' % [
    std.join(',', standIn.labels),
    std.join(' or ', [count(q.select(name)) for name in standIn.names]),
  ];
  [min(scraped) + '==0', newLog, count(scraped) + '>' + ignoring([]) + longest];

// The value at the step's start, or else before an outage. No step divides 3599 s, so open and closed ranges agree.
local atStart(expr) = 'last_over_time((%s)[3599s${__interval_ms}ms:$__interval] offset $__interval)' % expr;

// Few series, so each can afford its own baselines, of which the first that exists applies.
// `each` applies a function to the counter's selector.
local fixedRise(each, labels) =
  // The subtraction applies the other variables.
  local inCluster(expr) = std.strReplace(expr, ",instance=~'$instance',apiserver=~'$apiserver'", '');
  local baselines = [
    each(stepAgo),
    // Looking back an hour on the counter itself would read an hour of samples at every step.
    atStart(anyOf([each(last), each(stepAgo)]) + ' unless' + ignoring(labels) + scraped),
    // The lowest sample, so that what an old log put in the first scrape is not counted.
    each(min) + ' unless' + ignoring(labels) + '(' + newLog + ')',
    '0*' + each(last),
  ];
  'clamp_min(' + each(last) + '-(' + inCluster(std.join(' or ', baselines)) + '),0)\nunless' + ignoring(labels) + '(' + catchingUp + ')';

// Prometheus decodes every sample again for each selector, and an operator costs more still for each series and
// step. So this has two selectors, and sums them first. Both windows begin at the same time, so a series that was
// dropped is in both or in neither.
local openEndedRise(each, names, by, withZeros) =
  local summed(apply) = 'sum without(%s)(%s)' % [std.join(',', [label for label in labelsOf(names) if !std.member(by, label)]), each(apply)];
  local recent(selector) = 'last_over_time(%s[2m])' % selector;
  local atEnd = summed(function(selector) 'last_over_time(%s[2m${__interval_ms}ms])' % selector);
  local rise = minus(atEnd, atStart(summed(recent)));
  // The step that ends the outage takes over this one's baseline.
  local endsInOutage = 'last_over_time(%s[1h${__interval_ms}ms] offset -1h${__interval_ms}ms) unless %s' % [scraped, recent(scraped)];
  (if withZeros then 'clamp_min(' + rise + ',0)' else rise + '>0')
  + '\nand' + ignoring(by) + '(' + anyOf([atStart(recent(scraped))] + nothingOld(names))
  + '\nunless' + ignoring([]) + anyOf([endsInOutage, catchingUp]) + ')';

// `tagged` must make the counters in `names` differ in their labels, unless they already do.
local rise(names, by, matchers=[], withZeros=false, tagged=function(name, expr) expr, tags=[]) =
  local each(apply) = anyOf([tagged(name, apply(q.select(name, matchers))) for name in names]);
  sumBy(by, if names[0] in fixed then fixedRise(each, tags + labelsOf(names)) else openEndedRise(each, names, by, withZeros));

// An audit log may have no main log, and turning it on brings old events under a label that is not new. So this
// leaves out each step in which the exporter started, came back or was far behind. Imported logs have no exporter.
// The threshold is above what rounding leaves of a sum of seconds.
local steadyRise(name, by, matchers) =
  local exporter = ['cluster', 'job', 'instance'];
  local atEnd(selector) = 'last_over_time(%s[2m${__interval_ms}ms])' % selector;
  local before(selector) = stepAgo('last_over_time(%s[2m]' % selector) + ')';
  local summed(when) = sumBy(exporter + by, when(q.select(name, matchers)));
  local unsteady = '%s unless %s==%s or %s>1e7' % [atEnd(process), atEnd(process), before(process), stepAgo(lag)];
  sumBy(by, '%s>1e-3 unless on(%s)(%s)' % [minus(summed(atEnd), summed(before)), std.join(',', exporter), unsteady]);

{
  // For a counter that an audit log raises.
  steadyPerStep(name, by):: steadyRise(name, by, []),
  steadyInRange(name, by=[], matchers=[]):: overRange(steadyRise(name, by, matchers)),

  // The events of each step. An open-ended counter has no value for a step without any, unless `withZeros` is set.
  perStep(name, by=[], matchers=[], withZeros=false)::
    local expr = rise([name], by, matchers, withZeros);
    // Grafana aligns steps to the time zone, and a subquery to UTC. This puts the whole query on the subquery's steps.
    if name in fixed then expr else 'sum_over_time((' + expr + ')[$__interval:$__interval] offset -1ms)',

  // Several fixed counters in one query. `kinds` maps each name to a value of the label `kind`.
  perStepByKind(kinds, by=[])::
    local tagged(name, expr) = "label_replace(%s,'kind','%s','','')" % [expr, kinds[name]];
    rise(std.objectFields(kinds), ['kind'] + by, tagged=tagged, tags=['kind']),

  inRange(name, by=[]):: overRange(rise([name], by)),

  // Several open-ended counters, by all their labels.
  eachInRange(names):: overRange(rise(names, labelsOf(names))),

  // For a table with a row for each of thousands of clients, where summing first saves nothing. It subtracts
  // once: the value before the range, or the one after the last step that may have held old lines.
  rowsInRange(name, by)::
    local counter = q.select(name);
    local earlier = 'last_over_time(%s[1h] offset $__interval)' % scraped;
    local firstStep = last(scraped) + ' unless' + ignoring([]) + anyOf([earlier] + nothingOld([name]));
    local lostState = last(scraped) + '<' + earlier;
    local afterOldLines = overRange(last(counter) + ' and' + ignoring(openEnded[name]) + anyOf([firstStep, lostState, catchingUp]), 'last');
    // A series that is lower now was dropped and born again.
    local before = 'last_over_time(%s[1h] offset $__range)' % counter;
    local beforeRange = '%s unless %s<%s' % [before, counter, before];
    sumBy(by, minus('last_over_time(%s[$__range])' % counter, anyOf([afterOldLines, beforeRange])) + '>0'),

  // For a counter of the exporter's own mishaps, which are news however old the lines are.
  // With `restartsAtZero`, a counter that fell has counted its whole value since.
  mishapsInRange(counter, restartsAtZero=false)::
    local before = 'last_over_time(%s[1h] offset $__interval)' % counter;
    local baseline = if restartsAtZero then '%s*(%s<=bool %s)' % [before, before, last(counter)] else before;
    overRange(sumBy([], 'clamp_min(' + last(counter) + '-' + anyOf([baseline, min(counter)]) + ',0)')),

  // The events in the range as one number, which is 0 only if there were none to see.
  headline(name, event=null, signal=null):: std.join('\nor ', std.prune([
    $.inRange(name) + ' > 0',
    if event != null then '%d * group(%s)' % [q.uncounted, q.lastInRange(event)],
    if signal != null
    then 'min(%s)' % q.visibilityInRange(signal)
    else '0 * group(%s)' % q.apiserversInRange,
  ])),
}
