"""The explorer, in a real browser."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from conftest import HOSTILE, assert_accessible, assert_names_fit
from playwright.sync_api import expect

import gainset
from gainset.explorer.answers import Explorer, ReplacedError
from gainset.explorer.asking import Asked
from gainset.explorer.data import ExploredData
from gainset.explorer.families import families_of
from gainset.explorer.wording import PAGE

expect.set_options(timeout=30_000)
INTERRUPTED = 128 + signal.SIGINT
OTHERS_PERMISSIONS = 0o077
ENDLESS = Asked(mode=["top"], min_length=["25"])
QUICK = Asked(mode=["top"], max_length=["1"])


def heed_ctrl_c():
    """A shell's background job ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def serving(*arguments, **environment):
    """Run the explorer for the length of the block, and give the address that it prints."""
    command = [sys.executable, "-m", "gainset", "explore", *map(str, arguments)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        preexec_fn=heed_ctrl_c if os.name == "posix" else None,
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(timeout=10) == INTERRUPTED


@pytest.fixture(scope="module")
def address(lines):
    with serving(lines) as address:
        yield address


def pick(page, text):
    page.get_by_label("Find a product").fill(text)
    expect(page.locator(".pick")).to_have_count(1)
    page.locator(".pick").click()


def first_list(page):
    return page.locator("#answer section").first.locator("tbody tr")


def test_a_click_replaces_and_adding_is_a_control_of_its_own(page, address):
    page.goto(address)
    pick(page, "onerror")
    expect(page.locator(".question")).to_contain_text(HOSTILE)
    pick(page, "flour")
    expect(page.locator(".chip")).to_have_text(["With Durum flour ✕"])
    expect(page.locator("#answer h2")).to_contain_text(
        ["Durum flour", "To suggest with it", "Its partners", "Value over time"]
    )
    page.get_by_label("Find a product").fill("oil")
    page.get_by_role("button", name="Add Olive oil").click()
    expect(page.locator(".question")).to_contain_text("with Durum flour and Olive oil")
    expect(page.locator("img")).to_have_count(0)
    assert "secret" not in page.url


def test_a_bundle_opens_from_the_keyboard_and_is_in_the_address(page, address):
    page.goto(address)
    expect(first_list(page).first).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("fondue\n")
    expect(page.locator(".answer")).to_be_focused()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    dialog = page.locator("dialog")
    expect(dialog).to_contain_text("These are 10 of")
    expect(dialog).to_contain_text("The largest is")
    assert_accessible(page)
    page.get_by_text("Show more").click()
    expect(dialog).not_to_contain_text("These are 10 of")
    expect(dialog.locator(".orders tbody tr").nth(10)).to_be_focused()
    page.reload()
    expect(dialog).to_contain_text("Fondue set")
    page.go_back()
    expect(dialog).to_be_hidden()


@pytest.mark.parametrize("width", [360, 768, 1280])
def test_names_are_readable_at_any_width(page, address, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address)
    first_list(page).first.locator("button").click()
    expect(page.locator("dialog")).to_contain_text("Its items")
    assert page.locator("dialog").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert_names_fit(page, "dialog")
    page.keyboard.press("Escape")
    assert_names_fit(page, "#answer")


def test_a_download_is_the_list_on_the_screen_and_so_is_its_command(cli, page, address):
    page.goto(address + "&mode=top&exclude=K125")
    expect(first_list(page)).to_have_count(20)
    page.get_by_label("Rows").fill("100")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    expect(first_list(page)).to_have_count(100)
    _, *arguments = shlex.split(page.locator("code").text_content())
    downloaded = download.value.path().read_bytes().decode()
    assert downloaded == cli(*arguments, "--format", "csv").out


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("level=Category&min_attraction=0", "Espresso + Knives"),
        ("since=2024-06&until=2024-06&where=Country%3DItaly", "2024-06-01 to 2024-06-30"),
        ("mode=compare&group=Country%3DItaly", "on one side: Country=Italy"),
        ("last=1m&until=2024-06&where=Country~ITA", "2024-06-01 to 2024-06-30"),
        ("mode=compare&split=2024-11-01", "Fondue set"),
        ("mode=losses", "No bundles"),
        ("mode=map&min_attraction=0", "An arc joins"),
        ("keep_fees=yes&target=POST&min_attraction=0", "Postage"),
        ("where=Country!%3DItaly+and+Kind%3DSupply", "where Kind=Supply, Country!=Italy"),
        ("mode=map", "An arc joins"),
        ("holdout=3m", "held in the time"),
        ("mode=top&min_length=2&exclude=K125", "To leave it out: “Omit”"),
    ],
)
def test_each_question(page, address, query, text):
    page.goto(f"{address}&{query}")
    expect(page.locator("#answer")).to_contain_text(text)
    assert_accessible(page)


