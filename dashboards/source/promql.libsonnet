// The PromQL that the panels share.

{
  // Values that stand for a word. They are negative so that no count is mistaken for one.
  hidden: -1,
  unknown: -2,
  uncounted: -3,

  // The labels that name an apiserver. Each has a variable.
  target: ['cluster', 'instance', 'apiserver'],

  // Single quotes need no escape in JSON, nor a second one in a ConfigMap.
  scoped(matchers=[], labels=$.target):: '{%s}' % std.join(',', matchers + ["%s=~'$%s'" % [label, label] for label in labels]),

  // A selector of few series needs no variables if it is joined to one that has them.
  metric(name):: 'apiserver_log_' + name,
  select(name, matchers=[]):: $.metric(name) + $.scoped(matchers),

  // Present in every scrape of an apiserver's log, whatever the log holds.
  scraped:: $.select('records_total', ['level="info"']),

  // One series for each apiserver: now, or at any time in the range.
  apiserversNow: 'group without (level) (%s)' % $.scraped,
  apiserversInRange: 'group without (level) (last_over_time(%s[$__range]))' % $.scraped,

  // 0 for each apiserver that logs the signal, else `hidden` or `unknown`.
  visibility(signal):: 'min without (signal) (%s) - 1\nor %d * %s' % [
    $.select('signal_visible', ['signal="%s"' % signal]),
    $.unknown,
    $.apiserversNow,
  ],

  // As `visibility`, but a signal that was hidden for part of the range is hidden.
  visibilityInRange(signal):: 'min without (signal) (min_over_time(%s[$__range])) - 1\nor %d * %s' % [
    $.select('signal_visible', ['signal="%s"' % signal]),
    $.unknown,
    $.apiserversInRange,
  ],

  // 0 for each label with audit events, `hidden` if they lack latency annotations, and `unknown` if there are none.
  auditVisibility: '%s-1\nor 0*group without(user,user_agent,verb,resource,code)(%s)\nor %d*%s' %
                   [$.select('audit_latency_visible'), $.select('audit_requests_total'), $.unknown, $.apiserversNow],

  // A last-event gauge, where that event lies in the range. If the gauge held such a time before the range
  // began, the node's clock is ahead.
  lastInRange(event)::
    local name = 'last_%s_timestamp_seconds' % event;
    'max_over_time(%s[$__range]) >= time() - $__range_s\n  unless %s offset $__range >= time() - $__range_s' %
    [$.select(name), $.metric(name)],
}
