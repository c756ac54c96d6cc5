"""The changes between two workbooks, grouped so that a few of them can stand for many."""

from dataclasses import dataclass, field

_MOST_KEPT = 2000
_EXAMPLES = 5
_RESULTS_SHOWN = 8


@dataclass
class Group:
    """Changes of one kind, such as new values in one column."""

    count: int = 0
    lines: list[tuple[int, str]] = field(default_factory=list)
    """The first of them, each with its place among all the changes."""


@dataclass
class Changes:
    groups: dict[str, Group] = field(default_factory=dict)
    """By what they are, in the plural."""
    results: dict[str, Group] = field(default_factory=dict)
    """New results of formulas that stayed as they were."""
    lost_results: int = 0
    new_results: int = 0
    total: int = 0

    def add(self, what: str, line: str, *, is_result: bool = False) -> None:
        group = (self.results if is_result else self.groups).setdefault(what, Group())
        group.count += 1
        self.total += 1
        if group.count <= _MOST_KEPT:
            group.lines.append((self.total, line))

    def text(self, most: int) -> str:
        """Each change, up to `most` of them. Past that, the largest groups stand as a count and examples."""
        counts = [group.count for group in self.groups.values()]
        sizes = range(min(most, _MOST_KEPT), 1, -1)
        largest = next((size for size in sizes if sum(min(count, size) for count in counts) <= most), 1)
        listed = []
        for what, group in self.groups.items():
            if group.count <= largest:
                listed += group.lines
            else:
                place, examples = group.lines[0][0], group.lines[: min(largest, _EXAMPLES)]
                count = f"({group.count:,} {what}, starting with these)"
                listed.append((place, "\n".join([count, *(text for _, text in examples)])))
        lines = [text for _, text in sorted(listed)]
        for sheet, group in self.results.items():
            shown = [text for _, text in group.lines[:_RESULTS_SHOWN]]
            more = [f"and {group.count - len(shown):,} more"] * (group.count > len(shown))
            lines.append(f"(new results of formulas in {sheet}: {'; '.join([*shown, *more])})")
        return "\n".join(lines)