def test_errors_name_the_controls_and_keep_the_chips(page, address):
    page.goto(address + "&target=K101&min_support=lots")
    expect(page.locator("#error")).to_contain_text("“Fewest orders” must be a count (5) or a share")
    expect(page.locator(".chip")).to_contain_text("Espresso machine")
    page.goto(address)
    page.route("**/api/view*", lambda route: None)
    pick(page, "flour")
    expect(page.locator(".chip")).to_contain_text("Durum flour")
    expect(page.locator("#loading")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")


def test_a_bookmark_works_in_the_next_run(page, shop, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        _, free_port = probe.getsockname()
    with serving(shop, "--port", free_port, XDG_CONFIG_HOME=str(tmp_path)) as address:
        page.goto(address)
        expect(page.locator(".pick")).to_have_count(3)
        page.goto(address.partition("?")[0])
        expect(first_list(page).first).to_be_visible()
    page.get_by_text("Download CSV").click()
    expect(page.locator(".trouble")).to_contain_text("still running")
    page.get_by_label("Find a product").fill("u")
    expect(page.locator("#matches")).to_contain_text("still running")
    page.get_by_text("Most valuable", exact=True).click()
    expect(page.locator("#error")).to_contain_text("still running")
    with serving(shop, "--port", free_port, XDG_CONFIG_HOME=str(tmp_path)):
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".pick")).to_have_count(1)
        expect(first_list(page)).to_have_count(7)
    with serving(shop, "--port", free_port, XDG_CONFIG_HOME=str(tmp_path)):
        with page.expect_download() as download:  # This run has never made that list.
            page.get_by_text("Download CSV").click()
        assert len(pl.read_csv(download.value.path())) == 7
    (secret_file,) = tmp_path.rglob("*.secret")
    assert secret_file.stat().st_mode & OTHERS_PERMISSIONS == 0


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/api/view?SECRET", {}, 200),
        ("/api/view", {}, 403),
        ("/api/about", {}, 403),
        ("/api/products", {}, 403),
        ("/api/evidence", {}, 403),
        ("/api/download", {}, 403),
        ("/api/offer", {}, 403),
        ("/api/view", {"Authorization": "Bearer wrong"}, 403),
        ("/api/view?secret=%C3%A9", {}, 403),
        ("/?SECRET", {"Host": "shop.example"}, 403),
        ("/api/view?SECRET", {"Origin": "http://shop.example"}, 403),
        ("/api/view?SECRET", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/../server.py?SECRET", {}, 404),
        ("/api/evidence?open=nothing&SECRET", {}, 400),
    ],
)
def test_the_server_answers_only_its_own_page_with_the_secret(address, path, headers, status):
    printed = urlsplit(address)
    connection = HTTPConnection(printed.netloc)
    connection.request("GET", path.replace("SECRET", printed.query), headers=headers)
    assert connection.getresponse().status == status


def test_no_other_port_is_sent_the_secret_and_a_wrong_link_does_not_lose_it(page, address):
    page.goto(address)
    expect(first_list(page).first).to_be_visible()
    assert page.context.cookies() == []
    front_page = address.partition("?")[0]
    page.goto(front_page + "?secret=wrong")
    expect(page.locator("#error")).to_contain_text("Open the address")
    page.goto(front_page)
    expect(first_list(page).first).to_be_visible()


