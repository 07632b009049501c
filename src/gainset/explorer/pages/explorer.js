// The address holds the query. Every control changes the address, and `refresh` shows it.
// The server escapes the markup that it sends. Here, the data's text only becomes text nodes.
import { ask, download, forget, forgetAll, lastQuery } from "/requests.js";

const SCOPE_KEYS = ["level", "since", "until", "last", "where"];
const CHOICE_KEYS = ["target", "exclude"];
const EVIDENCE_KEYS = ["open", "orders"];
const PART_KEYS = ["mode", "holdout", "group", "against", "split"]; // Which orders a row is about.
const MODES_BY_CONTROL = {
  "#sides": ["compare"],
  "#holdout": ["bundles", "top"],
  ".lengths": ["bundles", "top", "losses", "compare"],
  "#fees": ["bundles", "compare"],
  "#discontinued": ["bundles"],
};
const NO_LONGER_KEPT = 410;
const MAIN_MOUSE_BUTTON = 0;

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const form = $("form");
const dialog = $("dialog");
const searchBox = $("#search");

const nameByLabel = new Map();
let viewShown = Promise.resolve();
let evidenceShown = Promise.resolve();
let productsShown = Promise.resolve();

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The address

function query() {
  return new URLSearchParams(location.search);
}

// The parameters that say which data is meant, and those with the further keys.
function scopeWith(furtherKeys) {
  const keys = [...SCOPE_KEYS, ...furtherKeys];
  return new URLSearchParams([...query()].filter(([key]) => keys.includes(key)));
}

function deleteKeys(parameters, keys) {
  for (const key of keys) parameters.delete(key);
}

// Goes to the address with these parameters. Resolves once its view is shown.
function goTo(parameters, state = null) {
  if (parameters.toString() !== query().toString()) history.pushState(state, "", `?${parameters}`);
  return refresh();
}

// As `goTo`, but with no further step for Back.
function amend(parameters) {
  history.replaceState(history.state, "", `?${parameters}`);
  return refresh();
}

// Gives a product the role "target" or "exclude", in place of any that it had.
function chooseProduct(role, { label, name }, parameters = query()) {
  nameByLabel.set(label, name);
  for (const key of CHOICE_KEYS) parameters.delete(key, label);
  parameters.append(role, label);
  return goTo(parameters);
}

// Shows the bundles of this product alone.
async function goToProduct(product) {
  const parameters = query();
  deleteKeys(parameters, ["target", "mode", ...EVIDENCE_KEYS]);
  await chooseProduct("target", product, parameters);
  $(".answer")?.focus();
}

// The parts of the page

function refresh() {
  showControls();
  showChips();
  showAbout();
  showProducts();
  evidenceShown = showEvidence();
  viewShown = showView();
  return viewShown;
}

function showControls() {
  const parameters = query();
  for (const control of form.querySelectorAll(".controls [name]")) {
    if (control.type === "checkbox") {
      control.checked = parameters.has(control.name);
    } else {
      control.value = parameters.get(control.name) ?? "";
    }
  }
  const mode = parameters.get("mode") ?? "bundles";
  form.mode.value = mode;
  for (const [selector, modes] of Object.entries(MODES_BY_CONTROL)) {
    for (const control of all(selector)) control.hidden = !modes.includes(mode);
  }

  const moreLimits = form.querySelector("details");
  const limits = [...moreLimits.querySelectorAll("label:not([hidden]) input")];
  const setCount = limits.filter((limit) => parameters.has(limit.name)).length;
  moreLimits.firstElementChild.textContent = setCount ? `More limits: ${setCount} set` : "More limits";
  if (setCount) moreLimits.open = true;
}

function showChips() {
  const parameters = query();
  const targets = parameters.getAll("target").map((label) => chip("target", "With", label));
  const excluded = parameters.getAll("exclude").map((label) => chip("exclude", "Without", label));
  $("#chips").replaceChildren(...targets, ...excluded);
}

// A button that names a chosen product, and takes the choice back.
function chip(role, word, label) {
  function remove() {
    const parameters = query();
    parameters.delete(role, label);
    goTo(parameters);
    searchBox.focus({ preventScroll: true });
  }
  const text = `${word} ${nameByLabel.get(label) ?? label} ✕`;
  return element("button", { className: `chip ${role}`, title: "Remove", onclick: remove }, text);
}

