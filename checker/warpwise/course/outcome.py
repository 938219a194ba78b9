"""What the check of an exercise says."""

from dataclasses import dataclass, field

from warpwise.diagnostics.terminal import cell_number, emit


@dataclass(frozen=True, repr=False)
class Outcome:
    passed: bool
    message: str
    _shown_in: int | None = field(default_factory=cell_number)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message

    def _ipython_display_(self) -> None:
        if self._shown_in != cell_number():
            emit(self.message)
