"""The recommender's contract, and its weights and ranking against plain versions."""

import json
import random
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from urllib.request import ProxyHandler, build_opener

import numpy as np
import polars as pl
import pytest
import uvicorn
from conftest import ROOT

import gainset
from gainset import InputError, Recommender
from gainset.recommending import fitting, ranking

STORED = ROOT / "tests" / "stored" / "recommender-version-1.model"
NOISE = [f"thing {number}" for number in range(20)]


def frame_of(orders):
    """Orders are a day, a customer and products. A lamp is worth 90, and all else 5."""
    lines = [
        (order, date(2024, 1, 1) + timedelta(days=day), customer, item, 90 if item == "lamp" else 5)
        for order, (day, customer, items) in enumerate(orders)
        for item in items
    ]
    return pl.DataFrame(lines, ["order", "date", "customer", "item", "value"], orient="row")


def planted_orders():
    rng = random.Random(0)
    orders = []
    for number in range(1500):
        day = number // 5
        customer = f"c{rng.randrange(50)}"
        items = rng.sample(NOISE, 2)
        items += ["bread"] * (rng.random() < 0.5) + ["Postage"] * (rng.random() < 0.7)
        items += ["oats"] * (customer == "c7")
        if rng.random() < 0.15:
            items += ["teapot"] + ["tea"] * (rng.random() < 0.8) + ["lamp"] * (rng.random() < 0.2)
            items += ["cosy"] * (day < 150)
        orders.append((day, customer, items))
    return orders


@pytest.fixture(scope="module")
def fitted():
    return Recommender().fit(frame_of(planted_orders()))


@pytest.fixture(scope="module", params=["fitted", "loaded"])
def model(request, fitted, tmp_path_factory):
    if request.param == "fitted":
        return fitted
    path = tmp_path_factory.mktemp("model") / "shop.model"
    fitted.save(path, histories=True)
    return Recommender.load(path)


def items_of(result):
    return result["item"].tolist()


def test_a_planted_pair_comes_first_with_its_reason(model):
    first = model.recommend(["thing 3", "teapot"], 3)[0]
    assert (first.item, first.reason, first.rank) == ("tea", "with your teapot", 1)
    assert model.recommend("teapot", 1, by="value")[0].item == "lamp"


@pytest.mark.parametrize("cart", [None, [], ["unheard of"]])
def test_an_empty_or_unknown_cart_gets_best_sellers(model, cart):
    result = model.recommend(cart, 3)
    assert result[0].item == "bread"
    assert result["reason"].tolist() == ["best-seller"] * 3
    assert "Best-sellers" in result.title


def test_unknown_and_repeated_products_change_nothing(model):
    result = model.recommend(["teapot", "unheard of", " teapot "])
    assert list(result) == list(model.recommend(["teapot"]))
    assert "'unheard of'" in result.notes[0]


def test_nothing_in_the_cart_no_fee_and_nothing_discontinued_is_suggested(model):
    everything = items_of(model.recommend(["teapot"], 10**9))
    assert sorted(everything) == sorted([*NOISE, "bread", "oats", "tea", "lamp"])
    lenient = Recommender(keep_fees=True, keep_discontinued=True).fit(frame_of(planted_orders()))
    assert {"Postage", "cosy"} <= set(items_of(lenient.recommend(["teapot"])))


def test_lists_say_what_may_be_suggested(model):
    assert items_of(model.recommend("teapot", only=["oats", "lamp", "Postage"])) == ["lamp", "oats"]
    assert items_of(model.recommend("teapot", only=[])) == []
    without_tea = model.recommend("teapot", 4, exclude=["tea", "tee"])
    assert items_of(without_tea) == items_of(model.recommend("teapot", 5))[1:]
    assert "'tee'" in without_tea.notes[0]


def test_a_customer_gets_their_habit_and_is_never_named(model):
    first = model.recommend(customer="c7")[0]
    assert (first.item, first.reason) == ("oats", "bought before")
    stranger = model.recommend("teapot", customer="Ann Other")
    assert list(stranger) == list(model.recommend("teapot"))
    assert "no orders" in stranger.notes[0]
    assert "Ann" not in repr(stranger)


def test_many_carts_and_many_threads_give_what_one_does(model, monkeypatch):
    monkeypatch.setattr(ranking, "_MOST_CARTS_AT_A_TIME", 7)
    rng = random.Random(1)
    carts = [rng.sample([*NOISE, "teapot", "x"], rng.randrange(5)) for _ in range(100)]
    customers = [rng.choice([None, "c7", "c8", "new"]) for _ in carts]
    with ThreadPoolExecutor(4) as pool:
        singles = pool.map(lambda cart, who: model.recommend(cart, customer=who), carts, customers)
        expected = [{"cart": n} | dict(row) for n, rows in enumerate(singles, 1) for row in rows]
    for copies_a_lookup in (0, 1000):  # As for a shop of many products, and of few.
        monkeypatch.setattr(ranking, "_COPIES_A_LOOKUP", copies_a_lookup)
        assert list(map(dict, model.recommend_many(carts, customers=customers))) == expected
    assert len(model.recommend_many([])) == 0


