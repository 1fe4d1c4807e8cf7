"""Put the next case to a trainee, and take their answer."""

import random
import time

from sqlalchemy import Connection

from umbo.study.answers import Given, put_answer
from umbo.study.practice.dealing import Role
from umbo.study.practice.feedback import latest_look_alikes
from umbo.study.practice.repetition import next_card
from umbo.study.practice.standing import Stage, Standing, Turn, practice_round
from umbo.study.question import Answer


def open_turn(connection: Connection, standing: Standing, stage: Stage) -> Turn | None:
    """The same case until it is answered. None if nothing is left to practise on."""
    if stage in standing.waiting:
        return standing.waiting[stage]
    if stage is not Stage.PRACTICE:
        turn = Turn(standing.next_in(stage), stage, time.time())
    elif cards := standing.deck.having(Role.PRACTICE):
        shown = {card.ear for card in latest_look_alikes(standing)}
        card = next_card(cards, standing.attempts[stage], random.Random(), shown)
        turn = Turn(card, practice_round(standing.practice_turns + 1), time.time())
    else:
        return None
    put_answer(connection, Given(standing.trainee.id, turn.card.id, turn.round, turn.shown_s))
    return turn


def take_answer(connection: Connection, standing: Standing, ticket: str, answer: Answer) -> bool:
    """Only the first answer to the case that is waiting counts, so none can be changed after its feedback."""
    turn = standing.waiting.get(standing.stage)
    if turn is None or turn.ticket != ticket:
        return False
    put_answer(connection, Given(standing.trainee.id, turn.card.id, turn.round, turn.shown_s, time.time(), answer))
    return True