def test_opening_and_closing_bundles_adds_no_step_for_back(page, address):
    page.goto(address)
    page.get_by_text("Most valuable", exact=True).click()
    expect(page.locator(".question")).to_contain_text("itemsets")
    for row in range(2):
        first_list(page).nth(row).locator("button").click()
        expect(page.locator("dialog")).to_contain_text("Its items")
        page.get_by_text("Close").click()
        expect(page).not_to_have_url(re.compile("open="))
    page.go_back()
    expect(page.locator(".question")).to_contain_text("bundles")


def test_the_dialogs_command_writes_its_file_and_takes_more_options(cli, page, address):
    page.goto(address + "&open=K101&open=K103")
    evidence = page.locator("#evidence")
    with page.expect_download() as download:
        evidence.get_by_text("Download CSV").click()
    assert download.value.suggested_filename == "orders-k101-k103.csv"
    _, *arguments = shlex.split(evidence.locator("code").text_content())
    assert cli(*arguments, "-o", "more.json").status == 0
    assert Path("orders-k101-k103.csv").read_bytes() == download.value.path().read_bytes()


@pytest.mark.parametrize(
    ("query", "headings", "figure"),
    [
        ("holdout=3m", ["chosen on", "Kept back: 2024-09-30"], "Value"),
        (
            "mode=compare&group=Country%3DItaly",
            ["Country=Italy", "the rest"],
            "Value: Country=Italy",
        ),
    ],
)
def test_evidence_is_of_the_orders_that_its_row_is_of(page, address, query, headings, figure):
    page.goto(f"{address}&{query}")
    row = first_list(page).first
    value = row.locator(".further span", has_text=re.compile(f"^{figure} [0-9]")).locator("b")
    expect(value).to_have_count(1)
    row.locator("button").click()
    expect(page.locator("#evidence .part")).to_contain_text(headings)
    expect(page.locator("#evidence dd").first).to_have_text(value.text_content())


def test_a_bundle_becomes_an_offer_with_its_audience(cli, page, address):
    page.goto(address + "&open=K101&open=K103")
    page.get_by_text("Make it an offer").click()
    page.get_by_label("Discount").fill("10")
    page.get_by_label("Your margin").fill("40%")
    page.keyboard.press("Tab")
    offer = page.locator("#offer")
    expect(offer).to_contain_text("“Discount” must be a share")
    page.get_by_label("Discount").fill("10%")
    page.keyboard.press("Tab")
    expect(offer).to_contain_text("Espresso machine must be taken up in 5.8%")
    assert "5.8%" in cli(*shlex.split(offer.locator("code").text_content())[1:]).out
    with page.expect_download() as download:
        offer.get_by_text("customers to approach").click()
    assert "control" in pl.read_csv(download.value.path())
    assert_accessible(page)


def test_limits_are_shown_and_partners_keep_to_them_or_say_so(cli, page, address):
    page.goto(address + "&target=K101&max_length=2")
    expect(page.get_by_label("Most items")).to_be_visible()
    _, suggestions, partners, _ = (page.locator("#answer section").nth(n) for n in range(4))
    expect(partners).to_contain_text("does not go by “Most items”")
    expect(suggestions.locator("tbody tr").first).to_contain_text("Espresso beans")
    assert "Espresso beans" in cli(*shlex.split(suggestions.locator("code").text_content())[1:]).out
    page.get_by_label("Fewest orders").fill("150")
    page.keyboard.press("Tab")
    expect(partners.locator("tbody tr")).to_have_count(1)
    expect(page.locator("form summary")).to_have_text("More limits: 2 set")


@pytest.mark.parametrize("group", ["Country", "Land=Italy", "Country=Itly", "Price>much"])
def test_an_error_in_a_group_names_that_control(lines, group):
    with pytest.raises(gainset.InputError) as error:
        explorer_of(lines).view(Asked(mode=["compare"], group=[group]))
    assert "“One group”" in error.value.lines(PAGE)[0]


def test_products_are_found_whatever_their_case_and_accents(file):
    rows = ["order,sku,product,value", "1,7,BANANAS,1", "1,8,BANANAS,90", "2,9,Crème fraîche,5"]
    text = "\n".join([*rows, "2,6,Tea,9"])
    explorer = explorer_of(file(text))
    for words, labels in {"BANANAS": ["8", "7"], "bananas": ["8", "7"], "creme": ["9"]}.items():
        products = explorer.products(Asked(text=[words]))["products"]
        assert [product["label"] for product in products] == labels
    markup = explorer.view(Asked(target=["7"]))["markup"]
    assert ">BANANAS (8)</button>" in markup.partition("Its partners")[2]


