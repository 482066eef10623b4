"""Deciding which patches a shot needs, by boosting a few of its frames first. A still is its own one sample."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice

from .clips import spread_over
from .estimating import Backend, Estimates, Spending, estimate_together
from .merging import merge
from .planning import ImagePlan, Level, Plan, Pruner, pruned
from .tasks import Callbacks, Networks, Task, base_of, shot_of


@dataclass(frozen=True)
class Sampler:
    backend: Backend
    networks: Networks
    callbacks: Callbacks
    spending: Spending

    def pruned_tasks(
        self, plans: Sequence[ImagePlan], tasks: Callable[[Iterable[int]], Iterator[Task]]
    ) -> Iterator[Task]:
        """Every task in order, with only the patches that its shot wants. The samples come already merged."""
        shots = [list(numbers) for _, numbers in groupby(range(len(plans)), lambda each: shot_of(plans[each]))]
        sampled = [spread_over(shot) if plans[shot[0]].patches.levels else [] for shot in shots]
        samples = tasks(chain.from_iterable(sampled))
        others = tasks(sorted(set(range(len(plans))).difference(*sampled)))
        for shot, numbers in zip(shots, sampled, strict=True):
            levels, merged = self._boosted(list(islice(samples, len(numbers))), len(shot)) if numbers else ((), [])
            done = {task.number: task for task in merged}
            for number in shot:
                task = done.pop(number, None) or next(others)
                yield task._replace(plan=task.plan._replace(patches=replace(task.plan.patches, levels=levels)))

    def _boosted(self, samples: list[Task], frames: int) -> tuple[tuple[Level, ...], list[Task]]:
        """A level at a time. Gives the levels that the samples wanted, and them with their drafts."""
        bases = self._estimates(samples, [task.plan.base for task in samples])
        drafts = [base_of(*each, self.networks, self.callbacks) for each in zip(samples, bases, strict=True)]
        planned = samples[0].plan.patches
        # The user's own map may lack anything, so it gets every patch. So does the paper's plan, which is ordered.
        keeps_all = drafts[0].own is not None or planned.levels[0].ordered
        pruners = [
            Pruner(task.shown, draft.values) for task, draft in zip(samples, drafts, strict=True) if not keeps_all
        ]
        kept = []
        for whole in planned.levels:
            level = whole if keeps_all else pruned(whole, pruners)
            dropped = replace(whole, patches=tuple(set(whole.patches).difference(level.patches)))
            self.spending.drop(replace(planned, levels=(dropped,)), frames)
            if not level.patches:
                continue
            kept.append(level)
            plans = [replace(task.plan.patches, levels=(level,)) for task in samples]
            for index, estimates in enumerate(self._estimates(samples, plans)):
                before = drafts[index]
                drafts[index] = merge(samples[index].shown, estimates, self.networks.merger, before)
                if pruners and whole is not planned.levels[-1]:
                    pruners[index].note_change(level, before.values, drafts[index].values)
        return tuple(kept), [task._replace(merged=draft) for task, draft in zip(samples, drafts, strict=True)]

    def _estimates(self, samples: list[Task], plans: list[Plan]) -> list[Estimates]:
        views = [(task.shown, plan) for task, plan in zip(samples, plans, strict=True)]
        return estimate_together(views, self.backend, self.spending.advance)
