// The address holds the query. Every control changes the address, and `refresh` shows it.
// The server escapes the markup that it sends. Here, the data's text only becomes text nodes.
const $ = (selector) => document.querySelector(selector);
const form = $("form");
const dialog = $("dialog");
const query = () => new URLSearchParams(location.search);
const tab = crypto.getRandomValues(new Uint32Array(2)).join("");
const names = new Map();
const pending = {};
const shown = {}; // What each part of the page was last asked for.
let viewing = Promise.resolve();

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function only(...keys) {
  return new URLSearchParams([...query()].filter(([key]) => keys.includes(key)));
}

const scope = (...more) => only("level", "since", "until", "where", ...more);

// Resolves to nothing if that is shown already, or a newer request has taken its place.
async function ask(kind, parameters) {
  if (shown[kind] === `${parameters}`) return;
  shown[kind] = `${parameters}`;
  pending[kind]?.abort();
  const { signal } = (pending[kind] = new AbortController());
  let answer = { error: "No answer came. Is gainset explore still running?" };
  try {
    answer = await (await fetch(`/api/${kind}?${parameters}&tab=${tab}`, { signal })).json();
  } catch {
    if (signal.aborted) return;
  }
  if (answer.error) delete shown[kind];
  return answer;
}

function change(edit) {
  const parameters = query();
  edit(parameters);
  if (`${parameters}` !== `${query()}`) history.pushState(null, "", `?${parameters}`);
  return refresh();
}

async function choose(role, label, name, alone = false) {
  names.set(label, name);
  await change((parameters) => {
    if (alone) for (const key of ["target", "open", "orders", "mode"]) parameters.delete(key);
    parameters.delete("target", label);
    parameters.delete("exclude", label);
    parameters.append(role, label);
  });
  if (alone) $(".answer")?.focus();
}

function showChips() {
  const chip = (role, word) => (label) =>
    element("button", {
      className: `chip ${role}`,
      title: "Remove",
      onclick() {
        change((parameters) => parameters.delete(role, label));
        $("#search").focus({ preventScroll: true });
      },
    }, `${word} ${names.get(label) ?? label} ✕`);
  $("#chips").replaceChildren(
    ...query().getAll("target").map(chip("target", "With")),
    ...query().getAll("exclude").map(chip("exclude", "Without")));
}

function showControls() {
  for (const control of form.querySelectorAll(".controls [name]")) {
    control.value = query().get(control.name) ?? "";
  }
  const mode = (form.mode.value = query().get("mode") ?? "bundles");
  $("#sides").hidden = mode !== "compare";
  $("#holdout").hidden = !["bundles", "top"].includes(mode);
  if (form.querySelector("details input:not(:placeholder-shown)[placeholder]")) form.querySelector("details").open = true;
}

async function showAbout() {
  const answer = await ask("about", scope("target", "exclude"));
  if (!answer || answer.error) return;
  const [size, ...rest] = answer.summary;
  $("#size").textContent = size;
  $("#about").replaceChildren(...rest.map((line) => element("div", {}, line)));
  if (form.level.length === 1) form.level.append(...answer.levels.map((level) => new Option(level)));
  form.level.value = query().get("level") ?? "";
  for (const [label, name] of answer.names) names.set(label, name);
  showChips();
}

async function showView() {
  const parameters = query();
  parameters.delete("open");
  parameters.delete("orders");
  if (shown.view === `${parameters}`) return viewing;
  $("main").ariaBusy = true;
  const answer = await ask("view", parameters);
  if (!answer) return;
  $("main").ariaBusy = false;
  $("#error").hidden = !answer.error;
  $("#error p").textContent = answer.error ?? "";
  $("#answer").innerHTML = answer.markup ?? "";
  document.title = `${$(".question")?.textContent ?? "Explorer"} · gainset`;
}

