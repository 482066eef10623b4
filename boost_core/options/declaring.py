"""How a setting is declared."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from ..errors import check_choice, check_range


class Option(NamedTuple):
    """step: of a widget's arrows. advanced: nodes fold it away, and `--help` lists it later."""

    name: str
    type: Any
    default: Any
    help: str
    limits: tuple[float, float] | None
    step: float
    choices: Collection[str]
    advanced: bool


def option[T](
    default: T,
    help: str,
    limits: tuple[float, float] | None = None,
    step: float = 0.01,
    *,
    choices: Collection[str] = (),
    advanced: bool = False,
) -> T:
    """A field of an `Options` class. The help is a node's tooltip and a flag's, so it names neither."""
    declared = {"help": help, "limits": limits, "step": step, "choices": choices, "advanced": advanced}
    return field(default=default, metadata=declared)


@dataclass(frozen=True)
class Options:
    """Settings that belong together, in the order of their widgets. Saved workflows hold that, so add at the end."""

    def __post_init__(self) -> None:
        for each in self.declared():
            if each.limits:
                check_range(each.name, getattr(self, each.name), *each.limits)
            if each.choices:
                check_choice(each.name, getattr(self, each.name), each.choices)

    @classmethod
    def declared(cls, *names: str) -> list[Option]:
        """The settings of these names, or all."""
        known = {each.name: Option(each.name, each.type, each.default, **each.metadata) for each in fields(cls)}
        return [known[name] for name in names or known]

    @classmethod
    def check(cls, **values: Any) -> None:
        cls(**values)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From whichever of its settings are among these values."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})
