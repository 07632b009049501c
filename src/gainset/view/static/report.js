// A column's heading sorts its table: figures from the largest, text from A, and then back.
const alphabet = new Intl.Collator(undefined, { numeric: true });

// The number that a cell spells, as "1,250.00", "12.5%" or "inf". A blank is the smallest.
function numberIn(text) {
  if (text === "") return -Infinity;
  return Number(text.replace(/[,%]/g, "").replace("inf", "Infinity"));
}

// Compares by number; and by text where the numbers are equal, or the cells are not numbers.
function compareCells(first, second) {
  if (first.number < second.number) return -1;
  if (first.number > second.number) return 1;
  return alphabet.compare(first.text, second.text);
}

function sortsDescendingNext(heading) {
  const currentOrder = heading.getAttribute("aria-sort");
  if (currentOrder) return currentOrder === "ascending";
  return heading.matches(".figure");
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const holdsNumbers = heading.matches(".figure, .rank");
  const cells = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].firstChild?.textContent ?? "";
    return { row, text, number: holdsNumbers ? numberIn(text) : NaN };
  });

  const descending = sortsDescendingNext(heading);
  const direction = descending ? -1 : 1;
  cells.sort((first, second) => direction * compareCells(first, second));
  body.append(...cells.map((cell) => cell.row));

  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll("th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
