"""``spectt merge``."""

from pathlib import Path

from spectt.cli.options import Output, say
from spectt.errors import SpecTTError

_SHOWN = 30


def merge(projects: list[Path], /, *, output: Output) -> None:
    """Merge reviewers' projects, and show how far they agree.

    Parameters
    ----------
    projects
        The project files. They are not changed, and the first one's model is shown.
    output
        The new project file, ending in .spectt.
    """
    from spectt.project import SUFFIX, Project, is_project
    from spectt.project.merge import merge as merge_projects

    if not is_project(output):
        raise SpecTTError(f"{output}: the name of a project file ends in {SUFFIX}.")
    agreement = merge_projects(projects, output)
    print(agreement)
    rows = agreement.disputed[:_SHOWN]
    with Project(output) as merged:
        names = merged.columns(["file"], rows)["file"]
        for name, standing in zip(names, merged.standings(rows).values(), strict=True):
            opinions = max(standing.opinions, tuple(standing.by_reviewer.values()), key=len)
            said = (f"{one.reviewer}: {one.verdict} {one.tts_class}".strip() for one in opinions)
            print(f"  {Path(name).name}  {', '.join(said)}")
    if len(agreement.disputed) > _SHOWN:
        print(f"  and {len(agreement.disputed) - _SHOWN:,} more")
    say(f"Wrote {output}. To go through it, run: spectt {output}")
