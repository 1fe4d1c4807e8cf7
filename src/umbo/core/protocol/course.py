"""What earlier visits add: how long a finding has lasted, how often an infection has come, a second failed screen."""

from collections.abc import Collection

from umbo.core.protocol.facts import EarFacts, EarlierEar, Facts
from umbo.core.protocol.hearing import Screen
from umbo.vocabulary import Condition

_SAME_EPISODE_DAYS = 14
_RESCREEN_DAYS = 7  # a miss that is tried again sooner is still the first screen
# None of these shows that a hole has closed, or that fluid has cleared.
_INCONCLUSIVE = {
    Condition.WAX,
    Condition.FOREIGN_BODY,
    Condition.OTITIS_EXTERNA,
    Condition.OTOMYCOSIS,
    Condition.ACUTE_OTITIS_MEDIA,
}


def days_lasted(conditions: Collection[str], ear: EarFacts, facts: Facts) -> int:
    """Since the first visit that found one of them, with none in between that found the drum free of them."""
    lasted = 0
    for days_ago, earlier in _latest_first(ear, facts):
        if any(condition in conditions for condition in earlier.diagnosis):
            lasted = days_ago
        elif set(earlier.diagnosis) - _INCONCLUSIVE:
            break
    return lasted


def days_since(conditions: Collection[str], ear: EarFacts, facts: Facts) -> int | None:
    found = (days for days, earlier in _latest_first(ear, facts) if set(earlier.diagnosis) & set(conditions))
    return next(found, None)


def episodes(facts: Facts, within_days: int) -> int:
    """Of acute otitis media in either ear, today's included. A visit to check on an infection is no new one."""
    infection = Condition.ACUTE_OTITIS_MEDIA
    days = [0 for ear in facts.ears if infection in ear.findings]
    days += [visit.days_ago for visit in facts.earlier if any(infection in ear.diagnosis for ear in visit.ears)]
    counted: list[int] = []
    for days_ago in sorted(days):
        if days_ago <= within_days and (not counted or days_ago - counted[-1] > _SAME_EPISODE_DAYS):
            counted.append(days_ago)
    return len(counted)


def failed_last_screen(ear: EarFacts, facts: Facts) -> bool:
    for days_ago, earlier in _latest_first(ear, facts):
        if earlier.hearing is Screen.PASS:
            return False
        if earlier.hearing is Screen.REFER and days_ago >= _RESCREEN_DAYS:
            return True
    return False


def _latest_first(ear: EarFacts, facts: Facts) -> list[tuple[int, EarlierEar]]:
    visits = sorted(facts.earlier, key=lambda visit: visit.days_ago)
    return [(visit.days_ago, earlier) for visit in visits for earlier in visit.ears if earlier.side == ear.side]
