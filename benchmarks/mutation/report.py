"""The benchmark's figures, in Markdown."""

from collections import Counter
from typing import NamedTuple

from scipy.stats import binomtest

HARMFUL = ("crude", "subtle")


class Row(NamedTuple):
    mutant: object
    finding: object
    outcome: object

    @property
    def is_failed(self):
        return self.outcome.status == "failed"


def print_report(rows):
    harmful, subtle = _labelled(rows, *HARMFUL), _labelled(rows, "subtle")
    harmless, unclear = _labelled(rows, "harmless"), _labelled(rows, "unclear")
    groups = {
        "harmful": harmful,
        "of which subtle": subtle,
        "harmless": harmless,
        "unclear": unclear,
    }
    _print_table(
        ["mutants", "failed a check", "share (exact 95% interval)"],
        [(name, _count(group), _share(group)) for name, group in groups.items()],
    )
    for field in ("kind", "model"):
        _print_table(
            [field, "harmful caught", "subtle caught", "harmless accused"],
            [
                (value, *(_count(_having(g, field, value)) for g in (harmful, subtle, harmless)))
                for value in sorted({getattr(row.mutant, field) for row in rows})
            ],
        )
    firsts = [Counter(r.outcome.check for r in g if r.is_failed) for g in (harmful, subtle)]
    _print_table(
        ["first check to fail", "harmful", "subtle"],
        [(check, count, firsts[1][check]) for check, count in firsts[0].most_common()],
    )
    _print_list("Survivors", [row for row in harmful if not row.is_failed])
    _print_list("Harmless, and accused", [row for row in harmless if row.is_failed])
    undecided = [row for row in harmless if row.outcome.status not in ("passed", "failed")]
    _print_list("Harmless, and without a verdict", undecided)
    _print_list("Unclear, and not failed", [row for row in unclear if not row.is_failed])


def _labelled(rows, *labels):
    return [row for row in rows if row.finding.label in labels]


def _having(rows, field, value):
    return [row for row in rows if getattr(row.mutant, field) == value]


def _count(rows):
    return f"{sum(row.is_failed for row in rows)} of {len(rows)}"


def _share(rows):
    if not rows:
        return ""
    test = binomtest(sum(row.is_failed for row in rows), len(rows))
    low, high = test.proportion_ci(method="exact")
    return f"{test.statistic:.1%} ({low:.1%} to {high:.1%})"


def _print_table(header, lines):
    print()
    for line in (header, ["---"] * len(header), *lines):
        print("|", " | ".join(map(str, line)), "|")


def _print_list(title, rows):
    print(f"\n{title}: {len(rows)}")
    for mutant, finding, outcome in sorted(rows, key=lambda row: row.mutant.model):
        print(f"- {mutant.model}, {mutant.diff}\n  - oracle: {finding.label}, {finding.why}")
        print(f"  - checks: {' '.join(' '.join(outcome).split()):.300}")