def test_one_bicycle_lowers_the_others():
    rng = random.Random(0)
    bicycles = ["red", "blue", "green"]
    orders = [[rng.choice(bicycles), "lock"] + ["bell"] * (rng.random() < 0.1) for _ in range(600)]
    assert items_of(Recommender().fit(orders).recommend(["red", "lock"], 1)) == ["bell"]


def plain_scores(baskets, cart, leading_count):
    """By product, as the manual has it, for data with no times."""
    holds = np.array([[item in basket for item in range(12)] for basket in baskets], float)
    sizes = holds.sum(axis=1)
    order_weights = 1 / np.sqrt(sizes)
    gram = holds.T @ (order_weights[:, np.newaxis] * holds)
    supports = np.diag(gram)
    company = holds.T @ (order_weights * (sizes - 1))
    weights = np.maximum(gram - np.outer(company, supports / supports.sum()), 0)
    weights /= supports[:, np.newaxis] + 10
    leading = np.argsort(-supports)[:leading_count]
    for product in leading:
        others = leading[leading != product]
        penalised = gram[np.ix_(others, others)] + 10 * np.eye(len(others))
        weights[others, product] = np.linalg.solve(penalised, gram[others, product])
    weights[(weights > 0) & (holds.T @ holds < 2)] = 0
    np.fill_diagonal(weights, 0)
    weights[np.abs(weights) < np.sort(np.abs(weights))[:, [-4]]] = 0
    scores = 0.1 * supports / order_weights.sum() + weights[cart].sum(axis=0)
    return {item: score for item, score in enumerate(scores) if item not in cart and score > 0}


@pytest.mark.parametrize("leading_count", [1, 6, 12])
def test_the_scores_equal_plain_regressions(leading_count, monkeypatch):
    monkeypatch.setattr(fitting, "_LEADING_PRODUCTS", leading_count)
    monkeypatch.setattr(fitting, "_NEIGHBOURS", 4)
    monkeypatch.setattr(fitting, "_LINES_A_TASK", 200)
    rng = random.Random(leading_count)
    popularity = [1 / (item + 1) ** 1.5 for item in range(12)]
    baskets = [set(rng.choices(range(12), popularity, k=rng.randint(1, 9))) for _ in range(300)]
    model = Recommender().fit(baskets)
    for _ in range(30):
        cart = rng.sample(range(12), rng.randint(1, 4))
        scores = plain_scores(baskets, cart, leading_count)
        best = sorted(scores, key=scores.get, reverse=True)[:3]
        result = model.recommend(cart, len(best))
        assert items_of(result) == best
        assert result["score"] == pytest.approx([min(scores[item], 1) for item in best], abs=1e-6)


def test_a_holdout_uses_nothing_of_the_future():
    earlier = [(day, f"c{day % 3}", ["a", "b"]) for day in range(100)]
    later = [(day, "c1", ["y", "z"]) for day in range(100, 200)] * 5
    data = gainset.read(frame_of(earlier + later), customer="customer")
    assert Recommender().evaluate(data, "100d")["hit_rate"].tolist() == [0] * 3

    rates = Recommender().evaluate(frame_of(planted_orders()), "60d", k=2)
    best_sellers, cart, with_customer = rates["hit_rate"]
    assert best_sellers + 0.03 < cart < with_customer


def test_a_stray_late_date_does_not_age_the_rest():
    orders = [*planted_orders(), (30_000, "c1", ["lamp"])]
    model = Recommender(keep_discontinued=True).fit(frame_of(orders))
    assert model.recommend("teapot")[0].item == "tea"


def test_a_saved_model_has_no_customers_unless_asked(fitted, tmp_path):
    fitted.save(tmp_path / "m")
    with np.load(tmp_path / "m", allow_pickle=False) as arrays:
        assert b'"c7"' not in arrays["header"].tobytes()
        assert len(arrays["starts"]) == len(arrays["bases"]) + 1
    loaded = Recommender.load(tmp_path / "m")
    assert list(loaded.recommend("teapot")) == list(fitted.recommend("teapot"))
    with pytest.raises(InputError, match=r"saved without customers' histories.*histories=True"):
        loaded.recommend(customer="c7")
    with pytest.raises(InputError, match="has no customers"):
        Recommender().fit([["a", "b"]]).recommend(customer=1)


