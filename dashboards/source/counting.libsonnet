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
  exporter_overflowed_events_total: ['metric'],
  slow_requests_total: ['verb', 'resource', 'user_agent', 'cause'],
  tls_handshake_errors_total: ['subnet', 'network', 'reason'],
  trace_duration_seconds_bucket: ['trace', 'resource', 'le'],
  unrecognized_errors_total: ['file'],
  watch_terminations_total: ['resource'],
  webhook_failures_total: ['webhook', 'mode', 'reason'],
};

// The text is terse because it is repeated in every counting query, and the ConfigMap has a size limit.
local inStep(over) = function(selector) over + '_over_time(' + selector + '[$__interval])';
local last = inStep('last'), min = inStep('min'), max = inStep('max'), count = inStep('count');
local stepAgo(selector) = selector + ' offset $__interval';
local anyOf(parts) = if std.length(parts) == 1 then parts[0] else '(' + std.join(' or ', parts) + ')';

// Conditions with one series for each apiserver. The join to the counter applies the variables to them.
local scraped = 'apiserver_log_records_total{level="info"}';
local lag = 'apiserver_log_exporter_lag_bytes';
local lastRecord = 'apiserver_log_exporter_last_record_timestamp_seconds';
local longAgo = 'time()-$__interval_ms/1000-300';

// A running exporter found a log with recent lines, as with a new pod. A log that only became readable is
// not new, and that error may be under its path instead of its name.
local newLog =
  local process = 'process_start_time_seconds{%s}' % q.exporters;
  local denied = 'apiserver_log_exporter_read_errors_total{reason="permission"}';
  max(lastRecord) + '>' + longAgo + ' and on(cluster,job,instance)'
  + '(' + stepAgo(process) + '==' + last(process) + ' unless on(cluster,job,instance) ' + stepAgo(denied) + '>0)';

// The step began while the exporter was working through old lines.
local catchingUp = anyOf([stepAgo(lag), max(lag)]) + '>65536 and ' + anyOf([stepAgo(lastRecord), min(lastRecord)]) + '<' + longAgo;

// This reaches a step further than `beforeOutage`, so that no step is counted both before and after an outage.
local scrapedAgain = 'last_over_time(%s[1h${__interval_ms}ms] offset -1h${__interval_ms}ms)' % q.scraped;

// Looking back an hour on the counter itself would read an hour of samples at every step. `atOutage` has
// values only where a scrape failed, so this reads next to nothing. No step divides 3599 s, so it is the same to
// engines whose ranges are open on the left.
local beforeOutage(atOutage) = 'last_over_time((' + atOutage + ')[3599s:$__interval] offset $__interval)';

// A form has the series' value at the end of the step, and its baselines, of which the first that exists applies.
// `each` applies a function to the counter's selector.
local fixedForm(each, ignoring) = {
  value: each(last),
  baselines: [
    each(stepAgo),
    beforeOutage(anyOf([self.value, each(stepAgo)]) + ' unless' + ignoring + scraped),
    // The lowest sample, so that what an old log put in the first scrape is not counted.
    each(min) + ' unless' + ignoring + '(' + newLog + ')',
    '0*' + self.value,
  ],
};

// This reads each sample twice, and three more at each step. To afford that, a step that ends in a short outage
// has no value, and the step that ends the outage takes over its baseline.
local openEndedForm(each, ignoring) =
  local atStart(earlier, join=' ') = earlier + ' or ' + beforeOutage(earlier + ' unless' + join + scraped);
  // An imported log begins with zeros.
  local nothingOld = anyOf([atStart(stepAgo(scraped)), min(scraped) + '==0', newLog]);
  {
    value: anyOf([each(function(selector) selector), each(last) + ' unless' + ignoring + scrapedAgain]),
    baselines: [
      atStart(each(stepAgo), ignoring),
      // Zero for any new series if nothing is old, and otherwise for one that the first scrape lacked.
      '0*(' + each(count) + '<' + ignoring + 'group_left() max without(level)'
      + anyOf(['Inf*group without(level)' + nothingOld, count(scraped)]) + ')',
    ],
  };

local sumBy(labels, expr) = 'sum' + (if labels == [] then '' else ' by(%s)' % std.join(',', labels)) + '(' + expr + ')';

// `tagged` must make the counters in `names` differ in their labels, unless they already do.
local rise(names, matchers=[], withZeros=false, tagged=function(name, expr) expr, tags=[]) =
  local labels = tags + std.flatMap(function(name) (fixed + openEnded)[name], names);
  local ignoring = ' ignoring(%s) ' % std.join(',', ['level'] + labels);
  local each(apply) = anyOf([tagged(name, apply(q.select(name, matchers))) for name in names]);
  local form = (if names[0] in fixed then fixedForm else openEndedForm)(each, ignoring);
  local difference = form.value + '-(\n' + std.join('\nor ', form.baselines) + '\n)';
  (if withZeros then 'clamp_min(' + difference + ',0)' else difference + '>0') + '\nunless' + ignoring + '(' + catchingUp + ')';

{
  // The events of each step. An open-ended counter has no value for a step without any, unless `withZeros` is set.
  perStep(name, by=[], matchers=[], withZeros=name in fixed):: sumBy(by, rise([name], matchers, withZeros)),

  // Several fixed counters in one query. `kinds` maps each name to a value of the label `kind`.
  perStepByKind(kinds, by=[])::
    local tagged(name, expr) = 'label_replace(' + expr + ',"kind","' + kinds[name] + '","","")';
    sumBy(['kind'] + by, rise(std.objectFields(kinds), [], true, tagged, ['kind'])),

  // The negative offset takes in the unfinished last step, which holds the newest events. The millisecond
  // keeps the first step on engines whose ranges are open on the left.
  local overRange(perStep) = 'sum_over_time((' + perStep + ')[${__range_s}s1ms:$__interval] offset -$__interval)',

  inRange(name, by=[]):: overRange($.perStep(name, by)),

  // Several open-ended counters, by all their labels.
  eachInRange(names):: overRange(sumBy(std.flatMap(function(name) openEnded[name], names), rise(names))),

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
