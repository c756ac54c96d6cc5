"""Plain twins of async functions."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def blocking(function: Callable[Arguments, Coroutine[Any, Any, Returned]]) -> Callable[Arguments, Returned]:
    @functools.wraps(function)
    def twin(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if asyncio._get_running_loop() is None:
            return asyncio.run(function(*args, **kwargs))
        # A notebook has a loop running already, and a thread can hold only one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, function(*args, **kwargs)).result()

    # `aoptimize` gives `optimize`. Pickling looks a function up by its name.
    twin.__name__ = twin.__qualname__ = function.__name__.removeprefix("a")
    return twin
