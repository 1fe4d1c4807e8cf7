"""`umbo protocol`"""

from pathlib import Path
from typing import Annotated

import typer

from umbo.cli.terminal import Language, console, language_from, plain, tell
from umbo.errors import UsageError
from umbo.language import gettext, speaking


def protocol(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A protocol to check. Without one, the default is shown.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write the default to this new file, for editing.")
    ] = None,
    language: Language = "en",
) -> None:
    """Show the rules for the next step, write them out for editing, or check an edited file."""
    from umbo.core.protocol import default_protocol, default_text, load_protocol

    if out and file:
        raise UsageError("Give a FILE to check, or --out to write the default, but not both.")
    if out:
        try:
            with out.open("x", encoding="utf-8") as written:
                written.write(default_text())
        except FileExistsError:
            raise UsageError(f'"{out}" exists, and may hold your edits. Give --out another name.') from None
        tell(f'Edit "{out}", check it with: umbo protocol FILE, and use it with: umbo analyze --protocol FILE')
        return
    with speaking(language_from(language)):
        checked, default = load_protocol(file), {rule.id: rule for rule in default_protocol().rules}
        for rule in checked.rules:
            steps = "; ".join(then.action.in_words(then.within_days, then.after_days) for then in rule.then)
            console().print(plain(f"{rule.id}: {steps}"), style="bold")
            console().print(plain(" ".join(gettext(text) for text in (rule.reason, rule.caution) if text)))
        own = {rule.id: rule for rule in checked.rules}
        console().print(plain(f"\n{checked.version}"), style="bold")
        notes = {
            gettext("Approved by"): [checked.approved_by or gettext("not recorded")],
            gettext("Rules changed"): [name for name in own if name in default and own[name] != default[name]],
            gettext("Rules added"): [name for name in own if name not in default],
            gettext("Rules removed"): [name for name in default if name not in own],
        }
        for label, names in notes.items():
            if names:
                console().print(plain(gettext("%(label)s: %(text)s", label=label, text=", ".join(names))))
