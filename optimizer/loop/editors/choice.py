"""Which editor a run gets."""

from optimizer.loop.editors.agentic import AgenticWorker
from optimizer.loop.editors.manual import ManualWorker
from optimizer.loop.editors.protocol import Editor
from optimizer.loop.editors.structured import StructuredEditor
from optimizer.loop.editors.workshop import WorkshopEditor
from optimizer.rollouts.run import Run
from optimizer.settings import MANUAL


def open_editor(run: Run) -> Editor:
    """An editor needs tool calls and room for the evidence to work as an agent."""
    profile, mode = run.profiles.editor, run.settings.editor_mode
    if run.settings.editor == MANUAL:
        return WorkshopEditor(run, ManualWorker(run))
    if mode == "agentic" or (mode == "auto" and profile.tools and profile.agentic):
        return WorkshopEditor(run, AgenticWorker(run))
    return StructuredEditor(run)
