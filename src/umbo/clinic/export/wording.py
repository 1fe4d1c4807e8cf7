"""What every export says about a visit, so that they all say the same."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from umbo.clinic.export.audiogram import audiogram_svg
from umbo.clinic.records import (
    Amendment,
    Confirmation,
    EarRecord,
    Findings,
    Patient,
    RecordError,
    Stage,
    Visit,
    VisitSummary,
)
from umbo.clinic.records.entries import answers_in_words, days_in_words, hearing_in_words, trace_in_words
from umbo.clinic.records.overrule import OVERRULE, OWN_STEP
from umbo.clinic.records.reviews import SECOND_OPINION
from umbo.core.protocol import Question, Screen, Step
from umbo.core.protocol.hearing import Grade, who_grade
from umbo.core.protocol.rules import Rule
from umbo.core.tympanometry.age import age_in_words
from umbo.core.tympanometry.meaning import interpret
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ
from umbo.language import N_, format_date, format_moment, gettext, with_full_stop
from umbo.vocabulary import SAME_DAY, Condition, Sex, Side, Symptom, percent, title_of

SUGGESTION = N_("Model's suggestion, not a diagnosis")

_MEANINGS = {
    Condition.NORMAL: N_("The eardrum looked healthy. Looking at it does not test hearing."),
    Condition.WAX: N_(
        "Earwax is in the way. Wax is natural, but a plug can dull hearing, and an eardrum behind it cannot be checked."
    ),
    Condition.ACUTE_OTITIS_MEDIA: N_(
        "The space behind the eardrum is infected, which makes the eardrum bulge. This often hurts and can cause fever."
    ),
    Condition.EFFUSION: N_(
        "There is fluid behind the eardrum, with no sign of a fresh infection. It can muffle hearing while it lasts."
    ),
    Condition.CHRONIC_OTITIS_MEDIA: N_(
        "The space behind the eardrum has been inflamed for a long time, often with a hole in the eardrum or a runny "
        "ear. It can affect hearing."
    ),
    Condition.PERFORATION: N_("There is a hole in the eardrum. It can affect hearing and let water and germs in."),
    Condition.TYMPANOSCLEROSIS: N_(
        "The eardrum has white patches of scarring, usually from past infections or tubes. They seldom affect hearing."
    ),
    Condition.TUBE: N_("A small tube (grommet) sits in the eardrum. It is there to let air into the space behind it."),
    Condition.OTITIS_EXTERNA: N_("The skin of the ear canal is inflamed. It can itch, hurt and run."),
    Condition.RETRACTION: N_(
        "The eardrum is drawn inward, usually because too little air reaches the space behind it."
    ),
    Condition.ATTIC_RETRACTION: N_("The top of the eardrum is drawn inward into a pocket, where skin can collect."),
    Condition.CHOLESTEATOMA: N_(
        "Skin is growing into the space behind the eardrum. It is not cancer, but it can damage the ear and does not "
        "go away by itself."
    ),
    Condition.MYRINGITIS: N_("The surface of the eardrum is inflamed, which can be painful."),
    Condition.OTOMYCOSIS: N_("The ear canal has a fungal infection. It can itch and feel blocked."),
    Condition.FOREIGN_BODY: N_("Something is lodged in the ear canal. Poking at it can push it further in."),
}


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def labelled(label: str, text: str) -> str:
    return gettext("%(label)s: %(text)s", label=label, text=text)


def either(side: Side, right: str, left: str) -> str:
    """A text that names a side is whole for each, since languages inflect "right" and "left"."""
    return {Side.RIGHT: right, Side.LEFT: left}[side]


def ear_title(side: Side) -> str:
    return either(side, gettext("Right ear"), gettext("Left ear"))


def side_letter(side: Side) -> str:
    # Translators: the one letter that marks a picture of the right ear, or of the left.
    return either(side, gettext("R"), gettext("L"))


def red_flag_list(visit: Visit) -> str:
    return "; ".join(flag.words for flag in visit.red_flags)


def red_flags(visit: Visit) -> str:
    """Empty when there is none."""
    return with_full_stop(labelled(gettext(SAME_DAY), red_flag_list(visit))) if visit.red_flags else ""


def confirmation(visit: Visit) -> str:
    if visit.confirmed_by and visit.confirmed_at:
        return _confirmed(Confirmation(visit.confirmed_by, visit.confirmed_at))
    if visit.stage is Stage.DRAFT:
        return gettext("DRAFT: not saved, and not confirmed by a clinician.")
    return gettext("UNCONFIRMED: no clinician has confirmed these findings yet.")


def patient_name(visit: Visit | VisitSummary) -> str:
    return visit.patient.label if visit.patient else gettext("No patient named")


def patient_facts(visit: Visit) -> list[str]:
    """Such as ["identifier A-12", "born 4 Mar 2021, age 5 years, female"], as far as they are known."""
    identifier, born, sex = (getattr(visit.patient, name, None) for name in ("identifier", "birth_date", "sex"))
    details = [
        born and gettext("born %(date)s", date=format_date(born)),
        None if visit.age_months is None else gettext("age %(age)s", age=age_in_words(visit.age_months)),
        gettext("other sex") if sex is Sex.OTHER else sex and sex.words,
    ]
    facts = [
        identifier and gettext("identifier %(identifier)s", identifier=identifier),
        ", ".join(filter(None, details)),
    ]
    return list(filter(None, facts))


def patient_of_saved(visit: Visit) -> Patient:
    if visit.stage is Stage.DRAFT or visit.patient is None:
        raise RecordError(gettext("A draft cannot be sent to another system. Save the visit first."))
    return visit.patient


def symptoms(visit: Visit) -> str:
    return ", ".join(symptom.words for symptom in visit.entries.symptoms)


def diagnosis(ear: EarRecord) -> str:
    unanswered = gettext("No diagnosis recorded") if ear.examined else gettext("Not examined")
    return sentence(ear.findings.diagnosis) or unanswered


def features(ear: EarRecord, space: str = " ") -> str:
    return "; ".join(labelled(name, value).replace(" ", space) for name, value in ear.findings.features.items())


def explanation(findings: Findings) -> str:
    """For the patient. Empty until the ear is answered."""
    sentences = [gettext(_MEANINGS[condition]) for condition in findings.conditions]
    if findings.drum_not_seen:
        sentences.append(gettext("The eardrum could not be seen, so this visit does not show whether it is healthy."))
    return " ".join(sentences)


def tympanogram(ear: EarRecord, age_months: float | None) -> str:
    if ear.tympanogram is None:
        return ""
    meaning = interpret(ear.tympanogram, age_months)
    if meaning.probe_hz != STANDARD_PROBE_HZ:
        return f"{with_full_stop(sentence(trace_in_words(ear.tympanogram)))} {meaning.reason}"
    measured = gettext(
        "%(measures)s (%(probe)s Hz, %(cutoffs)s cut-offs).",
        measures=meaning.summary,
        probe=meaning.probe_hz,
        cutoffs=meaning.cutoffs.name,
    )
    return f"{measured} {meaning.reason}"


def hearing(ear: EarRecord) -> str:
    return sentence(hearing_in_words(ear.hearing)) if ear.hearing else ""


def hearing_result(ear: EarRecord) -> str:
    """To go with the audiogram, which shows the thresholds."""
    if ear.hearing is None:
        return ""
    result, average = ear.hearing.result, ear.hearing.average_db
    said = [sentence(result.words) if result else gettext("Too few frequencies to pass")]
    if average is not None:
        said.append(gettext("average of 0.5 to 4 kHz: %(db).0f dB HL", db=average))
    return "; ".join(said)


def hearing_grade(visit: Visit) -> str:
    """Empty without a loss in both ears, since "normal" would hide a loss in one."""
    if (grade := who_grade(ear.hearing for ear in visit.ears)) in (None, Grade.NORMAL):
        return ""
    return gettext("WHO grade, by the better ear: %(grade)s.", grade=grade and grade.words)


def hearing_for_patient(ear: EarRecord) -> str:
    match ear.hearing and ear.hearing.result:
        case Screen.PASS:
            return gettext("This ear passed the hearing test.")
        case Screen.REFER:
            return gettext("This ear did not pass the hearing test.")
    return ""


def audiogram(ear: EarRecord) -> Markup:
    assert ear.hearing
    return audiogram_svg(ear.hearing, ear.side, labelled(ear_title(ear.side), hearing(ear)))


def history_facts(visit: Visit) -> dict[str, str]:
    """The symptoms, and what was asked for the protocol."""
    return history_of(visit.entries.symptoms, visit.entries.symptom_days, visit.entries.answers)


def history_of(ticked: Iterable[Symptom], days: int | None, answers: Mapping[Question, bool]) -> dict[str, str]:
    facts = {
        gettext("Symptoms"): ", ".join(symptom.words for symptom in ticked),
        gettext("Duration of the symptoms"): "" if days is None else days_in_words(days),
        gettext("Answers"): answers_in_words(answers),
    }
    return {title: words for title, words in facts.items() if words}


def step_line(visit: Visit, step: Step) -> str:
    """What to do, with its date, since a printout is read on later days too."""
    if step.within_days and (due_on := visit.due_on(step)):
        return gettext("%(step)s (by %(date)s)", step=step.heading, date=format_date(due_on))
    return step.heading


def by_reason(steps: Iterable[Step]) -> list[list[Step]]:
    """Steps that share their reason, such as a treatment and its check, are shown together."""
    groups: dict[tuple[str, str], list[Step]] = {}
    for step in steps:
        groups.setdefault((step.rule, step_reason(step)), []).append(step)
    return list(groups.values())


def step_ears(step: Step) -> str:
    """Empty for a step that comes from the history."""
    return gettext("Both ears") if len(step.sides) > 1 else "".join(map(ear_title, step.sides))


def step_reason(step: Step) -> str:
    return labelled(ears, step.explanation) if (ears := step_ears(step)) else step.explanation


def step_basis(visit: Visit, step: Step) -> str:
    """The rule and its source, or who overruled and why."""
    if step.rule == OVERRULE and (overrule := visit.entries.overrule):
        return gettext("Decided by %(name)s: %(reason)s", name=overrule.by, reason=overrule.reason)
    return gettext("Rule %(rule)s. Source: %(source)s.", rule=step.rule, source=step.source_words)


def overrule_lines(visit: Visit) -> list[str]:
    """What the protocol had said, and the overrule itself if a sooner step of its kind stands in front of it."""
    if (overrule := visit.entries.overrule) is None:
        return []
    lines = [
        gettext("Overruled: %(step)s. %(reason)s", step=step.heading, reason=step_reason(step))
        for step in visit.overruled
    ]
    if all(step.rule != OVERRULE for step in visit.steps):
        lines.append(f"{labelled(gettext(OWN_STEP), overrule.step.heading)}. {step_basis(visit, overrule.step)}")
    return lines


def opinion_lines(visit: Visit) -> list[str]:
    """A paragraph for each reviewer's latest reply."""
    lines = []
    for opinion in visit.opinions:
        answer = opinion.reply.answer
        said = [
            labelled(gettext(SECOND_OPINION), f"{opinion.by}, {format_date(opinion.reply.answered_at)}"),
            *(labelled(ear_title(ear.side), words) for ear in visit.ears if (words := answer.ear(ear.side).words)),
            step_line(visit, opinion.step),
        ]
        more = [*map(older_picture, visit.pictured_since(opinion.reply)), opinion.effect.words, answer.comment]
        lines.append(" ".join([*map(with_full_stop, said), *" ".join(more).split()]))
    return lines


