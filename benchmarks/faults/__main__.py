import argparse
import asyncio
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks import faults, serving
from benchmarks.faults import checking, kinds
from benchmarks.faults.forking import zygote
from benchmarks.faults.rig import STORES, Release, Rig

ROUND = 200
RELEASED_MODEL = Path(__file__).parents[2] / "tests/library/stream/stored/1/model"


class Campaign:
    def __init__(self, options, folder, releases):
        self.struck, self.outcomes = defaultdict(Counter), defaultdict(Counter)
        self.complaints = []
        self._options, self._folder, self._releases = options, folder, releases

    async def run(self):
        rigs = self._options.rigs
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * rigs))
        rounds = enumerate(range(self._options.faults, 0, -ROUND))

        async def take_rounds():
            for number, left in rounds:
                await self._round(number, min(left, ROUND))

        await asyncio.gather(*(take_rounds() for _ in range(rigs)))

    async def _round(self, number, count):
        stores, folder = self._options.stores, self._folder / str(number)
        store = stores[number % len(stores)]
        rig = Rig(store, folder, self._releases, f"{self._options.seed} {number}")
        try:
            with ExitStack() as stack:
                await asyncio.to_thread(stack.enter_context, rig.processes())
                await rig.run(kinds.plan(store, count, rig.rng, upgraded=len(self._releases) > 1))
            self.outcomes[store] += await asyncio.to_thread(checking.check, rig)
        except Exception as error:  # the other rounds go on
            rig.complain(f"the round broke off: {error!r}")
        self.struck[store] += rig.struck
        self.complaints += rig.complaints
        print(f"round {number}, {store}: {rig.struck.total()} faults", file=sys.stderr)
        if rig.complaints:
            print(*rig.complaints, f"its logs are in {folder}", sep="\n", file=sys.stderr)
        else:
            shutil.rmtree(folder)

    def report(self):
        stores = self._options.stores
        rule = f"\n|---|{'---|' * len(stores)}"

        def row(name, counts):
            print(f"| {name} | {' | '.join(f'{count:,}' if count else '' for count in counts)} |")

        print(f"| Fault | {' | '.join(stores)} |{rule}")
        for fault in kinds.KINDS:
            row(fault.strike.__doc__, (self.struck[store][fault] for store in stores))
        print(f"\n| Outcome | {' | '.join(stores)} |{rule}")
        for outcome in sorted(sum(self.outcomes.values(), Counter())):
            row(outcome, (self.outcomes[store][outcome] for store in stores))
        total = sum(counts.total() for counts in self.struck.values())
        print("", *self.complaints, f"{total} faults, {len(self.complaints)} failures", sep="\n")


def main():
    parser = argparse.ArgumentParser(description=faults.__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--rigs", type=int, default=len(STORES), help="rounds at a time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stores", nargs="+", choices=STORES, default=STORES)
    parser.add_argument("--release", type=Path)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="motionwire-faults-"))
    models = [folder / "first", folder / "second"]
    for seed, path in enumerate(models):
        serving.stream_model(seed).save(path)
    with ExitStack() as stack:
        releases = [Release(stack.enter_context(zygote(models[0])), models)]
        if options.release:
            earlier = stack.enter_context(zygote(RELEASED_MODEL, options.release))
            releases.insert(0, Release(earlier, [RELEASED_MODEL]))
        campaign = Campaign(options, folder, releases)
        with suppress(KeyboardInterrupt):  # the rounds that are over are still reported
            asyncio.run(campaign.run())
    campaign.report()
    if campaign.complaints:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
