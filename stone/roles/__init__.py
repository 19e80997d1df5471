"""Structural roles: words, the topic model's estimator, the structural embedding, descriptions."""

from stone.roles.analysis import NO_ROLE, Analysis, Roles
from stone.roles.model import StructuralTopics
from stone.roles.questions import Explanation

__all__ = ["NO_ROLE", "Analysis", "Explanation", "Roles", "StructuralTopics"]
