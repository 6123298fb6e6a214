"""One run's results as a Markdown table and as a chart."""

import math
from dataclasses import dataclass

from measure import BARE, OURS


@dataclass
class Row:
    workload: str
    target: float
    seconds: dict[str, float]
    megabytes: dict[str, float]

    @property
    def peers(self) -> list[str]:
        """The fastest first."""
        return sorted(self.seconds.keys() - {OURS, BARE}, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.seconds[self.peers[0]] / self.seconds[OURS]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def table(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        def cost(name: str) -> str:
            return f"{row.seconds[name]:.3g} s, {row.megabytes[name]:.0f} MB"

        peers = "; ".join(f"{peer} {cost(peer)}" for peer in row.peers)
        bare = row.seconds.get(BARE)
        limit = f"{bare:.3g} s ({row.seconds[OURS] / bare:.2f})" if bare else ""
        return [f"`{row.workload}`", cost(OURS), peers, f"**{row.ratio:.1f}**", f"{row.target:g}", limit]

    header = ["Workload", OURS, "Peers", "Ratio", "Target", "Bare loop (our time over its)"]
    return markdown(header, [cells(row) for row in rows])


def chart(rows: list[Row]) -> str:
    """Bars on a logarithmic axis, which start where we are level with the fastest peer."""
    left, doubling, line = 150, 75, 24
    doublings = math.ceil(math.log2(max(2, *(row.ratio for row in rows))))
    width, bottom = left + doublings * doubling + 140, 40 + line * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}">',
        "<style>text { font: 13px sans-serif; fill: #222 }</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="22">Times faster than the fastest peer</text>',
    ]
    for step in range(doublings + 1):
        x = left + step * doubling
        parts.append(f'<path d="M{x} 36V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{2**step}×</text>')
    for at, row in enumerate(rows):
        y, length = 52 + at * line, round(math.log2(row.ratio) * doubling)
        parts.append(f'<text x="{left - 42}" y="{y + 4}" text-anchor="end">{row.workload}</text>')
        parts.append(f'<path d="M{left} {y}h{length}" stroke="#2b6cb0" stroke-width="16"/>')
        parts.append(f'<text x="{left + max(length, 0) + 6}" y="{y + 4}">{row.ratio:.1f}× {row.peers[0]}</text>')
    return "\n".join([*parts, "</svg>\n"])