def older_picture(side: Side) -> str:
    right = gettext("The reviewer saw an older picture of the right ear.")
    return either(side, right, gettext("The reviewer saw an older picture of the left ear."))


def ear_steps(ear: EarRecord) -> str:
    steps = [f"{step.heading} ({gettext('Provisional')})" if step.provisional else step.heading for step in ear.steps]
    return labelled(gettext("Next step"), "; ".join(steps)) if steps else ""


def protocol_used(visit: Visit) -> str:
    return labelled(gettext("Protocol"), visit.plan.protocol) if visit.plan else ""


def no_step(visit: Visit) -> str:
    if visit.stage is Stage.DRAFT:
        return gettext("A visit gets its next step when it is saved.")
    return gettext("This visit was saved before Umbo gave next steps, so it has none.")


def rule_reason(rule: Rule) -> str:
    return " ".join(gettext(text) for text in (rule.reason, rule.caution) if text)


def rule_source(rule: Rule) -> str:
    return Step(
        action=rule.then[0].action, rule=rule.id, reason=rule.reason, source=rule.source, status=rule.status
    ).source_words


def suggestion(ear: EarRecord) -> list[str]:
    """The reading's headline, then its details. Empty when there is none, or it is still hidden."""
    if ear.capture is None or ear.reading_hidden:
        return []
    reading = ear.capture.reading_in_words
    shares = ", ".join(f"{title_of(name)} {percent(share)}" for name, share in reading.leading_probabilities.items())
    details = [
        reading.reason,
        shares and gettext("From the picture alone: %(shares)s.", shares=shares),
        *(with_full_stop(labelled(heading, line)) for heading, line in reading.finding_lines.items()),
        ear.other_readings,
        reading.not_assessed,
        gettext("Model %(model)s.", model=reading.model),
    ]
    return [reading.headline, *filter(None, details)]


def history_lines(made: Amendment | Confirmation) -> list[str]:
    """A heading, then each change."""
    if isinstance(made, Confirmation):
        return [_confirmed(made)]
    heading = gettext("Amended on %(when)s by %(name)s", when=format_moment(made.made_at), name=made.by)
    changes = [
        gettext(
            "%(what)s: was %(before)s, now %(after)s", what=c.what, before=_quoted(c.before), after=_quoted(c.after)
        )
        for c in made.changes
    ]
    return [labelled(heading, made.reason) if made.reason else heading, *changes]


def _confirmed(made: Confirmation) -> str:
    return gettext("Confirmed by %(name)s on %(when)s.", name=made.by, when=format_moment(made.made_at))


def _quoted(value: str) -> str:
    return f'"{" ".join(value.split())}"' if value else gettext("not recorded")
