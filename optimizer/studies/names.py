"""The names under which a study publishes its tasks and models. They hold no absolute path."""

from collections.abc import Iterable
from itertools import count

from optimizer.models.connect import is_embedded
from optimizer.models.embedded.launch import DEFAULT
from optimizer.settings import Settings
from optimizer.studies.plan import Plan

_ROLES = ("model", "editor", "judge")


class Names:
    def __init__(self, plan: Plan) -> None:
        tasks = [each.name for task in plan.tasks for each in (task, task.unseen) if each]
        self._tasks = _endings({name: name for name in tasks if name.startswith("/")}, tasks)
        models = list(plan.grading.models)
        weights = {label: label.partition(":")[2] or DEFAULT for label in models if is_embedded(label)}
        endings = _endings(weights, models)
        self._models = {label: f"local:{endings[label]}" for label in models if label.startswith("local:/")}
        self._spoken = {self.model(label): ending for label, ending in endings.items()}
        arms = tuple(arm.model_copy(update={"settings": self._renamed(arm.settings)}) for arm in plan.arms)
        rivals = {"weak": self.model(plan.weak), "strong": self.model(plan.strong)}
        self.published = plan.model_copy(update={"arms": arms, **rivals})
        """The plan with its models under these names. It serves to report on, not to run."""

    def task(self, name: str) -> str:
        return self._tasks.get(name, name)

    def model(self, label: str | None) -> str | None:
        return self._models.get(label or "", label)

    def spoken(self, label: str) -> str:
        """In a sentence, an embedded model goes by the name of its weights."""
        return self._spoken.get(label, label)

    def _renamed(self, settings: Settings) -> Settings:
        return settings.model_copy(update={role: self.model(getattr(settings, role)) for role in _ROLES})


def _endings(paths: dict[str, str], names: Iterable[str]) -> dict[str, str]:
    """For each name its path's last parts, as few as keep all the names apart."""
    others = set(names) - paths.keys()
    for depth in count(1):
        endings = {name: "/".join(path.split("/")[-depth:]) for name, path in paths.items()}
        if len(set(endings.values()) - others) == len(paths):
            return endings
        if endings == paths:
            break
    return {name: name for name in paths}
