"""The forest plot: each wording's effect with its corrected interval."""

from functools import partial
from typing import TYPE_CHECKING

from concretize.report import figures
from concretize.report.diagnose.load import Diagnosis
from concretize.report.text import estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"harmful": figures.BAD, "harmless": figures.GOOD, "not enough data": figures.MUTED}


def forest(diagnosis: Diagnosis) -> figures.Picture | None:
    rows = [(effect, effect.change) for effect in diagnosis.effects if effect.change]
    if not rows:
        return None

    def paint(figure: "Figure", wide: bool = True) -> None:
        axes = figure.subplots()
        axes.axvline(0, color=figures.INK, linewidth=0.8)
        axes.axvline(-100 * diagnosis.details.margin, color=figures.MUTED, linewidth=0.8, linestyle=":")
        for place, (effect, change) in enumerate(rows):
            colour = _COLOURS[effect.verdict]
            axes.plot([100 * change.low, 100 * change.high], [place, place], color=colour, linewidth=2)
            axes.plot(100 * change.value, place, "o", color=colour)
            for offset, label in ((8, estimate(change, signed=True)), (125, effect.verdict)) if wide else ():
                where = {"xy": (1, place), "xycoords": ("axes fraction", "data"), "xytext": (offset, 0)}
                axes.annotate(label, textcoords="offset points", va="center", color=colour, **where)  # type: ignore[arg-type]
        axes.set_yticks(range(len(rows)), [effect.wording for effect, _ in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(f"change in accuracy{' from the plain telling' * wide}, in points")
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)

    title = f"Effect of each wording on {diagnosis.label}, {diagnosis.details.set_name}"
    height = 0.9 + 0.3 * len(rows)
    phone = partial(paint, wide=False), (figures.PHONE_WIDTH, height)
    return figures.draw(title, paint, (9, height), phone=phone)
