"""A clinician's own step in place of the protocol's, and the steps that stand with it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from umbo.clinic.records.patient import Line
from umbo.core.protocol import Action, Plan, Step
from umbo.core.protocol.steps import Evidence
from umbo.language import N_, gettext
from umbo.values import Value

OVERRULE = "overrule"
OWN_STEP = N_("Clinician's own step")
LONGEST_DAYS = 3650


class Overrule(Value):
    action: Action
    within_days: Annotated[int, Field(ge=0, le=LONGEST_DAYS)] | None = None
    """Counted from the visit."""
    by: Line
    reason: Line
    replaces: tuple[str, ...] = ()
    """The `key_of` each step that the clinician had before them. One that arises later stands beside theirs."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.within_days is None and self.action not in (Action.SAME_DAY, Action.NONE):
            raise ValueError(gettext("Write the days as a whole number from 0 to %(most)d.", most=LONGEST_DAYS))
        if not (self.by and self.reason):
            raise ValueError(gettext("Say who changes the step, and why."))
        return self

    @property
    def step(self) -> Step:
        """Without the typed reason, which is for colleagues and not for a parent's slip."""
        return Step(
            action=self.action,
            within_days={Action.SAME_DAY: 0, Action.NONE: None}.get(self.action, self.within_days),
            rule=OVERRULE,
            reason=N_("The clinician chose this step."),
            status=(Evidence.LOCAL,),
        )


def key_of(step: Step) -> str:
    return "/".join([step.rule, step.action, str(step.within_days), *sorted(step.sides)])


def replaceable(plan: Plan) -> list[Step]:
    """No overrule takes away a same-day step, so none can hide a red flag."""
    return [step for step in _each_step(plan) if step.action is not Action.SAME_DAY]


def replaced_steps(plan: Plan, overrule: Overrule | None) -> list[Step]:
    return [step for step in replaceable(plan) if overrule and key_of(step) in overrule.replaces]


def standing(plan: Plan | None, overrule: Overrule | None) -> list[Step]:
    """The history's and each ear's, not yet merged. A caution, such as not to irrigate, outlives its step."""
    if plan is None or overrule is None:
        return _each_step(plan) if plan else []
    replaced = replaced_steps(plan, overrule)
    cautions = dict.fromkeys(caution for step in replaced for caution in step.cautions)
    own = overrule.step.model_copy(update={"cautions": () if overrule.action is Action.NONE else tuple(cautions)})
    return [own, *(step for step in _each_step(plan) if step not in replaced)]


def _each_step(plan: Plan) -> list[Step]:
    return [*plan.history, *(step for steps in plan.ears for step in steps)]
