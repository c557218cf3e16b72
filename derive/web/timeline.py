"""Random access to the steps of a run, including those past `worked_steps`."""

from derive import limits
from derive.api import Solution
from derive.engine.arithmetic import create_arithmetic
from derive.engine.interpreter import Step, StepInterpreter, UndefinedValueError


class Timeline:
    """Executes the steps that the solution did not keep, as far as they are requested."""

    def __init__(self, solution: Solution) -> None:
        self.solution, trace = solution, solution.result.trace
        self._worked_steps, self._executed_steps = trace.steps, list[Step]()
        self._plans = solution.family.plan_steps(solution.problem)
        self._interpreter = StepInterpreter(solution.problem.create_arithmetic())
        self.step_count = trace.step_count
        if self.step_count > len(trace.steps):
            line_count = max(len(self.get_step(0).plan.program.equations), 1)
            self.step_count = min(self.step_count, max(limits.WORKED_LINES // line_count, len(trace.steps), 1))

    def _switch_arithmetic(self) -> None:
        """Continue in the arithmetic that the run used after its worked steps."""
        arithmetic = create_arithmetic(self.solution.result.unworked_arithmetic, self.solution.problem.decimals)
        values = self._interpreter.values
        if arithmetic.number_type is not self._interpreter.arithmetic.number_type:
            values = {ref: arithmetic.create_given_value(value.number) for ref, value in values.items()}
        self._interpreter = StepInterpreter(arithmetic, values)

    def get_step(self, index: int) -> Step:
        """Return the step `index`, or the last one that can be computed."""
        steps = self._executed_steps
        if index < len(self._worked_steps):
            return self._worked_steps[index]
        try:
            while len(steps) <= min(index, self.step_count - 1):
                plan = self._plans.send(steps[-1].after) if steps else next(self._plans)
                if len(steps) == len(self._worked_steps):
                    self._switch_arithmetic()
                steps.append(self._interpreter.execute_step(plan))
        except StopIteration, OverflowError, UndefinedValueError:
            self.step_count = len(steps)
        return steps[min(index, len(steps) - 1)]

    def find_epoch_start(self, epoch: int) -> int:
        """Return the index of the first step of `epoch`, or of the last step if the run is shorter."""
        indices = (i for i in range(self.step_count) if self.get_step(i).plan.position.get("epoch", 0) >= epoch)
        return next(indices, self.step_count - 1)
