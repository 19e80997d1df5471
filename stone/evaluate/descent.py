"""L-BFGS whose first guess at the curvature may change at every step, as scipy's cannot."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count
from typing import Protocol

import numpy as np

from stone.runtime.progress import tracked

_MEMORY, _MOST_STEPS, _MOST_TRIES = 10, 1000, 12
_REFRESH = 3  # steps between looks at the curvature, which double a step's cost
_LEVELS = 50  # the gradient shrinks at a steady rate, so its levels tell the time left

Solve = Callable[[np.ndarray], np.ndarray]


class Problem(Protocol):
    def evaluate(self, point: np.ndarray, refresh: bool) -> tuple[float, np.ndarray]:
        """The loss and its gradient. With ``refresh``, also estimate the curvature here."""

    def solver(self, gradient: np.ndarray) -> Solve:
        """Divides by the latest estimate of the curvature."""


def minimise(problem: Problem, point: np.ndarray, tolerance: float) -> np.ndarray:
    """Descend until the squared gradient, over the curvature, is below ``tolerance``."""
    steps = _steps(problem, point)
    point, size = next(steps)
    for level in tracked(np.geomspace(max(size, tolerance), tolerance, _LEVELS), "classifier"):
        while size > level:
            point, size = next(steps, (point, 0))
    return point


def _steps(problem: Problem, point: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    loss, gradient = problem.evaluate(point, refresh=False)
    for number in range(1, _MOST_STEPS):
        solve = problem.solver(gradient)
        yield point, float(np.vdot(gradient, solve(gradient)))
        move = _direction(-gradient, history, solve)
        for tries in count():
            slope = float(np.vdot(gradient, move))
            if slope >= 0 or tries == _MOST_TRIES:
                return  # rounding hides any further gain
            lower, after = problem.evaluate(point + move, refresh=number % _REFRESH == 2)
            if lower < loss + 1e-4 * slope:
                break
            move *= min(0.5, max(0.1, slope / (2 * (loss + slope - lower))))  # a parabola's lowest
        change = after - gradient
        if (bend := float(np.vdot(move, change))) > 0:
            history.append((move, change, bend))
        point, loss, gradient = point + move, lower, after


def _direction(move: np.ndarray, history: deque, solve: Solve) -> np.ndarray:
    """The two-loop recursion, over each earlier step and its change in the gradient."""
    shares = []
    for step, change, bend in reversed(history):
        shares.append(np.vdot(step, move) / bend)
        move -= shares[-1] * change
    move = solve(move)
    if history:
        _, change, bend = history[-1]
        move *= bend / np.vdot(change, solve(change))
    for (step, change, bend), share in zip(history, reversed(shares), strict=True):
        move += (share - np.vdot(change, move) / bend) * step
    return move
