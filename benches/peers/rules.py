"""The terms that everyone runs under. `NAME=VALUE` arguments change them, as in `src/rules.rs`."""

from dataclasses import dataclass


@dataclass
class Rules:
    workers: int = 2
    batch: int = 32
    cache_mib: int = 256
    cold: int = 0  # 1 puts the timed pass first, before anything has filled the page cache

    @property
    def worker_cache_bytes(self) -> int:
        return (self.cache_mib << 20) // self.workers

    def change(self, arguments: list[str]) -> None:
        for name, value in (argument.split("=") for argument in arguments):
            if name not in vars(self):
                raise SystemExit(f"there is no rule {name!r}")
            setattr(self, name, int(value))


RULES = Rules()
