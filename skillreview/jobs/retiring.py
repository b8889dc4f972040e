"""Retiring a skill, or merging it into another, as rounds."""

from skillreview import limits
from skillreview.decisions.absorbing import absorbed
from skillreview.jobs import auditing
from skillreview.jobs.submit import propose_upkeep
from skillreview.library.snapshot import Revision
from skillreview.messages import Refused, say
from skillreview.models import Round, Skill
from skillreview.models.skill import RETIRE
from skillreview.reports import health
from skillreview.vcs.objects import Objects


def propose(objects: Objects, skill: Skill, into: Skill | None, reason: str) -> list[Round]:
    """A merge is first a round on the skill that stays, unless that one has it all already."""
    tip = Revision(objects, skill.repository.tip)
    if gone := [each.path for each in (skill, into) if each and not tip.has_skill(each.path)]:
        raise Refused(
            say("%(folder)s has been deleted or moved. Nothing was written.", folder=gone[0])
        )
    auditing.refresh(skill.repository)
    leaving, rounds = tip.skill(skill.path), []
    evidence = " ".join(map(str, health.evidence(skill)))
    hypothesis = {
        "proposed_change": RETIRE + skill.name + (f" in favour of {into.name}" if into else ""),
        "reason": reason.strip(),
        "problem": f"{reason}\n\n{evidence}".strip()[: limits.REASON_CHARACTERS],
    }
    if into:
        hypothesis["into"] = into.path
        staying = tip.skill(into.path)
        merged = absorbed(staying, leaving)
        if merged.digests != staying.digests:
            about = (
                f"It takes the lines, files and cases of {skill.path} that it lacks. "
                "Its description is unchanged. Read the diff for lines that contradict each other."
            )
            if waiting := health.loose_ends(skill).waiting:
                about += f" Rounds of that text which still awaited review: {waiting}."
            rounds.append(
                propose_upkeep(
                    into,
                    merged,
                    {"proposed_change": f"Take over {skill.name}", "problem": about},
                    [],
                )
            )
            hypothesis["follows"] = rounds[0].key
    emptied = leaving.with_files(dict.fromkeys(leaving.reviewed_files))
    return [*rounds, propose_upkeep(skill, emptied, hypothesis, [])]
