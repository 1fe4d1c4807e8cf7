"""The addresses that this installation knows. Only their files are taken in."""

from dataclasses import dataclass

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.sqlite import insert

from umbo.clinic.exchange.keys import Address, own_keys
from umbo.clinic.records import NotFoundError, RecordError, Store
from umbo.clinic.records.patient import as_line
from umbo.clinic.records.rules import same_person
from umbo.clinic.records.schema import contacts
from umbo.language import gettext


@dataclass(frozen=True, slots=True)
class Contact:
    address: str
    name: str


class Contacts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Contact]:
        with self._store.database.reading() as connection:
            return _known(connection)

    def get(self, address: str) -> Contact:
        for contact in self.all():
            if contact.address == address:
                return contact
        raise NotFoundError(gettext("Choose an address from the list."))

    def add(self, address: Address, name: str) -> None:
        """An address that is known takes the new name."""
        if address == own_keys(self._store).address:
            raise RecordError(gettext("This is your own address. Enter the other clinic's."))
        with self._store.database.writing() as connection:
            taken = [other.name for other in _known(connection) if other.address != str(address)]
            if not (name := as_line(name)) or any(same_person(name, other) for other in taken):
                raise RecordError(gettext("Give this address a name of its own."))
            make_known(connection, address)
            connection.execute(update(contacts).filter_by(address=str(address)).values(name=name))

    def remove(self, address: str) -> None:
        """Its files are refused from now on. What it has sent stays, under its name."""
        with self._store.database.writing() as connection:
            connection.execute(update(contacts).filter_by(address=address).values(is_removed=True))


def make_known(connection: Connection, address: Address, stated_name: str = "") -> None:
    """A name that the sender states is followed by the address's ending, so that it cannot pass for another's."""
    name = f"{stated_name[:60]} {address.ending}".strip()
    new = insert(contacts).values(address=str(address), name=name, is_removed=False)
    connection.execute(new.on_conflict_do_update([contacts.c.address], set_={"is_removed": False}))
    connection.execute(update(contacts).filter_by(address=str(address), name=address.ending).values(name=name))


def is_known(connection: Connection, address: Address) -> bool:
    return any(contact.address == str(address) for contact in _known(connection))


def _known(connection: Connection) -> list[Contact]:
    found = select(contacts.c.address, contacts.c.name).where(~contacts.c.is_removed).order_by(contacts.c.name)
    return [Contact(*row) for row in connection.execute(found)]
