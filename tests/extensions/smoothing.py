"""An axis, with its label, its question and its plot."""

from results_store.axes.axis import Axis, AxisQuestion, Plot

SMOOTHING = Axis(
    label="softness",
    plain="0",
    phrases={"0": "hard targets"},
    question=AxisQuestion("Do soft targets help?"),
    plot=Plot(name="softening", caption="as the targets soften"),
)
