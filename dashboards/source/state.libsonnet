// The exporter's `state` as a number for each apiserver, and the word for each number.
local q = import 'promql.libsonnet';

local noData = { value: 0, text: 'No recent data', color: 'purple' };
local noLog = { value: 1, text: 'No log', color: 'purple' };
local states = [
  { name: 'unknown', value: 2, text: 'Unknown', color: 'gray' },
  { name: 'dead', value: 3, text: 'Dead', color: 'red' },
  { name: 'stopped', value: 4, text: 'Stopped', color: 'orange' },
  { name: 'unresponsive', value: 5, text: 'Unresponsive', color: 'red' },
  { name: 'unready', value: 6, text: 'Unready', color: 'orange' },
  { name: 'starting', value: 7, text: 'Starting', color: 'yellow' },
  { name: 'ready_unconfirmed', value: 8, text: 'Ready, unconfirmed', color: 'blue' },
  { name: 'ready', value: 9, text: 'Ready', color: 'green' },
];
local unknown = states[0];

local is(word, expr) = '%d * %s' % [word.value, expr];

// The gauge is 1 for one state, and 0 for the others.
local reported = 'max without (state) (%s) > 0\n  and ignoring (level) %s' % [
  std.join('\n  or ', [is(state, q.metric("state{state='%s'}" % state.name)) for state in states if state != unknown]),
  q.scraped,
];

{
  words: [noData, noLog] + states,

  // The first that applies wins, so a missing log never hides a known state.
  atEachStep: std.join('\nor ', [
    reported,
    is(noLog, 'group without () (%s == 0 or %s > 0)' % [q.select('exporter_files_open'), q.select('exporter_files_unreadable')]),
    is(unknown, q.apiserversNow),
  ]),

  // An apiserver whose exporter is down must not just drop out of the panel.
  now: '%s\nor %s' % [$.atEachStep, is(noData, q.apiserversInRange)],
}
