"""Write may.csv and june.csv: two months of payments in an invented town, for docs/tutorial.md.

People earn wages, pay rent, shop and repay friends. Two schemes hide among them. Collectors take
many mid-sized payments and forward the sum abroad, and carousels send one large sum in a circle.
In June, some people move in or away, and a few are recruited as collectors.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

Payment = tuple[str, str, float]  # payer, payee, amount

random = np.random.default_rng(2026)


def accounts(kind: str, count: int) -> list[str]:
    return [f"{kind}-{number}" for number in range(1, count + 1)]


def pick(names: list[str], count: int) -> list[str]:
    """Draw with repeats. The earlier in the list, the larger the business."""
    sizes = 1 / (np.arange(len(names)) + 5)
    return random.choice(names, count, p=sizes / sizes.sum()).tolist()


PEOPLE, SHOPS = accounts("person", 4000), accounts("shop", 150)
EMPLOYERS, LANDLORDS = accounts("employer", 60), accounts("landlord", 50)
COLLECTORS, CAROUSELS = accounts("collector", 6), np.reshape(accounts("carousel", 12), (3, 4))
RECRUITS = ["person-404", "person-1234", "person-2020", "person-3141"]

HABITS = pd.DataFrame(
    {
        "employer": pick(EMPLOYERS, len(PEOPLE)),
        "wage": random.lognormal(np.log(2600), 0.3, len(PEOPLE)),
        "landlord": pick(LANDLORDS, len(PEOPLE)),
        "rents": random.random(len(PEOPLE)) < 0.4,
        "shops": [pick(SHOPS, random.integers(4, 11)) for _ in PEOPLE],
        "friend": random.permutation(PEOPLE),
    },
    index=PEOPLE,
)


def daily_life(residents: list[str]) -> Iterator[Payment]:
    here = set(residents)
    for person, employer, wage, landlord, rents, shops, friend in HABITS.loc[
        residents
    ].itertuples():
        yield employer, person, wage
        if rents:
            yield person, landlord, round(0.3 * wage, -1)
        for shop in random.choice(shops, random.integers(8, 20)):
            yield person, shop, random.gamma(3, 12) + 2
        if friend in here and friend != person and random.random() < 0.15:
            yield person, friend, random.integers(2, 16) * 5


def schemes(residents: list[str], collectors: list[str]) -> Iterator[Payment]:
    others = [person for person in residents if person not in collectors]
    for collector in collectors:
        victims = random.choice(others, random.integers(18, 30), replace=False)
        amounts = random.integers(30, 60, len(victims)) * 10
        yield from zip(victims, [collector] * len(victims), amounts, strict=True)
        yield collector, "abroad-1", 0.95 * amounts.sum()
    for circle in CAROUSELS:
        amount = random.integers(150, 250) * 100
        for payer, payee in zip(circle, np.roll(circle, -1), strict=True):
            yield payer, payee, amount - random.integers(200)


def write_month(name: str, start: str, residents: list[str], collectors: list[str]) -> None:
    rows = [*daily_life(residents), *schemes(residents, collectors)]
    table = pd.DataFrame(rows, columns=["payer", "payee", "amount"])
    days = pd.to_timedelta(random.integers(30, size=len(table)), unit="D")
    table.insert(0, "date", pd.Timestamp(start) + days)
    table = table.sample(frac=1, random_state=0).sort_values("date", kind="stable")
    table.to_csv(name, index=False, float_format="%.2f")
    print(f"{name}: {len(table):,} payments")


if __name__ == "__main__":
    write_month("may.csv", "2026-05-01", PEOPLE[:-50], COLLECTORS)
    write_month("june.csv", "2026-06-01", PEOPLE[30:], COLLECTORS + RECRUITS)
    print("Recruited in June:", ", ".join(RECRUITS))