async function showAbout() {
  const answer = await ask("about", scopeWith(CHOICE_KEYS));
  if (!answer) return;
  if (answer.error) {
    $("#size").textContent = "No data is shown";
    $("#about").textContent = answer.error;
    return;
  }
  const [size, ...furtherLines] = answer.summary;
  $("#size").textContent = size;
  $("#about").replaceChildren(...furtherLines.map((line) => element("div", {}, line)));

  const hasLevels = form.level.options.length > 1;
  if (!hasLevels) form.level.append(...answer.levels.map((level) => new Option(level)));
  form.level.value = query().get("level") ?? "";

  for (const [label, name] of answer.names) nameByLabel.set(label, name);
  showChips();
}

async function showView() {
  const parameters = query();
  deleteKeys(parameters, EVIDENCE_KEYS);
  if (lastQuery("view") === parameters.toString()) return viewShown;
  $("main").ariaBusy = true;
  const answer = await ask("view", parameters);
  if (!answer) return;
  $("main").ariaBusy = false;
  $("#error").hidden = !answer.error;
  $("#error p").textContent = answer.error ?? "";
  $("#answer").innerHTML = answer.markup ?? "";
  const question = $(".question")?.textContent ?? "Explorer";
  document.title = `${question} · gainset`;
}

async function showEvidence() {
  if (!query().has("open")) {
    dialog.close();
    return;
  }
  if (!dialog.open) {
    forget("evidence");
    $("#evidence-title").textContent = "Loading…";
    $("#evidence").replaceChildren();
    dialog.showModal();
  }
  const offerShown = showOffer();
  const answer = await ask("evidence", scopeWith([...EVIDENCE_KEYS, ...PART_KEYS]));
  await offerShown;
  if (!answer) return;
  $("#evidence-title").textContent = answer.error ?? answer.title;
  $("#evidence").innerHTML = answer.markup ?? "";
}

// The discount and the margin stay in their boxes from one bundle to the next.
async function showOffer() {
  const parameters = scopeWith(["open"]);
  const isBundle = parameters.getAll("open").length > 1;
  $("#offering").hidden = !isBundle;
  const terms = all("#offering input");
  if (!isBundle || terms.some((term) => !term.value.trim())) {
    forget("offer");
    $("#offer").replaceChildren(element("p", { className: "quiet" }, "Give both, as shares of the price."));
    return;
  }
  for (const term of terms) parameters.set(term.name, term.value.trim());
  const answer = await ask("offer", parameters);
  if (!answer) return;
  $("#offer").innerHTML = answer.markup ?? "";
  if (answer.error) $("#offer").append(element("p", { className: "trouble" }, answer.error));
}

async function showProducts() {
  const parameters = scopeWith([]);
  parameters.set("text", searchBox.value);
  const answer = await ask("products", parameters);
  if (!answer) return;
  const products = answer.products ?? [];
  $("#matches").textContent = answer.error ?? answer.note;
  $("#products").hidden = products.length === 0;
  $("#products").replaceChildren(...products.map(productRow));

  // The list is one stop for the Tab key. The arrow keys move within it.
  for (const button of all("#products button")) button.tabIndex = -1;
  if (products.length > 0) $(".pick").tabIndex = 0;
}

function productRow(product) {
  const about = element("span", { className: "quiet" }, product.about);
  const pick = element("button", { className: "pick" }, product.name, about);
  pick.onclick = () => goToProduct(product);
  const add = element("button", { className: "also", ariaLabel: `Add ${product.name}` }, "Add");
  add.onclick = () => chooseProduct("target", product);
  const omit = element("button", { className: "also", ariaLabel: `Omit ${product.name}` }, "Omit");
  omit.onclick = () => chooseProduct("exclude", product);
  return element("li", {}, pick, add, omit);
}

// What the user does

form.onsubmit = (event) => event.preventDefault();

form.onchange = (event) => {
  const control = event.target;
  const isUnticked = control.type === "checkbox" && !control.checked;
  const value = isUnticked ? "" : control.value.trim();
  const parameters = query();
  // Another level has other products.
  if (control.name === "level") deleteKeys(parameters, CHOICE_KEYS);
  if (value) {
    parameters.set(control.name, value);
  } else {
    parameters.delete(control.name);
  }
  goTo(parameters);
};

