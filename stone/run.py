"""The command line: ``python -m stone.run dataset=pubmed model.K=5``."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stone.errors import StoneError
from stone.pipeline.job import Job
from stone.runtime.progress import log
from stone.settings import config_folder

_KEYS = {"dataset", "model", "eval", "seed", "threads", "device", "load", "out"}
_PATHS = ("out", "load", "dataset.edges", "dataset.features", "dataset.labels")


# Hydra makes its run folder before the job starts, even when nothing will be written there.
OmegaConf.register_new_resolver(
    "run_folder",
    lambda out, dated: dated if out is None and _is_first_rank() else ".",
    replace=True,
)


@hydra.main(config_path=str(config_folder()), config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    with _errors_as_one_line():
        if (folder := Path(HydraConfig.get().runtime.output_dir)) != Path.cwd():
            with suppress(OSError):  # it comes back with the results, and a failure leaves none
                folder.rmdir()
        job = _job(config)
        job.check()

        from stone.pipeline import (  # slow to import, so only once the settings are right
            results,
            stages,
        )

        if outcome := stages.run(job):
            print(f"\n{results.summary(outcome.analysis, outcome.metrics)}\nResults: {job.out}")


def _job(config: DictConfig) -> Job:
    values: Any = OmegaConf.to_container(config, resolve=True)
    if odd := sorted(set(values) ^ _KEYS):
        fault = "there is no setting" if odd[0] in values else "you cannot remove the setting"
        raise StoneError(f"{fault} {odd[0]}; see --help")
    run = HydraConfig.get()
    typed = dict(override.lstrip("+~").partition("=")[::2] for override in run.overrides.task)
    for key in _PATHS:
        group, _, name = key.rpartition(".")
        holder = values[group] if group else values
        if holder.get(name) == "":
            raise StoneError(f"{key} is empty; give a path, or leave it out")
        if not isinstance(holder.get(name), str | None):  # Hydra reads 2024.10 as 2024.1
            holder[name] = typed.get(key, str(holder[name]))
    if values["out"] is None:
        values["out"] = run.runtime.output_dir
    elif run.mode == RunMode.MULTIRUN:
        if run.job.num == 0 and Path(values["out"], "1").exists():
            raise StoneError(
                f"{values['out']} holds an earlier sweep; remove it or set another out"
            )
        values["out"] = str(Path(values["out"], run.sweep.subdir))
    return Job(**values, model_name=run.runtime.choices["model"], given=frozenset(typed))


def _is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def _errors_as_one_line() -> Iterator[None]:
    """Turn whatever a user can put right into a message and an exit status."""
    try:
        yield
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        os._exit(130)  # without waiting for worker threads
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(f"error: {_hydra_message(error)}")
    except (StoneError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; lower model.dim, or use model=roles or a larger machine")


def _hydra_message(error: Exception) -> str:
    first = str(error).partition("\n")[0].rstrip(".")
    if isinstance(error, OverrideParseException):
        key, _, value = error.override.partition("=")
        return f"cannot parse {error.override}; quote the value twice, as in \"{key}='{value}'\""
    if isinstance(error, MissingConfigException) and error.options:
        return f"{first.partition(': ')[2]}; choose from {', '.join(error.options)}"
    if first.startswith("Could not override"):
        return f"{first}: this dataset and model have no such setting; see --help"
    return first


if __name__ == "__main__":
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise, where it would print a traceback
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO if _is_first_rank() else logging.ERROR)
    log.propagate = False
    with _errors_as_one_line():
        try:
            main()
        except ValueError as error:
            if not str(error).startswith("Config group override"):  # Hydra's, for model=null
                raise
            raise StoneError("dataset and model each take a name; see --help") from error
