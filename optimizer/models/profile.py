"""What a model can do. It chooses the loop's policies, so no other code asks how big a model is."""

from pydantic import BaseModel


class Profile(BaseModel, frozen=True):
    room: int
    """Characters for one part of a prompt."""
    agentic: bool
    """It can work over many steps, write sound code and get past its own mistakes."""
    judges: bool
    """It tells right work from wrong, whichever comes first."""


class Profiles(BaseModel, frozen=True):
    agent: Profile
    editor: Profile
    judge: Profile
