// A column's heading sorts its table: figures from the largest, text from A, and then back.
const alphabet = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const isFigure = heading.matches(".figure");
  const order = heading.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : isFigure;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    const number = Number(text.replace(/[,%]/g, "").replace("inf", "Infinity") || "-Infinity");
    return { row, text, number: heading.matches(".figure, .rank") ? number : NaN };
  });
  const compare = (a, b) =>
    (a.number > b.number) - (a.number < b.number) || alphabet.compare(a.text, b.text);
  keyed.sort((a, b) => compare(a, b) * (descending ? -1 : 1));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll("th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
