"""Keep the best weights that a run meets, as the pocket algorithm does."""

lazy import numpy

from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.training.evaluators import FloatEvaluator, Numbers


class BestWeights:
    """Ranks weights on the training rows, in floats: by the rows whose class is wrong, then by the squared errors."""

    def __init__(self, problem: NetworkProblem) -> None:
        self.problem, self.evaluator = problem, FloatEvaluator(problem.predictor, problem.data)
        assert problem.data.targets is not None
        self.targets = numpy.array(problem.data.targets.to_floats())
        self.midpoint = float(sum(problem.levels) / 2) if problem.classes else None
        self.is_one_hot = problem.is_one_hot and not problem.predictor.is_threshold_layer
        self.epoch, self.cost = 0, (numpy.inf, numpy.inf)
        self.numbers: Numbers = {}

    def _measure_cost(self, numbers: Numbers) -> tuple[float, float]:
        outputs = self.evaluator.predict_outputs(self.evaluator.encode_parameters(numbers))
        if self.is_one_hot:
            wrong_count = (outputs.argmax(1) != self.targets.argmax(1)).sum()
        elif self.midpoint is not None:
            wrong_count = ((outputs > self.midpoint) != (self.targets > self.midpoint)).any(1).sum()
        else:
            wrong_count = 0
        return wrong_count, ((outputs - self.targets) ** 2).sum()

    def add_candidate(self, epoch: int, numbers: Numbers) -> None:
        """Keep `numbers` unless earlier ones were better."""
        if not (cost := self._measure_cost(numbers)) > self.cost:
            self.epoch, self.cost, self.numbers = epoch, cost, numbers
