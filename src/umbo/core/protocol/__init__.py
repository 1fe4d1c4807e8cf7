"""From findings to a next step: who should see the patient, and how soon."""

from umbo.core.protocol.facts import EarFacts, EarlierEar, EarlierVisit, Facts, History, Question, Suggestion, View
from umbo.core.protocol.file import ProtocolError, default_protocol, default_text, load_protocol, parse_protocol
from umbo.core.protocol.hearing import Hearing, Screen
from umbo.core.protocol.planning import open_questions, plan_for
from umbo.core.protocol.register import Register, RegisterRow
from umbo.core.protocol.rules import Protocol
from umbo.core.protocol.steps import Action, NextStep, Plan, Step

__all__ = [
    "Action",
    "EarFacts",
    "EarlierEar",
    "EarlierVisit",
    "Facts",
    "Hearing",
    "History",
    "NextStep",
    "Plan",
    "Protocol",
    "ProtocolError",
    "Question",
    "Register",
    "RegisterRow",
    "Screen",
    "Step",
    "Suggestion",
    "View",
    "default_protocol",
    "default_text",
    "load_protocol",
    "open_questions",
    "parse_protocol",
    "plan_for",
]