$("#offering").onchange = showOffer;

searchBox.oninput = () => {
  productsShown = showProducts();
};

// Where a key leads from the search box, or from a button in the list of products; if anywhere.
function neighbourOf(focused, key) {
  const stops = [searchBox, ...all(".pick")];
  const row = focused.closest("li");
  const position = stops.indexOf(row ? row.firstChild : focused);
  if (key === "ArrowDown") return stops[position + 1];
  if (key === "ArrowUp") return stops[position - 1];
  if (key === "ArrowRight" && row) return focused.nextSibling;
  if (key === "ArrowLeft" && row) return focused.previousSibling;
  return null;
}

$("nav").onkeydown = async (event) => {
  const neighbour = neighbourOf(event.target, event.key);
  if (neighbour) {
    event.preventDefault();
    neighbour.focus();
  } else if (event.key === "Enter" && event.target === searchBox) {
    await productsShown;
    $(".pick")?.click();
  }
};

document.onkeydown = (event) => {
  if (event.key === "/" && !event.target.matches("input:not([type=radio], [type=checkbox])")) {
    event.preventDefault();
    searchBox.select();
  }
};

// A press on a download ends an edit, and so may start a search. The download must then be
// the list of that search, and not the one that it replaces.
$("#answer").onpointerdown = async (event) => {
  const link = event.target;
  const position = all("#answer .download").indexOf(link);
  const isDownload = position >= 0 && event.button === MAIN_MOUSE_BUTTON;
  const isEditing = document.activeElement.matches("form input");
  if (!isDownload || !isEditing) return;

  const queryBefore = lastQuery("view");
  document.activeElement.blur();
  if (lastQuery("view") === queryBefore) return;
  link.onclick = (click) => click.stopPropagation();
  await viewShown;
  all("#answer .download")[position]?.click();
};

// The server keeps only its latest lists. Another is found again, shown, and then saved.
async function save(button) {
  const position = all(".download").indexOf(button);
  let failure = await download(button.dataset.list, button.dataset.name);
  if (failure?.status === NO_LONGER_KEPT) {
    forgetAll();
    await refresh();
    await evidenceShown;
    button = all(".download")[position];
    failure = button && (await download(button.dataset.list, button.dataset.name));
  }
  if (button) button.nextElementSibling.textContent = failure?.error ?? "";
}

// The focus goes to the first order that was not shown before.
async function showMoreOrders(button) {
  const section = button.closest("section");
  const position = all("#evidence > section").indexOf(section);
  const shownBefore = section.querySelectorAll(".orders tbody tr").length;
  const parameters = query();
  parameters.set("orders", button.dataset.orders);
  amend(parameters);
  await evidenceShown;
  const row = all("#evidence > section")[position]?.querySelectorAll(".orders tbody tr")[shownBefore];
  row?.setAttribute("tabindex", "-1");
  row?.focus();
}

// The buttons in the server's markup say in a data attribute what they do.
document.onclick = (event) => {
  const { dataset, textContent } = event.target;
  if (dataset.product) {
    goToProduct({ label: JSON.parse(dataset.product), name: textContent });
  } else if (dataset.list) {
    save(event.target);
  } else if (dataset.orders) {
    showMoreOrders(event.target);
  } else if (dataset.open) {
    const parameters = query();
    for (const label of JSON.parse(dataset.open)) parameters.append("open", label);
    goTo(parameters, { isOverItsList: true });
  }
};

$("#close").onclick = () => dialog.close();

// Closing the dialog undoes its step in the history, so that Back then leaves the list.
dialog.onclose = () => {
  const parameters = query();
  // The event comes late: the dialog may be open again, or the address may have closed it.
  if (dialog.open || !parameters.has("open")) return;
  if (history.state?.isOverItsList) {
    history.back();
  } else {
    deleteKeys(parameters, EVIDENCE_KEYS);
    amend(parameters);
  }
};

$("#retry").onclick = () => {
  forgetAll();
  refresh();
};

window.onpopstate = refresh;
refresh();
