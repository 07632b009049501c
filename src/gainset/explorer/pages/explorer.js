// The address holds the query. Every control changes the address, and `refresh` shows it.
// Text from the data only ever becomes text nodes.
const $ = (selector) => document.querySelector(selector);
const form = $("form");
const query = () => new URLSearchParams(location.search);
const pending = {};

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Resolves to nothing if a newer request of the same kind has taken its place.
async function ask(kind, parameters) {
  pending[kind]?.abort();
  const { signal } = (pending[kind] = new AbortController());
  try {
    return await (await fetch(`/api/${kind}?${parameters}`, { signal })).json();
  } catch {
    if (!signal.aborted) return { error: "No answer came. Is gainset explore still running?" };
  }
}

function change(edit) {
  const parameters = query();
  edit(parameters);
  if (`${parameters}` !== `${query()}`) history.pushState(null, "", `?${parameters}`);
  refresh();
}

function choose(role, label, alone = false) {
  change((parameters) => {
    if (alone) parameters.delete(role);
    parameters.delete("target", label);
    parameters.delete("exclude", label);
    parameters.append(role, label);
  });
}

function tableOf({ columns, rows }, itemsCell) {
  const cell = (tag, at, ...content) =>
    element(tag, { title: tag === "th" ? columns[at].meaning : "", style: `text-align:${columns[at].numeric ? "right" : "left"}` }, ...content);
  const line = (row) =>
    element("tr", {}, ...row.cells.map((text, at) =>
      cell("td", at, ...(itemsCell && columns[at].items ? itemsCell(text, row) : [text]))));
  return element("table", {},
    element("thead", {}, element("tr", {}, ...columns.map(({ name }, at) => cell("th", at, name)))),
    element("tbody", {}, ...rows.map(line)));
}

function showChips(names = {}) {
  const chip = (role, word) => (label) =>
    element("button", {
      className: `chip ${role}`,
      title: "Remove",
      onclick() {
        change((parameters) => parameters.delete(role, label));
        $("#search").focus({ preventScroll: true });
      },
    }, `${word} ${Object.hasOwn(names, label) ? names[label] : label} ✕`);
  $("#chips").replaceChildren(
    ...query().getAll("target").map(chip("target", "With")),
    ...query().getAll("exclude").map(chip("exclude", "Without")));
}

async function refresh() {
  const parameters = query();
  form.mode.value = parameters.get("mode") ?? "bundles";
  for (const input of form.querySelectorAll(":scope > label input")) {
    input.value = parameters.get(input.name) ?? "";
    if (input.name !== "k") input.placeholder = form.mode.value === "top" ? "any" : "automatic";
  }
  $("main").ariaBusy = true;
  const answer = await ask("query", parameters);
  if (!answer) return;
  $("main").ariaBusy = false;
  showChips(answer.names);
  $("#error").hidden = !answer.error;
  $("#error p").textContent = answer.error ?? "";
  $("#answer").hidden = Boolean(answer.error);
  if (answer.error) return;

  const className = answer.complete ? "note" : "note warning";
  $("#title").textContent = answer.title;
  document.title = `${answer.title} · gainset`;
  $("#notes").replaceChildren(...answer.notes.map((note) => element("p", { className }, note)));
  $("#download").href = `/api/download?${parameters}`;
  $("#empty").hidden = answer.rows.length > 0;
  $("#result").hidden = $("#download").hidden = !answer.rows.length;
  $("#result").replaceChildren(tableOf(answer, (text, row) => [
    element("button", {}, text),
    element("div", { className: "meter", style: `width:${100 * row.meter}%` }),
  ]));
  $("#result tbody").onclick = ({ target }) =>
    showEvidence(answer.rows[target.closest("tr").sectionRowIndex]);
}

async function showEvidence(row) {
  const parameters = new URLSearchParams(row.items.map((label) => ["item", label]));
  $("#evidence-title").textContent = row.cells.at(-1);
  $("#evidence").replaceChildren(element("p", { className: "state" }, "Loading…"));
  $("dialog").showModal();
  const answer = await ask("evidence", parameters);
  if (!answer) return;
  if (answer.error) return ($("#evidence p").textContent = answer.error);

  const pick = (text, { items }) => [element("button", {
    className: "link",
    title: "Show the bundles with this product",
    onclick() {
      $("dialog").close();
      choose("target", items[0], true);
    },
  }, text)];
  const section = (title, content) =>
    [element("h3", {}, title), element("div", { className: "card" }, content)];
  const [measures, parts, transactions] = answer.tables;
  const chart = () => element("img", { src: `/api/history?${parameters}`, alt: answer.history });
  $("#evidence").replaceChildren(
    element("div", { className: "card" }, tableOf(measures)),
    ...(answer.history ? section(answer.history, chart()) : []),
    ...section(parts.title, tableOf(parts, pick)),
    ...section(transactions.title, tableOf(transactions)));
}

async function showProducts() {
  const answer = await ask("products", new URLSearchParams({ text: $("#search").value }));
  if (!answer) return;
  $("#matches").textContent = answer.error ?? answer.note;
  $("#products").hidden = !answer.products?.length;
  $("#products").replaceChildren(...(answer.products ?? []).map(({ label, name, about }) =>
    element("li", {},
      element("button", { className: "pick", onclick: () => choose("target", label) },
        name, element("span", { className: "quiet" }, about)),
      element("button", {
        className: "drop", ariaLabel: `Exclude ${name}`, onclick: () => choose("exclude", label),
      }, "Exclude"))));
}

async function showSummary() {
  const { summary: [size, ...rest] = [""] } = await ask("summary", "");
  $("#size").textContent = size;
  $("#about").replaceChildren(...rest.map((line) => element("div", {}, line)));
}

form.onchange = ({ target: { name, value } }) =>
  change((parameters) => (value.trim() ? parameters.set(name, value.trim()) : parameters.delete(name)));
form.onsubmit = (event) => event.preventDefault();
$("#search").oninput = showProducts;
$("nav").onkeydown = async (event) => {
  const stops = [$("#search"), ...document.querySelectorAll(".pick")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Enter" && event.target === stops[0]) {
    await showProducts();
    $(".pick")?.click();
  }
};
document.onkeydown = (event) => {
  if (event.key === "/" && !event.target.matches("input:not([type=radio])")) {
    event.preventDefault();
    $("#search").select();
  }
};
$("#close").onclick = () => $("dialog").close();
$("#retry").onclick = window.onpopstate = refresh;
showSummary();
showProducts();
refresh();
