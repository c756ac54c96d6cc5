"""`search` and `fetch` for an agent whose own web tools cannot leave the sandbox."""

from functools import partial

from aiohttp import web

from harness_components.edit import Edit
from optimizer.models.meter.server import Handler, Meter
from optimizer.support.templates import render
from optimizer.web.protocol import Web, WebError

_GUIDANCE = (
    "To search for pages, run `python .harness/web.py search QUERY`. "
    "To read one, run `python .harness/web.py fetch ADDRESS`."
)
GUIDANCE = Edit(name="web", files={"tools.md": _GUIDANCE})


def script(meter: Meter) -> str:
    return render("agents/outside/web.py", url=meter.url, token=meter.token)


def routes(tools: Web) -> dict[str, Handler]:
    async def answer(tool: str, request: web.Request) -> web.Response:
        try:
            return web.Response(text=await getattr(tools, tool)(await request.text()))
        except WebError as error:
            return web.Response(text=str(error), status=502)

    return {f"/web/{tool}": partial(answer, tool) for tool in ("search", "fetch")}
