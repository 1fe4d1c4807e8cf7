import ast

from babel.messages.pofile import read_po

from tests.catalogue import PACKAGE, TEMPLATE, extracted


def test_the_catalogue_holds_every_message():
    with TEMPLATE.open("rb") as file:
        stored = {message.id for message in read_po(file)}
    assert stored == {message.id for message in extracted()}, "Run python -m tests.catalogue"


def test_no_message_is_built_before_it_is_translated():
    built = [
        f"{path.name}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) in ("gettext", "ngettext", "N_")
        and isinstance(node.args[0], ast.JoinedStr | ast.BinOp)
    ]
    assert built == []
