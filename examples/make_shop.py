"""Writes a year of order lines for a made-up kitchen shop. No real sale or person is in it."""

import csv
import random
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple


class Product(NamedTuple):
    name: str
    price: float
    chance: float  # Of being bought, on its errand.


SEED = 2024
ORDERS = 6000
FIRST_ORDER_ID = 10001
CUSTOMERS = 1500
COUNTRIES = ["France", "Germany", "Ireland", "Italy"]
FIRST_DAY = date(2024, 1, 1)
DAYS = 364

# Each order is for one kind of errand.
ERRANDS = {
    "espresso": [
        Product("Espresso machine", 189.00, 0.18),
        Product("Burr grinder", 64.50, 0.30),
        Product("Espresso beans", 11.90, 0.80),
        Product("Milk jug", 12.00, 0.35),
        Product("Espresso cups", 18.00, 0.30),
    ],
    "tea": [
        Product("Cast-iron teapot", 42.00, 0.35),
        Product("Loose green tea", 8.50, 0.75),
        Product("Tea strainer", 4.20, 0.45),
        Product("Stoneware mug", 9.50, 0.50),
    ],
    "baking": [
        Product("Stand mixer", 229.00, 0.06),
        Product("Cake tin", 14.00, 0.60),
        Product("Mixing bowl", 16.50, 0.50),
        Product("Baking paper", 3.10, 0.65),
        Product("Kitchen scales", 21.00, 0.30),
    ],
    "pasta": [
        Product("Pasta maker", 54.00, 0.35),
        Product("Durum flour", 3.80, 0.80),
        Product("Drying rack", 17.00, 0.35),
        Product("Olive oil", 12.40, 0.50),
    ],
    "picnic": [
        Product("Picnic basket", 48.00, 0.50),
        Product("Wool blanket", 36.00, 0.50),
        Product("Vacuum flask", 24.00, 0.45),
    ],
    "winter": [
        Product("Fondue set", 58.00, 0.50),
        Product("Mulling spices", 4.90, 0.70),
        Product("Punch glasses", 22.00, 0.45),
    ],
}
PRODUCTS = [product for products in ERRANDS.values() for product in products]
BEST_SELLER = Product("Chef's knife", 79.00, 0.45)  # Bought on any errand, and so with everything.
POSTAGE = Product("Postage", 4.95, 0.40)

IMPULSE_COUNTS = [0, 0, 1, 2]  # How many products of any errand catch the buyer's eye.
IMPULSE_PRICE = 30  # Only those that cost less are then bought.
BULK_PRICE = 15  # Products that cost less may be bought in these quantities.
BULK_QUANTITIES = [1, 1, 2, 3]

USUAL_MARGIN = 0.35
MARGINS = {"Espresso machine": -0.04, "Stand mixer": -0.12, POSTAGE.name: 0}

CODES = {product: f"K{number}" for number, product in enumerate([*PRODUCTS, BEST_SELLER], 101)}
CODES[POSTAGE] = "POST"
CATEGORIES = {
    product: errand.capitalize() for errand, products in ERRANDS.items() for product in products
}
CATEGORIES[BEST_SELLER] = "Knives"
CATEGORIES[POSTAGE] = "Postage"
SUPPLIES = {
    "Espresso beans",
    "Loose green tea",
    "Baking paper",
    "Durum flour",
    "Olive oil",
    "Mulling spices",
}


def choose_errand(rng: random.Random, year_share: float, country: str) -> str:
    """Picnics peak in the middle of the year, winter in its last quarter, and pasta in Italy."""
    off_season = 0.02
    summer = max(off_season, 1 - 5 * abs(year_share - 0.5))
    winter = max(off_season, 6 * (year_share - 0.75))
    weights = {
        "espresso": 1,
        "tea": 1,
        "baking": 1,
        "pasta": 2.5 if country == "Italy" else 0.3,
        "picnic": 1.5 * summer,
        "winter": winter,
    }
    (errand,) = rng.choices(list(weights), weights=list(weights.values()))
    return errand


def fill_basket(rng: random.Random, errand: str) -> list[Product]:
    """The products of one order, each once. There may be none."""
    basket = [product for product in ERRANDS[errand] if rng.random() < product.chance]
    for product in rng.sample(PRODUCTS, rng.choice(IMPULSE_COUNTS)):
        if product.price < IMPULSE_PRICE and product not in basket:
            basket.append(product)
    if rng.random() < BEST_SELLER.chance:
        basket.append(BEST_SELLER)
    if basket and rng.random() < POSTAGE.chance:
        basket.append(POSTAGE)
    return basket


def order_lines(rng: random.Random) -> Iterator[dict[str, object]]:
    for order in range(ORDERS):
        day = FIRST_DAY + timedelta(days=order * DAYS // ORDERS)
        customer = rng.randrange(CUSTOMERS)
        country = COUNTRIES[customer % len(COUNTRIES)]
        errand = choose_errand(rng, year_share=order / ORDERS, country=country)
        for product in fill_basket(rng, errand):
            sells_in_bulk = product.price < BULK_PRICE and product != POSTAGE
            quantity = rng.choice(BULK_QUANTITIES) if sells_in_bulk else 1
            earnings = quantity * product.price * MARGINS.get(product.name, USUAL_MARGIN)
            yield {
                "Order": FIRST_ORDER_ID + order,
                "Date": day,
                "Customer": f"C{customer}",
                "Country": country,
                "SKU": CODES[product],
                "Product": product.name,
                "Category": CATEGORIES[product],
                "Kind": "Supply" if product.name in SUPPLIES else "Equipment",
                "Quantity": quantity,
                "Price": f"{product.price:.2f}",
                "Earnings": f"{earnings:.2f}",
            }


def write_shop(path: Path) -> None:
    lines = list(order_lines(random.Random(SEED)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, fieldnames=list(lines[0]))
        writer.writeheader()
        writer.writerows(lines)


if __name__ == "__main__":
    target = Path(sys.argv[1] if len(sys.argv) > 1 else "shop.csv")
    write_shop(target)
    print(f"Wrote {target}: generated orders of a made-up shop.")
