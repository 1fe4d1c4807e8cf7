from umbo.web.access import EVERYTHING, Invitation, Invitations, Visitor


def test_a_key_expires():
    now = 0
    invitations, phone = Invitations(lambda: now), Visitor(local=False)
    key = invitations.issue(Invitation(EVERYTHING, lifetime_s=300))
    now = 299
    assert invitations.redeem(key.upper(), phone) == EVERYTHING
    now = 300
    assert invitations.redeem(key, phone) is None