def test_the_stored_version_answers_without_a_compiler_or_the_reader():
    script = (
        "import gainset, sys\n"
        "row = gainset.Recommender.load(sys.argv[1]).recommend(['K101'], customer='C962')[0]\n"
        "print(row.item_name, {'numba', 'polars', 'scipy'} & sys.modules.keys())"
    )
    run = subprocess.run([sys.executable, "-c", script, STORED], capture_output=True, text=True)
    assert run.stdout == "Espresso beans set()\n"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("products", lambda products: products + 1000, "damaged"),
        ("starts", lambda starts: starts[::-1], "damaged"),
        ("bases", lambda bases: bases[1:], "damaged"),
        (
            "header",
            lambda text: text.tobytes().replace(b'"version": 1', b'"version": 2'),
            "Upgrade",
        ),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, name, change, message):
    arrays = dict(np.load(STORED))
    changed = change(arrays[name])
    arrays[name] = np.frombuffer(changed, np.uint8) if name == "header" else changed
    np.savez(tmp_path / "m.npz", **arrays)
    with pytest.raises(InputError, match=message):
        Recommender.load(tmp_path / "m.npz")


def test_the_command(cli, lines, file):
    first = cli("recommend", lines, "--cart", "K101", "--save", "m", "--histories")
    assert "with your Espresso machine" in first.out
    assert cli("recommend", "--model", "m", "--cart", "Espresso machine").out == first.out
    assert "bought before" in cli("recommend", "--model", "m", "--for", "C962").out

    carts = file("order,item,customer\n7,K101,\n7,K103,\n9,K111,C962\n", "carts.csv")
    rows = cli("recommend", "--model", "m", "--carts", carts, "-k", 2, "--format", "json").json
    assert [row["cart"] for row in rows["rows"]] == ["7", "7", "9", "9"]
    assert cli("recommend", "--model", "m", "--carts", carts, "-o", carts).status == 2
    assert cli("recommend", lines, "--holdout", "3m", "-o", "test.html").status == 0
    for clash in (
        ["--model", "m", lines],
        ["--model", "m", "--since", "2024"],
        ["--histories"],
        [],
    ):
        assert cli("recommend", *clash).status == 2


def test_the_manuals_endpoint_answers(lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Recommender().fit(lines).save("shop.model")
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "offers.md").read_text(), re.DOTALL
    )
    names = {"gainset": gainset}
    exec(blocks[-1], names)
    server = uvicorn.Server(uvicorn.Config(names["app"], log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}/suggest?item=K101&item=x"
            with build_opener(ProxyHandler({})).open(address, timeout=30) as response:
                answer = json.load(response)
        finally:
            server.should_exit = True
            thread.join()
    assert answer[0] == {"item": "K103", "reason": "with your Espresso machine"}


@pytest.mark.parametrize(
    "text",
    [
        "cart,item\nA,thing 1\nB,teapot\n",
        "item,cart\nthing 1,A\nteapot,B\n",
        "thing 1\nteapot\n",
        "thing 1,thing 1\nteapot,teapot\n",
    ],
)
def test_a_short_file_of_carts_is_read_by_its_products(fitted, file, text):
    expected = items_of(fitted.recommend_many([["thing 1"], ["teapot"]]))
    assert items_of(fitted.recommend_many(file(text))) == expected


def test_a_table_of_carts_may_have_mostly_unknown_products(fitted, file):
    result = fitted.recommend_many(file("cart,item\n1,teapot\n1,kite\n2,yoyo\n"), 1)
    assert result["reason"].tolist() == ["with your teapot", "best-seller"]
    assert "'kite', 'yoyo'" in result.warnings[0]


def test_a_table_of_carts_with_no_known_product_is_refused_for_that(fitted, file):
    with pytest.raises(gainset.InputError, match="has a product of this shop"):
        fitted.recommend_many(file("cart,item\n1,kite\n1,yoyo\n2,kite\n"))


def test_a_header_alone_is_no_cart(fitted, file):
    with pytest.raises(gainset.InputError, match="nothing under its header"):
        fitted.recommend_many(file("cart,item\n"))


def test_an_array_holds_codes_and_a_table_is_no_cart():
    model = Recommender().fit([[1, 2, 7]] * 9 + [[3, 4, 8]] * 12)
    assert items_of(model.recommend_many(np.array([[1, 2], [3, 4]]), 1)) == [7, 8]
    with pytest.raises(InputError, match="not a table"):
        model.recommend(pl.DataFrame({"item": [1]}))


def test_what_loses_money_is_likely_but_of_no_value():
    """Every desk is bought with a chair. Most make a loss, though a few make much."""
    orders = [{"chair": 10, "desk": 90 if order % 10 == 0 else -20} for order in range(60)]
    orders = [basket | {"mat": 2} if order % 2 else basket for order, basket in enumerate(orders)]
    lines = [(order, *line) for order, basket in enumerate(orders) for line in basket.items()]
    model = Recommender().fit(pl.DataFrame(lines, ["order", "item", "profit"], orient="row"))
    assert items_of(model.recommend("chair")) == ["desk", "mat"]
    by_value = model.recommend("chair", by="value")
    assert items_of(by_value) == ["mat", "desk"]
    assert by_value[1].expected_value == 0


def test_a_listed_product_that_is_never_suggested_is_named(fitted):
    result = fitted.recommend("teapot", only=["cosy", "Postage", "tea"])
    assert items_of(result) == ["tea"]
    assert "cosy, Postage" in result.warnings[0]
