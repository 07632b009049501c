// A column's heading sorts its table: numbers from the largest, text from A, and then back.
function sortBy(heading) {
  const table = heading.closest("table");
  const numeric = heading.style.textAlign === "right";
  const order = heading.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : numeric;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    const number = Number(text.replace(/[,%]/g, "").replace("inf", "Infinity") || "-Infinity");
    return { row, key: numeric && !Number.isNaN(number) ? number : text.toLowerCase() };
  });
  keyed.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (descending ? -1 : 1));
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
