"""The results, as a Markdown table."""

from notices import Alert
from trial import Outcome

HEADINGS = ("Scenario", "Install", "Result", "First", "Notifications, with seconds after the fault")


def row(outcome: Outcome) -> tuple[str, ...]:
    arrivals: dict[Alert, str] = {}
    for notice in outcome.notices:
        arrivals.setdefault(notice.alert, f"{notice.time - outcome.fault_time:.0f} s")
    return (
        outcome.scenario,
        outcome.install,
        "FAIL" if outcome.problems else "pass",
        next(iter(arrivals.values()), ""),
        "; ".join(f"{alert} {delay}" for alert, delay in arrivals.items()) or "none",
    )


def render(outcomes: list[Outcome]) -> str:
    rows = [HEADINGS, *map(row, outcomes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # The last column is too wide to pad.
    widths[-1] = 3
    rows.insert(1, tuple("-" * width for width in widths))
    lines = [f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in rows]
    problems = [
        f"{outcome.scenario}, {outcome.install}: {problem}"
        for outcome in outcomes
        for problem in outcome.problems
    ]
    return "\n".join([*lines, "", *problems])
