"""What every pass counts."""

PEAK = "peak_held_bytes"
FIGURES = (
    "bytes",
    "tokens",
    "transducer_steps",
    "assumption_checks",
    "spilled_bytes",
    PEAK,
)
MOST_NAMES = 5000


def add_statistics(totals: dict[str, int], more: dict[str, int]) -> None:
    """Adds the figures of one more pass. The peak does not add up."""
    for key, figure in more.items():
        total = totals.get(key, 0)
        totals[key] = max(total, figure) if key == PEAK else total + figure
