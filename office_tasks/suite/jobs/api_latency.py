"""Report the traffic, failures and response times of each route in an access log."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from random import Random

from office_tasks.suite.content import lines_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import month_start, sorted_table, weighted
from office_tasks.suite.starter._data import pick
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
Please make the weekly performance table from access.log, where each line ends with the time that the \
request took. A route is the request's path without its query string, with every part that identifies a \
single record replaced by :id, so /orders/42/items?page=2 belongs to /orders/:id/items. The method does \
not matter. Leave out requests for /health. Write routes.csv with the columns route, requests, failures \
(responses with a status of 500 or more) and p95_ms. For p95_ms, sort the route's n times from the fastest \
and take the one at position 0.95 x n, rounded up and counting from 1, in whole milliseconds. Sort by \
p95_ms, slowest first, then by route."""
DRIFTS = ("new unit", "new kind of id", "extra field")
ROUTES = (
    "/cart",
    "/invoices/:id",
    "/login",
    "/orders",
    "/orders/:id",
    "/orders/:id/items",
    "/products",
    "/products/:id",
    "/search",
    "/users/:id",
)


def generate(rng: Random, drift: str | None) -> Instance:
    moment = datetime.combine(month_start(rng), time())
    usual_ms = {route: rng.randint(30, 600) for route in [*rng.sample(ROUTES, 8), "/health"]}
    served: dict[str, list[tuple[int, int]]] = defaultdict(list)
    lines = []
    for _ in range(rng.randint(1500, 2500)):
        moment += timedelta(seconds=rng.randrange(480))
        route = rng.choice(list(usual_ms))
        took = rng.randint(5, usual_ms[route] * pick(rng, 1, 1, 1, 2, 5))
        status = int(weighted(rng, {"200": 85, "304": 4, "404": 5, "500": 3, "503": 3}))
        record = str(rng.randrange(1, 90_000))
        if drift == "new kind of id" and rng.random() < 0.3:
            record = "-".join(rng.randbytes(size).hex() for size in (4, 2, 2, 2, 6))
        path = route.replace(":id", record) + pick(rng, "", "", "", "?page=2", "?next=/cart")
        host = "shop.example.com " if drift == "extra field" else ""
        size = 0 if status == 304 else rng.randrange(200, 9000)
        duration = f"{took / 1000:.3f}s" if drift == "new unit" else f"{took}ms"
        client = pick(rng, "curl/8.5.0", "Mozilla/5.0 (X11; Linux x86_64)", "ShopApp/3.2 (Android 14)")
        request = f"{pick(rng, 'GET', 'GET', 'POST')} {path} HTTP/1.1"
        origin = f"{host}192.0.2.{rng.randrange(1, 255)} [{moment:%Y-%m-%dT%H:%M:%SZ}]"
        lines.append(f'{origin} "{request}" {status} {size} "{client}" {duration}')
        served[route].append((took, status))
    rows = sorted((_row(*pair) for pair in served.items()), key=lambda row: (-row[3], row[0]))
    job = Job(INSTRUCTION, {"access.log": lines_text(lines)}, "routes.csv")
    right = [row for row in rows if row[0] != "/health"]
    return sorted_table(job, "route,requests,failures,p95_ms", right, wrong=rows)


def _row(route: str, requests: list[tuple[int, int]]) -> tuple[str, int, int, int]:
    position = (95 * len(requests) + 99) // 100
    failures = sum(status >= 500 for _, status in requests)
    return route, len(requests), failures, sorted(requests)[position - 1][0]
