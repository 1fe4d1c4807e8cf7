"""`umbo address`, `send` and `receive`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from umbo.cli.terminal import DataFolder, Json, option, plain, progress, tell
from umbo.language import gettext


def address(data: DataFolder = None) -> None:
    """Print this installation's address, to which others can send cases and replies."""
    from umbo.clinic.exchange.keys import own_keys
    from umbo.clinic.records import Store

    with Store(data) as store:
        print(own_keys(store).address)


def send(
    to: Annotated[str, typer.Option("--to", metavar="ADDRESS", help="What `umbo address` prints over there.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", dir_okay=False, help="The sealed file to write.")],
    data: DataFolder = None,
    no_names: Annotated[
        bool, typer.Option("--no-names", help="Leave out names, numbers, birth dates and notes.")
    ] = False,
) -> None:
    """Seal the visits that wait for review, and any replies, for one address."""
    from umbo.clinic.exchange import sending
    from umbo.clinic.exchange.keys import Address
    from umbo.clinic.records import Store

    addressee = option("--to", Address.parse, to)
    assert addressee
    with Store(data, create=False) as store:
        outgoing = sending.send(store, addressee, out, with_names=not no_names, progress=progress)
    print(plain(f"{gettext('Wrote %(path)s.', path=out)} {outgoing.summary}"))
    for remark in outgoing.remarks:
        tell(remark)


def receive(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of cases or replies.")],
    sender: Annotated[
        str | None, typer.Option("--from", metavar="ADDRESS", help="The sender's address, if it is not known yet.")
    ] = None,
    data: DataFolder = None,
    as_json: Json = False,
) -> None:
    """Take in a sealed file of cases or replies. Doing it twice does no harm."""
    from umbo.clinic.exchange import receiving
    from umbo.clinic.exchange.keys import Address
    from umbo.clinic.records import Store

    expected = option("--from", Address.parse, sender)
    with file.open("rb") as sealed, Store(data, create=False) as store:
        received = receiving.receive(store, sealed, expected)
    counts, *remarks = received.summary
    print(json.dumps(asdict(received)) if as_json else counts)
    for remark in remarks:
        tell(remark)