def test_families_have_a_name_and_a_total_and_do_not_chain():
    chain = [{f"Bag {n}": 2, f"Bag {n + 1}": 2} for n in range(30)] * 20
    data = gainset.read(chain + [{"teapot": 9, "mug": 1}] * 20 + [{"teapot": 9}] * 5)
    families = families_of(gainset.top_k(data, 60, min_length=2, max_length=2), data)
    assert max(len(family.members) for family in families) == 10
    assert (families[0].name, families[0].total) == ("Bag", "720 in 180 orders")
    assert ("Around teapot", "200 in 20 orders") in [(each.name, each.total) for each in families]


def explorer_of(source, **limits):
    return Explorer(gainset.scan(source), gainset.read(source), **limits)


@pytest.fixture(scope="module")
def dense_baskets():
    """Baskets in which the search for long itemsets does not end."""
    random = np.random.default_rng(0)
    return [random.permutation(200)[:150].tolist() for _ in range(3000)]


def test_an_incomplete_list_is_marked(dense_baskets, steady_clock):
    explorer = explorer_of(dense_baskets, time_limit=0.3)
    markup = explorer.view(ENDLESS)["markup"]
    assert "top-incomplete.csv" in markup
    (key,) = re.findall(r'data-list="(\w{16})', markup)
    saved = explorer.download(Asked(list=[key]))
    assert not pl.read_csv(saved)["complete"].any()


def test_a_query_cancels_only_those_of_its_own_tab(dense_baskets):
    explorer = explorer_of(dense_baskets, time_limit=60)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(explorer.view, ENDLESS)
        for _ in range(5):
            time.sleep(0.05)
            explorer.view(Asked(QUICK, tab=["other"]))
        assert not first.done()
        explorer.view(QUICK)
        with pytest.raises(ReplacedError):
            first.result()


def test_two_tabs_each_get_their_answer(page, address):
    other = page.context.new_page()
    page.goto(address + "&mode=top&k=1000", wait_until="commit")
    other.goto(address + "&mode=top&k=7", wait_until="commit")
    expect(first_list(page)).to_have_count(1000)
    expect(first_list(other)).to_have_count(7)


def test_a_shown_name_is_found_and_undated_orders_are_told(file):
    text = "order,sku,product,date\n1,7,Nuts,2024-03-01\n1,8,Nuts,2024-03-01\n2,7,Nuts,\n"
    explorer = explorer_of(file(text))
    products = explorer.products(Asked(text=["Nuts (8)"]))["products"]
    assert [product["label"] for product in products] == ["8"]
    markup = explorer.evidence(Asked(open=["7"]))["markup"]
    assert "Not drawn: 1 transaction with no date" in markup
    assert "The largest is 1.00, from 2024-03-01" in markup


def test_the_pages_filter_holds_beside_the_commands(file):
    orders = file(
        "order,item,value,country,channel\n"
        "1,tea,4,France,web\n"
        "2,mug,6,France,till\n"
        "3,jam,3,Italy,web\n"
    )
    in_france = gainset.scan(orders, where=["country=France"])
    explorer = Explorer(in_france, in_france.read())
    products = explorer.products(Asked(where=["channel=web"]))["products"]
    assert [product["label"] for product in products] == ["tea"]


def test_the_page_narrows_one_version_of_the_file_and_never_widens_it(file):
    orders = file("order,item,value,region\n1,tea,4,West\n2,mug,6,East\n3,jam,3,North\n")
    source = gainset.scan(orders, where=["region=West", "region=North"])
    explorer = Explorer(source, source.read())
    orders.write_text("order,item,value,region\n1,cup,4,West\n")
    west = Asked(where=["region=West"])
    assert [product["label"] for product in explorer.products(west)["products"]] == ["tea"]
    with pytest.raises(gainset.InputError, match="no lines to use"):
        explorer.products(Asked(where=["region=East"]))
    command = ExploredData(source, gainset.read(orders)).source_within(west)
    assert command.options.where == ("region=West",)
