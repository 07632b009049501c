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
BEST_SELLER = ("Chef's knife", 79.00, 0.45)  # Bought on any errand, and so with everything.
CODES = {name: f"K{101 + at}" for at, (name, _, _) in enumerate([*PRODUCTS, BEST_SELLER])}
CODES["Postage"] = "POST"
CATEGORIES = {name: errand.capitalize() for errand, own in ERRANDS.items() for name, _, _ in own}
CATEGORIES |= {BEST_SELLER[0]: "Knives", "Postage": "Postage"}
MARGINS, USUAL_MARGIN = {"Espresso machine": -0.04, "Stand mixer": -0.12, "Postage": 0}, 0.35
HEADER = "Order Date Customer Country SKU Product Category Quantity Price Earnings"


def basket(rng: random.Random, year_share: float, country: str) -> dict[str, float]:
    summer = max(0.02, 1 - 5 * abs(year_share - 0.5))
    winter = max(0.02, 6 * (year_share - 0.75))
    pasta = 2.5 if country == "Italy" else 0.3
    (errand,) = rng.choices(list(ERRANDS.values()), [1, 1, 1, pasta, 1.5 * summer, winter])
    bought = {name: price for name, price, chance in errand if rng.random() < chance}
    bought |= {
        name: price
        for name, price, _ in rng.sample(PRODUCTS, rng.choice([0, 0, 1, 2]))
        if price < 30
    }
    name, price, chance = BEST_SELLER
    bought |= {name: price} if rng.random() < chance else {}
    return bought | ({"Postage": 4.95} if bought and rng.random() < 0.4 else {})


def write_shop(path: Path) -> None:
    rng = random.Random(2024)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as stream:
        lines = csv.writer(stream)
        lines.writerow(HEADER.split())
        for order in range(ORDERS):
            day, customer = FIRST_DAY + timedelta(order * 364 // ORDERS), rng.randrange(CUSTOMERS)
            country = ["France", "Germany", "Ireland", "Italy"][customer % 4]
            for name, price in basket(rng, order / ORDERS, country).items():
                quantity = rng.choice([1, 1, 2, 3]) if price < 15 and name != "Postage" else 1
                earnings = quantity * price * MARGINS.get(name, USUAL_MARGIN)
                about = [10001 + order, day, f"C{customer}", country, CODES[name], name]
                lines.writerow(
                    [*about, CATEGORIES[name], quantity, f"{price:.2f}", f"{earnings:.2f}"]
                )


if __name__ == "__main__":
    target = Path(sys.argv[1] if len(sys.argv) > 1 else "shop.csv")
    write_shop(target)
    print(f"Wrote {target}: generated orders of a made-up shop.")
