"""What a person on call should get, and whether they did."""

import math
import time
from dataclasses import dataclass, field

from monitoring import Notice


@dataclass(frozen=True)
class Expected:
    receiver: str
    # What its first notification says, and what it says by its last.
    says: tuple[str, ...]
    says_in_the_end: tuple[str, ...] = ()
    never_says: tuple[str, ...] = ()
    within: float = math.inf
    is_optional: bool = False
    # It is made at the moment of its fault.
    since: float = field(default_factory=time.time)

    def faults(self, notice: Notice) -> list[str]:
        texts = [
            " ".join(text for texts in alerts.values() for text in texts)
            for _, alerts in notice.updates
        ]
        delay = notice.updates[0][0] - self.since
        return [
            *(f"at first it lacks {it!r}: {texts[0]}" for it in self.says if it not in texts[0]),
            *(f"it never says {it!r}" for it in self.says_in_the_end if it not in " ".join(texts)),
            *(f"it says {it!r}" for it in self.never_says if it in " ".join(texts)),
            *([] if 0 < delay <= self.within else [f"it came {delay:.0f} s after its fault"]),
        ]


def describe(notice: Notice, since: float) -> str:
    names = dict.fromkeys(name for _, alerts in notice.updates for name in alerts)
    kind = "page" if notice.receiver == "pager" else "ticket"
    return f"{kind} at {notice.updates[0][0] - since:.0f} s ({', '.join(names)})"


def judge(expected: list[Expected], notices: list[Notice], began: float) -> tuple[str, list[str]]:
    """Returns what was sent, and what is wrong with it. Each receiver's must come in order."""
    left, sent, faults = list(notices), [], []
    for wish in expected:
        notice = next((it for it in left if it.receiver == wish.receiver), None)
        if notice:
            left.remove(notice)
            sent.append(describe(notice, wish.since))
            faults += [f"{sent[-1]}: {fault}" for fault in wish.faults(notice)]
        elif not wish.is_optional:
            faults.append(f"{wish.receiver} never got {wish.says}")
    sent += [describe(notice, began) for notice in left]
    faults += [f"one too many: {describe(it, began)}: {it.updates[0][1]}" for it in left]
    return "; ".join(sent) or "nothing", faults
