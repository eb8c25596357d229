"""Translation methods: the interface, the registry, and one file a method."""

from methods.interface import Context, Declaration, Method
from methods.registry import register
from methods.training import Adam, Losses, Outputs, Phase, Pool, Schedule, Step, Update

__all__ = [
    "Adam",
    "Context",
    "Declaration",
    "Losses",
    "Method",
    "Outputs",
    "Phase",
    "Pool",
    "Schedule",
    "Step",
    "Update",
    "register",
]
