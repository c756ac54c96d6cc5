"""Which policies a run gets, by its recipe and its models' profiles."""

from optimizer.loop.policies import accepting, proposing, reviewing, stopping
from optimizer.loop.search import Search
from optimizer.settings import MANUAL


def proposers(search: Search) -> list[tuple[proposing.Proposer, list[stopping.StopRule]]]:
    """Each proposer with the rules that end its part, in the order in which they are asked."""
    recipe = search.recipe
    if recipe.rerun_tokens is not None:
        return [(proposing.plain_rerun, [stopping.exhausted, stopping.cost_matched])]
    always: list[stopping.StopRule] = [stopping.exhausted]
    always += [] if _edits_are_wanted(search) else [stopping.harness_holds]
    editing: list[stopping.StopRule] = [*always, stopping.out_of_rounds]
    editing += [stopping.sound_attempt] if recipe.stop_when_clean else []
    editing += [stopping.editor_idle] if recipe.skip_empty_scope else []
    # Reruns make one deliverable surer, and add nothing to a set's harness.
    if not search.goes_by_agreement or len(search.evaluators) > 1:
        return [(proposing.edits, editing)]
    rerunning: list[stopping.StopRule] = [*always, stopping.out_of_reruns, stopping.hopeless]
    return [(proposing.edits, [*editing, stopping.hopeless]), (proposing.second_opinion, rerunning)]


def _edits_are_wanted(search: Search) -> bool:
    """Whether the editor runs even if the harness did the job. A metric has no known best score."""
    recipe, settings = search.recipe, search.run.settings
    asked = settings.feedback or settings.reference or settings.has_metric or settings.editor == MANUAL
    return bool(asked) or not recipe.stop_when_clean or recipe.width > 1


def reviewer(search: Search) -> reviewing.Reviewer:
    return reviewing.by_model if search.run.profiles.editor.agentic else reviewing.by_signals


def acceptor(search: Search) -> accepting.Acceptor:
    return accepting.better_or_cheaper if search.recipe.select else accepting.always
