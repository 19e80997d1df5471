"""The command line: ``python -m stone.run dataset=pubmed model.K=5``."""

import atexit
import gc
import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from threading import Event
from typing import Any

import hydra
from hydra.conf import HydraConf, JobConf, RunDir
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stone.errors import StoneError
from stone.pipeline.job import DATA_FILES, Job
from stone.pipeline.keys import as_keys, literal
from stone.runtime.progress import log
from stone.settings import config_folder

_KEYS = {key.name for key in fields(Job)} - {"model_name", "given"}
_PATHS = ("out", "load", "since", *(f"dataset.{key}" for key in DATA_FILES))
_FOLDER_OPTIONS = ("--config-path", "-cp", "--config-dir", "-cd")
_GROUPS_IN_FULL = (
    "a config file gives dataset and model in full; change their keys, as in model.K=5"
)
_LIST_ITEM = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]*?))\s*(?:,|$)""")


@hydra.main(config_path=str(config_folder()), config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    with _errors_as_one_line():
        if (folder := Path(HydraConfig.get().runtime.output_dir)) != Path.cwd():
            with suppress(OSError):  # it comes back with the results, and a failure leaves none
                folder.rmdir()
        job = _job(config)
        job.check()

        with _without_collections():  # slow to import, so only once the settings are right
            if not job.model_folder:
                job.estimator()
            from stone.pipeline import stages

        if outcome := stages.run(job):
            print(f"\n{outcome.summary}\nResults: {job.out}")


def _job(config: DictConfig) -> Job:
    values: Any = OmegaConf.to_container(config, resolve=True)
    run = HydraConfig.get()
    typed = dict(override.lstrip("+~").partition("=")[::2] for override in run.overrides.task)
    if unknown := sorted(set(values) - _KEYS):
        raise StoneError(f"there is no setting {unknown[0]}; see --help")
    if removed := sorted(_KEYS.intersection(typed) - set(values)):
        raise StoneError(f"you cannot remove the setting {removed[0]}; see --help")
    if not all(isinstance(values.get(group), dict) for group in ("dataset", "model")):
        raise StoneError(_GROUPS_IN_FULL)
    for key in _PATHS:
        group, _, name = key.rpartition(".")
        holder = values[group] if group else values
        if holder.get(name) == "":
            raise StoneError(f"{key} is empty; give a path, or leave it out")
        if isinstance(holder.get(name), list) and name == "edges":
            continue
        if not isinstance(holder.get(name), str | None):  # Hydra reads 2024.10 as 2024.1
            holder[name] = typed.get(key, str(holder[name]))
    if (nodes := values.get("nodes")) is not None:
        values["nodes"] = list(map(str, nodes if isinstance(nodes, list) else [nodes]))
    values["out"] = _out_folder(values.get("out"), run)
    if "model" in run.runtime.choices:
        return Job(**values, model_name=run.runtime.choices["model"], given=frozenset(typed))
    # A run's own config.yaml has already settled whether `since` lends its model.
    settled = {"load"} if values.get("since") and "since" not in typed else set()
    return Job(
        **values, model_name=f"{run.job.config_name}.yaml", given=frozenset({*typed, *settled})
    )


def _out_folder(out: str | None, run: HydraConf) -> str:
    if out is None:
        return run.runtime.output_dir
    if run.mode != RunMode.MULTIRUN:
        return out
    if run.job.num == 0 and Path(out, "1").expanduser().exists():
        raise StoneError(f"{out} holds an earlier sweep; remove it or set another out")
    return str(Path(out, run.sweep.subdir))


def _for_hydra(arguments: list[str]) -> Iterator[str]:
    """Reword the arguments that Hydra would take in another sense than the user's."""
    remaining = iter(arguments)
    for argument in remaining:
        key, equals, value = argument.partition("=")
        if key in _FOLDER_OPTIONS:
            # Hydra looks for a path beside this file, and prefers our config.yaml to a folder's.
            value = value if equals else next(remaining, "")
            is_run = Path(value, "config.yaml").is_file()
            yield f"--config-path={Path(value).resolve()}" if is_run else f"{key}={value}"
        elif (key.lstrip("+") == "nodes" and value not in ("", "null")) or (
            key == "dataset.edges" and re.fullmatch(r"\[[^][]*\]", value)
        ):
            yield f"{key}={_list_of_text(value)}"
        elif (key in _PATHS or key.startswith("dataset.")) and value and not _parses(argument):
            is_sweep = {"-m", "--multirun"} & set(arguments)
            yield f"{key}={','.join(map(_quoted, value.split(',') if is_sweep else [value]))}"
        else:
            yield argument


