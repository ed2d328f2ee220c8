// How far a counter rose in each step. increase() would give 0 for a series that is born at its first
// burst, and would count a log that is read again as new events. So a step subtracts the value of one step
// earlier, and takes a missing value as 0. docs/dashboards.md says what that leaves out.
local q = import 'promql.libsonnet';

// How far back a step looks for the value before it, and so the longest gap in scrapes whose events show.
// Every step reads that many samples again, which is too much for counters with thousands of series.
local isCrowded(name) = std.startsWith(name, 'audit_') && name != 'audit_errors_total'
                        || std.endsWith(name, '_bucket')
                        || std.member(['slow_requests_total', 'tls_handshake_errors_total'], name);
local reachOf(name) = if isCrowded(name) then '5m' else '1h';

local now(selector) = 'last_over_time(%s[$__interval])' % selector;
local before(selector, reach='1h') = 'last_over_time(%s[%s] offset $__interval)' % [selector, reach];

// The exporter's epoch is not what it was a step earlier. Either it has read old lines, or there is no earlier scrape,
// after a long gap or a change of target labels, and every series looks newly born.
local leftOut(reach='1h', scope='') =
  local epoch = q.metric('exporter_epoch');
  '%s unless %s == %s' % [now(epoch + scope), now(epoch), before(epoch, reach)];

// `each` applies a function to the counter's selector. Unlike `-`, the sum keeps a series that was just born.
local difference(each, reach) =
  "sum without(end)(label_replace(%s,'end','1','','')\nor -%s)" %
  [each(now), each(function(selector) before(selector, reach))];

// Imported data has no epoch, so none of its steps is left out.
local rise(each, reach, by, withZeros=false) =
  'sum%s (%s\nunless on(cluster,instance)(%s))' % [
    if by == [] then '' else ' by (%s)' % std.join(', ', by),
    (if withZeros then 'clamp_min(%s, 0)' else '%s > 0') % difference(each, reach),
    leftOut(reach),
  ];

local one(name, matchers=[]) = function(apply) apply(q.select(name, matchers));
local several(names, tagged=function(name, expr) expr) =
  function(apply) '(%s)' % std.join(' or ', [tagged(name, apply(q.select(name))) for name in names]);

// The negative offset takes in the unfinished last step, which holds the newest events. The millisecond
// keeps the first step on engines whose ranges are open on the left.
local overRange(perStep) = 'sum_over_time((%s)[${__range_s}s1ms:$__interval] offset -$__interval)' % perStep;

{
  // The events of each step. A step without any has no value, unless `withZeros` is set.
  perStep(name, by=[], matchers=[], withZeros=false):: rise(one(name, matchers), reachOf(name), by, withZeros),

  // Several counters in one query. `kinds` maps each name to a value of the label `kind`.
  perStepByKind(kinds, by=[], withZeros=false)::
    local tagged(name, expr) = "label_replace(%s, 'kind', '%s', '', '')" % [expr, kinds[name]];
    rise(several(std.objectFields(kinds), tagged), '1h', ['kind'] + by, withZeros),

  // The mean of each apiserver's observations in a step.
  meanPerStep(histogram):: 'sum by (%s) (%s > 0)\n/ %s' % [
    std.join(', ', q.target),
    difference(one(histogram + '_sum'), '1h'),
    $.perStep(histogram + '_count', q.target),
  ],

  inRange(name, by=[], matchers=[]):: overRange($.perStep(name, by, matchers)),

  // Several counters, which must differ in their labels.
  eachInRange(names, by):: overRange(rise(several(names), '1h', by)),

  // The steps that the counts leave out.
  leftOut:: leftOut(scope=q.scoped(labels=['cluster', 'instance'])),

  // For a counter of the exporter's own mishaps, which are news however old the lines are.
  // With `restartsAtZero`, a counter that fell has counted its whole value since.
  mishapsInRange(name, scope, restartsAtZero=false)::
    local counter = q.metric(name);
    local rose = '%s - (%s or min_over_time(%s[$__interval]))' % [now(counter + scope), before(counter), counter];
    overRange(
      if restartsAtZero then 'sum(%s >= 0 or %s)' % [rose, now(counter + scope)] else 'sum(clamp_min(%s, 0))' % rose
    ),

  // The events in the range as one number, which is 0 only if there were none to see.
  headline(name, event=null, signal=null):: std.join('\nor ', std.prune([
    $.inRange(name),
    if event != null then '%d * group(%s)' % [q.uncounted, q.lastInRange(event)],
    if signal != null
    then 'min(%s)' % q.visibilityInRange(signal)
    else '0 * group(last_over_time(%s[$__range]))' % q.scraped,
  ])),
}
