"""Writes a year of order lines for a made-up kitchen shop. No real sale or person is in it."""

import csv
import random
import sys
from datetime import date, timedelta
from pathlib import Path

ORDERS, CUSTOMERS, FIRST_DAY = 6000, 1500, date(2024, 1, 1)

# Each kind of errand has products, with a price and the chance of being bought.
ERRANDS = {
    "espresso": [
        ("Espresso machine", 189.00, 0.18),
        ("Burr grinder", 64.50, 0.30),
        ("Espresso beans", 11.90, 0.80),
        ("Milk jug", 12.00, 0.35),
        ("Espresso cups", 18.00, 0.30),
    ],
    "tea": [
        ("Cast-iron teapot", 42.00, 0.35),
        ("Loose green tea", 8.50, 0.75),
        ("Tea strainer", 4.20, 0.45),
        ("Stoneware mug", 9.50, 0.50),
    ],
    "baking": [
        ("Stand mixer", 229.00, 0.06),
        ("Cake tin", 14.00, 0.60),
        ("Mixing bowl", 16.50, 0.50),
        ("Baking paper", 3.10, 0.65),
        ("Kitchen scales", 21.00, 0.30),
    ],
    "pasta": [
        ("Pasta maker", 54.00, 0.35),
        ("Durum flour", 3.80, 0.80),
        ("Drying rack", 17.00, 0.35),
        ("Olive oil", 12.40, 0.50),
    ],
    "picnic": [
        ("Picnic basket", 48.00, 0.50),
        ("Wool blanket", 36.00, 0.50),
        ("Vacuum flask", 24.00, 0.45),
    ],
    "winter": [
        ("Fondue set", 58.00, 0.50),
        ("Mulling spices", 4.90, 0.70),
        ("Punch glasses", 22.00, 0.45),
    ],
}
PRODUCTS = [product for products in ERRANDS.values() for product in products]
CODES = {name: f"K{101 + number}" for number, (name, _, _) in enumerate(PRODUCTS)} | {
    "Postage": "POST"
}


def basket(rng: random.Random, year_share: float) -> dict[str, float]:
    summer = max(0.02, 1 - 5 * abs(year_share - 0.5))
    winter = max(0.02, 6 * (year_share - 0.75))
    (errand,) = rng.choices(list(ERRANDS.values()), [1, 1, 1, 0.6, 1.5 * summer, winter])
    bought = {name: price for name, price, chance in errand if rng.random() < chance}
    bought |= {
        name: price
        for name, price, _ in rng.sample(PRODUCTS, rng.choice([0, 0, 1, 2]))
        if price < 30
    }
    return bought | ({"Postage": 4.95} if bought and rng.random() < 0.4 else {})


def write_shop(path: Path) -> None:
    rng = random.Random(2024)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as stream:
        lines = csv.writer(stream)
        lines.writerow(["Order", "Date", "Customer", "SKU", "Product", "Quantity", "Price"])
        for order in range(ORDERS):
            day, customer = (
                FIRST_DAY + timedelta(order * 364 // ORDERS),
                f"C{rng.randrange(CUSTOMERS)}",
            )
            for name, price in basket(rng, order / ORDERS).items():
                quantity = rng.choice([1, 1, 2, 3]) if price < 15 and name != "Postage" else 1
                lines.writerow(
                    [10001 + order, day, customer, CODES[name], name, quantity, f"{price:.2f}"]
                )


if __name__ == "__main__":
    target = Path(sys.argv[1] if len(sys.argv) > 1 else "shop.csv")
    write_shop(target)
    print(f"Wrote {target}: generated orders of a made-up shop.")
