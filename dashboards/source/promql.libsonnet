// The PromQL that the panels share.

// Single quotes need no escape in JSON, nor a second one in a ConfigMap.
local scope = "cluster=~'$cluster',instance=~'$instance',apiserver=~'$apiserver'";

{
  // Values that stand for a word. They are negative so that no count is mistaken for one.
  hidden: -1,
  unknown: -2,
  uncounted: -3,

  // For the series that Prometheus's other jobs have too.
  exporters: "job=~'.*apiserver-log-exporter.*'",

  select(name, matchers=[]):: 'apiserver_log_' + name + '{' + std.join(',', matchers + [scope]) + '}',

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
  visibilityInRange(signal):: '(%s) < 0\nor min without (signal) (min_over_time(%s[$__range])) - 1\nor %d * %s' % [
    $.visibility(signal),
    $.select('signal_visible', ['signal="%s"' % signal]),
    $.unknown,
    $.apiserversInRange,
  ],

  // 0 for each label with audit events, `hidden` if they lack latency annotations, and `unknown` if there are none.
  auditVisibility: '%s-1\nor 0*group without(user,user_agent,verb,resource,code)(%s)\nor %d*%s' %
                   [$.select('audit_latency_visible'), $.select('audit_requests_total'), $.unknown, $.apiserversNow],

  // A last-event gauge, where that event lies in the range.
  lastInRange(event):: 'max_over_time(%s[$__range]) >= time() - $__range_s' %
                       $.select('last_%s_timestamp_seconds' % event),
}
