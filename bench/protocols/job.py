"""What the stages that fit and score a task model are told."""

from dataclasses import dataclass
from typing import Any

from bench.config.settings_files import validate
from bench.protocols import load_protocol
from bench.protocols.protocol import Protocol
from bench_datasets.dataset import DatasetInfo


@dataclass(frozen=True)
class TaskJob:
    protocol: str
    settings: dict[str, Any]
    info: DatasetInfo
    seed: int

    def open_protocol(self) -> Protocol[Any]:
        protocol = load_protocol(self.protocol)
        return protocol(validate(protocol.Settings, self.settings, self.protocol), self.info)
