from umbo.research.studies.labelling.consensus import Consensus, ConsensusState, Ruling, basis_of, consensus_of

QUESTIONS = ("diagnosis", "tube", "colour")
WAX, NORMAL = {"diagnosis": "wax", "tube": "no"}, {"diagnosis": "normal", "tube": "no"}


def come_to(*answers, awaited=(), ruling=None):
    return consensus_of(dict(enumerate(answers)), QUESTIONS, awaited=awaited, ruling=ruling)


def test_a_case_waits_for_two_people_and_for_everyone_who_still_labels():
    assert come_to(WAX).state is ConsensusState.WAITING
    assert come_to(WAX, WAX, awaited=[0, 1, 2]).state is ConsensusState.WAITING
    assert come_to(WAX, WAX, awaited=[0]) == Consensus(ConsensusState.AGREED, WAX)


def test_a_majority_is_no_agreement():
    assert come_to(WAX, WAX, NORMAL) == Consensus(ConsensusState.DISPUTED, {"tube": "no"}, ("diagnosis",))


def test_a_feature_that_one_person_alone_gave_is_neither_kept_nor_disputed():
    assert come_to(WAX | {"colour": "amber"}, WAX) == Consensus(ConsensusState.AGREED, WAX)


def test_a_settlement_lapses_when_an_answer_changes_and_a_drop_does_not():
    ruling = Ruling(NORMAL, basis_of({0: WAX, 1: NORMAL}))
    assert come_to(WAX, NORMAL, ruling=ruling) == Consensus(ConsensusState.SETTLED, NORMAL, ("diagnosis",))
    assert come_to(WAX, WAX, ruling=ruling) == Consensus(ConsensusState.AGREED, WAX)
    assert come_to(WAX, WAX, ruling=Ruling(None)) == Consensus(ConsensusState.DROPPED)
