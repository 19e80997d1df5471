"""Regenerate the measured tables and figures in docs/. Finished runs are cached, so it resumes."""

import argparse
import re
import shutil
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hydra.errors import HydraException

from bench import payments, quality, roles, rules
from bench.paper import figures, tables
from bench.runs import CACHE, ROOT, Run, Runner
from bench.tables import with_published
from stone import StoneError, load_dataset

SEEDS = [11, 12, 13]  # no setting was chosen on these
# These install rival tools or take minutes at any size, so quick mode leaves them out.
NOT_QUICK = ("walks", "topics", "graphrole", "cleora")


def sections(runner: Runner, folder: Path) -> dict[str, Callable[[], str]]:
    from bench.speed import (
        everywhere,
        formats,
        overheads,
        peers,
        position,
        questions,
        reading,
        scale,
        walks,
    )

    def figure(number: int) -> Callable[[], str]:
        return partial(getattr(figures, f"figure_{number}"), runner, folder)

    sets = quality.with_own_graph(runner, "cora", "aminer", "citeseer", "pubmed", "ppi")
    return {
        # The timed sections come first: only they need the machine to themselves.
        "walks": walks.table,
        "topics": peers.topic_models,
        "graphrole": peers.graphrole,
        "cleora": partial(position.table, runner.seeds[0]),
        "reading": partial(reading.table, runner.quick),
        "formats": partial(formats.table, runner.quick),
        "questions": partial(questions.table, runner.quick),
        "scale": partial(scale.table, runner.quick),
        "largest": partial(scale.largest, runner.quick),
        "batches": partial(scale.batches_and_ranks, runner.quick),
        "everywhere": partial(everywhere.table, runner.quick),
        "overheads": partial(overheads.table, runner.quick),
        "figure7": figure(7),
        "table2": partial(tables.table_2, runner),
        **{f"table3_{name}": partial(tables.table_3, runner, name) for name in sets},
        "table4": partial(tables.table_4, runner),
        "table5": partial(tables.table_5, runner),
        "links": partial(tables.held_out_links, runner),
        **{f"figure{number}": figure(number) for number in (4, 5, 6, 8)},
        "departures": partial(quality.departures, runner),
        "obvious": partial(quality.obvious, runner),
        "featureless": partial(quality.featureless, runner),
        "wide_ppi": partial(quality.wide_ppi, runner),
        "public": partial(quality.public_split, runner),
        "role_labels": partial(roles.role_labels, runner),
        "known_roles": partial(roles.known_roles, runner.seeds, runner.quick),
        "steadiness": partial(roles.steadiness, runner.seeds, runner.quick),
        "rules": partial(rules.table, runner.seeds[0], runner.quick),
        "payments": partial(payments.table, runner.seeds),
    }


def publish(folder: Path, name: str, text: str) -> None:
    """Put ``text`` between ``<!-- name -->`` and ``<!-- end -->`` in the page that has them."""
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in folder.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        if marked.search(old):
            page.write_text(marked.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")
            return
    with (folder / "paper.md").open("a", encoding="utf-8") as last:  # a table of the user's graph
        last.write(f"\n## {name}\n\n<!-- {name} -->\n{text}\n<!-- end -->\n")


def regenerate(chosen: dict[str, Callable[[], str]], folder: Path) -> list[str]:
    """Publish each section, and return those that failed: one failure must not cost the rest."""
    failed = []
    for name, section in chosen.items():
        try:
            text = with_published(section(), name, folder)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        else:
            print(f"\n## {name}\n\n{text}", flush=True)
            publish(folder, name, text)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="sections to run; by default, all of them")
    parser.add_argument("--quick", action="store_true", help="small stand-ins; checks the scripts")
    parser.add_argument(
        "--graph",
        nargs="+",
        default=[],
        metavar="dataset.KEY=VALUE",
        help="add a graph of your own",
    )
    parser.add_argument(
        "--models",
        nargs="+",
        default=[],
        help="rerun only these models, such as graphstone; other rows keep their published cells",
    )
    options = parser.parse_args()
    seeds = SEEDS[:1] if options.quick else SEEDS
    runner = Runner(seeds, options.quick, options.graph, options.models)
    folder = ROOT / "docs"
    if options.graph:
        try:
            load_dataset(**runner.config(Run("file", "roles"))["dataset"])
        except (StoneError, HydraException) as error:
            parser.error(f"--graph: {error}")
    if options.quick or options.graph:  # neither belongs in the published pages
        folder = shutil.copytree(folder, CACHE / "docs", dirs_exist_ok=True)
    known = sections(runner, folder)
    if unknown := set(options.names) - set(known):
        parser.error(f"no section is called {min(unknown)}; choose from {', '.join(known)}")
    names = options.names or [n for n in known if not (options.quick and n in NOT_QUICK)]
    if failed := regenerate({name: known[name] for name in names}, folder):
        sys.exit(f"these sections failed, and keep their old text: {', '.join(failed)}")


if __name__ == "__main__":
    main()
