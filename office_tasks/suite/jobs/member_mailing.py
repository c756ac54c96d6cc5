"""Draw up the addresses for a newsletter from a list of members."""

from random import Random

from office_tasks.suite.content import csv_text, lines_text
from office_tasks.suite.instance import Instance
from office_tasks.suite.jobs._export import untidy, weighted
from office_tasks.suite.starter._data import codes, people
from office_tasks.suite.starter._job import Job

INSTRUCTION = """\
The newsletter goes out tomorrow. From members.csv, take the email address of every member whose \
membership is active and who has said yes to the newsletter. Write them to recipients.txt, one to a line \
and nothing else, in lower case and in alphabetical order. Some members share an address, which should \
appear only once; skip members who have none."""
DRIFTS = ("new spelling of a value", "renamed column")


def generate(rng: Random, drift: str | None) -> Instance:
    names = people(rng, 150)
    # Addresses of one length and shape sort the same way under every collation.
    addresses = [
        (name, f"{name[0]}{name.split()[1][:3]}{number}@example.org".lower())
        for number in rng.sample(range(100, 1000), 500)
        for name in [rng.choice(names)]
    ]
    address_name = "email_address" if drift == "renamed column" else "email"
    rows = [["member_id", "name", address_name, "membership", "newsletter"]]
    right, as_typed = set(), set()
    for code in codes(rng, "M", rng.randint(500, 800)):
        name, address = rng.choice(addresses)
        typed = untidy(rng, address) if rng.random() < 0.95 else ""
        state, agreed = weighted(rng, {"active": 7, "lapsed": 2, "inactive": 1}), rng.random() < 0.6
        yes, no = ("Y", "N") if drift == "new spelling of a value" and rng.random() < 0.4 else ("yes", "no")
        rows.append([code, name, typed, state, yes if agreed else no])
        if typed and state == "active" and agreed:
            right.add(address)
            as_typed.add(typed)
    check = {"kind": "lines", "expected": sorted(right), "ordered": True, "case_sensitive": True}
    answers = (right, as_typed, {address for _, address in addresses})
    job = Job(INSTRUCTION, {"members.csv": csv_text(rows)}, "recipients.txt")
    return job.checked([check], *(lines_text(sorted(answer)) for answer in answers))
