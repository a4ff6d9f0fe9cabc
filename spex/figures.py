"""What every pass counts."""

FIGURES = (
    "bytes",
    "tokens",
    "transducer_steps",
    "assumption_checks",
    "spilled_bytes",
    "peak_held_bytes",
)
MOST_NAMES = 5000


def add_statistics(totals: dict[str, int], more: dict[str, int]) -> None:
    """Adds the figures of one more pass. Peaks do not add up."""
    for key, figure in more.items():
        total = totals.get(key, 0)
        totals[key] = max(total, figure) if key.startswith("peak_") else total + figure
