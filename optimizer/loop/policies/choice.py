"""Which policies a run gets, by its recipe and its models' profiles."""

from optimizer.loop.policies import accepting, proposing, reviewing, stopping
from optimizer.loop.search import Search


def proposers(search: Search) -> list[tuple[proposing.Proposer, list[stopping.StopRule]]]:
    """Each proposer with the rules that end its part, in the order in which they are asked."""
    recipe = search.recipe
    if recipe.rerun_tokens is not None:
        return [(proposing.plain_rerun, [stopping.exhausted, stopping.tokens_matched])]
    editing: list[stopping.StopRule] = [stopping.exhausted, stopping.out_of_rounds]
    editing += [stopping.sound_attempt] if recipe.stop_when_clean else []
    editing += [stopping.editor_idle] if recipe.skip_empty_scope else []
    if not search.goes_by_agreement:
        return [(proposing.edits, editing)]
    rerunning: list[stopping.StopRule] = [stopping.exhausted, stopping.out_of_reruns, stopping.hopeless]
    return [(proposing.edits, [*editing, stopping.hopeless]), (proposing.second_opinion, rerunning)]


def reviewer(search: Search) -> reviewing.Reviewer:
    return reviewing.by_model if search.run.profiles.editor.agentic else reviewing.by_signals


def acceptor(search: Search) -> accepting.Acceptor:
    return accepting.better_or_cheaper if search.recipe.select else accepting.always
