// Sorts a table by the column whose name is clicked. Columns aligned to the right hold numbers.
const words = new Intl.Collator(undefined, { numeric: true });

function sortBy(head) {
  const body = head.closest("table").tBodies[0];
  const isNumeric = head.style.textAlign === "right";
  const order = head.getAttribute("aria-sort");
  const sign = (order ? order === "ascending" : isNumeric) ? -1 : 1;
  const key = (row) => {
    const text = row.cells[head.cellIndex].textContent;
    return isNumeric ? parseFloat(text.replaceAll(",", "")) || 0 : text;
  };
  const rows = Array.from(body.rows, (row) => [key(row), row]);
  rows.sort(([a], [b]) => sign * (isNumeric ? a - b : words.compare(a, b)));
  body.replaceChildren(...rows.map(([, row]) => row));
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const head of document.querySelectorAll("th:not(:empty)")) {
  const button = document.createElement("button");
  button.append(...head.childNodes);
  head.append(button);
  head.addEventListener("click", () => sortBy(head));
}
