"""`umbo password`"""

from typing import Annotated

import typer

from umbo.cli.terminal import DataFolder, plain
from umbo.errors import UmboError
from umbo.language import gettext


def password(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="Whose. By default, the only owner's.")] = "",
    data: DataFolder = None,
) -> None:
    """Set a new password in place of a lost one. The server may keep running."""
    from umbo.clinic.people import Accounts, Actor, Deed, Log, Role
    from umbo.clinic.people.accounts import check_repeated
    from umbo.clinic.records import Store

    with Store(data, create=False) as store:
        accounts = Accounts(store)
        team = accounts.team()
        if not team.accounts:
            raise UmboError(gettext("Accounts are not switched on."))
        meant = [one for one in team.present if (one == team.named(name) if name else one.role is Role.OWNER)]
        if len(meant) != 1:
            names = ", ".join(f'"{one.name}"' for one in team.present)
            raise UmboError(gettext("Name one of these people: %(names)s.", names=names))
        print(plain(meant[0].name), flush=True)
        new, again = (
            typer.prompt(words, hide_input=True, err=True)
            for words in (gettext("New password"), gettext("The same password again"))
        )
        check_repeated(new, again)
        accounts.set_password(meant[0].id, new)
        Log(store).add(Deed.PASSWORD_SET, Actor(), detail=meant[0].id)
    print(gettext("The password is changed."))
