"""The screen for a frame cluster: the map, a grid of its frames, accept or reject."""

from umbo.clinic.records import Store
from umbo.io.media.encoding import data_url
from umbo.research.studies.labelling import clusters
from umbo.research.studies.labelling.clusters import ACCEPT, REJECT
from umbo.research.studies.projects import Project
from umbo.web.rendering import render
from umbo.web.studies.steps import Action, Step

_VERDICTS = {ACCEPT: ACCEPT, REJECT: REJECT, "clear": None}


def act(store: Store, project: Project, labeller: str | None, action: str) -> Step:
    """A labeller sees only their own verdicts. The owner, who is no labeller, sees everyone's."""
    verb, _, named = action.partition(":")
    with store.database.reading() as connection:
        dots = clusters.dots_of(connection, project)
    here = next((number for number in dots if str(number) == named), 0)
    if here and verb in _VERDICTS:
        with store.database.writing() as connection:
            clusters.judge(connection, project, labeller, here, _VERDICTS[verb])
    with store.database.reading() as connection:
        own = clusters.verdicts_of(connection, project, labeller)
        tally = None if labeller else clusters.cluster_tally(connection, project)
        verdicts = clusters.final_verdicts(tally) if tally else own
        left = [number for number in dots if number not in verdicts]
        if verb not in ("go", "clear") or not here:
            here = next((number for number in left if number > here), left[0] if left else 0)
        grid = clusters.grid_of(connection, project, here)
    tiles = list(map(data_url, grid.jpegs))
    shown = {"dots": dots, "verdicts": verdicts, "here": here, "grid": grid, "tiles": tiles, "tally": tally}
    html = render("study/labelling/cluster.html", project=project, **shown)
    if not here:
        back = (Action(f"go:{max(dots)}", "Back", "ArrowLeft"),) if dots else ()
        return Step("Every cluster is judged", len(dots), len(dots), html, actions=back)
    title = f"Cluster {here} of {max(dots)}"
    return Step(title, len(dots) - len(left), len(dots), html, actions=_actions(list(dots), here, here in own))


def _actions(numbers: list[int], here: int, is_judged: bool) -> tuple[Action, ...]:
    at = numbers.index(here)
    return (
        Action(f"{ACCEPT}:{here}", "Accept", "a"),
        Action(f"{REJECT}:{here}", "Reject", "r"),
        Action(f"go:{numbers[at - 1]}", "Back", "ArrowLeft"),
        Action(f"go:{numbers[(at + 1) % len(numbers)]}", "Next", "ArrowRight"),
        *([Action(f"clear:{here}", "Clear", "z")] if is_judged else []),
    )