def _parses(override: str) -> bool:
    """Hydra's grammar has no place for the accents and brackets of ordinary file names."""
    try:
        OverridesParser.create().parse_override(override)
    except HydraException:
        return False
    return True


def _list_of_text(typed: str) -> str:
    """Quote each item, or Hydra would read 1e5 and 1.50 as numbers and refuse Zoë."""
    inner = typed[1:-1] if typed[0] + typed[-1] == "[]" else typed
    items = filter(None, map("".join, _LIST_ITEM.findall(inner)))
    return f"[{','.join(map(_quoted, items))}]"


def _quoted(text: str) -> str:
    return QuotedString(literal(text), Quote.single).with_quotes()


def _set_up_hydra() -> None:
    """Set here, and not in conf/, so that it also holds when a run's own config.yaml is run."""
    # Hydra makes its run folder before the job starts, even when nothing will be written there.
    OmegaConf.register_new_resolver(
        "run_folder", lambda out, dated: dated if out is None and _is_first_rank() else "."
    )
    settings = HydraConf(
        run=RunDir(
            "${run_folder:${oc.select:out,null},outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}}"
        ),
        job=JobConf(chdir=False),
        output_subdir=None,  # the resolved config is written with the results
    )
    settings.defaults[settings.defaults.index({"job_logging": "default"})] = {"job_logging": "none"}
    ConfigStore.instance().store(group="hydra", name="config", node=settings, provider="hydra")


def _set_up_log() -> None:
    class Keyed(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return as_keys(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(Keyed())
    log.addHandler(handler)
    log.setLevel(logging.INFO if _is_first_rank() else logging.ERROR)
    log.propagate = False


@contextmanager
def _without_collections() -> Iterator[None]:
    """Nearly all that imports make lives on, so searching it for garbage is waste."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _leave_at_once(succeeded: Event) -> None:
    """Taking torch and the rest apart, object by object, would add a tenth to a short run."""
    if succeeded.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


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
        sys.exit(f"error: {as_keys(str(error))}")
    except MemoryError:
        sys.exit("error: out of memory; lower model.dim, or use model=roles or a larger machine")


def _hydra_message(error: Exception) -> str:
    first = str(error).partition("\n")[0].rstrip(".")
    if isinstance(error, OverrideParseException):
        key, equals, value = error.override.partition("=")
        if not equals:
            return (
                f"{key} is not a setting: write key=value, as in dataset=file dataset.edges=PATH, "
                "or repeat a run with --config-dir FOLDER"
            )
        return f"cannot parse {error.override}; quote the value twice, as in \"{key}='{value}'\""
    if isinstance(error, MissingConfigException) and error.options:
        return f"{first.partition(': ')[2]}; choose from {', '.join(error.options)}"
    if "No match in the defaults list" in first:
        return _GROUPS_IN_FULL
    if first.startswith("Could not override"):
        return f"{first}: this dataset and model have no such setting; see --help"
    return first


if __name__ == "__main__":
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise, where it would print a traceback
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    atexit.register(_leave_at_once, succeeded := Event())  # after the libraries' own handlers
    _set_up_log()
    _set_up_hydra()
    sys.argv[1:] = _for_hydra(sys.argv[1:])
    with _errors_as_one_line():
        try:
            main()
        except ValueError as error:
            if not str(error).startswith("Config group override"):  # Hydra's, for model=null
                raise
            raise StoneError("dataset and model each take a name; see --help") from error
    succeeded.set()
