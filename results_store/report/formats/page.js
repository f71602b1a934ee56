// The page's controls. They only reorder and hide what the page already holds.
"use strict";
const PAGE_ROWS = 10;

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// A cell's leading number, where 4k is 4000; else its text; null for a dash.
function sortKey(cell) {
  const text = cell.textContent.trim();
  const found = /^(?:< )?([+-]?\d[\d,]*\.?\d*(?:e-?\d+)?)([km]\b)?/i.exec(text);
  if (found) return Number(found[1].replaceAll(",", "")) * ({ k: 1e3, m: 1e6 }[found[2]?.toLowerCase()] ?? 1);
  return text === "" || text === "–" || text.startsWith("(") ? null : text;
}

function compare(first, second, sign) {
  if (first === null || second === null) return (first === null) - (second === null);
  if (typeof first !== typeof second) return sign * (typeof first === "number" ? -1 : 1);
  return sign * (typeof first === "number" ? first - second : first.localeCompare(second));
}

// Each click on a heading gives the next of: descending, ascending, as written. Rows stay in their sections.
function makeSortable(table) {
  const sections = [...table.tBodies].map(body => [...body.rows].filter(row => !row.querySelector("[scope=rowgroup]")));
  if (sections.every(rows => rows.length < 2)) return;
  const headings = [...table.tHead.lastElementChild.cells];
  headings.forEach((heading, column) => {
    const button = element("button", { type: "button", title: "Sort by this column" }, ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const order = { descending: "ascending", ascending: null, null: "descending" }[heading.getAttribute("aria-sort")];
      headings.forEach(each => each.removeAttribute("aria-sort"));
      if (order) heading.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1;
      const byKey = (first, second) => compare(sortKey(first.cells[column]), sortKey(second.cells[column]), sign);
      sections.forEach((rows, number) => table.tBodies[number].append(...(order ? [...rows].sort(byKey) : rows)));
    });
  });
}

// Pages of sentences, a search in the columns that are shown, and a switch for each column.
function makeBrowsable(table) {
  const rows = [...table.tBodies[0].rows], headings = [...table.tHead.rows[0].cells], off = new Set();
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search these sentences" });
  const back = element("button", { type: "button" }, "Previous"), on = element("button", { type: "button" }, "Next");
  const status = element("output");
  let start = 0;

  function show() {
    const wanted = search.value.toLowerCase();
    const fits = row => [...row.cells].some((cell, n) => !off.has(n) && cell.textContent.toLowerCase().includes(wanted));
    const found = wanted ? rows.filter(fits) : rows, shown = found.slice(start, start + PAGE_ROWS);
    table.tBodies[0].replaceChildren(...shown);
    for (const row of table.rows) [...row.cells].forEach((cell, n) => (cell.hidden = off.has(n)));
    status.value = found.length ? `${start + 1}–${start + shown.length} of ${found.length}` : "No sentence fits";
    back.disabled = start === 0;
    on.disabled = start + PAGE_ROWS >= found.length;
  }

  function go(to) {
    start = to;
    show();
  }

  const switches = headings.slice(1).map((heading, n) => {
    const box = element("input", { type: "checkbox", checked: true });
    box.addEventListener("change", () => {
      off[box.checked ? "delete" : "add"](n + 1);
      go(search.value ? 0 : start);
    });
    return element("label", {}, box, heading.textContent);
  });
  search.addEventListener("input", () => go(0));
  back.addEventListener("click", () => go(start - PAGE_ROWS));
  on.addEventListener("click", () => go(start + PAGE_ROWS));
  table.parentElement.classList.remove("tall");
  table.parentElement.before(element("p", { className: "controls" }, search, back, on, status, ...switches));
  show();
}

document.querySelectorAll("table:not([class])").forEach(makeSortable);
document.querySelectorAll("table.samples").forEach(makeBrowsable);