async function showEvidence() {
  if (!query().has("open")) return dialog.close();
  const parameters = scope("open", "orders");
  if (!dialog.open) {
    delete shown.evidence;
    $("#evidence-title").textContent = "Loading…";
    $("#evidence").replaceChildren();
    dialog.showModal();
  }
  const answer = await ask("evidence", parameters);
  if (!answer) return;
  $("#evidence-title").textContent = answer.error ?? answer.title;
  $("#evidence").innerHTML = answer.markup ?? "";
}

async function showProducts() {
  const parameters = scope();
  parameters.set("text", $("#search").value);
  const answer = await ask("products", parameters);
  if (!answer) return;
  $("#matches").textContent = answer.note ?? "";
  $("#products").hidden = !answer.products?.length;
  // The list is one stop for the Tab key. The arrow keys move within it.
  const button = (className, onclick, ariaLabel, ...content) =>
    element("button", { className, onclick, ariaLabel, tabIndex: -1 }, ...content);
  $("#products").replaceChildren(...(answer.products ?? []).map(({ label, name, about }) =>
    element("li", {},
      button("pick", () => choose("target", label, name, true), null,
        name, element("span", { className: "quiet" }, about)),
      button("also", () => choose("target", label, name), `Add ${name}`, "Add"),
      button("also", () => choose("exclude", label, name), `Omit ${name}`, "Omit"))));
  if ($(".pick")) $(".pick").tabIndex = 0;
}

function refresh() {
  showControls();
  showChips();
  showAbout();
  showProducts();
  showEvidence();
  return (viewing = showView());
}

form.onchange = ({ target: { name, value } }) =>
  change((parameters) => {
    if (name === "level") for (const key of ["target", "exclude"]) parameters.delete(key);
    if (value.trim()) parameters.set(name, value.trim());
    else parameters.delete(name);
  });
form.onsubmit = (event) => event.preventDefault();

let listing = Promise.resolve();
$("#search").oninput = () => (listing = showProducts());
$("nav").onkeydown = async (event) => {
  const stops = [$("#search"), ...document.querySelectorAll(".pick")];
  const row = event.target.closest("li");
  const next = {
    ArrowDown: stops[stops.indexOf(row?.firstChild ?? event.target) + 1],
    ArrowUp: stops[stops.indexOf(row?.firstChild) - 1],
    ArrowRight: row && event.target.nextSibling,
    ArrowLeft: row && event.target.previousSibling,
  }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  } else if (event.key === "Enter" && event.target === stops[0]) {
    await listing;
    $(".pick")?.click();
  }
};
document.onkeydown = (event) => {
  if (event.key === "/" && !event.target.matches("input:not([type=radio])")) {
    event.preventDefault();
    $("#search").select();
  }
};

// A press on a link ends an edit, and so starts a search. The download is that search's list.
$("#answer").onpointerdown = async ({ target, button }) => {
  const place = [...document.querySelectorAll("#answer .download")].indexOf(target);
  if (place < 0 || button || !document.activeElement.matches("form input")) return;
  const before = shown.view;
  document.activeElement.blur();
  if (shown.view === before) return;
  target.onclick = (event) => event.preventDefault();
  await viewing;
  document.querySelectorAll("#answer .download")[place]?.click();
};
document.onclick = ({ target: { dataset, textContent } }) => {
  if (dataset.product) choose("target", JSON.parse(dataset.product), textContent, true);
  if (dataset.orders) change((parameters) => parameters.set("orders", dataset.orders));
  if (dataset.open) {
    change((parameters) => {
      for (const label of JSON.parse(dataset.open)) parameters.append("open", label);
    });
  }
};
dialog.onclose = () => {
  if (dialog.open || !query().has("open")) return;
  change((parameters) => ["open", "orders"].forEach((key) => parameters.delete(key)));
};
$("#close").onclick = () => dialog.close();
$("#retry").onclick = () => {
  for (const kind in shown) delete shown[kind];
  refresh();
};
window.onpopstate = refresh;
refresh();
