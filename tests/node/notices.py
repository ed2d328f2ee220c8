"""What a receiver is told, and what it should be told."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, order=True)
class Alert:
    receiver: str
    name: str
    cause: str = ""

    @staticmethod
    def of(receiver: str, labels: dict[str, str]) -> "Alert":
        return Alert(receiver, labels["alertname"], labels.get("reason", labels.get("check", "")))

    def __str__(self) -> str:
        return f"{self.receiver}: {self.name}" + (f"({self.cause})" if self.cause else "")


@dataclass(frozen=True)
class Notice:
    """One alert in one notification."""

    time: float
    alert: Alert
    apiserver: str
    firing: bool
    description: str
    # Notifications of one group are one page or ticket, and its updates.
    group: str

    @staticmethod
    def all_in(notification: dict[str, Any], time: float) -> list["Notice"]:
        return [
            Notice(
                time,
                Alert.of(notification["receiver"], alert["labels"]),
                alert["labels"].get("apiserver", ""),
                alert["status"] == "firing",
                alert["annotations"].get("description", ""),
                notification["groupKey"],
            )
            for alert in notification["alerts"]
        ]


# Each alert that must arrive, with phrases that one of its descriptions must hold.
Expected = dict[Alert, tuple[str, ...]]


def missing(expected: Expected, notices: list[Notice]) -> list[str]:
    problems = []
    for alert, phrases in expected.items():
        texts = [
            notice.description for notice in notices if notice.alert == alert and notice.firing
        ]
        if not texts:
            problems.append(f"never got {alert}")
        elif not any(all(phrase in text for phrase in phrases) for text in texts):
            problems.append(f"{alert} never said {phrases}, only {texts}")
    return problems


def unwanted(allowed: set[Alert], notices: list[Notice]) -> list[str]:
    texts = {notice.alert: notice.description for notice in notices if notice.alert not in allowed}
    return [f"got {alert}: {text}" for alert, text in texts.items()]


def second_pages(notices: list[Notice]) -> list[str]:
    pages = {notice.group: notice.alert for notice in notices if notice.alert.receiver == "pager"}
    return [f"{alert} was a second page" for alert in list(pages.values())[1:]]
