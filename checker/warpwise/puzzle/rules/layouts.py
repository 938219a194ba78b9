"""Whether an answer finds its cells by layouts, however it has made them."""

from warpwise.layout import Layout, composition, size
from warpwise.puzzle.rules.rule import KEPT, Reading, Rule, breach
from warpwise.puzzle.trial import Trial


def placed_by_layouts(**given: Layout) -> Rule:
    """Each output has to change with one of the kernel's layouts, or with one that the stub has `given`."""

    def measure(trial: Trial) -> Reading:
        bindings = (each for function in trial.kernel.family() for each in function.bindings.items())
        layouts = given | {name: value for name, value in bindings if isinstance(value, Layout)}
        unmoved = list(trial.expected)
        for name, layout in layouts.items():
            changed = trial.outputs_changed_by({name: _with_other_strides(layout)})
            unmoved = [output for output in unmoved if output not in changed]
            if not unmoved:
                return KEPT
        return breach(f"no layout has a part in `{trial.parameter(unmoved[0])}`", trial.at_kernel)

    text = "The cells come from layouts, and not from arithmetic alone. "
    return Rule(text + "The check tries other strides in your layouts, and each output must change.", measure)


def _with_other_strides(layout: Layout) -> Layout:
    column_major = Layout(layout.shape)
    if any(layout(index) != index for index in range(size(layout))):
        return column_major
    return composition(Layout(size(layout), 0), column_major)  # which has a stride of 0 in every mode
