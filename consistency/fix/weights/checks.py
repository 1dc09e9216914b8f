"""Whether a recipe fits a task. This is known before a model loads."""

from consistency.errors import ConsistencyError
from consistency.fix.tasks import Task, part_of
from consistency.fix.weights import processes
from consistency.fix.weights.plans import batch_size
from consistency.fix.weights.recipe import Recipe
from consistency.fix.weights.rewards.remedies import choose_rewards


def check_recipe(task: Task, recipe: Recipe) -> None:
    suite = task.suite
    for strategy in recipe.strategies.values():  # it refuses a reward that does not fit
        choose_rewards(strategy, (), suite)
    schedule = recipe.schedule(suite.sampling.max_tokens)
    replies = batch_size(part_of(suite, task.split.training).groups, schedule) * schedule.generations
    if replies % processes.count():
        raise ConsistencyError(
            f"A batch of `{suite.name}` has {replies} replies, which {processes.count()} processes cannot share "
            f"evenly. Set `generations` to a multiple of {processes.count()}."
        )
