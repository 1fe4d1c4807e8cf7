"""Show readings in a terminal."""

from collections import Counter
from collections.abc import Iterable

from umbo.cli.terminal import console, plain, side_note
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.reading import DISCLAIMER, Reading, fusion_in_words
from umbo.core.protocol import Action
from umbo.language import gettext, ngettext, translation_notice
from umbo.vocabulary import percent, title_of

_STYLES = {Status.READ: "cyan", Status.UNCERTAIN: "yellow", Status.ERROR: "red"}
_STEP_STYLES = {Action.SAME_DAY: "bold red", Action.SPECIALIST: "bold yellow", Action.CLINICIAN: "bold yellow"}
_BAR = 20
_MOST_IN_FULL = 2


def show(readings: Iterable[Reading], *, count: int, as_json: bool) -> bool:
    """Print each reading as it comes. True when every ear got an answer."""
    statuses: Counter[Status] = Counter()
    actions: Counter[Action] = Counter()
    caveats: dict[str, None] = {}
    for reading in readings:
        statuses[reading.status] += 1
        if step := reading.next_step:
            actions[step.action] += 1
        if reading.not_assessed:
            caveats[reading.not_assessed] = None
        if as_json:
            print(reading.to_json(), flush=True)
        elif count <= _MOST_IN_FULL:
            _in_full(reading)
        else:
            _in_a_line(reading)
    if not as_json:
        if count > _MOST_IN_FULL:
            tally = ", ".join(f"{statuses[s]} {title_of(s)}" for s in Status if statuses[s])
            console().print("\n" + ngettext("%(num)s ear: %(tally)s.", "%(num)s ears: %(tally)s.", count, tally=tally))
            console().print(_labelled(", ".join(f"{actions[a]} {a.words.lower()}" for a in Action if actions[a]) + "."))
        closing = [*caveats, gettext(DISCLAIMER), translation_notice()]
        console().print(plain("\n".join(filter(None, closing))), style="dim")
    return not statuses[Status.ERROR]


def _style(reading: Reading) -> str:
    return "bold " + ("green" if reading.abnormal is False else _STYLES.get(reading.status, "magenta"))


def _name(reading: Reading) -> str:
    return " ".join([plain(reading.source).replace("\n", " "), *side_note(reading.side)])


def _in_full(reading: Reading) -> None:
    out = console()
    frames = ngettext("%(num)s frame", "%(num)s frames", reading.frames_used)
    out.print(f"{_name(reading)}, {frames}" if reading.frames_used > 1 else _name(reading), soft_wrap=True)
    _red_flag(reading)
    out.print(plain(reading.headline), style=_style(reading))
    out.print(plain(reading.reason))
    for heading, line in reading.fusion_lines.items():
        out.print(plain(f"  {heading + ':':<12} {line}"), soft_wrap=True)
    shares = {plain(title_of(name)): share for name, share in reading.leading_probabilities.items()}
    block = "█" if out.encoding.startswith("utf") else "#"
    for title, share in shares.items():
        out.print(f"  {title:<{max(map(len, shares))}} {percent(share):>5} {block * round(share * _BAR)}")
    for heading, line in reading.finding_lines.items():
        out.print(plain(f"{heading}: {line}"))
    for at, step in enumerate(reading.next_step.steps if reading.next_step else ()):
        out.print(
            _labelled(step.heading, None if at == 0 else gettext("Also")), style=_STEP_STYLES.get(step.action, "bold")
        )
        out.print(plain(step.explanation))
        out.print(plain(f"{step.rule}: {step.source_words}"), style="dim")
    if of_patient := _patient_step(reading):
        out.print(plain(of_patient), style="bold")
    out.print()


def _labelled(text: str, label: str | None = None) -> str:
    return gettext("%(label)s: %(text)s", label=label or gettext("Next step"), text=text)


def _red_flag(reading: Reading) -> None:
    if (step := reading.next_step) and step.action is Action.SAME_DAY:
        console().print(plain(step.reason), style=_STEP_STYLES[step.action], soft_wrap=True)


def _patient_step(reading: Reading) -> str:
    """Empty unless the patient's other ear asks for more."""
    own, overall = reading.next_step, reading.patient_step
    if not own or not overall or overall.urgency >= own.urgency:
        return ""
    return gettext("With the other ear: %(step)s", step=overall.heading)


def _in_a_line(reading: Reading) -> None:
    shares = reading.probabilities or {}
    detail = ", ".join(f"{title_of(c)} {percent(shares[c])}" for c in reading.candidates or () if c in shares)
    if reading.stays or not detail:
        detail = reading.reason
    elif reading.tympanogram and reading.fusion:
        together = fusion_in_words(reading.fusion)
        detail = gettext(
            "%(headline)s. Picture: %(picture)s. Tympanogram: %(type)s; %(together)s",
            headline=reading.headline,
            picture=detail,
            type=reading.tympanogram.name,
            together=together,
        )
    notice = [reading.notice] if reading.notice and detail != reading.reason else []
    detail = " | ".join([detail, *(f"{heading}: {line}" for heading, line in reading.finding_lines.items()), *notice])
    from rich.text import Text

    # Printed whole: a progress bar would wipe out the start of an unfinished line.
    status = f"{title_of(reading.status):<10} "
    line = Text.assemble((status, _style(reading)), f"{_name(reading)}: {plain(detail)}")
    if step := reading.next_step:
        steps = "; ".join(one.heading for one in step.steps)
        line.append(f" | {steps}", _STEP_STYLES.get(step.action, ""))
        if of_patient := _patient_step(reading):
            line.append(f" | {of_patient}")
        if step.action is Action.SAME_DAY:
            line = Text.assemble((plain(f"{_name(reading)}: {step.reason}\n"), _STEP_STYLES[step.action]), line)
    console().print(line, soft_wrap=True)
